"""A study: a fitted model with its findings, as the notebook, report and dashboard read it."""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coupled import storage
from coupled.diagnostics.theorems import generalization_bound, transfer_check
from coupled.diagnostics.words import novel_weight_share
from coupled.errors import InputError
from coupled.io.spreadsheets import to_csv, unguarded
from coupled.paper import Moments
from coupled.storage import load
from coupled.study import folder as files
from coupled.study.dataset import Dataset
from coupled.study.tables import model_tables

FORMAT = 1


@dataclass(repr=False, eq=False)
class Study:
    facts: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    moments: Moments | None = None
    folder: Path | None = field(default=None)

    def __repr__(self) -> str:
        return f"<Study: {self.facts['source']} to {self.facts['target']}>"

    @classmethod
    def of(cls, model: Any) -> "Study":
        """What can be told from a fitted model alone."""
        task = "classification" if hasattr(model, "classes_") else "regression"
        facts: dict[str, Any] = {
            "source": "the source",
            "target": "the target",
            "task": task if hasattr(model, "vectorise") else "tagging",
            "method": getattr(model, "method", "coupled"),
            "model_notes": model.notes_,
            "novel_share": novel_weight_share(model) if hasattr(model, "coef_") else None,
            "dimensions": model.target_basis_.shape[1],
        }
        study = cls(facts, model_tables(model), getattr(model, "moments_", None))
        if facts["dimensions"]:
            facts["transfer"] = transfer_check(model).summary
        if study.moments:
            bound = generalization_bound(model)
            figures = {
                "paper": bound.paper_finite,
                "exact": bound.exact_finite,
                "noise": bound.noise_variance,
            }
            facts["bound"] = {name: x if np.isfinite(x) else None for name, x in figures.items()}
            facts["bound"] |= {"n": bound.n, "untaught": bound.untaught, "note": bound.note}
        study.model = model
        return study

    @classmethod
    def open(cls, folder: str | os.PathLike) -> "Study":
        folder = Path(folder).expanduser().resolve()
        files.settle(folder)
        facts = read_facts(folder)
        try:
            tables = {}
            for name, (n_rows, worded) in facts["tables"].items():
                path, kinds = (
                    folder / files.TABLES / f"{Path(name).name}.csv",
                    dict.fromkeys(worded, str),
                )
                table = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])
                table[worded] = table[worded].fillna("").map(unguarded)
                if len(table) != n_rows:
                    raise ValueError(f"{path.name} is cut short")
                tables[name] = table
            moments = (
                Moments(**storage.read(folder / files.MOMENTS)[1]) if "bound" in facts else None
            )
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"The study in {folder} is damaged ({error}). Run it again."
            ) from error
        return cls(facts, tables, moments, folder)

    def write_findings(self, draft: Path) -> None:
        (draft / files.TABLES).mkdir()
        layout = {}
        for name, table in self.tables.items():
            digits = 3 if name == "documents" else 6
            (draft / files.TABLES / f"{name}.csv").write_bytes(
                to_csv(table, digits=digits).encode()
            )
            layout[name] = len(table), [c for c in table if table[c].dtype.kind not in "biuf"]
        if self.moments:
            storage.write(draft / files.MOMENTS, "moments", vars(self.moments), "Sums over rows.")
        facts = {"coupled_study": FORMAT} | self.facts | {"tables": layout}
        (draft / files.FACTS).write_bytes(json.dumps(facts, indent=1, ensure_ascii=False).encode())

    @cached_property
    def model(self) -> Any:
        """None in the export of a tagger, whose weights cannot be cut down to common words."""
        return load(self.folder / files.MODEL) if self.has(files.MODEL) and self.folder else None

    @cached_property
    def baseline(self) -> Any:
        """The source-only model."""
        return (
            load(self.folder / files.BASELINE) if self.has(files.BASELINE) and self.folder else None
        )

    @cached_property
    def data(self) -> Dataset | None:
        """The rows, without the labels entered since. An export has none."""
        if self.has(files.TEXTS) and self.folder:
            return Dataset(**storage.read(self.folder / files.TEXTS)[1])
        return None

    def has(self, name: str) -> bool:
        return self.folder is not None and (self.folder / name).exists()


def read_facts(folder: Path) -> dict[str, Any]:
    try:
        facts = json.loads((folder / files.FACTS).read_bytes())
        storage.check_format(facts["coupled_study"], FORMAT, folder)
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is not a study, or its {files.FACTS} is damaged.") from error
    return facts
