"""The adapted model beside source-only."""

from typing import Any

import altair as alt
import pandas as pd

from coupled.charts.style import INK, MODELS, WIDTH, colour, finished
from coupled.study import narrative
from coupled.study.scores import NO_ANSWER, is_loss
from coupled.study.study import Study

_CLASSES = 12
_MEASURES = 3


def scores(study: Study, width: int = WIDTH) -> Any:
    if (table := study.scored.get("scores")) is None:
        return None
    table = table.head(_MEASURES)
    names = {model: name for model, name in narrative.model_names(study).items() if model in table}
    colours = {
        name: MODELS["adapted" if model == "model" else model] for model, name in names.items()
    }
    panels: list[Any] = []
    for row in table.to_dict("records"):
        values = [row[model] for model in names]
        shown = [narrative.figure(row["measure"], value) for value in values]
        bars = alt.Chart(pd.DataFrame({"model": list(colours), "value": values, "shown": shown}))
        name = narrative.measure_name(row["measure"], study.facts["midpoint"])
        better = "lower" if is_loss(row["measure"]) else "higher"
        bars = bars.encode(
            y=alt.Y("model:N", title=None, sort=None, axis=None if panels else alt.Axis()),
            x=alt.X(
                "value:Q",
                title=[name, f"{better} is better"],
                axis=alt.Axis(labels=False, ticks=False, grid=False, domain=False),
            ),
        )
        panel = bars.mark_bar().encode(
            color=colour("model", colours, legend=None)
        ) + bars.mark_text(align="left", dx=4).encode(text="shown:N")
        panels.append(
            panel.properties(width=max((width - 130) // len(table) - 60, 70), height=alt.Step(26))
        )
    return finished(
        alt.hconcat(*panels),
        f"Scores on {table['rows'].iloc[0]:,} held-out target {study.task.unit}",
    )


def spread(study: Study, width: int = WIDTH) -> Any:
    if "spread" not in study.tables:
        return None
    table = study.tables["spread"].rename(columns={"source_only": "source-only"})
    counts = (
        table.melt("rows", ["source-only", "adapted"], "model", "answer")
        .groupby(["model", "answer"], as_index=False)
        .sum()
    )
    if study.facts["midpoint"] is not None:
        across = alt.X(
            "answer:O",
            title="Prediction (middle of bin)",
            axis=alt.Axis(format=".3~g", labelAngle=0),
        )
    else:
        common = _commonest(counts[counts["answer"] != NO_ANSWER], "answer", 20)
        counts = counts[counts["answer"].isin(common)]
        across = alt.X(
            "answer:N",
            title="Prediction",
            sort=common,
            axis=alt.Axis(labelAngle=-30 if len(common) > 6 else 0),
        )
    bars = (
        alt.Chart(counts)
        .mark_bar()
        .encode(
            x=across,
            xOffset="model:N",
            y=alt.Y("rows:Q", title="Count"),
            color=colour("model", MODELS, counts["model"]),
            tooltip=list(counts),
        )
    )
    return finished(bars, "How the predictions are spread", width=width, height=170)


def disagreement(study: Study) -> Any:
    if "spread" not in study.tables:
        return None
    table = study.tables["spread"]
    grid = _grid(
        table, "source_only", "adapted", "Source-only's prediction", "Adapted model's prediction"
    )
    return finished(grid, "Where the two models differ", "They agree on the diagonal.")


def confusions(study: Study) -> Any:
    if (table := study.scored.get("confusions")) is None:
        return None
    both = table.melt("rows", ["label", "prediction"])
    common = _commonest(both, "value", _CLASSES)
    grids = [
        _grid(part, "prediction", "label", f"Prediction: {name}", "True label", common)
        for name, part in table.groupby("model")
    ]
    some = (
        f" The {_CLASSES} commonest labels are shown." if both["value"].nunique() > _CLASSES else ""
    )
    return finished(alt.hconcat(*grids), "Confusions", f"Right answers lie on the diagonal.{some}")


def _commonest(table: pd.DataFrame, column: str, n: int) -> list[Any]:
    commonest = table.groupby(column)["rows"].sum().nlargest(n).index.tolist()
    return sorted(commonest, key=lambda answer: answer == NO_ANSWER)


def _grid(
    table: pd.DataFrame, x: str, y: str, across: str, up: str, order: list[Any] | None = None
) -> Any:
    numeric = table[x].dtype.kind == "f"
    both = table.melt("rows", [x, y])
    order = order or (
        sorted(set(both["value"])) if numeric else _commonest(both, "value", _CLASSES)
    )
    table = table[table[x].isin(order) & table[y].isin(order)]
    labels = {"format": ".3~g"} if numeric else {"labelLimit": 90}
    base = alt.Chart(table).encode(
        x=alt.X(
            f"{x}:O",
            title=across,
            scale=alt.Scale(domain=order),
            axis=alt.Axis(labelAngle=-45, **labels),
        ),  # type: ignore[arg-type]
        y=alt.Y(
            f"{y}:O",
            title=up,
            scale=alt.Scale(domain=order[::-1] if numeric else order),
            axis=alt.Axis(**labels),
        ),  # type: ignore[arg-type]
        tooltip=[x, y, "rows"],
    )
    shade = alt.Color(
        "rows:Q",
        scale=alt.Scale(type="sqrt", range=["#f4faf8", "#4cc3a1"], domainMin=0),
        legend=None,
    )
    counts = base.mark_text(fontSize=9 if len(order) > 6 else 12, color=INK).encode(
        text=alt.Text("rows:Q", format=".3~s" if len(order) > 6 else ",")
    )
    side = min(60 * len(order), 330)
    return (base.mark_rect().encode(color=shade) + counts).properties(width=side, height=side)
