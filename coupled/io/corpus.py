"""The one container of rows: a domain, whether it came from files or by name."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from coupled.text.ngrams import Texts, tokenise, wording


@dataclass(repr=False)
class Corpus:
    """Labelled rows and raw rows of one domain. In a tagged corpus a row is a list of words."""

    name: str
    texts: list[Any]
    labels: Any
    """Along `texts`. In a study's target, whose `texts` are all predicted, some may be None."""
    unlabelled: list[Any] = field(default_factory=list)
    unlabelled_labels: Any = None
    """What is known of the raw rows, for building experiments: "above 3 stars", or the tags."""
    form: str = "words"
    """What a row is: "words", "tagged", or `name:number` pairs of "counts" or "values"."""
    credit: str = ""
    documents: list[int] = field(default_factory=list)
    """For a tagged corpus that is not split yet, the document of each sentence."""
    ids: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    """What each label is for, as in `study.split`."""
    places: list[str] = field(default_factory=list)
    """The file and row of each text, for messages. Like `ids` and `uses`, it may be empty."""
    columns: dict[str, Any] = field(default_factory=dict)
    """The names of the "text", "label" and "id" columns; or "classes", if labels surely are."""
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        n = sum(label is not None for label in self.labels)
        return f"<{self.name}: {n:,} labelled, {len(self.rows) - n:,} unlabelled>"

    @classmethod
    def pooled(cls, name: str, parts: Sequence["Corpus"]) -> "Corpus":
        whole = cls(name, [], [], form=parts[0].form)
        for part in parts:
            for along in ("texts", "labels", "ids", "uses", "places"):
                values = list(getattr(part, along))
                getattr(whole, along).extend(values or [""] * len(part.texts))
            whole.unlabelled += part.unlabelled
            whole.columns = whole.columns or part.columns
            whole.notes += part.notes
        return whole

    @property
    def rows(self) -> list[Any]:
        """`texts`, and then `unlabelled`. A row's position is its place in this list."""
        return self.texts + self.unlabelled

    @cached_property
    def prose(self) -> Texts:
        """The rows as strings, tokenised once for all who read them."""
        return Texts(map(as_string, self.rows))

    @cached_property
    def keys(self) -> list[str]:
        return text_keys(self.prose)

    def name_of(self, position: int) -> str:
        """What a row goes by wherever it is shown: its id, or its number in its file."""
        return "".join(self.ids[position : position + 1]) or str(position + 1)

    def take(self, positions: Sequence[int]) -> list[Any]:
        """Those rows, as a model reads them."""
        if self.form != "tagged":
            return self.prose.take(positions)
        return list(map(self.rows.__getitem__, positions))

    def half_raw(self) -> "Corpus":
        """As a target, where there is no raw text: every other row gives up its label."""
        texts, labels = self.texts, np.asarray(self.labels)
        raw = {"unlabelled": texts[1::2], "unlabelled_labels": labels[1::2]}
        return replace(self, texts=texts[::2], labels=labels[::2], **raw)  # type: ignore[arg-type]

    def test_split(self) -> "Corpus":
        """As a target: every tenth document, from the first, is for testing and the rest raw."""
        if not self.documents:
            return self
        test = [i for i, document in enumerate(self.documents) if document % 10 == 0]
        rest = [i for i, document in enumerate(self.documents) if document % 10]
        return replace(
            self,
            texts=[self.texts[i] for i in test],
            labels=[self.labels[i] for i in test],
            unlabelled=[self.texts[i] for i in rest],
            unlabelled_labels=[self.labels[i] for i in rest],
            documents=[],
        )


def as_string(row: Any) -> str:
    return row if isinstance(row, str) else " ".join(row)


def text_keys(texts: Sequence[str], seed: int = 0) -> list[str]:
    """A lasting key for each text, whatever its case and punctuation; their order is random."""
    salt = seed.to_bytes(8, "big")
    return [
        hashlib.blake2b(text.encode(), digest_size=10, salt=salt).hexdigest()
        for text in wording(tokenise(texts))
    ]
