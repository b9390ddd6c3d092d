"""The base of every immutable record that is edited in a form or saved in a project."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Typed, checked settings. A field's description is its help in the window."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,  # Keeps start-up short.
    )

    def changed(self, **changes: Any) -> Self:
        """A copy with some fields replaced. Unlike `model_copy`, it checks the new values."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**(fields | changes))
