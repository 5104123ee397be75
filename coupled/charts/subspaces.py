"""The shared and novel subspaces."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from coupled.charts.style import (
    GROUPS,
    INK,
    WIDTH,
    clickable,
    colour,
    direction_words,
    finished,
    two_ways,
)
from coupled.study import narrative
from coupled.study.study import Study

_MAP_HEIGHT = 440
_LABELS = 110


def split(study: Study, width: int = WIDTH) -> Any:
    table = study.tables["split"].copy()
    table["end"] = table.groupby("of")["share"].cumsum()
    table["start"], table["middle"] = (
        table["end"] - table["share"],
        table["end"] - table["share"] / 2,
    )
    base = alt.Chart(table).encode(y=alt.Y("of:N", sort=None, title=None))
    bars = base.mark_bar().encode(
        x=alt.X(
            "start:Q",
            axis=alt.Axis(format="%", tickCount=5),
            title=None,
            scale=alt.Scale(domain=[0, 1]),
        ),
        x2="end:Q",
        color=colour("group", GROUPS),
        tooltip=["group", alt.Tooltip("count", format=","), alt.Tooltip("share", format=".1%")],
    )
    labels = base.mark_text(color="white", fontWeight="bold").encode(
        x="middle:Q", text=alt.Text("share:Q", format=".0%")
    )
    return finished(
        bars + labels.transform_filter(f"datum.share > {28 / width}"),
        "Which features each domain uses",
        "Novel features occur only in the target, so no source label speaks of them.",
        width=width,
        height=alt.Step(30),
    )


def reach(study: Study, selected: int | None = None, width: int = WIDTH) -> Any:
    if "reach" not in study.tables:
        return None
    table = study.tables["reach"].melt(
        ["direction", "words"], ["shared", "novel"], "group", "share"
    )
    bars = (
        alt.Chart(table)
        .mark_bar(cursor="pointer")
        .encode(
            x=alt.X(
                "direction:O",
                title="Direction of the target subspace, most shared first",
                axis=direction_axis(table),
            ),
            y=alt.Y(
                "share:Q",
                title="Share of the direction",
                axis=alt.Axis(format="%"),
                scale=alt.Scale(domain=[0, 1]),
            ),
            color=colour("group", GROUPS, ("shared", "novel")),
            order=alt.Order("group:N", sort="descending"),
            opacity=emphasis(selected),
            tooltip=["direction", "words", "group", alt.Tooltip("share", format=".1%")],
        )
    )
    return finished(
        clickable(bars, "direction"),
        "How much of each direction is shared (Theorem 4)",
        narrative.described(study),
        "Source labels can teach a direction only if some of it is blue.",
        width=width,
        height=200,
    )


def reach_words(study: Study, direction: int | None = None, width: int = WIDTH // 2) -> Any:
    if "reach" not in study.tables:
        return None
    title = (
        f"The words of direction {direction}"
        if direction
        else "The words of the least shared direction"
    )
    return direction_words(
        study.tables["reach_words"], direction or len(study.tables["reach"]), title, width
    )


def direction_axis(table: pd.DataFrame) -> alt.Axis:
    n = int(table["direction"].max())
    return alt.Axis(
        values=[1, *range(10, n + 1, 10)] if n > 20 else list(range(1, n + 1)), labelAngle=0
    )


def emphasis(selected: int | None) -> Any:
    if selected is None:
        return alt.value(1)
    return alt.condition(alt.datum.direction == int(selected), alt.value(1), alt.value(0.55))


def word_map(study: Study, selected: str = "", width: int = WIDTH) -> Any:
    if "word_map" not in study.tables or study.tables["word_map"].empty:
        return None
    words = study.tables["word_map"].assign(found=lambda words: words["feature"] == selected)
    by_turns = words.groupby("group")["strength"].rank(ascending=False)
    words = words.iloc[np.lexsort([by_turns, ~words["found"]])]
    domains = {axis: _padded(words[axis]) for axis in "xy"}
    words["label"] = _room_for_label(words, domains, width)

    sides = study.tables["features"]["side"].unique()
    one_axis = (
        study.task.has_linear_model
        and len(sides) == 2
        and (study.tables["features"]["weight"] < 0).any()
    )
    across = (
        two_ways(sides[1], "What this fit predicts", sides[0])
        if one_axis
        else "Main difference in use"
    )
    bare = alt.Axis(labels=False, ticks=False, grid=False)
    base = alt.Chart(words.drop(columns="strength")).encode(
        x=alt.X(
            "x:Q",
            title=across,
            scale=alt.Scale(domain=domains["x"], nice=False),
            axis=bare,
        ),
        y=alt.Y(
            "y:Q",
            title="Main other difference in use",
            scale=alt.Scale(domain=domains["y"], nice=False),
            axis=bare,
        ),
        color=colour("group", GROUPS, ("shared", "novel")),
        tooltip=["feature", "group", "texts"],
    )
    dots = base.mark_circle(cursor="pointer").encode(
        size=alt.condition("datum.label", alt.value(40), alt.value(20)),
        opacity=alt.condition("datum.label", alt.value(0.9), alt.value(0.2)),
    )
    rings = base.mark_point(size=160, stroke=INK).transform_filter("datum.found")
    labels = (
        base.mark_text(dy=-9, fontSize=11).encode(text="feature:N").transform_filter("datum.label")
    )
    return finished(
        clickable(dots, "feature") + rings + labels,
        "A map of the weightiest words in the target subspace",
        narrative.described(study),
        "Words lie close when the target uses them in like texts, and so get like weights.",
        width=width,
        height=_MAP_HEIGHT,
    )


def _padded(values: pd.Series) -> list[float]:
    margin = 0.07 * (values.max() - values.min()) or 1
    return [float(values.min() - margin), float(values.max() + margin)]


def _room_for_label(words: pd.DataFrame, domains: dict[str, list[float]], width: int) -> np.ndarray:
    """Label the words in order, passing over any that would overlap an earlier label."""
    x = np.interp(words["x"], domains["x"], [0, width])
    y = np.interp(words["y"], domains["y"], [0, _MAP_HEIGHT])
    half = 3.1 * words["feature"].str.len().to_numpy() + 3
    labelled = np.zeros(len(words), bool)
    for i in range(len(words)):
        clash = (np.abs(x - x[i]) < half + half[i]) & (np.abs(y - y[i]) < 17)
        labelled[i] = labelled.sum() < _LABELS and not (clash & labelled).any()
    return labelled


def documents(study: Study, across: int = 1, up: int | None = None, width: int = WIDTH // 2) -> Any:
    if "documents" not in study.tables:
        return None
    table, captions = (
        study.tables["documents"],
        study.tables["reach"].set_index("direction")["words"],
    )
    up = up or len(captions)
    points = pd.DataFrame({"x": table[str(across)], "y": table[str(up)], "domain": table["domain"]})
    chart = (
        alt.Chart(points)
        .mark_point(size=22, opacity=0.7)
        .encode(
            x=alt.X(
                "x:Q",
                title=[f"Direction {across}", captions[across][:55]],
                axis=alt.Axis(tickCount=5),
            ),
            y=alt.Y(
                "y:Q", title=[f"Direction {up}", captions[up][:45]], axis=alt.Axis(tickCount=5)
            ),
            color=colour("domain", {"source": GROUPS["source-only"], "target": GROUPS["novel"]}),
            shape=alt.Shape("domain:N", title=None, scale=alt.Scale(domain=["source", "target"])),
        )
    )
    subtitle = "Where source texts hardly spread, their labels teach little."
    return finished(chart, "Texts on two directions", subtitle, width=width, height=280)
