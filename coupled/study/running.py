"""Run a job: read, fit, score, and write the study."""

import os
import uuid
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import coupled
from coupled import limits, progress, storage
from coupled.diagnostics.advice import suggest_labels
from coupled.errors import InputError
from coupled.io.selection import USE_COLUMN
from coupled.io.shards import TextFiles
from coupled.io.spreadsheets import to_csv
from coupled.methods import method_named
from coupled.study import entered, outcomes, provenance
from coupled.study import folder as files
from coupled.study.dataset import TRAIN, Dataset, Split, Without, text_keys
from coupled.study.job import Job
from coupled.study.reading import read_dataset
from coupled.study.report import write_report
from coupled.study.study import Study, read_facts
from coupled.study.tables import document_points
from coupled.tagging.files import to_conllu
from coupled.tagging.reading import read_sentences
from coupled.text.batches import Chain

HOLDS = (
    "The report and tables name words and word pairs found in at least three texts, and class "
    "names; they hold no text. The study's folder also holds the texts, "
    "their labels and every word."
)
_ESTIMATORS = {
    "regression": "CoupledRegressor",
    "classification": "CoupledClassifier",
    "tagging": "CoupledTagger",
}
_ADVISED = 100
_ADVICE_POOL = 30_000
_DRAWN_DOCUMENTS = 250


def run_study(
    out: str | os.PathLike | None = None, *, report: bool = False, **settings: Any
) -> Study:
    """Fit the job that `settings` describe (the fields of `Job`), into the folder `out`."""
    if unknown := set(settings) - set(Job.__dataclass_fields__):
        raise InputError(f"There is no setting {min(unknown)!r}. See `coupled run --help`.")
    job = Job(**settings)
    method_named(job.method)
    limits.refuse_above(limits.PIVOTS, job.n_pivots, "n_pivots", "The paper uses 1,000.")
    folder = Path(out or Path("studies", job.slug)).expanduser().resolve()
    files.check_destination(folder, job.inputs)
    if files.is_study(folder):
        files.settle(folder)
        read_facts(folder)  # A newer or foreign study is not ours to replace.
    for paths in (job.source_text, job.target_text):
        paths[:] = [str(Path(path).expanduser().resolve()) for path in paths]
    return _fit_and_write(job, read_dataset(job), folder, report, {})


def refit(study: Study) -> Study:
    """Fit again from the study's own rows, with the labels entered since."""
    if study.data is None or study.folder is None:
        raise InputError("An export has no texts to refit on.")
    before = {"bound": study.facts.get("bound"), "counts": study.facts["counts"]}
    if "scores" in study.tables:
        before["scores"] = dict(
            zip(study.tables["scores"]["measure"], study.tables["scores"]["model"], strict=True)
        )
    job = Job(**study.facts["settings"])
    return _fit_and_write(
        job, study.data, study.folder, study.has(files.REPORT), {"before": before}
    )


def _fit_and_write(
    job: Job, given: Dataset, folder: Path, report: bool, more: dict[str, Any]
) -> Study:
    entered.collect_typed(folder, given)
    data = entered.applied(folder, given)
    split = Split.of(data)
    model, baseline = _fit(job, data, split)

    progress.announce("Predicting and scoring")
    study = Study.of(model)
    study.facts |= _facts(job, data, split) | more
    study.facts["notes"] = data.notes + entered.unused_notes(folder, given)
    listed = data.target[: data.n_listed]
    predictions = outcomes.prediction_table(model, listed, data.ids, data.columns.get("id"))
    predictions["source_only"] = baseline.predict(listed)
    ours, theirs = predictions["prediction"], predictions["source_only"]
    study.tables["spread"] = outcomes.spread_table(data, ours, theirs)
    study.tables |= outcomes.score_tables(model, baseline, data, split.scored)
    advised: list[int] = []
    if study.moments and data.task != "tagging":
        rng = np.random.default_rng(job.seed)
        pool = _some(split.to_advise, _ADVICE_POOL, rng)
        advised = [
            pool[i] for i in suggest_labels(model, [data.target[row] for row in pool], _ADVISED)
        ]
        samples = {"source": data.texts, "target": data.target}
        study.tables["documents"] = document_points(
            model, **{name: _some(texts, _DRAWN_DOCUMENTS, rng) for name, texts in samples.items()}
        )
    study.facts["advised"] = advised

    progress.announce("Writing the study")
    with files.rewriting(folder) as draft:
        model.save(draft / files.MODEL)
        baseline.save(draft / files.BASELINE)
        storage.write(draft / files.TEXTS, "texts", vars(given), "The texts and labels as read.")
        _write_rows(draft, job, data, predictions, advised)
        study.write_findings(draft)
        if report:
            write_report(draft)
        entered.collect_typed(folder, given)
    written = Study.open(folder)
    written.model, written.baseline, written.data = model, baseline, given
    return written


def _fit(job: Job, data: Dataset, split: Split) -> tuple[Any, Any]:
    estimator = getattr(coupled, _ESTIMATORS[data.task])
    shared: dict[str, Any] = {"random_state": job.seed}
    if data.task != "tagging":
        shared |= {"n_jobs": job.n_jobs, "vectorizer": None if data.form == "words" else data.form}
    chosen = {name: getattr(job, name) for name in ("n_components", "n_pivots", "alpha")}
    model = estimator(job.method, **shared, **{k: v for k, v in chosen.items() if v is not None})

    target = [data.target[row] for row in split.fitted]
    y_target = [
        data.target_labels[row] if data.uses[row] == TRAIN else None for row in split.fitted
    ]
    unscored = partial(Without, set(text_keys([data.target[row] for row in split.scored])))
    raw_source: Any
    raw_target: Any
    if data.task == "tagging":
        further = [
            [read_sentences(p).words for p in ps] for ps in (job.source_text, job.target_text)
        ]
        raw_source = list(chain(*unscored([data.source_raw, *further[0]])))
        raw_target = list(chain(target, *unscored(further[1])))
        y_target += [None] * (len(raw_target) - len(target))
    else:
        more_source, more_target = (
            unscored(TextFiles(paths, usual=data.columns))
            for paths in (job.source_text, job.target_text)
        )
        raw_source = Chain(list(unscored([data.source_raw])), more_source)
        raw_target = Chain([target], more_target)
        if TRAIN in data.uses:
            y_target += [None] * sum(map(len, more_target))
    known = y_target if TRAIN in data.uses else None
    model.fit(data.texts, data.labels, X_source=raw_source, X_target=raw_target, y_target=known)
    progress.announce("Fitting source-only, to compare with")
    with progress.listening(lambda step: None):
        return model, estimator("naive", **shared).fit(data.texts, data.labels)


def _facts(job: Job, data: Dataset, split: Split) -> dict[str, Any]:
    counts = {
        "labelled source": len(data.texts),
        "raw source": len(data.source_raw),
        "labelled target": data.uses.count(TRAIN),
        "raw target": len(split.fitted) - data.uses.count(TRAIN),
        "scored": len(split.scored),
        "repeats": split.repeats,
        "predicted": data.n_listed,
    }
    return {
        "id": uuid.uuid4().hex,
        "source": data.source_name,
        "target": data.target_name,
        "form": data.form,
        "counts": counts,
        "midpoint": outcomes.midpoint(data),
        "columns": data.columns,
        "holds": HOLDS,
        "settings": asdict(job),
        "versions": provenance.versions(),
        "checksums": {
            "source": provenance.checksum(data.texts, data.labels, data.source_raw),
            "target": provenance.checksum(data.target, data.target_labels),
        },
    }


def _write_rows(
    draft: Path, job: Job, data: Dataset, predictions: pd.DataFrame, advised: list[int]
) -> None:
    predictions = predictions.assign(text=data.target[: data.n_listed])
    if data.task == "tagging":
        conllu = to_conllu(
            predictions["text"].tolist(),
            predictions["prediction"].tolist(),
            job.tag_column or "xpos",
            data.ids,
        )
        (draft / files.TAGGED).write_bytes(conllu.encode())
        for name in ("prediction", "source_only", "text"):
            predictions[name] = predictions[name].map(" ".join)
    else:
        advice = {
            "row": [row + 1 for row in advised],
            "text": [data.target[row] for row in advised],
        }
        table = pd.DataFrame(advice).assign(label="", **{USE_COLUMN: TRAIN})
        (draft / files.ADVICE).write_bytes(to_csv(table).encode())
    (draft / files.PREDICTIONS).write_bytes(to_csv(predictions).encode())


def _some(rows: list[Any], n: int, rng: np.random.Generator) -> list[Any]:
    return [rows[i] for i in np.sort(rng.permutation(len(rows))[:n])]
