"""Labels that people enter after a fit. They are kept apart, so that no rerun can lose them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from coupled import atomic, storage
from coupled.errors import InputError
from coupled.io.headers import plain
from coupled.io.labels import LabelReader
from coupled.io.selection import USE_COLUMN, Record, select
from coupled.io.spreadsheets import to_csv, unguarded
from coupled.io.tables import open_tables
from coupled.study import folder as files
from coupled.study.dataset import TRAIN, Dataset, text_keys

FILE, FORMAT = "entered_labels.json", 1
ADVICE_COLUMNS = ("row", "text", "label", USE_COLUMN)


def read(folder: Path) -> dict[str, dict[str, str]]:
    """By `text_keys`, each entry's text, label as typed, and use."""
    if not (folder / FILE).exists():
        return {}
    try:
        saved = json.loads((folder / FILE).read_bytes())
        version, entries = saved["coupled_labels"], list(saved["labels"])
        keys = text_keys([entry["text"] for entry in entries])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder / FILE} is damaged. Mend it, or move it away.") from error
    storage.check_format(version, FORMAT, folder / FILE)
    return dict(zip(keys, entries, strict=True))


def enter(folder: Path, labels: dict[str, str], use: str) -> None:
    """Keep a label for each text; a blank one takes the text's label away."""
    with files.lock:
        entries = read(folder)
        for key, (text, label) in zip(text_keys(list(labels)), labels.items(), strict=True):
            entries[key] = {"text": text, "label": label, "use": use}
        saved = {
            "coupled_labels": FORMAT,
            "labels": [e for e in entries.values() if e["label"].strip()],
        }
        atomic.write_text(folder / FILE, json.dumps(saved, indent=1, ensure_ascii=False))


def collect_typed(folder: Path, data: Dataset) -> None:
    """Keep the labels typed into the list of advice, which a rerun is about to replace."""
    path = folder / files.ADVICE
    if not path.exists() or path.read_bytes().count(b"\n") < 2:
        return
    table = open_tables(path)[0]
    for position, name in enumerate(table.columns):
        if plain(name) not in map(plain, ADVICE_COLUMNS) and any(
            cells[position].strip() for _, cells in table.rows()
        ):
            raise InputError(
                f"A rerun would lose the column {name!r} of {path}. Type labels under 'label', "
                "and keep anything else in a copy."
            )
    typed = [record for record in select(table, ["text"], "label", "row") if record.label.strip()]
    if not typed:
        return
    check_typed(data, {record.place: record.label for record in typed})
    # A text may have been corrected while it was labelled; its row still tells which it is.
    listed = storage.read(folder / files.TEXTS)[1]["target"]
    keys, by_number = set(text_keys(listed)), {str(i): text for i, text in enumerate(listed, 1)}
    labels = {}
    for record, key in zip(typed, text_keys([r.text for r in typed]), strict=True):
        text = unguarded(record.text)
        labels[text if key in keys else by_number.get(record.id.strip(), text)] = record.label
    enter(folder, labels, TRAIN)


def parse(data: Dataset, cells: dict[str, str]) -> list[Any]:
    """The label in each cell, keyed by a name for its place."""
    reader = LabelReader(data.task, data.labels if data.task == "classification" else [])
    return reader.read([Record(place, "", cell) for place, cell in cells.items()], in_target=True)


def check_typed(data: Dataset, cells: dict[str, str]) -> None:
    """Refuse what is not a label, or is far off the source's scale, as 55 typed for 5 would be."""
    labels = parse(data, cells)
    if data.task == "regression":
        low, high = min(data.labels), max(data.labels)
        for place, label in zip(cells, labels, strict=True):
            if label is not None and not 2 * low - high <= label <= 2 * high - low:
                raise InputError(f"{place}: {label:g} is far outside {low:g} to {high:g}. Mend it.")


def unused_notes(folder: Path, data: Dataset) -> list[str]:
    entries = read(folder)
    n = len(entries.keys() - data.keys) if entries else 0
    return [f"{n:,} entered labels match no target row. They are kept, and not used."] * (n > 0)


def applied(folder: Path, data: Dataset) -> Dataset:
    entries = read(folder) if data.task != "tagging" else {}
    cells = {f"{FILE}, entry {i}": entry["label"] for i, entry in enumerate(entries.values(), 1)}
    labelled = zip(entries.items(), parse(data, cells), strict=True)
    return data.with_labels({k: e | {"label": y} for (k, e), y in labelled if y is not None})


def as_target_file(data: Dataset) -> str:
    """The target with its labels and their uses, as a CSV that `coupled run --target` takes."""
    columns = {"id": data.ids} if len(data.ids) == len(data.target) else {}
    labels = pd.Series(data.target_labels, dtype=object)
    columns |= {
        "text": data.target,
        data.columns.get("label") or "label": labels,
        USE_COLUMN: data.uses,
    }
    return to_csv(pd.DataFrame(columns))
