"""Small pieces of page. Whatever they are given is shown as text, never as markup."""

import html
import logging
import threading
from collections.abc import Callable
from contextvars import Context, copy_context
from functools import partial
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as mui

from coupled import progress
from coupled.charts.style import PICK, specification
from coupled.dashboard.state import State
from coupled.errors import InputError, worded

HALF = 520
CONTROLS = {
    "task": "“Task”",
    "text_column": "the text column's chooser",
    "label_column": "“Source label column”",
    "target_label_column": "“Target label column”",
}
"""What messages call each setting that has a control."""

_CSS = """:host {font-size: 15px; line-height: 1.5} p {margin: 0 0 6px; overflow-wrap: anywhere}
table {border-collapse: collapse; font-size: 14px}
th, td {text-align: left; padding: 4px 14px 4px 0; border-bottom: 1px solid #ddd}"""
_LOOKS = {
    "plain": {},
    "lead": {"font-size": "16px"},
    "aside": {"color": "#555", "font-size": "13px"},
    "heading": {"font-size": "17px", "font-weight": "600"},
    "problem": {"color": "#8a3a00", "font-weight": "600"},
    "quoted": {
        "max-height": "130px",
        "overflow-y": "auto",
        "font-size": "14px",
        "background": "#f5f5f5",
        "padding": "6px 10px",
    },
}


class Words(pn.pane.HTML):
    """Paragraphs of plain text, or a table of it."""

    def __init__(self, *content: str | pd.DataFrame | None, look: str = "plain") -> None:
        super().__init__(
            sizing_mode="stretch_width", stylesheets=[_CSS], disable_math=True, max_width=1150
        )
        self.say(*content, look=look)

    def say(self, *content: str | pd.DataFrame | None, look: str = "plain") -> None:
        pieces = [
            f"<p>{html.escape(worded(piece, CONTROLS))}</p>"
            if isinstance(piece, str)
            else piece.to_html(index=False, border=0)
            for piece in content
            if piece is not None
        ]
        self.param.update(object="".join(pieces), styles=_LOOKS[look])


Words.priority = False  # so that Panel never picks this pane for a plain string


class Plot(pn.viewable.Viewer):
    """A chart that can be redrawn or absent, and tells `on_pick` what was clicked."""

    def __init__(self, chart: Any = None, on_pick: Callable[[Any], None] | None = None) -> None:
        super().__init__()
        self.on_pick, self.holder = on_pick, pn.Column(margin=0)
        self.pane: Any = None
        self.draw(chart)

    def draw(self, chart: Any) -> None:
        self.holder.visible = chart is not None
        if chart is None:
            return
        spec = specification(chart) | {"usermeta": {"embedOptions": {"renderer": "svg"}}}
        if self.pane is not None:
            self.pane.object = spec
            return
        self.pane = pn.pane.Vega(spec, debounce=0, margin=10)
        selection: Any = self.pane.selection
        if PICK in selection.param:
            selection.param[PICK].allow_None = True  # Panel resets it to None on a redraw
            selection.param.watch(self._picked, PICK, onlychanged=False)
        self.holder.objects = [self.pane]

    def _picked(self, event: Any) -> None:
        if self.on_pick and event.new:
            self.on_pick(next(iter(event.new[0].values())))

    def __panel__(self) -> pn.Column:
        return self.holder


class Task(pn.viewable.Viewer):
    """Long work off the server's thread, with its progress and any error on the page."""

    def __init__(self, *buttons: mui.Button) -> None:
        super().__init__()
        self.buttons, self.message = buttons, Words()
        self.bar = mui.LinearProgress(variant="indeterminate", visible=False, width=HALF)

    def start(self, work: Callable[[], str]) -> None:
        """Run `work`, which returns what to say when it is done."""
        if not self.bar.visible:
            self._busy(True)
            threading.Thread(target=self._run, args=(work, copy_context()), daemon=True).start()

    def _run(self, work: Callable[[], str], page: Context) -> None:
        def say(words: str, look: str = "plain") -> None:
            # On the server's thread, since the view may be gone by the time that this is shown.
            page.run(pn.state.execute, partial(self.message.say, words, look=look))

        try:
            with progress.listening(say):
                say(work())
        except (InputError, OSError) as error:
            say(str(error), look="problem")
        except Exception as error:
            logging.exception("The work failed")
            say(f"This failed unexpectedly: {error!r}", look="problem")
        finally:
            page.run(pn.state.execute, partial(self._busy, False))

    def _busy(self, busy: bool) -> None:
        self.bar.visible = busy
        for button in self.buttons:
            button.disabled = busy

    def __panel__(self) -> pn.Column:
        return pn.Column(self.bar, self.message, sizing_mode="stretch_width")


class View(pn.viewable.Viewer):
    """One view of the state's study. It is built anew for each study."""

    title = ""
    needs_study = True

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.study = state, state.study
        self.watchers: list[Any] = []
        self.layout = pn.Column(*self.build(), sizing_mode="stretch_width")

    def build(self) -> list[Any]:
        raise NotImplementedError

    def follow(self, redraw: Callable[[], None], *names: str) -> None:
        """Call `redraw` now, and when those parts of the state change."""

        def if_current(*_: Any) -> None:
            if self.state.study is self.study:
                redraw()

        self.watchers.append(self.state.param.watch(if_current, list(names)))
        redraw()

    def set(self, name: str) -> Callable[[Any], Any]:
        return lambda value: self.state.param.update(**{name: value})

    def close(self) -> None:
        for watcher in self.watchers:
            self.state.param.unwatch(watcher)

    def __panel__(self) -> pn.Column:
        return self.layout


def side_by_side(*items: Any) -> pn.FlexBox:
    return pn.FlexBox(*items, sizing_mode="stretch_width")


def download(label: str, filename: str, content: Callable[[], Any]) -> mui.FileDownload:
    return mui.FileDownload(label=label, filename=filename, callback=content, variant="outlined")
