"""One look for every chart. The colours are Okabe and Ito's, safe for colour-blind readers."""

from typing import Any

import altair as alt
import pandas as pd
from pandas.api.types import is_numeric_dtype

from coupled.study.pictures import CHART, Output, with_picture

GROUPS = {"source-only": "#999999", "shared": "#0072B2", "novel": "#D55E00"}
MODELS = {"source-only": "#999999", "coupled": "#CC79A7", "adapted": "#009E73"}
INK = "#222222"
WIDTH = 700
PICK = "pick"
"""The name of the selection that a click sets."""

_CONFIG = {
    "font": "sans-serif",
    "padding": {"left": 12, "right": 5, "top": 5, "bottom": 5},
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "fontSize": 15,
        "subtitleFontSize": 12,
        "subtitleColor": "#555",
        "offset": 10,
    },
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#eee",
        "labelLimit": 240,
    },
    "legend": {"orient": "bottom", "labelFontSize": 12, "titleFontSize": 12, "labelLimit": 300},
    "header": {"labelFontSize": 13, "titleFontSize": 12},
    "text": {"fontSize": 12},
}


def specification(chart: Any) -> dict[str, Any]:
    # Checking against the schema takes longer than drawing, so the tests do it instead.
    # Panel and JupyterLab each bundle a Vega-Lite of their own, so name no minor version.
    return chart.to_dict(validate=False) | {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json"
    }


def as_output(chart: Any) -> Output:
    spec = specification(chart)
    shown = {"text/plain": spec.get("title", {}).get("text", "A chart"), CHART: spec}
    return {"data": shown, "metadata": {}}


def finished(chart: Any, title: str, *subtitle: str, **size: Any) -> Any:
    done = chart.properties(title=alt.Title(title, subtitle=list(subtitle)), config=_CONFIG, **size)
    # Altair's own display needs a network, and choosing another would change the user's charts too.
    object.__setattr__(
        done, "_repr_mimebundle_", lambda **_: (*with_picture(as_output(done)).values(),)
    )
    return done


def two_ways(low: str, middle: str, high: str) -> str:
    return f"← {low}\u2003\u2003\u2003{middle}\u2003\u2003\u2003{high} →"


def colour(field: str, colours: dict[str, str], only: Any = None, **options: Any) -> alt.Color:
    names = [name for name in colours if only is None or name in set(only)]
    scale = alt.Scale(domain=names, range=[colours[name] for name in names])
    return alt.Color(f"{field}:N", scale=scale, title=None, **options)


def clickable(chart: Any, field: str) -> Any:
    return chart.add_params(alt.selection_point(name=PICK, fields=[field], toggle=False))


def word_bars(words: pd.DataFrame, value: str, axis: str, colours: alt.Color, width: int) -> Any:
    """A bar for each feature of `words`, in their order."""
    return (
        alt.Chart(words, width=width, height=alt.Step(20))
        .mark_bar()
        .encode(
            x=alt.X(f"{value}:Q", title=axis, axis=alt.Axis(tickCount=5)),
            y=alt.Y("feature:N", sort=None, title=None),
            color=colours,
            tooltip=[f"{c}:{'Q' if is_numeric_dtype(words[c]) else 'N'}" for c in words],
        )
    )


def direction_words(words: pd.DataFrame, direction: int, title: str, width: int) -> Any:
    chosen = words[words["direction"] == direction]
    colours = colour("group", GROUPS, ("shared", "novel"))
    bars = word_bars(chosen, "loading", "Pull on the direction (longest bar = 1)", colours, width)
    part = f"{chosen['share'].sum():.1%}" if "share" in chosen else "a part"  # as in format 1
    about = ["Its main shared and novel words, but no rare one.", f"They make up {part} of it."]
    about = about if len(chosen) else ["None of its words is common enough to name."]
    return finished(clickable(bars, "feature"), title, *about)
