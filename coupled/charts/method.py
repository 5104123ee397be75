"""Pictures of the plain arrays that `coupled.paper` takes and gives."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from coupled._linalg import dense
from coupled.charts.style import GROUPS, INK, WIDTH, colour, finished, word_bars


def matrix(
    values: Any, rows: Any, columns: Any, title: str, *about: str, shape: tuple = (14, 24)
) -> Any:
    """The top left corner of a matrix. `rows` and `columns` are names, or a word to number by."""
    corner = dense(values[: shape[0]][:, : shape[1]])
    up, across = (
        [f"{names} {i + 1}" for i in range(n)] if isinstance(names, str) else list(names[:n])
        for names, n in zip((rows, columns), corner.shape, strict=True)
    )
    cells = pd.DataFrame(corner, up, across).stack().rename_axis(["row", "column"])
    limit = float(np.abs(corner).max()) or 1
    scale = alt.Scale(
        domain=[-limit, 0, limit], range=["#CC79A7", "white", "#007a59"], interpolate="rgb"
    )
    chart = (
        alt.Chart(cells.reset_index(name="value"))
        .mark_rect(stroke="#eee")
        .encode(
            x=alt.X("column:N", sort=None, title=None, axis=alt.Axis(labelAngle=-45)),
            y=alt.Y("row:N", sort=None, title=None),
            color=alt.Color("value:Q", scale=scale, title=None),
            tooltip=["row", "column", alt.Tooltip("value", format=".3g")],
        )
    )
    size = "A corner of a {:,} × {:,} matrix.".format(*values.shape)
    return finished(chart, title, *about, size, width=alt.Step(24), height=alt.Step(18))


def words(
    values: np.ndarray, names: np.ndarray, shared: np.ndarray, title: str, axis: str, n: int = 8
) -> Any:
    """The `n` shared and the `n` novel features of the largest size."""
    table = pd.DataFrame({"feature": names, "value": values})
    table["group"] = np.where(shared, "shared", "novel")
    top = table[values != 0].sort_values("value", key=abs).groupby("group").tail(n)
    top = top.sort_values("value", ascending=False)
    colours = colour("group", GROUPS, ("shared", "novel"))
    return finished(word_bars(top, "value", axis, colours, WIDTH // 2), title)


def spectrum(values: np.ndarray, title: str, axis: str) -> Any:
    table = pd.DataFrame({"direction": np.arange(len(values)) + 1, "value": values})
    dots = alt.Chart(table).mark_circle(color=INK, opacity=1)
    dots = dots.encode(x=alt.X("direction:Q", title="Direction"), y=alt.Y("value:Q", title=axis))
    return finished(dots, title, width=WIDTH, height=180)
