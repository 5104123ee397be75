"""The top target-specific features, and the shared words that they are coupled to."""

from typing import Any

import altair as alt
import pandas as pd

from coupled.charts.style import GROUPS, WIDTH, clickable, colour, finished, two_ways, word_bars
from coupled.study.study import Study

ROUTES = {"projection": GROUPS["shared"], "self-training": "#56B4E9"}


def top_features(
    study: Study, search: str = "", selected: str | None = None, width: int = WIDTH, rows: int = 24
) -> Any:
    table = study.tables.get("features")
    if table is None:
        return None
    table = table[table["feature"].str.lower().str.contains(search.strip().lower(), regex=False)]
    if table.empty:
        return None
    two_sided = bool((study.tables["features"]["weight"] < 0).any())
    # With many classes, show those that novel words speak for most.
    sides = table.groupby("side", sort=False)["weight"].sum().abs().nlargest(8).index
    top = table[table["side"].isin(sides)].groupby("side").head(rows // max(len(sides), 2))
    top = top.sort_values("weight", ascending=False) if two_sided else top
    top = top.assign(name=top["feature"] if two_sided else top["side"] + ":  " + top["feature"])
    order = study.tables["features"]["side"].unique()
    axis = two_ways(order[-1], "Weight", order[0]) if two_sided and len(order) == 2 else "Weight"
    linked = bool(top["coupled_to"].any())
    bar_width = width // 2 if linked else width
    top["chosen"] = (top["feature"] == selected) | (selected not in set(top["feature"]))
    base = alt.Chart(
        top[["name", "feature", "side", "weight", "texts", "coupled_to", "chosen"]]
    ).encode(
        y=alt.Y("name:N", sort=None, title=None),
        tooltip=["feature", "side", alt.Tooltip("weight", format=".3g"), "texts"],
    )
    bars = base.mark_bar(color=GROUPS["novel"], cursor="pointer").encode(
        x=alt.X("weight:Q", title=axis, axis=alt.Axis(tickCount=6)),
        opacity=alt.condition("datum.chosen", alt.value(1), alt.value(0.55)),
    )
    partners = base.mark_text(
        align="left", color=GROUPS["shared"], limit=width - bar_width or 1
    ).encode(x=alt.value(bar_width + 12), text="coupled_to:N")
    return finished(
        clickable(bars, "feature") + partners,
        "Top features that the source never uses",
        "In blue: the shared words that gave each one most of its weight."
        if linked
        else "The weightiest for each label.",
        width=bar_width,
        height=alt.Step(19),
    )


def coupling_bars(study: Study, feature: str, width: int = WIDTH // 2) -> Any:
    links: pd.DataFrame = study.tables["couplings"]
    links = links[links["novel"] == feature]
    if links.empty:
        return None
    links = links[links["side"] == links["side"].iloc[0]][["feature", "route", "contribution"]]
    colours = colour("route", ROUTES, links["route"]).title("Mainly by")
    return finished(
        word_bars(links, "contribution", "Weight given", colours, width),
        f"Shared words behind “{feature}”",
    )
