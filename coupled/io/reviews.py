"""The pseudo-XML of the Multi-Domain Sentiment Dataset, and `name:value` lines."""

import html
import re
from collections.abc import Iterable, Iterator

from coupled.errors import InputError

_FIELDS = {"review_text": "text", "rating": "label", "title": "title"}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_COUNTS = re.compile(r"((?:\S+:\d+\s+)*)#label#:(\S*)")
_SVMLIGHT = re.compile(rf"({_NUMBER})(?:\s+qid:\d+)?((?:\s+\d+:{_NUMBER})*)\s*(?:#.*)?")


def form_of(line: str) -> str | None:
    """Which of these forms a file's first line begins: "reviews", "counts" or "values"."""
    if line.strip() == "<review>":
        return "reviews"
    if "#label#:" in line:
        return "counts"
    return "values" if ":" in line and _SVMLIGHT.fullmatch(line.strip()) else None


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
    """Each line's label, and its `name:value` pairs as the text."""
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line or (form == "values" and line.startswith("#")):
            continue
        if form == "counts" and (match := _COUNTS.fullmatch(line)):
            label = "" if match[2] == "unlabeled" else match[2]
            yield {"text": " ".join(match[1].split()), "label": label}
        elif form == "values" and (match := _SVMLIGHT.fullmatch(line)):
            yield {"text": " ".join(match[2].split()), "label": match[1]}
        else:
            shape = "word:count ... #label#:label" if form == "counts" else "label index:value ..."
            raise InputError(f"{name}, line {number}: expected '{shape}'.")
