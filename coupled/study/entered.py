"""Labels that people enter after a fit. Each is kept with its text, where no rerun can lose it."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from coupled import atomic, storage
from coupled.errors import InputError
from coupled.io.corpus import Corpus, text_keys
from coupled.io.labels import tidy
from coupled.io.selection import USE_COLUMN
from coupled.io.spreadsheets import to_csv
from coupled.study import folder as files
from coupled.study.split import SAMPLE, TRAIN, Labels, Split
from coupled.study.tasks import Task

FORMAT = 2


def read(folder: Path) -> list[dict[str, str]]:
    """Each entry's text, its label as typed, and its use."""
    return _saved(folder)["labels"]


class EnteredLabels:
    """The labels entered for a study's target. Every change is on disk when its call returns."""

    def __init__(self, folder: Path, task: Task, source: Corpus, target: Corpus) -> None:
        self.folder, self.task, self.source, self.target = folder, task, source, target

    def enter(self, labels: dict[str, str], use: str = TRAIN) -> None:
        """Keep or correct a label for each text; a blank one takes the text's label away."""
        for label in filter(str.strip, labels.values()):
            self._reader.typed(label, "Not kept")
        with self._editing() as saved:
            self._put(saved, labels, use)

    def take_from_sheet(self, typed: list[tuple[str, str, str]]) -> None:
        """Keep what is new in the sheet: the place, text and label of each row that has one.

        A sheet that could not be renewed is read again, and must not undo later corrections.
        """
        with self._editing() as saved:
            taken, new = saved["in_sheet"], dict[str, tuple[str, str]]()
            for place, text, label in typed:
                if new.setdefault(_spelling(text), (text, label))[1] != label:
                    raise InputError(f"{place}: this text has another label above. Keep one.")
                if (
                    taken.get(text) != label
                    and self.task.takes_typed_labels
                    and self.row_of(text) >= 0
                ):
                    self._reader.typed(label, place)
            saved["in_sheet"] = dict(new.values())
            self._put(
                saved, {t: label for t, label in new.values() if taken.get(t) != label}, TRAIN
            )

    def table(self) -> pd.DataFrame:
        """Every entry: its text, label and use, and its position in `target.rows`, or else −1."""
        table = pd.DataFrame(read(self.folder), columns=["text", "label", "use"])
        return table.assign(position=list(map(self.row_of, table["text"])))

    def by_row(self) -> Labels:
        """Those that this study can use."""
        entries = read(self.folder) if self.task.takes_typed_labels else []
        found = [(self.row_of(e["text"]), self._reader.find(tidy(e["label"])), e) for e in entries]
        return {row: (y, entry["use"]) for row, y, entry in found if row >= 0 and y is not None}

    def split(self) -> Split:
        return Split.of(self.source, self.target, self.by_row())

    def notes(self) -> list[str]:
        unused = len(read(self.folder)) - len(self.by_row())
        note = "entered labels are kept but not used: the target has no such text, or the source"
        return [f"{unused:,} {note} no such label."] * (unused > 0)

    def row_of(self, text: str) -> int:
        """The first target row with this text, or else −1."""
        if (row := self._rows.get(_spelling(text))) is not None:
            return row
        # A spreadsheet may have changed its capitals or its quotation marks.
        key, keys = text_keys([text])[0], self.target.keys
        return keys.index(key) if any(map(str.isalnum, text)) and keys.count(key) == 1 else -1

    def as_target_file(self) -> str:
        """The target with its labels and their uses, as a CSV that `coupled run --target` takes."""
        target, labels = self.target, self.split().labels
        columns = {"id": target.ids} if any(target.ids) and not target.unlabelled else {}
        known = [labels.get(row, (None, "")) for row in range(len(target.prose))]
        columns["text"] = list(target.prose)
        table = pd.DataFrame(known, columns=[target.columns.get("label") or "label", USE_COLUMN])
        return to_csv(pd.DataFrame(columns).join(table))

    @cached_property
    def _reader(self) -> Any:
        return self.task.label_reader(self.source.labels)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {_spelling(text): row for row, text in reversed(list(enumerate(self.target.prose)))}

    def _put(self, saved: dict[str, Any], labels: dict[str, str], use: str) -> None:
        def key(text: str) -> int | str:
            return row if (row := self.row_of(text)) >= 0 else text

        places = {key(entry["text"]): entry for entry in saved["labels"]} if labels else {}
        for text, label in labels.items():
            # A label keeps its first use, so that one that was scored on is never trained on.
            if key(text) not in places:
                places[key(text)] = {"text": text, "label": label, "use": use}
                saved["labels"].append(places[key(text)])
            places[key(text)]["label"] = label
        saved["labels"] = [entry for entry in saved["labels"] if entry["label"].strip()]

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Any]]:
        with files.locked(self.folder):
            saved = _saved(self.folder)
            yield saved
            if saved != _saved(self.folder):
                text = json.dumps(saved, indent=1, ensure_ascii=False)
                atomic.write_text(self.folder / files.LABELS, text)


def _saved(folder: Path) -> dict[str, Any]:
    path, saved = folder / files.LABELS, {"coupled_labels": FORMAT, "in_sheet": {}}
    try:
        found: Any = json.loads(path.read_bytes()) if path.exists() else saved | {"labels": []}
        storage.check_format(found["coupled_labels"], FORMAT, path)
        uses = {TRAIN: TRAIN, SAMPLE: SAMPLE, "check": SAMPLE}  # The last is format 1's.
        labels = [
            {"text": str(e["text"]), "label": str(e["label"]), "use": uses[e["use"]]}
            for e in found["labels"]
        ]
        return saved | {"in_sheet": dict(found.get("in_sheet", {})), "labels": labels}
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged. Mend it, or move it away.") from error


def _spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())
