"""Any supported file or folder as tables: named columns, and rows that can be read again."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import median, median_high

from coupled.data import formats, reviews
from coupled.data.decoding import check_size, lines_of, read_text
from coupled.data.formats import Row, suffix_of
from coupled.errors import InputError

TEXT_NAMES = (
    *("text", "reviewtext", "review", "reviewbody", "body", "content", "comment", "message"),
    *("sentence", "document", "abstract", "description", "tweet", "feedback"),
)
LABEL_NAMES = (
    *("label", "rating", "stars", "star", "starrating", "overall", "score", "sentiment", "class"),
    *("category", "topic", "intent", "polarity", "target", "y"),
)
ONE_FILE_EACH = "one text a file"
_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_NO_DELIMITER = "\x1f"
_JSON = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (
    *_DELIMITED,
    *_JSON,
    ".xlsx",
    ".xlsm",
    ".parquet",
    ".pq",
    ".review",
    ".svm",
    ".svmlight",
)
_UNREADABLE = (".xls", ".ods", ".doc", ".docx", ".pdf", ".zip", ".npz", ".pkl", ".bz2", ".xz")


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    form: str = "words"
    """What the text is: "words", or `name:number` pairs of "counts" or "values"."""
    layout: str = ""
    """How a file without a header was read. Its columns "text", "label" and "id" are sure."""


def plain(name: str) -> str:
    """A column's name without case, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_.:\ufeff-]+", "", folded) or folded


def open_tables(
    path: str | os.PathLike, named: Sequence[str] = (), usual: Sequence[str] = ()
) -> list[Table]:
    """A file's table, or a folder's. It must have the `named` columns, and may have the `usual`."""
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"There is no file or folder at {path}.")
    if not path.is_dir():
        return [_open_file(path, named, usual)]
    files = files_in(path)
    shards = [file for file in files if suffix_of(file) in TABLE_SUFFIXES]
    files = [file for file in files if suffix_of(file) in (".txt", ".text", ".md", "")]
    if shards and len(files) > len(shards) + 2:
        raise InputError(
            f"The folder {path} holds both text files and tables, such as {shards[0].name}. "
            "Name the tables, or move them out."
        )
    if shards:
        return [_open_file(file, named, usual) for file in shards]
    if not files:
        raise InputError(f"The folder {path} holds no tables or text files.")
    lines = median(sum(1 for _ in islice(lines_of(file), 501)) for file in files[:20])
    if lines > min(max(len(files), 20), 500) and all(file.parent == path for file in files):
        return [_open_file(file, named, usual) for file in files]

    labelled = len({file.parent.name for file in files}) > 1

    def documents() -> Iterator[Row]:
        for number, file in enumerate(files, 1):
            place = file.relative_to(path)
            label = place.parts[-2] if labelled and len(place.parts) > 1 else ""
            yield number, [place.as_posix(), read_text(file).strip(), label]

    return [Table(path.name, ["id", "text", "label"], documents, layout=ONE_FILE_EACH)]


def files_in(folder: Path) -> list[Path]:
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "~$", "_")) for part in file.relative_to(folder).parts)
        and not file.name.upper().startswith(("README", "LICENSE", "LICENCE"))
    ]


def _open_file(path: Path, named: Sequence[str], usual: Sequence[str]) -> Table:
    suffix, expected = suffix_of(path), set(map(plain, [*named, *usual]))
    if suffix in _UNREADABLE:
        raise InputError(f"{path.name}: {suffix} files are not read. Save it as CSV or xlsx.")
    if suffix in (".xlsx", ".xlsm"):
        check_size(path)
        sheet = formats.spreadsheet(path)
        return _with_header(path.name, lambda: iter(sheet), expected)
    if suffix in (".parquet", ".pq"):
        columns = next(formats.parquet(path))[1]
        return Table(path.name, columns, lambda: islice(formats.parquet(path), 1, None))
    if suffix in _JSON:
        spelt = {plain(key): key for _, record in formats.json_records(path) for key in record}
        return _from_records(path.name, list(spelt.values()), lambda: formats.json_records(path))
    first = formats.first_line(path)
    if suffix not in _DELIMITED and (form := reviews.form_of(first)):
        table = _from_records(
            path.name, ["text", "label", "title"], lambda: formats.review_records(path, form)
        )
        table.form = "words" if form == "reviews" else form
        table.layout = "svmlight" if form == "values" else "the Multi-Domain Sentiment form"
        return table
    if suffix in _DELIMITED or named or _has_header(path, expected):
        delimiter = formats.delimiter_of(path)
        quoted = formats.is_quoted(path, delimiter)
        read = partial(formats.delimited, path, quoted=quoted)
        table = _with_header(path.name, partial(read, delimiter), expected, delimiter)
        if len(table.columns) > 1:
            return table
        # Under a header of one column, commas belong to the text.
        return _with_header(path.name, partial(read, _NO_DELIMITER), expected)
    return Table(path.name, ["text"], lambda: formats.plain_lines(path), layout="one text a line")


def _has_header(path: Path, expected: set[str]) -> bool:
    """Whether a file that could be plain lines opens with the names of columns."""
    lines = filter(None, map(str.strip, islice(lines_of(path), 8)))
    rows = [[cell.strip('" ') for cell in re.split(r"[,;\t|]", line)] for line in lines]
    for position, (cells, below) in enumerate(pairwise(rows)):
        names = set(map(plain, cells))
        known = names & expected or names & {*TEXT_NAMES} and names & {*LABEL_NAMES, "id"}
        fits = position == 0 if len(cells) == 1 else len(below) > 1
        if known and fits and all(len(cell.split()) <= 3 for cell in cells):
            return True
    return False


def _from_records(
    name: str, columns: list[str], records: Callable[[], Iterable[tuple[int, dict[str, str]]]]
) -> Table:
    def rows() -> Iterator[Row]:
        keys = list(map(plain, columns))
        for number, record in records():
            cells = {plain(key): cell for key, cell in record.items()}
            yield number, [cells.get(key, "") for key in keys]

    return Table(name, columns, rows)


def _with_header(
    name: str, read: Callable[[], Iterator[Row]], expected: set[str], delimiter: str = " "
) -> Table:
    head = list(islice((row for row in read() if _filled(row[1])), 50))
    if not head:
        raise InputError(f"{name} is empty.")
    start, header = _find_header(name, head, {*expected, *TEXT_NAMES, *LABEL_NAMES})
    width = len(header) or max(len(cells) for _, cells in head)
    columns = [cell.strip() or f"column {i + 1}" for i, cell in enumerate(header or [""] * width)]

    def rows() -> Iterator[Row]:
        for number, cells in read():
            # In a table of one column, a quoted empty cell is an empty text and not an empty row.
            empty = not _filled(cells) and (width > 1 or cells != [""])
            if number <= start or empty or cells == header:
                continue
            if len(cells) > width and _filled(cells[width:]):
                raise InputError(
                    f"{name}, row {number}: there are {len(cells)} cells under a header of "
                    f"{width}. Put quotation marks around a text that holds {delimiter!r}."
                )
            yield number, cells[:width] + [""] * (width - len(cells))

    return Table(name, columns, rows)


def _find_header(name: str, head: list[Row], known: set[str]) -> Row:
    """The header's row, below any title; or the row before the data, with no cells."""
    filled = [_filled(cells) for _, cells in head]
    naming = [
        i
        for i, (_, cells) in enumerate(head[:20])
        if known & set(map(plain, cells))
        and not any(map(_is_number, cells))
        and (filled[i] > max(filled[:i], default=0) or i <= 4 and _all_short(cells, head[i + 1 :]))
    ]
    if naming:
        return head[max(naming, key=lambda i: filled[i])]
    typical = median_high(filled)
    at = next(i for i, count in enumerate(filled) if count >= max(typical - 1, min(typical, 2)))
    number, cells = head[at]
    if typical == 1:
        is_data = len(cells[0].split()) > 3 or cells[0].rstrip().endswith((".", "!", "。"))
        in_doubt = " " in cells[0].strip() and not known & set(map(plain, cells[0].split()))
        if in_doubt and not is_data:
            raise InputError(
                f"{name}, row {number}: is this a header or a text? Name the column with "
                '--text-column, or add the header "text".'
            )
    else:
        below = head[at + 1][1] if head[at + 1 :] else []
        is_data = any(map(_is_value, cells, below)) or _recurs(cells, head[at + 1 :])
    return (number - 1, []) if is_data else (number, cells)


def _is_value(cell: str, below: str) -> bool:
    """Whether a cell is a number, an id or a sentence. A survey's question can head a column."""
    cell = cell.strip()
    long = len(cell.split()) > 6 or len(cell) > 60 or cell.endswith(("!", "。"))
    pattern, next_pattern = (re.sub(r"\d+", "#", text.strip()) for text in (cell, below))
    return _is_number(cell) or cell != pattern == next_pattern or long and cell[-1] not in "?:"


def _all_short(cells: list[str], below: list[Row]) -> bool:
    return all(len(cell.split()) <= 3 for cell in cells) and not _recurs(cells, below)


def _recurs(cells: list[str], below: list[Row]) -> bool:
    rows = [row for _, row in below if row != cells]
    return any(a == b != "" for row in rows for a, b in zip(cells, row, strict=False))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip(" \t\n\xa0\x1a")) for cell in cells)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?\d+([.,]\d+)?\s*", cell))
