"""Each file format as a stream of numbered rows of cells, all of them text."""

import csv
import json
import zipfile
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import Any

import clevercsv
import fastexcel
import polars as pl

from coupled import limits
from coupled.errors import InputError
from coupled.io import reviews
from coupled.io.decoding import lines_of, open_text, read_text

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

NO_DELIMITER = "\x1f"
_PARQUET_ROWS = 20_000


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def first_line(path: Path) -> str:
    lines = (line for line in lines_of(path) if line.strip() and not line.startswith("# "))
    return next(lines, "")


def delimiter_of(path: Path) -> str:
    if suffix_of(path) in (".tsv", ".tab") and "\t" in "".join(islice(lines_of(path), 20)):
        return "\t"
    with open_text(path) as stream:
        sample = stream.read(20_000) + stream.readline(20_000)
    # Commas in texts and decimals can look more regular than the tabs or semicolons around them.
    lines = [line for line in sample.split("\n") if line.strip()]
    top = list(takewhile(lambda pair: '"' not in pair[0], pairwise(lines[:10])))
    for mark in "\t;":
        heads = any("," not in line and mark in line and mark in below for line, below in top)
        if heads or lines[1:] and all(mark in line for line in lines):
            return mark
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
    except clevercsv.Error:
        dialect = None
    return (dialect and dialect.delimiter) or ","


def delimited(path: Path, delimiter: str, quoted: bool = True) -> Iterator[Row]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    reader = csv.reader(
        (line.lstrip("\ufeff") for line in lines_of(path)),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error:
        raise InputError(
            f"{path.name}, row {number + 1}: a quotation mark is not closed, or not doubled "
            "inside a quoted cell. Save the table again from a spreadsheet."
        ) from None


def is_quoted(path: Path, delimiter: str) -> bool:
    """Tabbed files and lone columns come both ways: with CSV's quoting, and with quotes as text."""
    is_csv = delimiter != "\t" and (delimiter != NO_DELIMITER or suffix_of(path) == ".csv")
    try:
        return is_csv or all(True for _ in delimited(path, delimiter))
    except InputError:
        return False


def spreadsheet(path: Path) -> list[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.refuse_above(limits.FILE_BYTES, size, f"{path.name}, unpacked,", "Save it as CSV.")
        book = fastexcel.read_excel(path)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise InputError(f"{path.name} is not a whole xlsx file. Save it again.") from error
    sheets = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
    # A sheet of notes beside the data is common; two sheets of data leave the choice open.
    long = [s for s in sheets if 2 * s.height > max(sheet.height for sheet in sheets)]
    if len(long) > 1:
        names = ", ".join(sheet.name for sheet in long)
        raise InputError(f"{path.name} has several sheets of data ({names}). Save one by itself.")
    rows = long[0].to_polars().fill_null("").rows() if long else []
    return [(number, list(cells)) for number, cells in enumerate(rows, 1)]


def parquet(path: Path) -> Iterator[Row]:
    try:
        table = pl.scan_parquet(path, glob=False)
        flat = [name for name, kind in table.collect_schema().items() if not kind.is_nested()]
        yield 0, flat
        table = table.select(pl.selectors.by_name(flat)).fill_nan(None).cast(pl.String)
        start = 0
        while len(part := table.slice(start, _PARQUET_ROWS).collect()):
            yield from enumerate(map(list, part.fill_null("").iter_rows()), start + 1)
            start += len(part)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path.name} is not a whole Parquet file. Save it again.") from error


def json_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """JSON Lines, or one JSON list. Numbers stay as they were written."""

    def parse(text: str, number: int) -> Any:
        try:
            return json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: "")
        except (json.JSONDecodeError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise InputError(f"{path.name}, line {line}: this is not valid JSON.") from None

    records: Any
    if first_line(path).lstrip().startswith("["):
        records = enumerate(parse(read_text(path), 1), 1)
    else:
        lines = enumerate((line.strip().lstrip("\ufeff") for line in lines_of(path)), 1)
        records = ((number, parse(line, number)) for number, line in lines if line)
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f'{path.name}, row {number}: expected an object, {{"text": ...}}.')
        yield number, {key: _cell(value) for key, value in record.items()}


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
    return "" if value is None else json.dumps(value)


def review_records(path: Path, form: str) -> Iterator[tuple[int, dict[str, str]]]:
    if form == "reviews":
        return enumerate(reviews.parse_reviews(lines_of(path), path.name), 1)
    return enumerate(reviews.parse_pairs(lines_of(path), path.name, form), 1)


def plain_lines(path: Path) -> Iterator[Row]:
    """A text a line. A blank line keeps its place, unless only blank ones follow."""
    written = 0
    for number, line in enumerate(lines_of(path), 1):
        if line := line.strip(" \t\n\ufeff\x1a"):
            yield from ((blank, [""]) for blank in range(written + 1, number))
            yield number, [line]
            written = number
