"""Cells as labels: numbers or classes, however they were typed."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from coupled import limits
from coupled.errors import InputError
from coupled.io.headers import plain
from coupled.io.selection import Record
from coupled.io.spreadsheets import unguarded

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n", "-", "?"}
_ALSO_CLASSES = {"none", "-"}
_CLASS_COLUMNS = ("class", "category", "topic", "intent")


def tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", unguarded(cell)).replace("−", "-").split())


def number(cell: str) -> float | None:
    cell = tidy(cell)
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def task_of(cells: Sequence[str], column: str = "") -> str:
    """Regression for numbers, unless there are just two, or they are codes for classes."""
    counts = Counter(cell for cell in cells if tidy(cell))
    values = {cell: number(cell) for cell in counts}
    numbers = {value for value in values.values() if value is not None}
    if 2 * sum(counts[cell] for cell in counts if values[cell] is not None) < max(
        counts.total(), 1
    ):
        return "classification"
    from_zero = plain(column) in ("label", "target") and numbers == set(range(len(numbers)))
    codes = all(n.is_integer() for n in numbers) and (from_zero or plain(column) in _CLASS_COLUMNS)
    # A stray word among numbers stays an error to report, so it must not make them classes.
    all_numbers = None not in values.values()
    return "classification" if all_numbers and (codes or len(numbers) <= 2) else "regression"


class LabelReader:
    """Reads labels as the source has them. A blank cell is None."""

    def __init__(self, task: str, source_cells: Sequence[str], is_sure: bool = True) -> None:
        """`is_sure` says that the task was set, and not inferred."""
        self.task, self.is_sure, self.notes = task, is_sure, list[str]()
        self.classes: dict[Any, str] = {}
        if task == "classification":
            for spelling, _ in Counter(map(tidy, source_cells)).most_common():
                if spelling:
                    self.classes.setdefault(_key(spelling), spelling)
            mend = "Check the label column, or set the task to regression."
            limits.refuse_above(limits.CLASSES, len(self.classes), "The number of classes", mend)

    def read(self, records: Sequence[Record], in_target: bool = False) -> list[Any]:
        first_seen = {record.label: record for record in reversed(records)}
        commas = [cell for cell in first_seen if "," in cell]
        if (
            self.task == "regression"
            and commas
            and all(_THOUSANDS.fullmatch(tidy(c)) for c in commas)
        ):
            raise InputError(
                f"{first_seen[commas[0]].place}: the comma in the label {commas[0]!r} could mark "
                "thousands or decimals. Write the labels with a decimal point and no commas."
            )
        in_order = dict.fromkeys(record.label for record in records)
        labels = {cell: self._label(first_seen[cell], in_target) for cell in in_order}
        counts = Counter(labels[record.label] for record in records)
        if self.task == "classification" and not in_target and len(records) >= 20 * len(counts):
            self.notes += [
                f"{first_seen[cell].place}: no other row has the label {cell!r}. Is it a slip?"
                for cell, label in labels.items()
                if label is not None and counts[label] == 1
            ]
        return [labels[record.label] for record in records]

    def _label(self, record: Record, in_target: bool) -> Any:
        cell = tidy(record.label)
        label = number(cell) if self.task == "regression" else self.classes.get(_key(cell))
        if label is not None and not self.is_sure and cell.casefold() in _MISSING - _ALSO_CLASSES:
            raise InputError(
                f"{record.place}: is the label {cell!r} a class, or missing? Blank it, or set the "
                "task to classification to keep it as a class."
            )
        if label is not None or not cell:
            return label
        if in_target and cell.casefold() in _MISSING:
            self.notes.append(
                f"{record.place}: the label {cell!r} is read as none, here and below."
            )
            return None
        if self.task == "regression":
            cause = "is not a number. Mend it, blank it, or set the task to classification"
        else:
            known = ", ".join(sorted(self.classes.values())[:20])
            cause = f"is not one of the source's classes ({known}). Mend it or blank it"
        raise InputError(f"{record.place}: the label {cell[:60]!r} {cause}.")


def _key(spelling: str) -> Any:
    value = number(spelling)
    if value is None:
        return re.sub(r"[\s_]+", " ", spelling.casefold())
    return value if value.is_integer() else spelling.replace(",", ".")  # 1.10 is not section 1.1
