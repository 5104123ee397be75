"""A model fitted in a notebook, with the target's texts, so that they can be labelled."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_regressor

from coupled.diagnostics.advice import suggest_labels
from coupled.diagnostics.words import has_weights
from coupled.errors import InputError
from coupled.io.corpus import Corpus
from coupled.study import narrative, provenance
from coupled.study.scores import at_face_value
from coupled.study.split import TRAIN
from coupled.study.study import Study
from coupled.text.batches import in_memory

_ADVISED = 100
_MOST_ROWS = 30_000


class LoneModel(Study):
    """Its folder holds only the labels. It has no source texts, so no refit and no source-only."""

    @classmethod
    def with_texts(cls, model: Any, texts: Any, folder: Path | None) -> "LoneModel":
        study: Any = cls.of(model)
        if not (has_weights(model) and study.task.takes_typed_labels):
            raise InputError("Only a regressor's or a classifier's texts can be labelled here.")
        if not isinstance(texts := in_memory(texts, "texts"), list) or not texts:
            raise InputError("`texts` must be a list of the target's texts.")
        known = model.label_range_.tolist() if is_regressor(model) else [*map(str, model.classes_)]
        # The same texts and scale find their labels again, whichever model is explored.
        name = f"labels-{provenance.checksum(sorted(texts), known)[:8]}"
        study.folder = (folder or Path("studies", name)).expanduser().resolve()
        study.folder.mkdir(parents=True, exist_ok=True)
        target = Corpus("the target", list(texts), [None] * len(texts))
        study.domains = Corpus("the source", [], known), target
        study.source_only = study.paper = None
        study.facts["midpoint"] = study.task.midpoint(known)
        pool = study.labels.split().advisable
        pool = pool[:: len(pool) // _MOST_ROWS + 1]
        if pool and model.moments_:
            best = suggest_labels(model, target.take(pool), _ADVISED)
            study.facts["advised"] = [pool[i] for i in best]
        return study

    @property
    def scored(self) -> dict[str, pd.DataFrame]:
        return {}

    def y_target(self) -> list[Any]:
        """The training labels along the texts, as `fit` takes them."""
        assert self.labels
        split = self.labels.split()
        own = {row: self._own(split.labels[row][0]) for row in split.used_as(TRAIN)}
        return [own.get(row) for row in range(len(self.labels.target.texts))]

    def own_score(self) -> list[str]:
        assert self.labels
        split = self.labels.split()
        if not split.scored:
            return []
        texts = self.labels.target.take(split.scored)
        truth = [self._own(split.labels[row][0]) for row in split.scored]
        measures = self.task.measures(texts, truth, self.model.predict(texts), self.model)
        figures = "; ".join(
            f"{narrative.measure_name(name, self.facts['midpoint'])} "
            + narrative.figure(name, value)
            for name, value in at_face_value(measures, len(texts)).items()
        )
        return [
            f"On these the model has {figures}.",
            "To see whether adapting helped, explore a study, which also has source-only.",
        ]

    def _own(self, label: Any) -> Any:
        """A class as the model has it, which may be no string."""
        if is_regressor(self.model):
            return label
        return next(name for name in self.model.classes_.tolist() if str(name) == label)
