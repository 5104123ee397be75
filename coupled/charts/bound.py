"""The eigenvalues behind Theorem 5, and the bound itself."""

from typing import Any

import altair as alt
import pandas as pd

from coupled.charts.style import INK, WIDTH, clickable, colour, direction_words, finished
from coupled.charts.subspaces import direction_axis, emphasis
from coupled.study import narrative
from coupled.study.study import Study

FIGURES = {
    "Theorem 5 as printed": "#CC79A7",
    "exact, no penalty": INK,
    "penalty as used": "#009E73",
}


def eigenvalues(study: Study, selected: int | None = None, width: int = WIDTH) -> Any:
    if "eigenvalues" not in study.tables:
        return None
    table = study.tables["eigenvalues"]
    taught = table["eigenvalue"][table["eigenvalue"] > 0]
    floor = float(taught.min() / 2) if len(taught) else 0.1
    # A logarithmic axis has no zero, so an untaught direction is a cross on its floor.
    table = table.assign(shown=table["eigenvalue"].clip(lower=floor), zero=table["eigenvalue"] == 0)
    across = alt.X(
        "direction:O", title="Direction, worst covered first", axis=direction_axis(table)
    )
    base = alt.Chart(table, width=width).encode(
        opacity=emphasis(selected),
        tooltip=[
            "direction",
            "words",
            alt.Tooltip("eigenvalue", format=".3g"),
            alt.Tooltip("part", format=".1%"),
        ],
    )
    up = alt.Y(
        "shown:Q",
        title="Eigenvalue λ",
        scale=alt.Scale(type="log", nice=False, padding=8),
        axis=alt.Axis(tickCount=4, format="~g"),
    )
    dots = base.mark_point(filled=True, color=INK, size=36).encode(
        x=across.title(None),
        y=up,
        shape=alt.condition("datum.zero", alt.value("cross"), alt.value("circle")),
    )
    even = (
        alt.Chart(pd.DataFrame({"shown": [1]}))
        .mark_rule(strokeDash=[4, 4], color="#777")
        .encode(y=up)
    )
    # A full-height strip is easier to click than a dot.
    strips = base.mark_bar(cursor="pointer").encode(x=across.title(None), opacity=alt.value(0.001))
    parts = base.mark_bar(color=FIGURES["Theorem 5 as printed"]).encode(
        x=across,
        y=alt.Y("part:Q", title="Part in Σ(1/λ)", axis=alt.Axis(format="%", tickCount=4)),
    )
    above = (even + dots + clickable(strips, "direction")).properties(height=170)
    zeros = [
        f"{table['zero'].sum()} crosses stand for λ = 0: no source data can teach those."
    ] * bool(table["zero"].any())
    return finished(
        alt.vconcat(above, parts.properties(height=100), spacing=8),
        "How well the labelled rows cover each target direction (Theorem 5)",
        narrative.described(study),
        "At λ = 1 they vary as much as the target does. A direction costs in proportion to 1/λ.",
        *zeros,
    )


def eigenvalue_words(study: Study, direction: int = 1, width: int = WIDTH // 2) -> Any:
    if "eigenvalues" not in study.tables:
        return None
    title = (
        "The words of the worst-covered direction"
        if direction == 1
        else f"The words of direction {direction}"
    )
    return direction_words(study.tables["eigenvalue_words"], direction, title, width)


def bound_curve(study: Study, marked: dict[str, float] | None = None, width: int = WIDTH) -> Any:
    """`marked` has the labels and figures of a point to show; by default, the fit's own."""
    if "bound_curve" not in study.tables or not study.facts["bound"]["exact"]:
        return None
    fitted = study.facts["bound"]
    names = dict(zip(("paper", "exact", "penalised"), FIGURES, strict=True))
    names = {
        column: name for column, name in names.items() if column in study.tables["bound_curve"]
    }
    point = marked or {"labels": fitted["n"]} | {column: fitted[column] for column in names}

    def layer(table: pd.DataFrame) -> Any:
        long = table.rename(columns=names).melt("labels", [*names.values()], "figure", "regret")
        long = long.query("regret > 0")
        return alt.Chart(long).encode(
            x=alt.X(
                "labels:Q",
                title="Labelled rows",
                scale=alt.Scale(type="log", nice=False),
                axis=alt.Axis(tickCount=4),
            ),
            y=alt.Y(
                "regret:Q",
                title="Added squared error",
                scale=alt.Scale(type="log"),
                axis=alt.Axis(tickCount=4, format="~g"),
            ),
            color=colour("figure", FIGURES, names.values()),
            tooltip=["figure", "labels", alt.Tooltip("regret", format=".3g")],
        )

    lines = (
        layer(study.tables["bound_curve"])
        .mark_line()
        .encode(
            strokeDash=alt.condition(
                "datum.figure == 'exact, no penalty'", alt.value([5, 4]), alt.value([1, 0])
            )
        )
    )
    finite = [
        f"This is the finite part: {fitted['untaught']} untaught directions are left out."
    ] * bool(fitted["untaught"])
    return finished(
        lines + layer(pd.DataFrame([point])).mark_circle(size=110, opacity=1),
        "The regret against the number of labels",
        narrative.described(study),
        f"Lines: more source labels like these. Dots: {'your choice' if marked else 'this fit'}.",
        *finite,
        width=width,
        height=220,
    )
