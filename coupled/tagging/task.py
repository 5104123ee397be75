"""What a study does differently where each word has a label."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from coupled.errors import InputError
from coupled.io.corpora import is_named
from coupled.io.corpus import Corpus
from coupled.io.formats import suffix_of
from coupled.study.job import Job
from coupled.study.scores import Measure
from coupled.study.tasks import Task
from coupled.tagging.files import retagged, to_conllu
from coupled.tagging.reading import common_tag_column, is_tagged_file, read_sentences
from coupled.tagging.scores import tagging_measures


class Tagging(Task):
    name, estimator = "tagging", "CoupledTagger"
    demo = ("demo:news", "demo:biomedical")
    forms = ("tagged",)
    unit, answer_unit = "sentences", "words"
    takes_typed_labels = has_linear_model = False

    def claims(self, job: Job) -> bool:
        if is_named(first := job.source[0]):
            return first in ("gum", "craft", *self.demo)
        return not (job.text_column or job.label_column) and is_tagged_file(first)

    def read(self, job: Job, paths: Sequence[str], source: Corpus | None) -> Iterator[Corpus]:
        if job.tag_column is None:
            files = ([n for n in names if not is_named(n)] for names in (job.source, job.target))
            job.tag_column = common_tag_column(*files)
        text, id = (job.target_text_column, job.id_column) if source else ([], None)
        for path in paths:
            yield read_sentences(path, job.tag_column, text, id, {"text": job.text_column})

    def settled(self, job: Job, source: Corpus) -> Task:
        return self

    def read_labels(self, job: Job, source: Corpus, target: Corpus) -> None:
        target.labels = [tags or None for tags in target.labels]
        known, found = (list(chain(*filter(None, side.labels))) for side in (source, target))
        if not known:
            column = str(job.tag_column).upper()
            raise InputError(f"The source has no {column} tags. Check the file, and `tag_column`.")
        if 2 * sum(map(set(known).__contains__, found)) < len(found):
            raise InputError(
                f"Most of the target's tags, such as {min(set(found) - set(known))!r}, are not the "
                "source's. Use one tag set (see `tag_column`), or set `ignore_target_labels`."
            )

    def describe(self, labels: list[Any]) -> str:
        return f"{len(set(chain(*labels)))} tags"

    def options(self, job: Job, source: Corpus) -> dict[str, Any]:
        return {}

    def raw_batches(self, paths: Sequence[str], columns: dict[str, Any]) -> Iterable[list[Any]]:
        return [read_sentences(path).texts for path in paths]

    def joined(self, rows: list[Any], batches: Iterable[list[Any]]) -> Any:
        return list(chain(rows, *batches))

    def shared_work(self, model: Any, X: list[Any], X_target: Any, X_source: Any) -> dict[str, Any]:
        return {}

    def method_of(self, model: Any) -> str:
        return model.method if model.census_.target.any() else "naive"

    def encoder_of(self, model: Any) -> dict[str, Any] | None:
        return None

    def measures(
        self, texts: list[Any], truth: list[Any], predicted: Any, source_only: Any
    ) -> dict[str, Measure]:
        return tagging_measures(texts, truth, predicted, source_only.seen_words_)

    def answers(self, labels: Any, source_labels: list[Any]) -> list[Any]:
        return list(chain(*labels))

    def prediction_files(self, job: Job, target: Corpus, table: pd.DataFrame) -> dict[str, str]:
        tags, column = table["prediction"].tolist(), job.tag_column or "xpos"
        return super().prediction_files(job, target, table.map(" ".join)) | {
            "predictions.conllu": to_conllu(target.texts, tags, column, target.ids)
        }

    def predict_file(self, model: Any, path: Path, job: Job, usual: dict) -> Iterator[str]:
        read = read_sentences(path, None, job.target_text_column, job.id_column, usual)
        tags, column = model.predict(read.texts), job.tag_column or "xpos"
        if path.is_file() and suffix_of(path) == ".conllu":
            yield retagged(path, tags, column)
        else:
            yield to_conllu(read.texts, tags, column, read.ids)


TASKS = (Tagging(),)
"""The first that `claims` a job reads it, and the first that `owns` a model shows it."""
