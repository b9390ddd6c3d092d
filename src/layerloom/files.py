"""Replacing a file so that a crash or a full disk leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from layerloom.errors import Refusal


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block succeeds."""
    target = path.resolve()  # A link keeps pointing at the file.
    draft = target.parent / f".layerloom-{uuid.uuid4().hex[:8]}{target.suffix}"
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        reason = error.strerror or error
        raise Refusal(f"Could not write {path}: {reason}. Choose another place.") from error
    finally:
        if draft.exists():
            draft.unlink()
