"""A form for any `Frozen` model, generated from its fields."""

import math
from collections.abc import Collection, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from layerloom.frozen import Frozen
from layerloom.gui.fields import ChoiceField, Field, NumberField, ShapeField, SwitchField, TextField
from layerloom.gui.widgets import label, tooltip

BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


class Form(QWidget):
    """Shows `fields` of a model, by default all. It only ever signals models that are valid."""

    edited = Signal(object, str)
    """The changed model, and the name of the field that the user changed."""

    def __init__(self, model: Frozen, fields: Sequence[str] | None = None) -> None:
        super().__init__()
        self.model = model
        self.fields: dict[str, Field] = {}
        self.problem = label("", "fault", wrap=True)
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setVerticalSpacing(4)
        self._rows.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name in type(model).model_fields if fields is None else fields:
            self._add_field(name)
        self._rows.addRow(self.problem)
        self.show_model(model)

    def title(self, name: str) -> str:
        return self._info(name).title or name.replace("_", " ").capitalize()

    def show_model(self, model: Frozen) -> None:
        """Show another model of the same class. This signals nothing."""
        self.model = model
        self.problem.hide()
        for name, field in self.fields.items():
            with QSignalBlocker(field):
                field.show_value(getattr(model, name))

    def set_read_only(self, names: Collection[str]) -> None:
        for name, field in self.fields.items():
            field.setEnabled(name not in names)

    def set_hidden(self, names: Collection[str]) -> None:
        for name, field in self.fields.items():
            self._rows.setRowVisible(field, name not in names)

    def add_row(self, title: str, control: QWidget) -> None:
        """Line up a control that is no field of the model with those that are."""
        control.setAccessibleName(title)
        self._rows.addRow(label(title), control)

    def _info(self, name: str) -> FieldInfo:
        return type(self.model).model_fields[name]

    def _add_field(self, name: str) -> None:
        field, title = _field_for(self._info(name)), label(self.title(name))
        help_text = self._info(name).description or ""
        field.setObjectName(name)
        field.setAccessibleName(self.title(name))
        field.setAccessibleDescription(help_text)
        for widget in (title, field):
            widget.setToolTip(tooltip(help_text))
        field.entered.connect(self._enter)
        if isinstance(field, NumberField):
            field.rejected.connect(self._explain_bounds)
        self.fields[name] = field
        self._rows.addRow(title, field)

    def _enter(self, value: Any) -> None:
        name = self.sender().objectName()
        try:
            model = self.model.changed(**{name: value})
        except ValidationError as error:
            self.show_model(self.model)
            reason = error.errors()[0]["msg"].removeprefix("Value error, ")
            self._complain(name, f"{self.title(name)}: {reason}.")
            return
        changed = model != self.model
        self.show_model(model)
        if changed:
            self.edited.emit(model, name)

    def _explain_bounds(self) -> None:
        name = self.sender().objectName()
        self._complain(name, f"{self.title(name)} must be a number.")

    def _complain(self, name: str, otherwise: str) -> None:
        """Say what the field takes, right under it: the form's end may be out of sight."""
        self.problem.setText(_rule(self.title(name), self._info(name)) or otherwise)
        self._rows.takeRow(self.problem)
        self._rows.insertRow(list(self.fields).index(name) + 1, self.problem)
        self.problem.show()


def _bounds(info: FieldInfo) -> dict[str, float]:
    return {
        key: getattr(rule, key) for rule in info.metadata for key in BOUNDS if hasattr(rule, key)
    }


def _rule(title: str, info: FieldInfo) -> str:
    """What a field takes, as a sentence, or "" if its type does not say."""
    if info.annotation and get_origin(info.annotation) is tuple:
        return f"{title} must be a few sizes, such as 28 × 28 × 1."
    limits = " and ".join(f"{BOUNDS[key]} {bound:,.10g}" for key, bound in _bounds(info).items())
    kind = "a whole number" if info.annotation is int else "a number"
    return limits and f"{title} must be {kind}, {limits}."


def _field_for(info: FieldInfo) -> Field:
    kind = info.annotation
    if kind is bool:
        return SwitchField()
    if get_origin(kind) is Literal:
        return ChoiceField(get_args(kind))
    if kind is int or kind is float:
        # An open bound such as "above 0" is left to the model to check.
        bounds = _bounds(info)
        lowest = bounds.get("ge", bounds.get("gt", -math.inf))
        highest = bounds.get("le", bounds.get("lt", math.inf))
        extra = info.json_schema_extra
        zero = str(extra.get("zero", "")) if isinstance(extra, dict) else ""
        return NumberField(kind is int, lowest, highest, zero)
    return ShapeField() if get_origin(kind) is tuple else TextField()
