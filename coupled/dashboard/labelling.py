"""The views in which people enter labels: to train on, or to score on."""

import io
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as mui

from coupled import charts
from coupled.dashboard.parts import Plot, Task, View, Words, download, side_by_side
from coupled.errors import InputError
from coupled.study import entered, narrative
from coupled.study.running import refit
from coupled.study.split import SAMPLE, TRAIN

_PAGE = 5
_SHOWN_CHARACTERS = 3_000
_NO_TEXTS = (
    "This study has no texts to label: an export, or a model alone, leaves them out. "
    "To get them, run it with `coupled run --source ... --target ...`, or use the New study view."
)


class _Labelling(View):
    use = TRAIN

    def editor(self, rows: list[int]) -> pn.Column:
        """The target's `rows`, a page at a time, each with a place for its label."""
        labels, self.problem = self.study.labels, Words()
        known, texts = labels.source.labels, labels.target.prose
        listing = pn.Column(sizing_mode="stretch_width", max_width=1150)
        pages = mui.Pagination(count=-(-len(rows) // _PAGE), value=0)
        classes = sorted(set(known)) if self.study.facts["midpoint"] is None else None

        def show_page(*_: Any) -> None:
            shown = rows[(pages.value or 0) * _PAGE :][:_PAGE]
            entries, lines = labels.table().groupby("position")["label"].last(), []
            for row in shown:
                common = {"label": f"Label of row {row + 1}", "size": "small", "width": 170}
                typed = entries.get(row, "")
                if classes:
                    options = {"(no label)": ""} | {
                        name: name for name in [*classes, typed] if name
                    }
                    box: Any = mui.Select(options=options, value=typed, **common)
                else:
                    box = mui.TextInput(
                        value=typed,
                        placeholder=f"{min(known):g} to {max(known):g}",
                        **common,
                    )
                box.param.watch(partial(self._enter, row), "value")
                lines.append(
                    pn.Row(
                        box,
                        Words(texts[row][:_SHOWN_CHARACTERS], look="quoted"),
                        sizing_mode="stretch_width",
                    )
                )
            listing.objects = lines

        pages.param.watch(show_page, "value")
        show_page()
        return pn.Column(self.problem, listing, pages, sizing_mode="stretch_width")

    def _enter(self, row: int, event: Any) -> None:
        try:
            self.study.labels.enter({self.study.labels.target.prose[row]: event.new}, self.use)
        except (InputError, OSError) as error:
            self.problem.say(str(error), look="problem")
        else:
            self.problem.say()
            self.update()

    def update(self) -> None:
        raise NotImplementedError

    def download(self) -> Any:
        def content() -> io.BytesIO:
            return io.BytesIO(self.study.labels.as_target_file().encode())

        return download("Download labels", "labelled_target.csv", content)


class LabelNext(_Labelling):
    title = "Label next"

    def build(self) -> list[Any]:
        study = self.study
        if not study.task.takes_typed_labels:
            return [
                Words(
                    "Label advice rests on Theorem 5, which does not cover a tagger.", look="lead"
                )
            ]
        if study.labels is None:
            return [Words(_NO_TEXTS, look="lead")]
        advised = study.advised
        if advised:
            lead = (
                f"These {len(advised)} rows of {study.facts['target']} would teach the model most "
                "if labelled, best first. Label some, then refit."
            )
        else:
            lead = (
                "There is no advice: the target has no unlabelled rows, "
                "or the method has no subspace."
            )
        button = mui.Button(label="Refit with these labels")
        self.task, self.count = Task(button), Words(look="aside")
        button.on_click(lambda _: self.task.start(self._refit))
        self.update()
        return [
            Words(lead, narrative.change(study), look="lead"),
            side_by_side(button, self.download()),
            self.task,
            self.count,
            self.editor(advised),
        ]

    def update(self) -> None:
        n = sum(entry["use"] == TRAIN for entry in entered.read(self.study.folder))
        self.count.say(
            f"Labels entered and kept: {n}. The download is the whole target with them, "
            "for `coupled run --target`.",
            look="aside",
        )

    def _refit(self) -> str:
        study = refit(self.study)
        if self.state.study is self.study:
            self.state.show(study)
        return "Refitted."


class DidItWork(_Labelling):
    title = "Did it work?"
    use = SAMPLE

    def build(self) -> list[Any]:
        study = self.study
        known = Words(
            narrative.verdict(study) if "counts" in study.facts else None, narrative.scores(study)
        )
        if not study.task.takes_typed_labels:
            lead = (
                "A tagger is scored on the target's tagged sentences, some of which are held out."
            )
            return [Words(lead, look="lead"), known, Plot(charts.confusions(study))]
        if study.labels is None:
            return [Words(_NO_TEXTS, look="lead"), known]
        self.rows = study.labels.split().sample
        if not self.rows:
            return [Words("The target has no unlabelled rows to sample.", look="lead"), known]
        self.result, self.chart = Words(), Plot()
        self.update()
        lead = (
            f"Label these random rows of {study.facts['target']}, in order, "
            "to score the model beside "
            "source-only. These labels are never trained on, and the interval allows for your "
            "looking after each. About 50 can show a large difference."
        )
        return [
            Words(lead, look="lead"),
            self.result,
            self.chart,
            self.editor(self.rows),
            self.download(),
        ]

    def update(self) -> None:
        study = self.study
        n = len(study.labels.split().used_as(SAMPLE))
        self.result.say(f"Rows labelled: {n}.", narrative.verdict(study), narrative.scores(study))
        self.chart.draw(charts.scores(study))
