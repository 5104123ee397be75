"""A study's folder, whose files change all together or not at all.

New files are made in a draft. Renaming the draft commits them; they are then moved into place, and
whoever opens the folder next finishes a move that was cut short. Other files are left alone.
"""

import os
import shutil
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from coupled.errors import InputError

FACTS = "study.json"
MODEL, BASELINE = "model.npz", "source_only.npz"
MOMENTS, TEXTS, TABLES = "moments.npz", "texts.npz", "tables"
PREDICTIONS, TAGGED, ADVICE = "predictions.csv", "predictions.conllu", "label_next.csv"
NOTEBOOK, REPORT = "report.ipynb", "report.html"
OURS = (
    MODEL,
    BASELINE,
    MOMENTS,
    TEXTS,
    TABLES,
    PREDICTIONS,
    TAGGED,
    ADVICE,
    NOTEBOOK,
    REPORT,
    FACTS,
)

_READY, _DRAFT, _CONTENTS = ".coupled-ready", ".coupled-draft-", "contents"
lock = threading.RLock()


def is_study(folder: Path) -> bool:
    return (folder / FACTS).is_file() or (folder / _READY).is_dir()


def check_destination(folder: Path, inputs: Iterable[Path]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a new or empty folder for the study.")
    taken = folder.is_dir() and any(not p.name.startswith(_DRAFT) for p in folder.iterdir())
    if taken and not is_study(folder):
        raise InputError(f"{folder} holds files and is not a study. Give a new or empty folder.")
    for path in inputs:
        if folder.is_relative_to(path) or any(path.is_relative_to(folder / name) for name in OURS):
            raise InputError(
                f"A study in {folder} would write over or into the input {path}. "
                "Give another folder."
                + f" Labels typed into {ADVICE} are picked up without naming it."
                * (path.name == ADVICE)
            )


@contextmanager
def rewriting(folder: Path) -> Iterator[Path]:
    """A draft folder, whose files take the place of the study's once the block ends."""
    draft = folder / f"{_DRAFT}{uuid.uuid4().hex[:8]}"
    draft.mkdir(parents=True)
    try:
        yield draft
        (draft / _CONTENTS).write_text("\n".join(path.name for path in draft.iterdir()))
        for path in draft.rglob("*"):
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        with lock:
            settle(folder)
            draft.rename(folder / _READY)
            settle(folder)
        for abandoned in folder.glob(f"{_DRAFT}*"):
            if abandoned.stat().st_mtime < (folder / FACTS).stat().st_mtime - 86_400:
                shutil.rmtree(abandoned, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def settle(folder: Path) -> None:
    """Move committed files into place. It can be cut short and run again."""
    ready = folder / _READY
    with lock:
        if (ready / _CONTENTS).is_file():
            contents = (ready / _CONTENTS).read_text().split("\n")
            for name in OURS:
                if (ready / name).is_dir():
                    shutil.rmtree(folder / name, ignore_errors=True)
                if (ready / name).exists():
                    (ready / name).replace(folder / name)
                elif name not in contents:
                    (folder / name).unlink(missing_ok=True)
        shutil.rmtree(ready, ignore_errors=True)
