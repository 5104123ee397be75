"""Small pieces of page. Whatever they are given is shown as text, never as markup."""

import asyncio
import html
import json
import logging
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import pandas as pd
import panel as pn

from coupled import progress
from coupled.charts.style import GROUPS, INK, PICK, specification
from coupled.dashboard.state import State
from coupled.errors import InputError, worded

CONTROLS = {
    "task": "Task",
    "method": "Method",
    "text_column": "Source text column",
    "label_column": "Source label column",
    "target_text_column": "Target text column",
    "target_label_column": "Target label column",
    "ignore_target_labels": "Ignore the target's labels",
    "id_column": "Target id column",
    "tag_column": "Tag column",
    "target_mix": "Target mix",
    "class_weight": "Class weights",
    "held_out": "Held-out share",
    "encoder": "Encoder",
    "n_components": "Dimensions",
    "n_pivots": "Pivots",
}
"""The label of each setting's control, by which messages name it too."""

_CSS = """:host {line-height: 1.45} p {margin: 0 0 6px; overflow-wrap: anywhere}
table {border-collapse: collapse; font-size: 14px; margin-bottom: 12px}
th, td {text-align: left; padding: 4px 14px 4px 0; border-bottom: 1px solid #ddd}"""
# A style that is merely left out stays in the browser, so every look sets them all.
_PLAIN = {"color": INK, "font-size": "15px", "font-weight": "400", "opacity": "1"}
_LOOKS = {
    "plain": {},
    "aside": {"color": "#555", "font-size": "13px"},
    "heading": {"font-size": "17px", "font-weight": "600"},
    "problem": {"color": "#8a3a00", "font-weight": "600"},
}
# Text must keep the font in which Vega measured it, or it is cut.
_CHART_CSS = """svg.marks {max-width: 100%; height: auto; font-family: sans-serif}
.vega-embed {max-width: 100%}
:host([class*="by-"]) .role-mark text, :host(.by-feature) .role-axis-label text {
  pointer-events: all; cursor: pointer}"""
_CLICKED = "clicked"
_BUTTON_CSS = f""":host .bk-btn {{font-size: 14px}}
:host(.solid) .bk-btn.bk-btn-primary {{background: {GROUPS["shared"]}}}"""


class _Redrawn:
    def _update(self: Any, ref: str, model: Any) -> None:
        """Panel would send the style sheets again, and in a notebook from the internet."""
        changed = self._get_properties(model.document)
        model.update(**{name: value for name, value in changed.items() if name != "stylesheets"})


class Words(_Redrawn, pn.pane.HTML):
    """Paragraphs of plain text, or a table of it."""

    def __init__(self, *content: str | pd.DataFrame | None, look: str = "plain") -> None:
        super().__init__(sizing_mode="stretch_width", stylesheets=[_CSS], disable_math=True)
        self.say(*content, look=look)

    def say(self, *content: str | pd.DataFrame | None, look: str = "plain") -> None:
        names = {name: f"“{label}”" for name, label in CONTROLS.items()}
        pieces = [
            f"<p>{html.escape(worded(piece, names))}</p>"
            if isinstance(piece, str)
            else piece.to_html(index=False, border=0)
            for piece in content
            if piece is not None
        ]
        self.param.update(
            object="".join(pieces), styles=_PLAIN | _LOOKS[look], visible=bool(pieces)
        )


class _Vega(_Redrawn, pn.pane.Vega):
    """It reports `_click`, since a Vega-Lite selection sees the marks of one layer alone."""

    on_pick: Any = None

    def _get_properties(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        events = [_CLICKED] if self.on_pick else []
        return super()._get_properties(*arguments, **options) | {"events": events}

    def _process_event(self, event: Any) -> None:
        if picked := event.data["value"].get("picked"):
            self.on_pick(picked)

    def _get_sources(self, json: Any, sources: Any = None) -> dict:
        """Data stay in the chart. Panel would keep every table that the pane had ever shown."""
        return {}


Words.priority = _Vega.priority = False  # so that Panel never picks these panes by itself


class Plot(pn.viewable.Viewer):
    """A chart that can be redrawn or absent, and tells `on_pick` what was clicked."""

    def __init__(self, chart: Any = None, on_pick: Callable[[Any], None] | None = None) -> None:
        super().__init__()
        self.on_pick, self.holder = on_pick, pn.Column(margin=0, styles={"max-width": "100%"})
        self.draw(chart)

    def draw(self, chart: Any) -> None:
        if chart is None:
            self.holder.objects = []
            return
        spec = dict(chart) if isinstance(chart, dict) else _specified(chart)
        options, field = dict[str, Any](renderer="svg"), ""
        selections, spec["params"] = spec.get("params", []), [{"name": PICK}]
        if self.on_pick:
            field = selections[0]["select"]["fields"][0] if selections else "feature"
            options["patch"] = [{"op": "add", "path": "/signals/-", "value": _click(field)}]
        spec["usermeta"] = {"embedOptions": options}
        if self.holder.objects:
            self.holder.objects[0].param.update(object=spec)
            return
        looks = {"stylesheets": [_CHART_CSS], "styles": {"max-width": "100%"}}
        pane = _Vega(spec, margin=(4, 0), css_classes=[f"by-{field}"] * bool(field), **looks)
        pane.on_pick = self.on_pick
        self.holder.objects = [pane]

    def __panel__(self) -> pn.Column:
        return self.holder


def _specified(chart: Any) -> dict[str, Any]:
    spec = specification(chart)
    # As strings, tables pass to the browser whole, and not value by value.
    return spec | {"datasets": {name: json.dumps(rows) for name, rows in spec["datasets"].items()}}


@lru_cache(maxsize=64)
def kept(draw: Callable[..., Any], *arguments: Any) -> dict[str, Any] | None:
    """A chart that its arguments settle, for a `Plot`. Altair takes longer than the browser."""
    return None if (chart := draw(*arguments)) is None else _specified(chart)


def _click(field: str) -> dict[str, Any]:
    """A signal for a click on whatever names a thing, in any layer or panel or on an axis."""
    others = " || datum.name || isString(datum.value) && datum.value" * (field == "feature")
    picked = f"datum && item().mark.marktype != 'group' && (datum.{field}{others}) || 0"
    return {"name": _CLICKED, "on": [{"events": "click", "update": f"{{picked: {picked}}}"}]}


class Task(pn.viewable.Viewer):
    """Long work on another thread. The page is only ever changed from its own, step by step."""

    def __init__(self, *buttons: pn.widgets.Button) -> None:
        super().__init__()
        self.buttons, self.message = buttons, Words()
        self.bar = pn.indicators.Progress(visible=False, width=400)

    def on_click(
        self, button: pn.widgets.Button, work: Callable[[], Any], then: Callable[[Any], str]
    ) -> None:
        """`then` is given what `work` returned, and returns what to say."""

        async def run(_: Any) -> None:
            if self.bar.visible:
                return
            self._busy(True)
            try:
                self.message.say(then(await self._reporting(work)))
            except Exception as error:
                self.message.say(problem_of(error), look="problem")
            finally:
                self._busy(False)

        button.on_click(run)

    async def _reporting(self, work: Callable[[], Any]) -> Any:
        steps = ["Starting"]
        with progress.listening(steps.append):
            running = asyncio.ensure_future(asyncio.to_thread(work))
        while not (await asyncio.wait([running], timeout=0.2))[0]:
            self.message.say(steps[-1])
        return running.result()

    def _busy(self, busy: bool) -> None:
        self.bar.visible = busy
        for button in self.buttons:
            button.disabled = busy

    def __panel__(self) -> pn.Column:
        return stack(self.bar, self.message)


class Latest:
    """Work off the page's thread, of which only the last asked for matters."""

    def __init__(self, work: Callable[[], Any], show: Callable[[Any], None], pause: float) -> None:
        self.work, self.show, self.pause = work, show, pause
        self.asked, self.running = 0, False

    def ask(self) -> None:
        self.asked += 1
        if not self.running:
            self.running = True
            pn.state.execute(self._run)

    async def _run(self) -> None:
        try:
            answered = 0
            while answered != self.asked:
                await asyncio.sleep(self.pause)
                answered, result = self.asked, await asyncio.to_thread(self.work)
            self.show(result)
        finally:
            self.running = False


class View(pn.viewable.Viewer):
    """One view of the state's study. It is built anew for each study, and for each visit."""

    title = ""
    needs_study = True

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.study = state, state.study
        self.watchers: list[Any] = []
        self.layout = stack(*self.build())

    def build(self) -> list[Any]:
        raise NotImplementedError

    def share(self, fraction: float, less: int = 0) -> int:
        """Pixels: that much of the page's width, `less` what a chart's labels take."""
        return int(fraction * self.state.width) - less

    def follow(self, redraw: Callable[[], None], *names: str) -> None:
        """Call `redraw` now, and when those parts of the state change."""

        def if_current(*_: Any) -> None:
            if self.state.study is self.study:
                redraw()

        self.watchers.append(self.state.param.watch(if_current, list(names)))
        redraw()

    def set(self, name: str) -> Callable[[Any], Any]:
        return partial(setattr, self.state, name)

    def close(self) -> None:
        for watcher in self.watchers:
            self.state.param.unwatch(watcher)

    def __panel__(self) -> pn.Column:
        return self.layout


def stack(*items: Any) -> pn.Column:
    return pn.Column(*items, sizing_mode="stretch_width")


def in_a_line(*items: Any) -> pn.FlexBox:
    return pn.FlexBox(*items, sizing_mode="stretch_width", align_items="flex-end")


def side_by_side(left: list[Any], right: list[Any], share: float = 0.6) -> pn.Row:
    """Columns that never wrap, so a click's answer stays beside it. Charts shrink to fit."""
    columns = (
        pn.Column(*items, styles={"flex": f"{part} 1 0", "min-width": "0"})
        for part, items in ((share, left), (1 - share, right))
    )
    return pn.Row(*columns, sizing_mode="stretch_width")


def button(label: str, main: bool = False) -> pn.widgets.Button:
    return pn.widgets.Button(
        label=label, color="primary" if main else "default", stylesheets=[_BUTTON_CSS]
    )


def download(label: str, filename: str, content: Callable[[], Any]) -> pn.widgets.FileDownload:
    return pn.widgets.FileDownload(
        label=label, filename=filename, callback=content, stylesheets=[_BUTTON_CSS]
    )


def problem_of(error: Exception) -> str:
    """What to tell the user. A fault of our own goes to the log too."""
    if isinstance(error, InputError | OSError):
        return str(error)
    logging.error("The work failed", exc_info=error)
    return f"This failed unexpectedly: {error!r}"
