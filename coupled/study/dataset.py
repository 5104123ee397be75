"""A study's rows, and the part that each target row plays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from coupled.text.ngrams import tokenise, wording

TRAIN, CHECK = "train", "check"


@dataclass
class Dataset:
    """In a tagging study, a text is a list of words and a label is a list of tags."""

    task: str
    form: str
    source_name: str
    target_name: str
    texts: list[Any]
    labels: list[Any]
    source_raw: list[Any]
    target: list[Any]
    target_labels: list[Any]
    uses: list[str]
    """For each target row: TRAIN, CHECK (held out, to score on), or "" where it has no label."""
    n_listed: int
    """The first so many target rows get predictions; the rest are only raw text."""
    ids: list[str] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    """The names of the target's "text", "label" and "id" columns."""
    notes: list[str] = field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        """The target's `text_keys`, which the dashboard asks for at each label entered."""
        return _remembered_keys(tuple(map(_whole, self.target)))

    def with_labels(self, entered: dict[str, dict[str, Any]]) -> "Dataset":
        """With labels that were entered later, by `text_keys`, on rows that had none."""
        labels, uses = list(self.target_labels), list(self.uses)
        for row, key in enumerate(self.keys if entered else []):
            if key in entered and not uses[row]:
                labels[row], uses[row] = entered[key]["label"], entered[key]["use"]
        return replace(self, target_labels=labels, uses=uses)


@dataclass
class Split:
    """Positions among the target's rows."""

    fitted: list[int]
    """What the fit sees: every row that is not, and does not repeat, a scored one."""
    scored: list[int]
    repeats: int
    """Held-out rows left unscored, since they repeat a training text or each other."""
    to_check: list[int]
    """Unlabelled rows in a random order, kept from advice so that they stay a fair sample."""
    to_advise: list[int]

    @classmethod
    def of(cls, data: Dataset) -> "Split":
        keys, uses = data.keys, data.uses
        trained = {key for key, use in zip(keys, uses, strict=True) if use == TRAIN}
        if CHECK in uses:
            trained.update(text_keys(data.texts))
        scored: dict[str, int] = {}
        unlabelled: dict[str, int] = {}
        for row, (key, use) in enumerate(zip(keys, uses, strict=True)):
            if use == CHECK and key not in trained:
                scored.setdefault(key, row)
        for row, (key, use) in enumerate(zip(keys, uses, strict=True)):
            if not use and data.target[row] and key not in trained and key not in scored:
                unlabelled.setdefault(key, row)
        fitted = [row for row, key in enumerate(keys) if key not in scored and uses[row] != CHECK]
        shuffled = [unlabelled[key] for key in sorted(unlabelled)]
        reserved = min(200, len(shuffled) // 3)
        repeats = uses.count(CHECK) - len(scored)
        return cls(
            fitted, [*scored.values()], repeats, shuffled[:reserved], sorted(shuffled[reserved:])
        )


def text_keys(texts: Sequence[Any], seed: int = 0) -> list[str]:
    """A lasting key for each text, whatever its case and punctuation; their order is random."""
    words = wording(tokenise(list(map(_whole, texts))))
    salt = seed.to_bytes(8, "big")
    return [blake2b(text.encode(), digest_size=10, salt=salt).hexdigest() for text in words]


_remembered_keys = lru_cache(maxsize=2)(text_keys)


def _whole(text: Any) -> str:
    return text if isinstance(text, str) else " ".join(text)


@dataclass
class Without:
    """Batches of texts, less those with the given `text_keys`."""

    keys: set[str]
    batches: Iterable[list[Any]]

    def __iter__(self) -> Iterator[list[Any]]:
        for texts in self.batches:
            keys = text_keys(texts) if self.keys else [""] * len(texts)
            yield [text for text, key in zip(texts, keys, strict=True) if key not in self.keys]


def held_out_uses(texts: list[Any], labelled: list[bool], share: float, seed: int) -> list[str]:
    """Hold out a share of the labelled texts, chosen by the texts alone and never by a label."""
    keys = text_keys(texts, seed + 1) if any(labelled) else [""] * len(texts)
    distinct = sorted({key for key, known in zip(keys, labelled, strict=True) if known})
    held = set(distinct[: round(share * len(distinct))])
    return [
        (CHECK if key in held else TRAIN) if known else ""
        for key, known in zip(keys, labelled, strict=True)
    ]
