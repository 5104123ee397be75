"""Sentences for the tagger, from tagged files, plain lines or a table's column of text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coupled.io.corpus import Corpus
from coupled.io.formats import suffix_of
from coupled.io.selection import select
from coupled.io.tables import TABLE_SUFFIXES, files_in, open_tables
from coupled.tagging import files as tagged


def is_tagged_file(path: str | Path) -> bool:
    # Tabs part a word from its tag as well as the cells of a table.
    return _suffix(path) not in {*TABLE_SUFFIXES} - {".tsv", ".tab"} and tagged.looks_tagged(path)


def read_sentences(
    path: str | Path,
    tag_column: str | None = None,
    text_column: Sequence[str] = (),
    id_column: str | None = None,
    usual: dict[str, Any] | None = None,
) -> Corpus:
    if is_tagged_file(path) or not (text_column or id_column or _suffix(path) in TABLE_SUFFIXES):
        words, tags = tagged.read_tagged(path, column=tag_column)
        return Corpus(Path(path).name, words, tags, form="tagged")
    tables = open_tables(path, text_column)
    chosen = [select(table, text_column, id=id_column, usual=usual) for table in tables]
    records = [record for selection in chosen for record in selection]
    words, ids = [tagged.split_words(r.text) for r in records], [r.id for r in records]
    tags = [None] * len(words)
    return Corpus(Path(path).name, words, tags, form="tagged", ids=ids, columns=chosen[0].names)


def common_tag_column(source: Sequence[str], target: Sequence[str]) -> str:
    """XPOS or UPOS: one that the source fills and, if it can be, the target too."""
    shares = [tagged.tagged_shares(path) for path in source]
    in_target = [tagged.tagged_shares(path) for path in target if is_tagged_file(path)]

    def merit(column: str) -> tuple[bool, bool, float]:
        filled = min((share[column] for share in shares), default=float(column == "xpos"))
        return filled > 0.5, any(share[column] for share in in_target), filled

    return max(tagged.COLUMNS, key=merit)


def _suffix(path: str | Path) -> str:
    files = files_in(Path(path)) if Path(path).is_dir() else [Path(path)]
    suffixes = [suffix_of(file) for file in files]
    return ".conllu" if ".conllu" in suffixes else next(iter(suffixes), "")
