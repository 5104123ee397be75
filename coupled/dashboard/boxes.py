"""A list of texts, each with a box that saves its label and says that it did."""

import hashlib
from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from coupled.errors import InputError
from coupled.study.entered import EnteredLabels

_KEYS = "123456789"
_MOST_BUTTONS = 20
_CSS = """:host {font-size: 14px} label {font-size: 13px; color: #555} label[hidden] {display: none}
ol {position: relative; list-style: none; margin: 4px 0; padding: 0; max-height: 410px;
  overflow-y: auto; border: 1px solid #ccc; border-radius: 4px}
li {padding: 8px 10px; border-bottom: 1px solid #ddd} li:focus-within {background: #eaf4fb}
li p {margin: 0 0 6px; max-height: 126px; overflow-y: auto; line-height: 21px; outline: none;
  white-space: pre-line; overflow-wrap: anywhere}
li:focus-within p {max-height: 210px}
li div {display: flex; flex-wrap: wrap; gap: 5px; align-items: center} small {color: #555}
li input, button {font: inherit; color: #222; background: #fff; border: 1px solid #aaa;
  border-radius: 4px; padding: 3px 9px} li input {width: 84px} button {cursor: pointer}
li input:placeholder-shown ~ .remove {display: none} kbd {color: #0072B2; margin-right: 5px}
.saved {color: #00704f; font-weight: 600} .problem {color: #8a3a00; font-weight: 600}"""


class Boxes(JSComponent):
    choices = param.List(doc="Each label that has a button, after its key if it has one.")
    hint = param.String()
    store = param.String(doc="The name under which the browser keeps what is not saved yet.")

    _esm = "boxes.js"
    _stylesheets = [_CSS]

    def __init__(
        self, labels: EnteredLabels, texts: list[str], use: str, on_save: Callable[[], None]
    ) -> None:
        typed = {_place(labels, e.text): e.label for e in labels.table().itertuples()}
        rows = [
            {"key": _key(text), "text": text, "label": typed.get(place, "")}
            | {"name": _name(labels, place)}
            for text in texts
            for place in [_place(labels, text)]
        ]
        choices, hint = _choices(labels)
        store = f"coupled-{use}-{_key(str(labels.folder))}"
        super().__init__(choices=choices, hint=hint, store=store, sizing_mode="stretch_width")
        self._labels, self._use, self._on_save = labels, use, on_save
        self._rows = rows
        self._texts = {_key(text): text for text in texts}

    def _handle_msg(self, message: Any) -> None:
        # In a notebook every message carries this model's parameters, so the rows are not one.
        if "key" not in message:
            self._send_msg({"rows": self._rows})
            return
        # A label goes by its text, since a rerun may have moved the rows or changed the advice.
        key, problem = message["key"], ""
        others = (text for text in self._labels.target.prose if _key(text) == key)
        try:
            if (text := self._texts.get(key) or next(others, None)) is None:
                raise InputError("Not kept: the target no longer has this text.")
            self._labels.enter({text: message["label"]}, self._use)
        except (InputError, OSError) as error:
            problem = str(error)
        self._send_msg(message | {"problem": problem})
        self._on_save()


def _place(labels: EnteredLabels, text: str) -> int | str:
    return row if (row := labels.row_of(text)) >= 0 else text


def _name(labels: EnteredLabels, place: int | str) -> str:
    return f"row {labels.target.name_of(place)}" if isinstance(place, int) else "not in the target"


def _key(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def _choices(labels: EnteredLabels) -> tuple[list[list[str]], str]:
    """The classes, or the steps of a short scale of whole numbers; and a hint for the box."""
    known = labels.source.labels
    names, hint = sorted(set(map(str, known))), "class"
    if labels.task.midpoint(known) is not None:
        low, high = min(known), max(known)
        is_short = all(float(y).is_integer() for y in set(known)) and high - low <= 10
        names = [str(y) for y in range(int(low), int(high) + 1)] if is_short else []
        hint = f"{low:g} to {high:g}"
    if len(names) > _MOST_BUTTONS:
        return [], hint
    if all(len(name) == 1 for name in names):
        return [[name, name] for name in names], hint
    # A digit must not stand for another label where it could be a label itself.
    has_keys = len(names) <= len(_KEYS) and not any(
        name.lstrip("-")[:1].isdigit() for name in names
    )
    return [[_KEYS[i] if has_keys else "", name] for i, name in enumerate(names)], hint
