"""All that differs between kinds of label. The rest of the application asks a `Task`.

A new task is a subclass, listed in `tasks` or, for tags, in `coupled.tagging.task.TASKS`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import coupled
from coupled import progress
from coupled._inputs import mix_of
from coupled.errors import InputError
from coupled.io.corpus import Corpus
from coupled.io.labels import Classes, Labels, Numbers, are_classes
from coupled.io.shards import TextFiles, in_batches
from coupled.io.spreadsheets import to_csv
from coupled.study import scores
from coupled.study.job import Job
from coupled.study.scores import Measure
from coupled.text.batches import Chain

_BINS = 8


class Task:
    """The defaults are for one label a text, in a table."""

    name: str
    estimator: str
    """Its name in `coupled`."""
    demo = ("demo:books", "demo:kitchen")
    forms: tuple[str, ...] = ("words", "counts", "values")
    unit, answer_unit = "texts", "rows"
    """What a row is, and what gets an answer."""
    n_main_measures = 2
    """How many of the `measures` the verdict quotes."""
    scoring_rule = ""
    """What counts as right, where that is not plain."""
    label_key = ""
    """How to read the labels, likewise."""
    takes_typed_labels = True
    """Whether there is label advice, and a sample to label."""
    takes_mix = False
    """Whether `target_mix` and `class_weight` apply."""
    has_linear_model = True
    """Whether a row is one vector, so that texts can be drawn and rare features cut out."""

    # Reading

    def claims(self, job: Job) -> bool:
        """Whether the job's files are of this kind, which a table is taken to be otherwise."""
        return False

    def read(self, job: Job, paths: Sequence[str], source: Corpus | None) -> Iterator[Corpus]:
        """The rows in each file of the source or, given that, of the target."""
        if source is None:
            return TextFiles(paths, job.text_column).corpora(job.label_column, "needed")
        # The source's column names are tried on the target, but it need not have them.
        usual = source.columns or {"text": job.text_column, "label": job.label_column}
        files = TextFiles(paths, job.target_text_column, job.id_column, usual)
        return files.corpora(
            job.target_label_column, "none" if job.ignore_target_labels else "if any"
        )

    def settled(self, job: Job, source: Corpus) -> "Task":
        """The task that the source's labels call for, where the job names none."""
        if job.task:
            return self
        column = source.columns.get("label") or ""
        as_classes = source.columns.get("classes") or are_classes(source.labels, column)
        return Classification() if as_classes else Regression()

    def read_labels(self, job: Job, source: Corpus, target: Corpus) -> None:
        """Turn both domains' cells into labels, or None."""
        reader = self.label_reader(source.labels)
        source.labels = reader.of_source(source, is_sure=job.task is not None)
        target.labels = reader.of_target(target)

    def label_reader(self, source_labels: Sequence[Any]) -> Labels:
        raise NotImplementedError

    def describe(self, labels: list[Any]) -> str:
        """What the source's labels are."""
        raise NotImplementedError

    def scale_notes(self, files: list[tuple[str, list[Any]]]) -> list[str]:
        """Doubts about whether labels mean the same in each of the files."""
        return []

    # Fitting

    def owns(self, model: Any) -> bool:
        return isinstance(model, getattr(coupled, self.estimator))

    def make(self, job: Job, source: Corpus, method: str) -> Any:
        """An estimator, with the options that every model of a study shares."""
        sizes = {
            name: n
            for name in ("n_components", "n_pivots")
            if (n := getattr(job, name)) is not None
        }
        estimator = getattr(coupled, self.estimator)
        return estimator(method, random_state=job.seed, **sizes, **self.options(job, source))

    def options(self, job: Job, source: Corpus) -> dict[str, Any]:
        return {"n_jobs": job.n_jobs, "vectorizer": None if source.form == "words" else source.form}

    def own_options(self, job: Job, source: Corpus) -> dict[str, Any]:
        """Those of the model asked for alone."""
        if job.target_mix or job.class_weight:
            raise InputError(f"`target_mix` and `class_weight` are for classes, not {self.name}.")
        return {}

    def raw_batches(
        self, paths: Sequence[str], source: Corpus, target: Corpus
    ) -> Iterable[list[Any]]:
        return TextFiles(paths, usual=target.columns)

    def joined(self, rows: list[Any], batches: Iterable[list[Any]]) -> Any:
        """Rows in memory and further batches, as `fit` takes them."""
        return Chain([rows], batches)

    def shared_work(self, model: Any, X: list[Any], X_target: Any, X_source: Any) -> dict[str, Any]:
        """Arguments of `fit` that save other methods the work of the paper's `model`."""
        return {"representation": model.represent(X, X_target, X_source)}

    # Explaining

    def method_of(self, model: Any) -> str:
        """The method that was in fact fitted."""
        return model.method_ if self.owns(model) else "coupled"

    def encoder_of(self, model: Any) -> dict[str, Any] | None:
        """The name, revision and weight of the model's encoder, if it has one."""
        if not self.owns(model) or not (encoder := model.encoder_):
            return None
        name = Path(encoder.name or "of your own")  # A folder's place is the user's business.
        shown = name.name if name.is_absolute() else name.as_posix()
        return {"name": shown, "revision": encoder.revision, "share": model.encoder_share_}

    def explained(self, model: Any) -> Any:
        """The model whose weights are drawn and explained."""
        return model.without_encoder() if self.encoder_of(model) else model

    def views(self, model: Any, texts: list[Any]) -> dict[str, Any]:
        """With an encoder, the predictions of the "words", of the "encoder", and of "both"."""
        return model.predict_views(texts) if self.encoder_of(model) else {}

    # Scoring

    def measures(
        self, texts: list[Any], truth: list[Any], predicted: Any, source_only: Any
    ) -> dict[str, Measure]:
        """The first one gives the verdict. One that is better low passes `scores.is_loss`."""
        return scores.measures(truth, predicted, None)

    def breakdown(self, truth: list[Any], predicted: dict[str, Any]) -> dict[str, pd.DataFrame]:
        """Tables of where each named model errs: "confusions" and "classes"."""
        answers = {name: self.answers(guesses, truth) for name, guesses in predicted.items()}
        return scores.by_class(self.answers(truth, truth), answers)

    def answers(self, labels: Any, source_labels: list[Any]) -> list[Any]:
        """Labels or predictions as a few values to count, one for each `answer_unit`."""
        return list(labels)

    def paired(self, first: Any, second: Any, source_labels: list[Any]) -> tuple[list, list]:
        """Two models' `answers`, side by side."""
        return self.answers(first, source_labels), self.answers(second, source_labels)

    def midpoint(self, source_labels: list[Any]) -> float | None:
        """Where answers are numbers, the one that parts high from low."""
        return None

    # Writing

    def predictions(self, model: Any, texts: list[Any]) -> pd.DataFrame:
        return pd.DataFrame({"prediction": model.predict(texts)})

    def prediction_files(self, job: Job, target: Corpus, table: pd.DataFrame) -> dict[str, str]:
        """By name, the files that hold the `table` of predictions for `target.texts`."""
        table = _with_ids(table, target.ids, target.columns.get("id"))
        return {"predictions.csv": to_csv(table.assign(text=target.prose[: len(table)]))}

    def predict_file(
        self, model: Any, path: Path, job: Job, usual: dict, as_table: bool
    ) -> Iterator[str]:
        """Pieces of the predictions for a file, whose columns are the job's target's.

        They are CSV if asked for `as_table`, and otherwise in the task's usual form.
        """
        form = getattr(model.features_, "form", None)
        if form is None or not self.owns(model):
            raise InputError(
                "Only a regressor, classifier or tagger fitted on text can be applied to a file."
            )
        done, id_name = 0, None
        for chosen in TextFiles(path, job.target_text_column, job.id_column, usual).selections():
            if chosen.table.form != form:
                raise InputError(
                    f"The model reads {form}, but {path.name} holds {chosen.table.form}."
                )
            if not done:
                progress.announce(str(chosen))
                id_name = chosen.id
            for batch in in_batches(chosen):
                texts, ids = [record.text for record in batch], [record.id for record in batch]
                table = _with_ids(self.predictions(model, texts), ids, id_name)
                yield to_csv(table.assign(text=texts), header=not done)
                done += len(batch)
                progress.announce(f"Predicted {done:,} rows")


class Regression(Task):
    name, estimator = "regression", "CoupledRegressor"

    def label_reader(self, source_labels: Sequence[Any]) -> Labels:
        return Numbers(source_labels)

    def describe(self, labels: list[Any]) -> str:
        return f"numbers from {min(labels):.10g} to {max(labels):.10g}"

    def scale_notes(self, files: list[tuple[str, list[Any]]]) -> list[str]:
        # A short file may well miss the ends of its scale.
        scales = {(min(y), max(y)): name for name, y in reversed(files) if len(y) >= 10}
        tops, widths = [high for _, high in scales], [high - low for low, high in scales]
        if not scales or np.ptp(tops) <= min(widths) / 2:
            return []
        listed = "; ".join(f"{name} from {a:g} to {b:g}" for (a, b), name in [*scales.items()][:5])
        return [f"The source's files seem to rate on different scales ({listed}). Use one scale."]

    def measures(
        self, texts: list[Any], truth: list[Any], predicted: Any, source_only: Any
    ) -> dict[str, Measure]:
        return scores.measures(truth, predicted, source_only.label_range_.mean())

    def breakdown(self, truth: list[Any], predicted: dict[str, Any]) -> dict[str, pd.DataFrame]:
        return {}

    def answers(self, labels: Any, source_labels: list[Any]) -> list[Any]:
        """Bins, named by their middles. The midpoint is the top of one, as it counts as low."""
        low, width = min(source_labels), np.ptp(source_labels) / _BINS or 1
        bins = np.clip(np.ceil((np.asarray(labels) - low) / width), 1, _BINS)
        return list(low + width * (bins - 0.5))

    def midpoint(self, source_labels: list[Any]) -> float | None:
        return (min(source_labels) + max(source_labels)) / 2


class Classification(Task):
    name, estimator = "classification", "CoupledClassifier"
    takes_mix = True

    def label_reader(self, source_labels: Sequence[Any]) -> Labels:
        return Classes(source_labels)

    def describe(self, labels: list[Any]) -> str:
        classes = sorted(Counter(labels))
        if len(classes) == 1:
            raise InputError(f"The source has only one class, {classes[0]!r}. It needs two.")
        return f"{len(classes)} classes" + f" ({', '.join(classes)})" * (len(classes) <= 12)

    def options(self, job: Job, source: Corpus) -> dict[str, Any]:
        options = super().options(job, source)
        if job.class_weight:
            words = {"balanced": "balanced", "none": None}
            options["class_weight"] = _by_class(job, "class_weight", words, source, "3")
        return options

    def own_options(self, job: Job, source: Corpus) -> dict[str, Any]:
        if not job.target_mix:
            return {}
        mix = _by_class(job, "target_mix", {"source": "source"}, source, "0.05")
        mix_of(mix, *np.unique(source.labels, return_counts=True))  # to refuse it before the work
        return {"target_mix": mix}

    def views(self, model: Any, texts: list[Any]) -> dict[str, Any]:
        chances = super().views(model, texts)
        return {view: model.classes_[of.argmax(axis=1)] for view, of in chances.items()}

    def predictions(self, model: Any, texts: list[Any]) -> pd.DataFrame:
        chances = model.predict_proba(texts)
        table = pd.DataFrame(chances, columns=[f"probability_{name}" for name in model.classes_])
        table.insert(0, "prediction", model.classes_[chances.argmax(axis=1)])
        return table


def tasks() -> dict[str, Task]:
    from coupled.tagging.task import TASKS  # which are built on `Task`

    return {task.name: task for task in (Regression(), Classification(), *TASKS)}


def task_named(name: str) -> Task:
    if name not in tasks():
        raise InputError(f"There is no task {name!r}. Choose from: {', '.join(tasks())}.")
    return tasks()[name]


def task_of_model(model: Any) -> Task:
    """Subspaces alone, which have no labels, are shown as a regressor's are."""
    return next((task for task in tasks().values() if task.owns(model)), Regression())


def _with_ids(table: pd.DataFrame, ids: Sequence[str], name: str | None) -> pd.DataFrame:
    name = "id" if name in ("prediction", "source_only", "text") else name or "file_row"
    return pd.DataFrame({name: list(ids)}).join(table) if any(ids) else table


def _by_class(job: Job, setting: str, words: dict[str, Any], source: Corpus, example: str) -> Any:
    """A setting that is one of `words`, or else `class=number` pairs."""
    given = ",".join(getattr(job, setting))
    if given.strip().lower() in words:
        return words[given.strip().lower()]
    pair = r"\s*(.+?)=\s*(\d+\.?\d*(?:e-?\d+)?|\.\d+)\s*(%?)\s*(?:[,;]|\s|$)"
    if re.sub(pair, "", given):
        like = f"{source.labels[0]}={example}"
        raise InputError(f"`{setting}` must be {', '.join(words)}, or like {like}; not {given!r}.")
    classes = Classes(source.labels)
    return {
        classes.typed(name, f"`{setting}`"): float(number) / (100 if percent else 1)
        for name, number, percent in re.findall(pair, given)
    }
