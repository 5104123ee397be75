"""The views in which people enter labels: to train on, or to score on."""

import io
from functools import partial
from typing import Any

import panel as pn

from coupled import charts
from coupled.dashboard.boxes import Boxes
from coupled.dashboard.lone_model import LoneModel
from coupled.dashboard.parts import (
    Latest,
    Plot,
    Task,
    View,
    Words,
    button,
    download,
    in_a_line,
    side_by_side,
    stack,
)
from coupled.study import narrative
from coupled.study.running import refit
from coupled.study.split import SAMPLE, TRAIN

_NO_TEXTS = {
    True: "An export leaves out the texts, so there are none to label. Open the study that it came "
    "from, or make it again with coupled run --source ... --target ...",
    False: "A model keeps no texts. To label some, pass the target's: explore(model, texts).",
}
_REFIT_YOURSELF = (
    "A model keeps no source texts, so refit it in a cell. With views = explore(model, texts), "
    "that is model.fit(X, y, X_target=texts, y_target=views.y_target)."
)


class _Labelling(View):
    def lack(self) -> Words | None:
        has_texts = self.study.labels is not None
        return None if has_texts else Words(_NO_TEXTS[bool(self.study.facts.get("export"))])

    def texts(self, rows: list[int]) -> list[str]:
        return [self.study.labels.target.prose[row] for row in rows]

    def download(self) -> Any:
        def content() -> io.BytesIO:
            return io.BytesIO(self.study.labels.as_target_file().encode())

        return download("Download labels", "labelled_target.csv", content)


class LabelNext(_Labelling):
    title = "Label next"

    def build(self) -> list[Any]:
        study = self.study
        if not study.task.takes_typed_labels:
            advice = "Give it tagged target sentences in the target's file."
            return [
                Words("Label advice rests on Theorem 5, which does not cover a tagger.", advice)
            ]
        if lack := self.lack():
            return [lack]
        self.which = pn.widgets.RadioButtonGroup(options=["To label", "Entered"])
        self.which.param.watch(lambda _: self._list(), "value")
        self.lead, self.count, self.listing = Words(), Words(), stack()
        self._list()
        self._count()
        controls = [self.which, self.download()]
        if isinstance(study, LoneModel):
            refitting: Any = Words(_REFIT_YOURSELF, look="aside")
        else:
            controls.insert(1, again := button("Refit with these labels", main=True))
            refitting = Task(again)
            refitting.on_click(again, partial(refit, study), self._refitted)
        change = Words(narrative.change(study))
        return [self.lead, change, in_a_line(*controls), refitting, self.listing, self.count]

    def _list(self) -> None:
        labels = self.study.labels
        if self.which.value == "Entered":
            texts = labels.table().query(f"use == {TRAIN!r}")["text"].tolist()
            lead = "The training labels entered so far. Correct or remove any, then refit."
            lead = lead if texts else "No training label has been entered yet."
        else:
            texts = self.texts(self.study.advised)
            lead = (
                f"These {len(texts)} rows of {self.study.facts['target']} would teach the model "
                "most if labelled, best first. Label some, then refit."
                if texts
                else "There is no advice: the target has no unlabelled rows, or the method has no "
                "subspace."
            )
        self.lead.say(lead)
        self.listing.objects = [Boxes(labels, texts, TRAIN, self._count)] if texts else []

    def _count(self) -> None:
        labels = self.study.labels
        self.count.say(
            f"Training labels saved: {(labels.table()['use'] == TRAIN).sum()}, in the folder "
            f"“{labels.folder.name}”. The download is the whole target with them, to run on.",
            look="aside",
        )

    def _refitted(self, _: Any) -> str:
        self.state.refresh()
        return "Refitted."


class DidItWork(_Labelling):
    title = "Did it work?"

    def build(self) -> list[Any]:
        study = self.study
        self.verdict, self.scores, self.chart = Words(), Words(), Plot()
        self._show(self._score())
        if not study.task.takes_typed_labels:
            lead = "A tagger is scored on those of the target's tagged sentences that are held out."
            return [Words(lead), self.verdict, self.scores, Plot(charts.confusions(study))]
        if lack := self.lack():
            return [lack, self.verdict, self.scores]
        if not (rows := study.labels.split().sample):
            return [
                Words("The target has no unlabelled rows to sample."),
                self.verdict,
                self.scores,
            ]
        lead = (
            f"Label these random rows of {study.facts['target']}, in order, to score the model. "
            "These labels are never trained on. About 50 can show a large difference."
        )
        boxes = Boxes(
            study.labels, self.texts(rows), SAMPLE, Latest(self._score, self._show, 0.3).ask
        )
        beside = [self.verdict, self.download()]
        return [Words(lead), side_by_side([boxes], beside, 0.65), self.scores, self.chart]

    def _score(self) -> tuple[list[str], Any, Any]:
        study, said = self.study, []
        if study.labels and study.task.takes_typed_labels:
            said.append(f"Rows labelled: {len(study.labels.split().used_as(SAMPLE))}.")
        if isinstance(study, LoneModel):
            said += study.own_score()
        elif "counts" in study.facts:
            said.append(narrative.verdict(study))
        return said, narrative.scores(study), charts.scores(study)

    def _show(self, scored: tuple[list[str], Any, Any]) -> None:
        self.verdict.say(*scored[0])
        self.scores.say(scored[1])
        self.chart.draw(scored[2])
