"""A study to share: its tables, report and weights, without texts, bases or rare words."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from coupled.errors import InputError
from coupled.study import entered
from coupled.study import folder as files
from coupled.study.study import Study
from coupled.study.tables import public

HOLDS = (
    "This export holds words and word pairs found in at least three texts, with their counts and "
    "weights, and class names. It holds no text and no row's label."
)


def export_study(study: Study, out: str | os.PathLike) -> Study:
    folder = Path(out).expanduser().resolve()
    if study.folder is None:
        raise InputError("Only a study on disk can be exported. Make one with run_study.")
    files.check_destination(folder, [study.folder])
    if (folder / files.TEXTS).exists() or (folder / entered.FILE).exists():
        raise InputError(
            f"{folder} is a full study, whose texts an export would drop. Give another."
        )
    settings = {
        name: [Path(path).name for path in value]
        if name.startswith(("source", "target")) and isinstance(value, list)
        else value
        for name, value in study.facts["settings"].items()
    }
    facts = study.facts | {"holds": HOLDS, "settings": settings, "advised": [], "export": True}
    with files.rewriting(folder) as draft:
        replace(study, facts=facts).write_findings(draft)
        if facts["task"] != "tagging":
            _weights_alone(study.model).save(draft / files.MODEL)
            _weights_alone(study.baseline).save(draft / files.BASELINE)
        for name in filter(study.has, (files.NOTEBOOK, files.REPORT)):
            shutil.copyfile(study.folder / name, draft / name)
    return Study.open(folder)


def _weights_alone(model: Any) -> Any:
    return model.pruned(public(model))
