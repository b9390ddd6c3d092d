"""What the check-up, or reading a file, has to tell the user."""

from collections.abc import Sequence
from dataclasses import dataclass

from layerloom.data.recipe import Recipe


@dataclass(frozen=True)
class Finding:
    kind: str
    """Such as leak, identifier or rare_class. docs/data.md lists them."""
    columns: tuple[str, ...]
    message: str
    """One plain sentence."""
    fix: Recipe | None = None
    """The recipe with the finding acted on or, if it was acted on by default, with that undone."""
    fix_label: str = ""
    """What a button that applies `fix` says."""
    serious: bool = False
    """Whether scores may mislead until the user has looked. Name these beside the scores."""
    agree: Recipe | None = None
    """If the message asks whether a guess is right, the recipe that says it is."""

    @property
    def answers(self) -> dict[str, Recipe]:
        """What the user can do about it, by what its button says."""
        both = {"That is right": self.agree, self.fix_label: self.fix}
        return {label: recipe for label, recipe in both.items() if recipe}


def quoted(text: str) -> str:
    """A user's word, set off in a sentence and cut short if it is long."""
    line = " ".join(text.split())
    return f'"{line[:57]}..."' if len(line) > 60 else f'"{line}"'


def listed(words: Sequence[str], most: int = 5, last: str = "and") -> str:
    """Such as `"a", "b" and 3 more`."""
    shown = [quoted(word) for word in words[:most]]
    if len(words) > most:
        shown.append(f"{len(words) - most:,} more")
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
