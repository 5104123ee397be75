"""Showing things in a notebook: offline, and with users' text kept as text."""

import base64
import html
from typing import Any

import altair as alt
import pandas as pd
from IPython.display import display

from coupled import charts, progress
from coupled.charts.style import png, specification
from coupled.study import narrative
from coupled.study.report import CHART
from coupled.study.running import run_study
from coupled.study.study import Study


def show(*things: Any, tag: str = "p") -> None:
    """Display sentences, tables and charts. None stands for what does not apply, and is skipped."""
    for thing in things:
        if isinstance(thing, list):
            show(*thing)
        elif isinstance(thing, str):
            _display_html(f"<{tag}>{html.escape(thing)}</{tag}>", thing)
        elif isinstance(thing, pd.DataFrame):
            table = thing.to_html(
                index=False, border=0, justify="left", na_rep="", float_format="{:.3g}".format
            )
            _display_html(table, thing.to_string(index=False))
        elif isinstance(thing, alt.TopLevelMixin):
            # JupyterLab draws the specification itself; the picture serves everywhere else.
            spec = specification(thing)
            picture, width = png(spec)
            bundle = {"text/plain": spec.get("title", {}).get("text", "A chart"), CHART: spec}
            bundle["image/png"] = base64.b64encode(picture).decode()
            display(bundle, metadata={"image/png": {"width": width}}, raw=True)
        elif thing is not None:
            display(thing)


def heading(text: str) -> None:
    show(text, tag="h1")


def study_of(fitted: str, out: str, **settings: Any) -> Study:
    """The study in the folder `fitted` if one is named, or else a new one, showing progress."""
    if fitted:
        return Study.open(fitted)
    with progress.listening(print):
        return run_study(out, **settings)


def own_study(source: str, target: str, **settings: Any) -> Study | None:
    """Fit and sum up the reader's files, if they have named any."""
    if not source and not target:
        return None
    study = study_of("", "", source=source, target=target, **settings)
    show(narrative.summary(study), charts.top_features(study))
    return study


def _display_html(markup: str, text: str) -> None:
    # The class keeps JupyterLab from reading a pair of dollar signs as mathematics.
    bundle = {
        "text/html": f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>',
        "text/plain": text,
    }
    display(bundle, raw=True)
