"""The views of what a model learned."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from coupled import charts
from coupled.charts.features import NO_WORD
from coupled.charts.style import GROUPS, colour, finished, word_bars
from coupled.dashboard.parts import Plot, View, Words, download, in_a_line, kept, side_by_side
from coupled.dashboard.words import with_tables, words_of
from coupled.diagnostics.theorems import bound_at
from coupled.study import folder as files
from coupled.study import narrative

_ROWS = 16
_NO_SHARED_WORDS = (
    "A tagger has no shared words to show. It scales each word's vector to one length, so a novel "
    "word's score is no sum of other words' weights. Its top features are split by route instead."
)


class _OfWords(View):
    """A view in which a word can be chosen. It stays chosen in the others."""

    def choose(self, label: str) -> None:
        """From a chart, where a label may be "class:  word"."""
        if not label.startswith(NO_WORD):
            self.state.feature = label.rpartition(":  ")[2]

    def finder(self) -> pn.Row:
        """A box in which to type any word, beside what is known of the chosen one."""
        box = pn.widgets.TextInput(
            label="Find a word", value=self.state.search, width=190, margin=(0, 10)
        )
        box.param.watch(lambda event: self._search(event.new), "value_input")
        self.about = Words()
        self.follow(self._tell, "feature", "search")
        return pn.Row(box, self.about, sizing_mode="stretch_width", min_height=60)

    def _search(self, search: str) -> None:
        found: Any = words_of(self.study).matching(search)["feature"] if search.strip() else []
        self.state.param.update(search=search, feature=next(iter(found), ""))

    def _tell(self) -> None:
        feature, search = self.state.feature, self.state.search.strip()
        if not (feature or search):
            self.about.say("Type or click a word to follow it through the views.", look="aside")
            return
        self.about.say(f"{words_of(self.study).about(feature or search)} {self.more(feature)}")

    def more(self, feature: str) -> str:
        return ""

    def among_directions(self, table: str, feature: str) -> str:
        words = self.study.tables[table]
        numbers = [str(n) for n in words["direction"][words["feature"] == feature]]
        return f"It is a main word of direction {', '.join(numbers[:8])}." * bool(numbers)


class Overview(_OfWords):
    title = "Overview"

    def build(self) -> list[Any]:
        study, half = self.study, self.share(0.5)
        outcome = charts.scores(study, width=half) or charts.spread(study, width=half - 90)
        features = Plot(kept(charts.top_features, study, "", half - 130, 12), self._open_feature)
        return [
            Words(*narrative.summary(study)),
            side_by_side(
                [Plot(outcome), Plot(kept(charts.split, study, half - 130))], [features], 0.5
            ),
            Words(narrative.scores(study), narrative.classes(study), narrative.views(study)),
            Plot(charts.confusions(study)),
            in_a_line(*downloads(study)),
        ]

    def _open_feature(self, label: str) -> None:
        with pn.io.hold():
            self.choose(label)
            self.state.param.update(search="", view=Features.title)


def downloads(study: Any) -> list[Any]:
    labels = {
        files.PREDICTIONS: "predictions",
        files.ENTITIES: "entities",
        files.TAGGED: "CoNLL-U",
        files.MODEL: "model",
        files.REPORT: "report",
    }
    return [
        download(f"Download {label}", name, partial(Path, study.folder, name))
        for name, label in labels.items()
        if study.has(name)
    ]


class Subspaces(_OfWords):
    title = "Subspaces"

    def build(self) -> list[Any]:
        lead, tables = Words(narrative.subspaces(self.study)), self.study.tables
        if "reach" not in tables:
            return [lead, Plot(kept(charts.split, self.study))]
        self.reach, self.words = Plot(on_pick=self.set("direction")), Plot(on_pick=self.choose)
        self.points, numbers = Plot(), tables["reach"]["direction"].tolist()
        self.across, self.up = (
            pn.widgets.Select(label=name, options=numbers, width=90, visible="documents" in tables)
            for name in ("Across", "Up")
        )
        self.follow(self._draw_direction, "direction")
        self.across.param.watch(lambda _: self._draw_points(), "value")
        self.up.param.watch(lambda event: self.set("direction")(event.new), "value")
        hint = Words("Click a direction for its words.", look="aside")
        return [
            lead,
            self.finder(),
            side_by_side([self.reach, hint], [self.words]),
            pn.Row(self.points, pn.Column(self.across, self.up)),
        ]

    def more(self, feature: str) -> str:
        return self.among_directions("reach_words", feature)

    def _draw_direction(self) -> None:
        direction = self.state.direction or None
        self.words.draw(kept(charts.reach_words, self.study, direction, self.share(0.4, 130)))
        self.reach.draw(kept(charts.reach, self.study, direction, self.share(0.6, 90)))
        self.up.value = direction or self.up.options[-1]
        self._draw_points()

    def _draw_points(self) -> None:
        self.points.draw(kept(charts.documents, self.study, self.across.value, self.up.value, 460))


class WordMap(_OfWords):
    title = "Word map"

    def build(self) -> list[Any]:
        if not len(self.study.tables.get("word_map", ())):
            lack = "No word that is common enough to name has a weight, so there is no map."
            return [Words(lack if self.study.facts["dimensions"] else narrative.NO_SUBSPACE)]
        self.map = Plot(on_pick=self.choose)
        self.follow(self._draw, "feature")
        return [self.finder(), self.map]

    def more(self, feature: str) -> str:
        if not feature:
            return ""
        if words_of(self.study).placing(feature):
            return "It is ringed on the map."
        return "The map shows only the weightiest words of the target, and has no place for it."

    def _draw(self) -> None:
        feature = self.state.feature
        study = feature and words_of(self.study).placing(feature) or self.study
        self.map.draw(kept(charts.word_map, study, feature, self.share(1, 70)))


class Bound(_OfWords):
    title = "Bound"

    def build(self) -> list[Any]:
        lead = Words(narrative.bound(self.study))
        if "eigenvalues" not in self.study.tables:
            return [lead]
        self.values, self.words = Plot(on_pick=self.set("eigenvalue")), Plot(on_pick=self.choose)
        self.follow(self._draw_direction, "eigenvalue")
        hint = Words("Click a dot or a bar for its direction's words.", look="aside")
        parts = [lead, self.finder(), side_by_side([self.values], [self.words, hint])]
        if "bound_curve" not in self.study.tables:
            return parts
        n = round(self.study.moments.source[-1, -1])
        sizes = {max(round(n * factor), 1) for factor in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)}
        more = [0, 10, 25, 50, 100, 200, 500, 1000, 2000, 5000]
        self.n_source = _slider("Source labels", sorted(sizes), n)
        self.n_target = _slider("Further target labels, at random", more, 0)
        self.curve, self.figures = Plot(), Words()
        for slider in (self.n_source, self.n_target):
            slider.param.watch(lambda _: self._draw_curve(), "value")
        self._draw_curve()
        return [*parts, side_by_side([self.curve], [self.n_source, self.n_target, self.figures])]

    def more(self, feature: str) -> str:
        return self.among_directions("eigenvalue_words", feature)

    def _draw_direction(self) -> None:
        chosen = self.state.eigenvalue
        self.words.draw(kept(charts.eigenvalue_words, self.study, chosen, self.share(0.4, 130)))
        self.values.draw(kept(charts.eigenvalues, self.study, chosen, self.share(0.6, 90)))

    def _draw_curve(self) -> None:
        facts, sizes = self.study.facts, (self.n_source.value, self.n_target.value)
        alpha = facts["bound"]["alpha"]
        bound = bound_at(self.study.moments, facts["dimensions"], None, *sizes, alpha)
        self.figures.say(
            narrative.regret(
                bound.n, bound.paper_finite, bound.exact_finite, bound.untaught, bound.penalised
            )
        )
        marked = {"labels": bound.n, "paper": bound.paper_finite, "exact": bound.exact_finite}
        marked["penalised"] = bound.penalised or np.nan
        self.curve.draw(kept(_curve, self.study, tuple(marked.items()), self.share(0.6, 90)))


def _curve(study: Any, marked: tuple, width: int) -> Any:
    return charts.bound_curve(study, dict(marked), width)


def _slider(name: str, sizes: list[int], value: int) -> pn.widgets.DiscreteSlider:
    options = {f"{size:,}": size for size in sizes}
    return pn.widgets.DiscreteSlider(label=name, options=options, value=value, width=300)


class Features(_OfWords):
    title = "Features"

    def build(self) -> list[Any]:
        self.listed = self.study.tables.get("features")
        lead = Words(narrative.features(self.study))
        if self.listed is None:
            return [lead]
        # As in the chart, which gives its rows in equal parts to at most eight sides.
        each = _ROWS // min(max(self.listed["side"].nunique(), 2), 8)
        self.pages = self.listed.groupby("side").cumcount() // each + 1
        options = sorted(set(self.pages.tolist())) or [1]
        self.page = pn.widgets.Select(label="Page of the top features", options=options, width=170)
        self.page.param.watch(lambda _: self._draw_list(), "value")
        self.top, self.matches = Plot(on_pick=self.choose), Plot(on_pick=self.choose)
        self.links, self.why = Plot(on_pick=self.choose), Words()
        self.follow(self._draw_links, "feature")
        self.follow(self._draw_list, "feature", "search")
        left = [self.top, self.matches, self.page]
        return [lead, self.finder(), side_by_side(left, [self.links, self.why])]

    def _draw_list(self) -> None:
        search = self.state.search.strip()
        found: Any = words_of(self.study).matching(search) if search else []
        self.page.visible = not len(found) and len(self.page.options) > 1
        if not len(found):
            page = self.listed[self.pages == self.page.value]
            study = self.study if self.page.value == 1 else with_tables(self.study, features=page)
            self.matches.draw(None)
            self.top.draw(
                kept(charts.top_features, study, self.state.feature, self.share(0.6, 130), _ROWS)
            )
            return
        words = pd.DataFrame(found.head(_ROWS)["feature", "side", "weight", "group"].to_dicts())
        if self.listed["weight"].min() >= 0:  # With many classes, a weight's sign names none.
            words["feature"] = words["side"] + ":  " + words["feature"]
        bars = word_bars(words, "weight", "Weight", colour("group", GROUPS), self.share(0.6, 190))
        some = (
            f"The {_ROWS} weightiest of {len(found):,}." if len(found) > _ROWS else "All of them."
        )
        self.top.draw(None)
        self.matches.draw(finished(bars, f"Features with “{search[:30]}”", some))

    def _draw_links(self) -> None:
        feature = self.state.feature or next(iter(self.listed["feature"]), "")
        study = words_of(self.study).tracing(feature) if feature else self.study
        chart = kept(charts.coupling_bars, study, feature, self.share(0.4, 150))
        self.links.draw(chart)
        links = self.study.tables["couplings"]
        if chart is not None or not feature:
            self.why.say()
        elif not self.study.task.has_linear_model:
            self.why.say(_NO_SHARED_WORDS)
        elif len(novel := links["novel"][links["feature"] == feature].unique()):
            self.why.say(f"Top novel features that draw on “{feature}”: {', '.join(novel[:12])}.")
        elif words_of(self.study).is_novel(feature):
            light = "An export traces only its top features."
            self.why.say(light if self.study.facts.get("export") else "No shared word adds to it.")
        else:
            self.why.say("Only a novel feature's weight can be traced to shared words.")
