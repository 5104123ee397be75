"""CSV that is safe to open in a spreadsheet: no cell can be taken for a formula."""

import re
from typing import Any

import pandas as pd

_FORMULA = r"\s*(?![-+]?[\d.]+(?:[eE][-+]?\d+)?\Z)(?:=|[-+@].)"
_RISKY, _GUARDED = re.compile(f"'*{_FORMULA}", re.S), re.compile(f"'+{_FORMULA}", re.S)


def guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _RISKY.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell


def to_csv(table: pd.DataFrame, header: bool = True, digits: int = 10) -> str:
    safe = table.apply(lambda cells: cells if cells.dtype.kind in "biuf" else cells.map(guarded))
    names = [guarded(name) for name in table.columns] if header else False
    # With this line ending, a carriage return inside a cell is quoted too.
    return safe.to_csv(
        index=False, header=names, float_format=f"%.{digits}g", lineterminator="\r\n"
    )
