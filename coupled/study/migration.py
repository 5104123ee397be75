"""Studies of format 1, as those of today's format. Their files are left as they are."""

from typing import Any

from coupled.study import folder as files
from coupled.study.split import USES


def facts(old: dict[str, Any]) -> dict[str, Any]:
    method, notes = old["method"], " ".join(old["model_notes"])
    if "so this model is" in notes or "nothing to adapt" in notes:
        method = "coupled" if "method='coupled'" in notes else "naive"
    # The moments of a fit with no source block are those of the target's projection alone.
    has_own_bound = old["task"] == "tagging" or method not in ("refined", "naive")
    written = [f"{files.TABLES}/{name}.csv" for name in old["tables"]] + [files.MOMENTS]
    new = {
        "method": method,
        "encoder": None,
        "described": method if has_own_bound else "target_projection",
        "files": written + [files.TAGGED] * (old["task"] == "tagging"),
        "unequal_labels": old["counts"]["labelled target"] > 0,
    }
    if "bound" in old:
        new["bound"] = old["bound"] | {"penalised": None, "alpha": None}
    return old | new


def corpora(old: dict[str, Any]) -> dict[str, dict[str, Any]]:
    n, shared = old["n_listed"], {"form": old["form"]}
    source = {"texts": old["texts"], "labels": old["labels"], "unlabelled": old["source_raw"]}
    target = {
        "texts": old["target"][:n],
        "labels": old["target_labels"][:n],
        "unlabelled": old["target"][n:],
        "uses": [USES.get(use, "") for use in old["uses"][:n]],
        "ids": old["ids"],
        "columns": old["columns"],
    }
    return {
        "source": source | shared | {"name": old["source_name"], "notes": old["notes"]},
        "target": target | shared | {"name": old["target_name"]},
    }
