"""Files as rows: held in memory as corpora, or of any size as batches of texts."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from coupled import limits
from coupled.errors import InputError
from coupled.io.corpus import Corpus
from coupled.io.decoding import check_size
from coupled.io.selection import Record, Selection, selections
from coupled.io.tables import CLASS_LAYOUTS
from coupled.text.batches import BATCH_CHARACTERS, BATCH_ROWS

Path = str | os.PathLike


class TextFiles:
    """The texts of files or folders of shards, read a batch at a time and as often as needed.

    Pass it as `X_target` or `X_source`. A bare path does as well, where the column is obvious.
    """

    def __init__(
        self,
        paths: Path | Sequence[Path],
        text_column: str | Sequence[str] = (),
        id_column: str | None = None,
        usual: dict[str, Any] | None = None,
    ) -> None:
        self.id_column, self.usual = id_column, usual
        self.paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self.text_column = [text_column] if isinstance(text_column, str) else list(text_column)

    def selections(self) -> Iterator[Selection]:
        return selections(self.paths, self.text_column, None, self.id_column, self.usual, "none")

    def __iter__(self) -> Iterator[list[str]]:
        records = (record for selection in self.selections() for record in selection)
        return ([record.text for record in batch] for batch in in_batches(records))


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, characters = [], 0
    for record in records:
        batch.append(record)
        characters += len(record.text)
        if len(batch) == BATCH_ROWS or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def corpora_in(paths: Sequence[Path], *columns: Any, **options: Any) -> Iterator[Corpus]:
    """A corpus for each table, with cells for labels. The arguments are those of `select`."""
    characters, said = 0, None
    for path in paths:
        check_size(path)
    for chosen in selections(paths, *columns, **options):
        corpus = Corpus(chosen.table.name, [], [], form=chosen.table.form, columns=chosen.names)
        if chosen.table.layout in CLASS_LAYOUTS:
            corpus.columns = {"classes": True}
        corpus.notes, said = [str(chosen)] * (chosen.names != said), chosen.names
        for place, text, label, id, use in chosen:
            if (characters := characters + len(text)) > limits.FILE_BYTES:
                raise InputError(f"{place}: this is too much text for memory. See `target_text`.")
            if label.strip() and not text and len(corpus.notes) < 5:  # a row of totals, say
                corpus.notes.append(f"{place}: a label with no text is not used.")
            corpus.texts.append(text)
            corpus.labels.append(label if text else "")
            corpus.ids.append(id)
            corpus.uses.append(use)
            corpus.places.append(place)
        yield corpus
