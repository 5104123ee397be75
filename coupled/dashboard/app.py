"""The views as tabs: in a page of their own, or in a notebook."""

import os
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import panel as pn

from coupled.charts.style import GROUPS, INK
from coupled.dashboard.findings import Bound, Features, Overview, Subspaces, WordMap
from coupled.dashboard.labelling import DidItWork, LabelNext
from coupled.dashboard.link import Link
from coupled.dashboard.lone_model import LoneModel
from coupled.dashboard.new_study import NewStudy
from coupled.dashboard.paper import Paper
from coupled.dashboard.parts import View, Words, in_a_line, problem_of, stack
from coupled.dashboard.state import State
from coupled.dashboard.try_text import TryText
from coupled.errors import InputError
from coupled.study.study import Study

_OF_A_STUDY = (Overview, Subspaces, WordMap, Bound, Features, TryText, LabelNext, DidItWork)
_ALL = (*_OF_A_STUDY, NewStudy, Paper)
_NOTEBOOK_WIDTH = 900
_USERS_OWN = ("value", "value_input", "active", "clicks")
_BLUE = GROUPS["shared"]
# Charts are drawn for white, so the views are a white sheet in any theme.
_SHEET = {"background": "#fff", "color": INK, "color-scheme": "light"} | {
    "--design-background-color": "#fff",
    "--design-background-text-color": INK,
    "--design-surface-color": "#e8e8e8",
    "--design-surface-text-color": INK,
    "--bokeh-base-font": "system-ui, sans-serif",
    "font-family": "system-ui, sans-serif",
}
_TAB_CSS = f""":host(.solid) .bk-btn-group .bk-btn[class] {{background: none; border: none;
  border-radius: 0; box-shadow: none; padding: 9px 13px; font-size: 15px; color: #444}}
:host(.solid) .bk-btn-group .bk-btn.bk-btn-primary[class] {{color: {_BLUE};
  box-shadow: inset 0 -3px {_BLUE}}}"""


class _Sheet(pn.Column):
    def _on_msg(self, ref: str, manager: Any, msg: Any) -> None:
        """A notebook sends its events in batches, and echoes every change that Python makes."""
        # One at a time: Bokeh drops a whole batch over one event from a view that has since closed.
        for event in msg["content"]["events"]:
            # An echo that came late would undo newer changes.
            if event["kind"] != "ModelChanged" or event["attr"] in _USERS_OWN:
                super()._on_msg(ref, manager, msg | {"content": {"events": [event]}})


class Views(pn.viewable.Viewer):
    """Only the view on show is built, so that the first chart comes quickly."""

    def __init__(self, state: State, kinds: tuple[type[View], ...], link: Link) -> None:
        super().__init__()
        self.state, self.kinds = state, {kind.title: kind for kind in kinds}
        self.shown: View | None = None
        # Buttons, since a group's value would be echoed over a later click.
        self.tabs = {
            title: pn.widgets.Button(
                label=title, margin=0, stylesheets=[_TAB_CSS], on_click=self._chosen
            )
            for title in self.kinds
        }
        strip = in_a_line(*self.tabs.values())
        strip.param.update(margin=(4, 10, 6, 10), styles={"border-bottom": "1px solid #ddd"})
        # The form of a new study is hidden, not taken away, so it keeps its files and its fit.
        self.stage, self.form = stack(), stack()
        parts = link, strip, self.stage, self.form
        self.layout = _Sheet(*parts, sizing_mode="stretch_width", styles=_SHEET)
        self._show()
        state.param.watch(self._show, ["view", "study", "problem"])

    @property
    def y_target(self) -> list[Any]:
        """After `explore(model, texts)`: the labels entered along the texts, None for the rest."""
        if not isinstance(self.state.study, LoneModel):
            raise InputError("Pass `texts` to explore. A study has its labels in `study.labels`.")
        return self.state.study.y_target()

    def _chosen(self, event: Any) -> None:
        self.state.view = event.obj.label

    def _show(self, *_: Any) -> None:
        kind = self.kinds.get(self.state.view, Overview)
        if self.shown:
            self.shown.close()
        with pn.io.hold():
            self.shown, self.form.visible = None, kind is NewStudy
            for title, tab in self.tabs.items():
                tab.color = "primary" if title == kind.title else "default"
            if kind is NewStudy and not self.form.objects:
                self.form.objects = [NewStudy(self.state).layout]
            self.stage.objects = [] if kind is NewStudy else [self._built(kind)]

    def _built(self, kind: type[View]) -> Any:
        try:
            if kind.needs_study and self.state.study is None:
                lack = "There is no study yet. Make one in the New study view."
                raise InputError(self.state.problem or lack)
            self.shown = kind(self.state)
            if self.state.study:
                _prepare(self.state.study, self.state.width)
        except Exception as error:  # or the last view would stay, under this one's tab
            return Words(problem_of(error), look="problem")
        return self.shown.layout

    def __panel__(self) -> pn.Column:
        return self.layout


@lru_cache(maxsize=4)
def _prepare(study: Study, width: int) -> None:
    """While the first view is being read, load and draw what the others will need."""

    def prepare() -> None:
        with suppress(InputError):  # The view that needs it will say so.
            for kind in (Subspaces, WordMap, Bound, Features):
                kind(State([], study, width))
            _ = study.model, study.source_only, study.advised

    timer = threading.Timer(1, prepare)
    timer.daemon = True
    timer.start()


def explore(model: Any, texts: Any = None, folder: str | os.PathLike | None = None) -> Views:
    """The dashboard's views in a notebook, for a fitted model, a study or a study's folder.

    Given the target's `texts` with a model, they can be labelled. The labels are saved in `folder`,
    by default one under ./studies, and are the result's `y_target`.
    """
    from coupled.dashboard.jupyter import load_scripts  # which the dashboard has no use for

    if isinstance(model, str | os.PathLike):
        model = Study.open(model)
    if isinstance(model, Study) and texts is not None:
        raise InputError("A study has its own texts. Pass `texts` with a model alone.")
    if texts is not None:
        model = LoneModel.with_texts(model, texts, Path(folder) if folder else None)
    state = State([], model if isinstance(model, Study) else Study.of(model), _NOTEBOOK_WIDTH)
    load_scripts()
    return Views(state, _OF_A_STUDY, Link(state.refresh))


def page(folders: list[Path]) -> pn.Column:
    """The app for one browser tab, which has a state of its own."""
    state = State(folders)
    # Panel fails on an address with a second question mark, so the URL leaves a title's out.
    titles = {kind.title.rstrip("?"): kind.title for kind in _ALL}

    def go_to(asked: dict[str, str]) -> None:
        state.param.update(
            study_name=asked.get("study") or next(iter(state.names), ""),
            view=titles.get(asked.get("view", ""), (Overview if state.names else NewStudy).title),
            feature=asked.get("word", ""),
            search="",
        )

    def follow(*_: Any) -> None:
        name = state.study_name
        missing = {f"{name} (missing)": name} if name and name not in state.names else {}
        options = missing | {name: name for name in state.names}
        chooser.param.update(options=options, value=name or None, visible=bool(options))
        address = {"study": name, "view": state.view.rstrip("?"), "word": state.feature}
        link.query = "?" + urlencode({key: value for key, value in address.items() if value})

    def choose(event: Any) -> None:
        if event.new and event.new != state.study_name:
            state.param.update(study_name=event.new, feature="", search="")

    go_to({key: given[0].decode(errors="replace") for key, given in pn.state.session_args.items()})
    link = Link(state.refresh, lambda query: go_to(dict(parse_qsl(query.lstrip("?")))))
    chooser = pn.widgets.Select(width=320, align="center")
    follow()
    state.param.watch(follow, ["study_name", "names", "view", "feature"])
    chooser.param.watch(choose, "value")
    pn.state.add_periodic_callback(state.refresh, 2000)
    title = Words("coupled", look="heading")
    title.param.update(
        sizing_mode=None, width=90, margin=(8, 16, 0, 26), styles=title.styles | {"color": "#fff"}
    )
    header = pn.Row(title, chooser, sizing_mode="stretch_width", styles={"background": _BLUE})
    views = Views(state, _ALL, link).layout
    views.param.update(max_width=1400, margin=(0, 16))
    return stack(header, views)
