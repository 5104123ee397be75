"""The views of what a model learned."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as mui

from coupled import charts
from coupled.dashboard.parts import HALF, Plot, View, Words, download, side_by_side
from coupled.diagnostics.theorems import bound_at
from coupled.study import folder as files
from coupled.study import narrative


class Overview(View):
    title = "Overview"

    def build(self) -> list[Any]:
        study = self.study
        outcome = charts.scores(study, width=HALF + 60) or charts.spread(study, width=HALF)
        left = pn.Column(Plot(outcome), Plot(charts.split(study, HALF - 60)))
        features = Plot(charts.top_features(study, width=HALF - 60, rows=14), self._open_feature)
        return [
            Words(*narrative.summary(study), look="lead"),
            side_by_side(left, features),
            Words(narrative.scores(study), narrative.classes(study), narrative.views(study)),
            Plot(charts.confusions(study)),
            side_by_side(*downloads(study)),
        ]

    def _open_feature(self, feature: str) -> None:
        self.state.param.update(feature=feature, view=Features.title)


def downloads(study: Any) -> list[Any]:
    labels = {
        files.PREDICTIONS: "predictions",
        files.TAGGED: "CoNLL-U",
        files.MODEL: "model",
        files.REPORT: "report",
    }
    return [
        download(f"Download {label}", name, partial(Path, study.folder, name))
        for name, label in labels.items()
        if study.has(name)
    ]


class Subspaces(View):
    title = "Subspaces"

    def build(self) -> list[Any]:
        lead = Words(narrative.subspaces(self.study), look="lead")
        if "reach" not in self.study.tables:
            return [lead, Plot(charts.split(self.study))]
        self.reach, self.words = (
            Plot(on_pick=self.set("direction")),
            Plot(on_pick=self.set("feature")),
        )
        self.map, self.points, self.about = Plot(on_pick=self.set("feature")), Plot(), Words()
        self.search = mui.TextInput(label="Find a word on the map", size="small")
        self.search.param.watch(lambda _: self._draw_map(), "value_input")
        numbers, drawn = (
            self.study.tables["reach"]["direction"].tolist(),
            "documents" in self.study.tables,
        )
        self.across = mui.Select(
            label="Across", options=numbers, size="small", width=110, visible=drawn
        )
        self.up = mui.Select(
            label="Up", options=numbers, value=numbers[-1], size="small", width=110, visible=drawn
        )
        self.across.param.watch(lambda _: self._draw_points(), "value")
        self.up.param.watch(lambda event: self.set("direction")(event.new), "value")
        self.follow(self._draw_direction, "direction")
        self.follow(self._draw_map, "feature")
        return [
            lead,
            Words(
                "Click a direction for its words and texts, "
                "or a word to follow it through the views.",
                look="aside",
            ),
            side_by_side(self.reach, self.words),
            side_by_side(
                pn.Column(self.search, self.map, self.about, width=740),
                pn.Column(pn.Row(self.across, self.up), self.points),
            ),
        ]

    def _draw_direction(self) -> None:
        direction = self.state.direction or None
        self.words.draw(charts.reach_words(self.study, direction, 300))
        self.reach.draw(charts.reach(self.study, direction, 640))
        self.up.value = direction or self.up.value
        self._draw_points()

    def _draw_points(self) -> None:
        self.points.draw(charts.documents(self.study, self.across.value, self.up.value, 320))

    def _draw_map(self) -> None:
        search = self.search.value_input or ""
        self.map.draw(charts.word_map(self.study, search, self.state.feature, 680))
        words = (
            self.study.tables["word_map"]["feature"].str.lower()
            if "word_map" in self.study.tables
            else None
        )
        if (
            search
            and words is not None
            and not words.str.contains(search.strip().lower(), regex=False).any()
        ):
            self.about.say(f"“{search}” is not among the {len(words)} weightiest words on the map.")
        else:
            self.about.say(
                narrative.feature(self.study, self.state.feature) if self.state.feature else None
            )


class Bound(View):
    title = "Bound"

    def build(self) -> list[Any]:
        lead = Words(narrative.bound(self.study), look="lead")
        if "eigenvalues" not in self.study.tables:
            return [lead]
        self.values, self.words = (
            Plot(on_pick=self.set("eigenvalue")),
            Plot(on_pick=self.set("feature")),
        )
        self.follow(self._draw_direction, "eigenvalue")
        parts = [
            lead,
            Words("Click an eigenvalue for its words.", look="aside"),
            side_by_side(self.values, self.words),
        ]
        if "bound_curve" not in self.study.tables:
            return parts
        n = round(self.study.moments.source[-1, -1])
        sizes = sorted(
            {max(round(n * factor), 1) for factor in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)}
        )
        more = [0, 10, 25, 50, 100, 200, 500, 1000, 2000, 5000]
        self.n_source = mui.DiscreteSlider(
            label="Source labels", options={f"{size:,}": size for size in sizes}, value=n, width=340
        )
        self.n_target = mui.DiscreteSlider(
            label="Further target labels, at random",
            options={f"{size:,}": size for size in more},
            value=0,
            width=340,
        )
        self.curve, self.figures = Plot(), Words()
        for slider in (self.n_source, self.n_target):
            slider.param.watch(lambda _: self._draw_curve(), "value")
        self._draw_curve()
        return [
            *parts,
            side_by_side(
                self.curve, pn.Column(self.n_source, self.n_target, self.figures, width=400)
            ),
        ]

    def _draw_direction(self) -> None:
        self.words.draw(charts.eigenvalue_words(self.study, self.state.eigenvalue, 300))
        self.values.draw(charts.eigenvalues(self.study, self.state.eigenvalue, 640))

    def _draw_curve(self) -> None:
        h = self.study.facts["dimensions"]
        sizes, alpha = (
            (self.n_source.value, self.n_target.value),
            self.study.facts["bound"]["alpha"],
        )
        bound = bound_at(self.study.moments, h, None, *sizes, alpha)
        self.figures.say(
            narrative.regret(
                bound.n, bound.paper_finite, bound.exact_finite, bound.untaught, bound.penalised
            )
        )
        marked = {"labels": bound.n, "paper": bound.paper_finite, "exact": bound.exact_finite}
        marked["penalised"] = bound.penalised or np.nan
        self.curve.draw(charts.bound_curve(self.study, marked, 640))


class Features(View):
    title = "Features"

    def build(self) -> list[Any]:
        lead = Words(narrative.features(self.study), look="lead")
        self.features = self.study.tables.get("features")
        if self.features is None or self.features.empty:
            return [lead]
        self.search = mui.TextInput(label="Find a feature", size="small")
        self.search.param.watch(lambda _: self._filter(), "value_input")
        self.top, self.links, self.about = Plot(on_pick=self.set("feature")), Plot(), Words()
        self.table = pn.widgets.Tabulator(
            self._found(),
            formatters={name: {"type": "plaintext"} for name in ("feature", "side")},
            titles={
                "feature": "Feature",
                "side": "Speaks for",
                "weight": "Weight",
                "texts": "Texts",
            },
            disabled=True,
            show_index=False,
            height=230,
            width=460,
            layout="fit_columns",
            widths={"feature": 150},
            pagination=None,
        )
        self.table.on_click(
            lambda event: self.set("feature")(self.table.value["feature"].iloc[event.row])
        )
        self.follow(self._draw, "feature")
        return [
            lead,
            side_by_side(
                pn.Column(self.search, self.top, width=660),
                pn.Column(self.table, self.about, self.links, width=490),
            ),
        ]

    def _found(self) -> Any:
        search = (self.search.value_input or "").strip().lower()
        found = self.features[
            self.features["feature"].str.lower().str.contains(search, regex=False)
        ]
        found = found.iloc[np.argsort(-found["weight"].abs().to_numpy(), kind="stable")]
        return found[["feature", "side", "weight", "texts"]].round(3).reset_index(drop=True)

    def _filter(self) -> None:
        self.table.value = self._found()
        self._draw()

    def _draw(self) -> None:
        feature = self.state.feature or self.features["feature"].iloc[0]
        self.about.say(narrative.feature(self.study, feature))
        self.links.draw(charts.coupling_bars(self.study, feature, 320))
        self.top.draw(
            charts.top_features(self.study, self.search.value_input or "", self.state.feature, 500)
        )
