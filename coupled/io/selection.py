"""Which columns of a table are the text, the label and the id."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from coupled import limits
from coupled.errors import InputError
from coupled.io.headers import LABEL_NAMES, TEXT_NAMES, plain
from coupled.io.tables import Table

USE_COLUMN = "coupled_use"
_ID_NAME = re.compile(
    r"(?i:^(id|uuid|guid|key|index|row|unnamed.*)$|[\s_.-]id$|^id[\s_.-])|[a-z]I[dD]$"
)
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|(?<!\S)\W*[^\W\d_][^\s\d]*(?!\S)")


class Record(NamedTuple):
    place: str
    text: str
    label: str = ""
    id: str = ""
    use: str = ""


@dataclass
class Selection:
    table: Table
    text: list[str]
    label: str | None
    id: str | None

    def __iter__(self) -> Iterator[Record]:
        columns = self.table.columns
        text = [columns.index(name) for name in self.text]
        others = [self.label, self.id, _find(self.table, USE_COLUMN)]
        positions = [None if name is None else columns.index(name) for name in others]
        for number, cells in self.table.rows():
            place = f"{self.table.name}, row {number}"
            joined = "\n".join(cells[i] for i in text).strip()
            if len(joined) > limits.TEXT_CHARACTERS:
                what = f"{place}: the length of the text"
                limits.refuse_above(limits.TEXT_CHARACTERS, len(joined), what, "Split it up.")
            yield Record(place, joined, *("" if i is None else cells[i] for i in positions))

    @property
    def names(self) -> dict[str, Any]:
        """The chosen columns' names, to try on another table."""
        return {} if self.table.layout else {"text": self.text, "label": self.label, "id": self.id}

    def __str__(self) -> str:
        if self.table.layout:
            return f"{self.table.name}: read as {self.table.layout}."
        roles = [f"the text is {' + '.join(map(repr, self.text))}"]
        roles.append(f"the label is {self.label!r}" if self.label else "no label is read")
        roles += [f"the id is {self.id!r}"] if self.id else []
        return f"{self.table.name}: {', '.join(roles)}."


def select(
    table: Table,
    text: Sequence[str] = (),
    label: str | None = None,
    id: str | None = None,
    *,
    usual: dict[str, Any] | None = None,
    needs_label: bool = False,
) -> Selection:
    """The named columns; else the `usual` ones, as a `Selection.names`; else the obvious ones."""
    sample = [cells for _, cells in islice(table.rows(), 500)]
    if not sample:
        raise InputError(f"{table.name} has no rows of text.")
    values = {name: [row[i].strip() for row in sample] for i, name in enumerate(table.columns)}
    usual = usual or {}
    if table.layout:
        text = [name for name in text if _find(table, name)] or ["text"]
        label, id = _find(table, "label"), _find(table, "id")
    if not text and all(_find(table, name) for name in usual.get("text", [])):
        text = usual.get("text", [])
    text = [_require(table, name, "text") for name in text]
    label = _require(table, label, "label") if label else _find(table, usual.get("label"))
    id = _require(table, id, "id") if id else _find(table, usual.get("id"))
    id = id or _obvious_id(values, [*text, label])
    if label in text or id in text:
        raise InputError(f"{table.name}: a label or id column cannot also be the text.")
    text = text or [_obvious_text(table, values, [label, id])]
    if label is None and (needs_label or not usual.get("label")):
        label = _obvious_label(values, [*text, id], needs_label)
    if label is None and needs_label:
        raise InputError(
            f"{table.name}: which column is the label? Name it with --label-column. "
            f"The columns are: {_listed(table.columns)}."
        )
    for name in filter(None, [*text, label]):
        _require(table, name, "chosen")
    return Selection(table, text, label, id)


def _find(table: Table, name: str | None) -> str | None:
    if name is None or name in table.columns:
        return name
    return next((column for column in table.columns if plain(column) == plain(name)), None)


def _require(table: Table, name: str, role: str) -> str:
    found = _find(table, name)
    if found is None:
        cause = "" if table.has_header else ", as it has no header"
        raise InputError(
            f"{table.name} has no {role} column {name!r}{cause}. "
            f"Its columns: {_listed(table.columns)}."
        )
    if table.columns.count(found) > 1:
        raise InputError(f"{table.name} has two columns named {found!r}. Rename one.")
    return found


def _obvious_id(values: dict[str, list[str]], taken: list[str | None]) -> str | None:
    named = [name for name in values if name not in taken and _ID_NAME.search(name)]
    distinct = [name for name in named if len(set(values[name])) == len(values[name])]
    return next((name for name in named if plain(name) == "id"), distinct[0] if distinct else None)


def _obvious_text(table: Table, values: dict[str, list[str]], taken: list[str | None]) -> str:
    words = {
        name: sum(len(_WORD.findall(cell[:2000])) for cell in cells) / max(sum(map(bool, cells)), 1)
        for name, cells in values.items()
        if name not in taken and not _ID_NAME.search(name) and plain(name) not in LABEL_NAMES
    }
    if exact := [name for name in words if plain(name) == "text"]:
        return exact[0]
    named = [name for name in words if plain(name) in TEXT_NAMES and words[name] > 1]
    varied = [name for name in words if len(set(values[name])) > min(len(values[name]) // 2, 10)]
    wordy = [name for name in varied if words[name] >= (2 if len(values) > 1 else 0.5)]
    longest = max((words[name] for name in named + wordy), default=0)
    close = [name for name in words if name in named + wordy and 2 * words[name] > longest]
    close = [name for name in close if name in named] or close
    if len(close) != 1:
        doubt = f"It could be {_listed(close)}" if close else "None looks like sentences"
        raise InputError(
            f"{table.name}: which column is the text? {doubt}. Name it with --text-column. "
            f"The columns are: {_listed(table.columns)}."
        )
    return close[0]


def _obvious_label(
    values: dict[str, list[str]], taken: list[str | None], guess: bool
) -> str | None:
    free = [name for name in values if name not in taken and not _ID_NAME.search(name)]
    named = [name for name in free if plain(name) in LABEL_NAMES]
    named = [name for name in named if plain(name) == "label"] or named
    repeating = [name for name in free if 1 < len(set(values[name])) <= len(values[name]) / 2]
    candidates = named or (repeating if guess else [])
    return candidates[0] if len(candidates) == 1 else None


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in columns[:30])
