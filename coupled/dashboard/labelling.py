"""The views in which people enter labels: to train on, or to score on."""

import io
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as mui

from coupled import charts
from coupled.dashboard.parts import Plot, Task, View, Words, download, side_by_side
from coupled.errors import InputError
from coupled.study import entered, narrative, outcomes
from coupled.study.dataset import CHECK, TRAIN, Split, text_keys
from coupled.study.running import refit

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
        data, self.problem = self.study.data, Words()
        listing = pn.Column(sizing_mode="stretch_width", max_width=1150)
        pages = mui.Pagination(count=-(-len(rows) // _PAGE), value=0)
        classes = sorted(set(data.labels)) if data.task == "classification" else None

        def show_page(*_: Any) -> None:
            shown = rows[(pages.value or 0) * _PAGE :][:_PAGE]
            entries, lines = entered.read(self.study.folder), []
            for row, key in zip(shown, text_keys([data.target[row] for row in shown]), strict=True):
                common = {"label": f"Label of row {row + 1}", "size": "small", "width": 170}
                typed = entries.get(key, {}).get("label", "")
                if classes:
                    options = {"(no label)": ""} | {
                        name: name for name in [*classes, typed] if name
                    }
                    box: Any = mui.Select(options=options, value=typed, **common)
                else:
                    box = mui.TextInput(
                        value=typed,
                        placeholder=f"{min(data.labels):g} to {max(data.labels):g}",
                        **common,
                    )
                box.param.watch(partial(self._enter, row), "value")
                lines.append(
                    pn.Row(
                        box,
                        Words(data.target[row][:_SHOWN_CHARACTERS], look="quoted"),
                        sizing_mode="stretch_width",
                    )
                )
            listing.objects = lines

        pages.param.watch(show_page, "value")
        show_page()
        return pn.Column(self.problem, listing, pages, sizing_mode="stretch_width")

    def _enter(self, row: int, event: Any) -> None:
        try:
            entered.check_typed(self.study.data, {f"Row {row + 1}": event.new})
            entered.enter(self.study.folder, {self.study.data.target[row]: event.new}, self.use)
        except (InputError, OSError) as error:
            self.problem.say(f"Not kept. {error}", look="problem")
        else:
            self.problem.say()
            self.update()

    def update(self) -> None:
        raise NotImplementedError

    def download(self) -> Any:
        def content() -> io.BytesIO:
            data = entered.applied(self.study.folder, self.study.data)
            return io.BytesIO(entered.as_target_file(data).encode())

        return download("Download labels", "labelled_target.csv", content)


class LabelNext(_Labelling):
    title = "Label next"

    def build(self) -> list[Any]:
        study = self.study
        if study.facts["task"] == "tagging":
            return [
                Words(
                    "Label advice rests on Theorem 5, which does not cover a tagger.", look="lead"
                )
            ]
        if study.data is None:
            return [Words(_NO_TEXTS, look="lead")]
        advised = study.facts["advised"]
        if advised:
            lead = (
                f"These {len(advised)} rows of {study.facts['target']} would cut the regret most "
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
        n = sum(entry["use"] == TRAIN for entry in entered.read(self.study.folder).values())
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
    use = CHECK

    def build(self) -> list[Any]:
        study = self.study
        known = Words(
            narrative.verdict(study) if "counts" in study.facts else None, narrative.scores(study)
        )
        if study.facts["task"] == "tagging":
            lead = (
                "A tagger is scored on the target's tagged sentences, some of which are held out."
            )
            return [Words(lead, look="lead"), known, Plot(charts.confusions(study))]
        if study.data is None:
            return [Words(_NO_TEXTS, look="lead"), known]
        self.rows = Split.of(study.data).to_check
        if not self.rows:
            return [Words("The target has no unlabelled rows to sample.", look="lead"), known]
        self.result, self.chart = Words(), Plot()
        self.update()
        lead = (
            f"Label these random rows of {study.facts['target']}, in order, "
            "to score the model beside "
            "source-only. These labels are never trained on. About 50 can show a large difference."
        )
        return [
            Words(lead, look="lead"),
            self.result,
            self.chart,
            self.editor(self.rows),
            self.download(),
            known,
        ]

    def update(self) -> None:
        study = self.study
        data = entered.applied(study.folder, study.data)
        rows = [row for row in self.rows if data.uses[row] == CHECK]
        if len(rows) < 2:
            self.chart.draw(None)
            self.result.say(
                f"Rows labelled: {len(rows)}. The score shows from the second.", look="aside"
            )
            return
        scores, midpoint = (
            outcomes.score_tables(study.model, study.baseline, data, rows)["scores"],
            study.facts["midpoint"],
        )
        self.result.say(
            narrative.score_sentence(scores, midpoint), narrative.score_table(scores, midpoint)
        )
        self.chart.draw(charts.scores(study, scores))
