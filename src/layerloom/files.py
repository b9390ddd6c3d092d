"""Replacing a file so that a crash or a full disk leaves the old one whole."""

import os
import platform
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

from layerloom.errors import Refusal


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block succeeds."""
    target = path.resolve()  # A link keeps pointing at the file.
    prefix = f".layerloom-{crc32(platform.node().encode()):08x}-"
    draft = target.parent / f"{prefix}{os.getpid()}-{uuid.uuid4().hex[:8]}{target.suffix}"
    _remove_abandoned_drafts(target.parent, prefix)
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


def _remove_abandoned_drafts(folder: Path, prefix: str) -> None:
    """A draft's name says which machine and process write it. A killed process leaves it behind."""
    with suppress(OSError):  # Tidying must never stand in the way of saving.
        for draft in folder.glob(f"{prefix}*"):
            import psutil  # Rarely needed, so not at start-up.

            found = re.match(r"(\d{1,9})-[0-9a-f]{8}", draft.name.removeprefix(prefix))
            if found and not psutil.pid_exists(int(found[1])):
                draft.unlink()
