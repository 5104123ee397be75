"""Type a text, and see how the model reads it."""

import html
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as mui

from coupled.charts.style import GROUPS
from coupled.dashboard.parts import View, Words
from coupled.diagnostics.texts import word_parts
from coupled.diagnostics.words import has_weights, sides

_FOR, _AGAINST = "0, 158, 115", "204, 121, 167"
_NOVEL = f"border-bottom: 3px solid {GROUPS['novel']}; font-weight: 600;"
_MOST_CHARACTERS = 5_000


class TryText(View):
    title = "Try a text"

    def build(self) -> list[Any]:
        study, self.tagging = self.study, not self.study.task.has_linear_model
        if study.model is None:
            return [
                Words(
                    "An export has no tagger in it. "
                    "Run the study with `coupled run` to try a sentence.",
                    look="lead",
                )
            ]
        reads_words = getattr(getattr(study.model, "features_", None), "form", "") == "words"
        if not self.tagging and not (reads_words and has_weights(study.model)):
            return [
                Words(
                    "This model does not predict from plain text, so there is nothing to type.",
                    look="lead",
                )
            ]
        self.box = mui.TextAreaInput(
            label="Your text",
            rows=3,
            max_length=_MOST_CHARACTERS,
            sizing_mode="stretch_width",
            max_width=1150,
        )
        self.answer, self.key, self.marked = Words(), Words(), Words()
        self.box.param.watch(lambda event: self._read(event.new), "value_input")
        self._start()
        return [
            Words(
                f"Type a text like those of {study.facts['target']}, "
                "and see what each word adds to the answer.",
                look="lead",
            ),
            self.box,
            self.answer,
            self.marked,
            self.key,
            Words(*study.model.notes_, look="aside"),
        ]

    def _start(self) -> None:
        """Go on from what was typed before, or else from the chosen feature or the top ones."""
        tops = self.study.tables["features"].groupby("side", sort=False).head(1)["feature"]
        text = self.state.text or self.state.feature or ", ".join(tops[:4])
        self.box.param.update(value=text, value_input=text)
        self.box.param.watch(lambda event: self.set("text")(event.new or ""), "value_input")

    def _read(self, text: str) -> None:
        text = (text or "")[:_MOST_CHARACTERS]
        with pn.io.hold():
            (self._tag if self.tagging else self._weigh)(text)

    def _weigh(self, text: str) -> None:
        model, source_only = self.study.model, self.study.source_only
        self.answer.say(
            f"Adapted model: {_answer(model, text)}",
            source_only and f"Source-only: {_answer(source_only, text)}",
            look="heading",
        )
        by_side = sides(model)
        side = (
            model.predict([text])[0] if len(np.atleast_2d(model.coef_)) > 1 else next(iter(by_side))
        )
        words = word_parts(model, text, by_side[side][0])
        largest = words["part"].abs().max() or 1
        spans = [
            f'<span title="{part:+.3f}" style="padding: 2px 3px; {_NOVEL * novel} background: '
            f"rgba({_FOR if part > 0 else _AGAINST}, "
            f'{0.7 * abs(part) / largest:.2f})">{html.escape(word)}</span>'
            for word, part, novel in words.itertuples(index=False)
        ]
        self.marked.object = f'<p style="font-size: 19px; line-height: 2">{" ".join(spans)}</p>'
        self.key.say(
            f"Green words speak for “{side}”, and pink ones against; the deeper, the more. "
            "Underlined words are novel: the source never uses them.",
            look="aside",
        )

    def _tag(self, text: str) -> None:
        model, words = self.study.model, self.study.model.splitter_.split(text)
        ours, theirs = (
            m.predict([words])[0] if m else [""] * len(words)
            for m in (model, self.study.source_only)
        )
        seen = set(model.seen_words_)
        spans = [
            f'<span style="display: inline-block; text-align: center; margin: 0 14px 12px 0">'
            '<span style="font-size: 19px; '
            f'{_NOVEL * (word not in seen)}">{html.escape(word)}</span><br>'
            f'<b>{html.escape(tag)}</b><br><span style="color: '
            f'#666">{html.escape(other)}</span></span>'
            for word, tag, other in zip(words, ours, theirs, strict=True)
        ]
        self.marked.object = "".join(spans)
        self.key.say(
            "Under each word: the adapted model's tag in bold, and source-only's in grey. "
            "Underlined words are in no tagged sentence.",
            look="aside",
        )


def _answer(model: Any, text: str) -> str:
    if hasattr(model, "predict_proba"):
        chances = model.predict_proba([text])[0]
        return f"{model.classes_[chances.argmax()]} ({chances.max():.0%} sure)"
    return f"{model.predict([text])[0]:#.3g}"
