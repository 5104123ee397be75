"""Experiments' results: cached while they are computed, and kept as tables once they are."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import joblib
import pandas as pd

from coupled import atomic
from coupled.caches import cache_folder
from coupled.io.corpora import DOMAINS, NAMES, load_corpus
from coupled.io.corpus import Corpus
from coupled.io.spreadsheets import to_csv
from coupled.study import provenance
from coupled.study.reading import read_corpus

T = TypeVar("T")

FOLDER = "results"
FAMILIES = {
    "amazon": [f"amazon:{domain}" for domain in DOMAINS],
    "demo": ["demo:books", "demo:kitchen"],
}


def cached(compute: Callable[[], T], *key: Any) -> T:
    """What `compute` gives, kept by `key` and the package's code. Corpora count by content."""
    parts = [(part.name, _checksum(part)) if isinstance(part, Corpus) else part for part in key]
    path = cache_folder() / "experiments" / provenance.checksum([_code(), parts])[:32]
    if path.exists():
        return joblib.load(path)
    result = compute()
    with atomic.replacing(path) as file:
        joblib.dump(result, file, compress=1)
    return result


@cache
def _code() -> str:
    package = Path(__file__).parents[1]
    folders = (".", "refined", "text", "tagging", "diagnostics", "reproduction")
    paths = sorted(
        path
        for folder in folders
        for path in (package / folder).glob("*.py")
        if path.stem not in ("claims", "judges", "reproduce", "cli", "notebook")
    )
    return provenance.checksum(
        [path.read_bytes() for path in paths], provenance.versions().values()
    )


def _checksum(corpus: Corpus) -> str:
    return provenance.checksum(corpus.texts, corpus.labels, corpus.unlabelled)


def names_in(corpora: str | list[str]) -> list[str]:
    return FAMILIES.get(corpora, [corpora]) if isinstance(corpora, str) else list(corpora)


def corpus(name: str) -> Corpus:
    """A named corpus, or a file whose unlabelled rows are the raw text."""
    return _named(name) if name in NAMES else read_corpus(name)


_named = cache(load_corpus)


def keep(out: str, **tables: pd.DataFrame) -> None:
    """Write tables under the folder `out`, for the claims to be judged by. "" keeps nothing."""
    for name, table in tables.items() if out else ():
        atomic.write_text(Path(out, FOLDER, f"{name}.csv"), to_csv(table, digits=6))


def stored_results(out: Path) -> dict[str, pd.DataFrame]:
    paths = sorted((out / FOLDER).glob("*.csv"))
    return {path.stem: pd.read_csv(path, keep_default_na=False, na_values=[""]) for path in paths}


def record(*corpora: str | list[str], **settings: Any) -> pd.DataFrame:
    """The settings, the versions and each corpus's checksum."""
    rows = provenance.listed(Settings=settings, Versions=provenance.versions())
    for name in dict.fromkeys(name for given in corpora for name in names_in(given)):
        loaded = corpus(name)
        rows.append((loaded.name, f"{loaded.credit}. SHA-256 {_checksum(loaded)}"))
    return pd.DataFrame(rows, columns=["Item", "Record"])
