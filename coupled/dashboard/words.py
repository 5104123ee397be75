"""Any feature of a study's model. The study's own tables hold only the weightiest few hundred."""

import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from coupled.diagnostics.words import has_weights, sides
from coupled.study import narrative
from coupled.study.study import Study
from coupled.study.tables import feature_tables, groups, map_vectors

_ON_THE_MAP = 1e-3


@lru_cache(maxsize=4)
def words_of(study: Study) -> "Vocabulary":
    return Vocabulary(study)


@dataclass(eq=False)
class Vocabulary:
    study: Study

    @cached_property
    def model(self) -> Any:
        """None where there are no weights to look up."""
        model = self.study.model
        return self.study.task.explained(model) if model and has_weights(model) else None

    @cached_property
    def table(self) -> pl.DataFrame:
        """Every feature, weightiest first, with the side that it speaks for."""
        if self.model is None:
            listed = self.study.tables.get(
                "features", pd.DataFrame(columns=["feature", "side", "weight", "texts"])
            )
            columns = {
                name: listed[name].tolist() for name in ("feature", "side", "weight", "texts")
            }
            columns |= {"group": ["novel"] * len(listed), "source": [0] * len(listed)}
        else:
            census, coef = self.model.census_, np.atleast_2d(self.model.coef_)
            by_side = sides(self.model)
            signed = np.array([sign * coef[row] for row, sign in by_side.values()])
            rows = np.array([row for row, _ in by_side.values()])[favoured := signed.argmax(axis=0)]
            columns = {
                "feature": list(map(str, census.names)),
                "side": np.array(list(map(str, by_side)), object)[favoured].tolist(),
                "weight": coef[rows, np.arange(len(rows))],
                "texts": census.target,
                "group": groups(self.model).tolist(),
                "source": census.source,
            }
        table = pl.DataFrame(columns, schema_overrides={"feature": pl.String, "weight": pl.Float64})
        table = table.with_row_index("position")
        table = table.with_columns(lower=pl.col("feature").str.to_lowercase())
        return table.sort(pl.col("weight").abs(), descending=True, maintain_order=True)

    def matching(self, search: str) -> pl.DataFrame:
        """The features that hold `search`, and first any that is just that."""
        search = search.strip()
        found = self.table.filter(pl.col("lower").str.contains(search.lower(), literal=True))
        order = [pl.col("feature") != search, pl.col("lower") != search.lower()]
        return found.sort(order, maintain_order=True)

    def about(self, name: str) -> str:
        if self._is_listed(name):
            return narrative.feature(self.study, name)
        if (row := self._row(name)) is None:
            if self.study.facts.get("export"):
                return f"This export has nothing on “{name}”. The study that it came from may have."
            return f"The model has no feature “{name}”."
        unit = self.study.task.unit
        weight = f"It speaks for {row['side']}, with weight {row['weight']:+.2g}."
        return (
            f"“{name}” is {row['group']}: it is in {row['source']:,} source {unit} and "
            f"{row['texts']:,} target ones. {weight if row['weight'] else 'It has no weight.'}"
        )

    def is_novel(self, name: str) -> bool:
        return (self._row(name) or {}).get("group") == "novel"

    def tracing(self, name: str) -> Study:
        """The study, with tables that trace this feature if it is novel."""
        row = None if self._is_listed(name) else self._row(name)
        if row is None or row["group"] != "novel" or self.study.facts.get("export"):
            return self.study
        named = self.model.census_.shared.copy()
        named[row["position"]] = True
        return with_tables(self.study, **feature_tables(self.model, named))

    def placing(self, name: str) -> Study | None:
        """The study, with this feature on its map; None if it can have no place there."""
        drawn = self.study.tables["word_map"]
        if name in set(drawn["feature"]):
            return self.study
        if (row := self._row(name)) is None or self._plane is None:
            return None
        (vector,) = map_vectors(self.model, [row["position"]])
        if not vector.any():
            return None
        added = dict(zip("xy", vector @ self._plane, strict=True)) | row | {"strength": 0}
        return with_tables(
            self.study, word_map=pd.concat([drawn, pd.DataFrame([added])[drawn.columns]])
        )

    @cached_property
    def _plane(self) -> np.ndarray | None:
        """What takes the model's vectors to the map, if the map was drawn from that subspace."""
        if self.model is None or not self.model.moments_:
            return None
        drawn = self.study.tables["word_map"]
        positions = pd.Index(self.model.census_.names).get_indexer(drawn["feature"])
        vectors, places = map_vectors(self.model, positions), drawn[["x", "y"]].to_numpy()
        plane = np.linalg.lstsq(vectors, places, rcond=1e-5)[0]
        is_sure = len(vectors) > len(plane) and np.abs(vectors @ plane - places).max() < _ON_THE_MAP
        return plane if is_sure else None

    def _is_listed(self, name: str) -> bool:
        listed = self.study.tables.get("features")
        return listed is not None and bool((listed["feature"] == name).any())

    def _row(self, name: str) -> dict[str, Any] | None:
        return next(self.table.filter(pl.col("feature") == name).iter_rows(named=True), None)


def with_tables(study: Study, **tables: pd.DataFrame) -> Study:
    """A copy for a chart to draw."""
    other = copy.copy(study)
    other.tables = study.tables | tables
    return other
