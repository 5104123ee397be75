"""The pseudo-XML of the Multi-Domain Sentiment Dataset, and lines that carry their labels."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from coupled.errors import InputError

_FIELDS = {"review_text": "text", "rating": "label", "title": "title"}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LINES = {
    "counts": r"(?P<text>(?:\S+:\d+\s+)*)#label#:(?:unlabeled|(?P<label>\S*))",
    "values": rf"(?P<label>{_NUMBER})(?:\s+qid:\d+)?(?P<text>(?:\s+\d+:{_NUMBER})*)\s*(?:#.*)?",
    "fastText": r"(?:__label__(?P<label>\S+)\s*)?(?P<text>(?!.*__label__).*)",
}
_SHAPES = {
    "counts": "word:count ... #label#:label",
    "values": "label index:value ...",
    "fastText": "__label__one_label text",
}


def form_of(lines: Iterable[str]) -> str | None:
    """Which of these forms a file begins with: "reviews", or one in `_LINES`."""
    for line in map(str.strip, islice(lines, 1000)):
        marks = {"<review>": "reviews", "#label#:": "counts", "__label__": "fastText"}
        if line == "<review>" or "#label#:" in line or line.startswith("__label__"):
            return next(form for mark, form in marks.items() if mark in line)
        # An svmlight file may open with comments, and with rows that are all zero.
        if line and not line.startswith("#") and not re.fullmatch(_NUMBER, line):
            return "values" if ":" in line and re.fullmatch(_LINES["values"], line) else None
    return None


def parse_reviews(lines: Iterable[str], name: str) -> Iterator[dict[str, str]]:
    """Each review's text, stars and title. Reviewers' names and places are left behind."""
    block: list[str] = []
    number = 0
    for number, line in enumerate(lines, 1):
        if line.strip() == "<review>" and "".join(block).strip():
            break
        block.append(line)
        if line.strip() == "</review>":
            review = "".join(block)
            found = {tag: re.search(f"<{tag}>(.*?)</{tag}>", review, re.S) for tag in _FIELDS}
            if not found["review_text"]:
                raise InputError(f"{name}, line {number}: this review has no <review_text>.")
            yield {
                _FIELDS[tag]: html.unescape(m[1].strip()) if m else "" for tag, m in found.items()
            }
            block = []
    if "".join(block).strip():
        raise InputError(f"{name}, line {number}: a review is not closed by </review>.")


def parse_pairs(lines: Iterable[str], name: str, form: str) -> Iterator[dict[str, str]]:
    """Each line's label and text."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or (form == "values" and line.startswith("#")):
            continue
        if not (match := re.fullmatch(_LINES[form], line)):
            raise InputError(f"{name}, line {number}: expected '{_SHAPES[form]}'.")
        text = " ".join(match["text"].split())
        yield {"text": text or "0:0" * (form == "values"), "label": match["label"] or ""}
