"""Files of any size as batches of texts."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from coupled.io.selection import Record, Selection, select
from coupled.io.tables import open_tables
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
        self.id_column, self.usual = id_column, usual or {}
        self.paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self.text_column = [text_column] if isinstance(text_column, str) else list(text_column)

    def selections(self) -> Iterator[Selection]:
        usual = self.usual
        for path in self.paths:
            for table in open_tables(path, self.text_column, usual.get("text", [])):
                selection = select(table, self.text_column, id=self.id_column, usual=usual)
                usual = selection.names or usual
                yield selection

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
