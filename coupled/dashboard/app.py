"""The views as tabs: in a page of their own, or in a notebook."""

import os
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as mui

from coupled.charts.style import GROUPS
from coupled.dashboard.findings import Bound, Features, Overview, Subspaces
from coupled.dashboard.labelling import DidItWork, LabelNext
from coupled.dashboard.new_study import NewStudy
from coupled.dashboard.paper import Paper
from coupled.dashboard.parts import View, Words
from coupled.dashboard.state import State
from coupled.dashboard.try_text import TryText
from coupled.errors import InputError
from coupled.study.study import Study

EXTENSIONS = ("vega", "tabulator")
_OF_A_STUDY: tuple[type[View], ...] = (
    Overview,
    Subspaces,
    Bound,
    Features,
    TryText,
    LabelNext,
    DidItWork,
)
_ALL: tuple[type[View], ...] = (*_OF_A_STUDY, NewStudy, Paper)
_THEME = {
    "palette": {"primary": {"main": GROUPS["shared"]}},
    "typography": {"button": {"textTransform": "none"}},
}


class Views(pn.viewable.Viewer):
    """Only the view on show is built, so that the first chart comes quickly."""

    def __init__(self, state: State, kinds: tuple[type[View], ...]) -> None:
        super().__init__()
        self.state, self.kinds = state, {kind.title: kind for kind in kinds}
        self.built: dict[str, View] = {}
        self.tabs = mui.Tabs(
            *((title, pn.Spacer(height=0)) for title in self.kinds), sizing_mode="stretch_width"
        )
        self.stage = pn.Column(sizing_mode="stretch_width")
        self.tabs.param.watch(
            lambda event: state.param.update(view=list(self.kinds)[event.new]), "active"
        )
        state.param.watch(self._show, ["view", "study", "problem"])
        self._show()

    def _show(self, *_: Any) -> None:
        state = self.state
        title = state.view if state.view in self.kinds else Overview.title
        self.tabs.active = list(self.kinds).index(title)
        for name, view in list(self.built.items()):
            if view.needs_study and (name != title or view.study is not state.study):
                self.built.pop(name).close()
        try:
            if self.kinds[title].needs_study and state.study is None:
                raise InputError(
                    state.problem or "There is no study yet. Make one in the New study view."
                )
            if title not in self.built:
                self.built[title] = self.kinds[title](state)
            self.stage.objects = [self.built[title].layout]
        except InputError as error:
            self.stage.objects = [Words(str(error), look="problem")]

    def __panel__(self) -> pn.Column:
        return pn.Column(self.tabs, self.stage, sizing_mode="stretch_width")


def explore(model: Any) -> Views:
    """The dashboard's views in a notebook, for a fitted model, a study or a study's folder."""
    pn.extension(*EXTENSIONS, inline=True)
    if isinstance(model, str | os.PathLike):
        model = Study.open(model)
    return Views(State([], model if isinstance(model, Study) else Study.of(model)), _OF_A_STUDY)


def page(folders: list[Path]) -> mui.Page:
    """The app for one browser tab, which has a state of its own."""
    state = State(folders)
    location: Any = pn.state.location
    asked = {
        key: values[0].decode(errors="replace") for key, values in pn.state.session_args.items()
    }
    names = list(state.studies())
    state.study_name = asked["study"] if asked.get("study") in names else next(iter(names), "")
    # Panel fails on an address with a second question mark, so the URL leaves a title's out.
    titles = {kind.title.rstrip("?"): kind.title for kind in _ALL}
    state.view = titles.get(asked.get("view", ""), (Overview if names else NewStudy).title)
    chooser = mui.Select(
        options=names,
        value=state.study_name or None,
        size="small",
        width=320,
        visible=bool(names),
        sx={"background": "white", "borderRadius": 1, "& .MuiSelect-select": {"color": "#222"}},
    )
    chooser.param.watch(lambda event: state.param.update(study_name=event.new or ""), "value")

    def follow(*_: Any) -> None:
        chooser.param.update(options=list(state.studies()), value=state.study_name, visible=True)

    def keep_in_url(*_: Any) -> None:
        if location:
            location.update_query(study=state.study_name, view=state.view.rstrip("?"))

    state.param.watch(follow, "study_name")
    state.param.watch(keep_in_url, ["study_name", "view"])
    pn.state.onload(keep_in_url)
    return mui.Page(
        title="coupled",
        header=[chooser],
        main=[Views(state, _ALL)],
        theme_toggle=False,
        theme_config=_THEME,
    )
