"""The top target-specific features, and where their weights came from."""

from itertools import cycle
from typing import Any

import altair as alt
import pandas as pd

from coupled.charts.style import (
    GROUPS,
    INK,
    WIDTH,
    clickable,
    colour,
    finished,
    two_ways,
    word_bars,
)
from coupled.diagnostics.words import ASSOCIATED_ROUTE, EXACT_ROUTE
from coupled.study.study import Study

_ROUTES = {EXACT_ROUTE: GROUPS["novel"], ASSOCIATED_ROUTE: "#F2B870"}
_OTHER_ROUTES = ("#009E73", "#CC79A7", "#56B4E9", "#999999")
_PARTNERS = 3
NO_WORD = "(all "
"""How the labels begin of bars that stand for no one word."""


def top_features(study: Study, selected: str = "", width: int = WIDTH, rows: int = 24) -> Any:
    if (table := study.tables.get("features")) is None or table.empty:
        return None
    two_sided, order = bool((table["weight"] < 0).any()), table["side"].unique()
    # With many classes, show those that novel words speak for most.
    sides = table.groupby("side", sort=False)["weight"].sum().abs().nlargest(8).index
    top = table[table["side"].isin(sides)].groupby("side").head(rows // max(len(sides), 2))
    top = top.sort_values("weight", ascending=False) if two_sided else top
    top = top.assign(name=top["feature"] if two_sided else top["side"] + ":  " + top["feature"])
    top["chosen"] = (top["feature"] == selected) | (selected not in set(top["feature"]))
    axis = two_ways(order[-1], "Weight", order[0]) if two_sided and len(order) == 2 else "Weight"
    linked = bool(top["coupled_to"].any())
    bar_width = width // 2 if linked else width

    names = alt.Y("name:N", scale=alt.Scale(domain=top["name"].tolist()), title=None)
    parts = _by_route(top, "name", "feature", "side", "weight", "texts", "chosen")
    figures = [alt.Tooltip(column, format=".3g") for column in ("weight", "contribution")]
    bars = (
        alt.Chart(parts)
        .mark_bar(cursor="pointer")
        .encode(
            x=alt.X("contribution:Q", title=axis, axis=alt.Axis(tickCount=6)),
            y=names,
            color=_route_colours(study, parts["route"]),
            opacity=alt.condition("datum.chosen", alt.value(1), alt.value(0.55)),
            tooltip=["feature", "side", "route", *figures, "texts"],
        )
    )
    whole = alt.Chart(top[["name", "weight", "coupled_to"]]).encode(y=names)
    ticks = whole.mark_tick(color=INK, thickness=2, aria=False).encode(x="weight:Q")
    partners = whole.mark_text(align="left", color=GROUPS["shared"], limit=width - bar_width or 1)
    return finished(
        clickable(bars, "feature")
        + ticks
        + partners.encode(x=alt.value(bar_width + 12), text="coupled_to:N"),
        "Top features that the source never uses",
        "Rare ones are left out. A bar's parts, by route, add up to its black mark.",
        *(_about_partners(study, top) if linked else ["The weightiest for each label."]),
        width=bar_width,
        height=alt.Step(19),
    )


def coupling_bars(study: Study, feature: str, width: int = WIDTH // 2) -> Any:
    links, features = study.tables["couplings"], study.tables["features"]
    links = links[links["novel"] == feature][["feature", "route", "contribution"]]
    if links.empty:
        return None
    own = features[features["feature"] == feature].head(1)
    routes = _by_route(own).set_index("route")["contribution"]
    rest = routes.sub(links.groupby("route")["contribution"].sum(), fill_value=0).reset_index()
    names = ("by " + rest["route"]).mask(rest["route"].isin(links["route"]), "the rest")
    parts = pd.concat([links, rest.assign(feature=NO_WORD + names + ")")], ignore_index=True)
    colours = _route_colours(study, parts["route"])
    doubt = [f"By {ASSOCIATED_ROUTE}: association only."] * (
        ASSOCIATED_ROUTE in set(links["route"])
    )
    return finished(
        word_bars(parts, "contribution", "Part of the weight", colours, width),
        f"Shared words behind “{feature}”",
        f"The bars add up to its weight, {own['weight'].iloc[0]:+.2f}.",
        *doubt,
    )


def _about_partners(study: Study, top: pd.DataFrame) -> list[str]:
    links = study.tables["couplings"]
    links = links[links["novel"].isin(top["feature"])]
    by_word = links.groupby(["novel", "feature"], sort=False)["contribution"].sum()
    named = by_word.groupby("novel").head(_PARTNERS).groupby("novel").sum()
    share = (named.reindex(top["feature"], fill_value=0) / top["weight"].to_numpy()).median()
    return [
        f"In blue: the shared words most linked to it, a median {share:.0%} of its weight.",
        *[f"A link by {ASSOCIATED_ROUTE} is only an association: they occur together."]
        * (ASSOCIATED_ROUTE in set(links["route"])),
    ]


def _by_route(features: pd.DataFrame, *kept: str) -> pd.DataFrame:
    routes = [column for column in features if column.startswith("by ")]
    parts = features.melt(list(kept), routes, "route", "contribution").query("contribution != 0")
    return parts.assign(route=parts["route"].str.removeprefix("by "))


def _route_colours(study: Study, shown: pd.Series) -> alt.Color:
    routes = [c.removeprefix("by ") for c in study.tables["features"] if c.startswith("by ")]
    others = zip((route for route in routes if route not in _ROUTES), cycle(_OTHER_ROUTES))
    return colour("route", _ROUTES | dict(others), shown, legend=alt.Legend(columns=3))
