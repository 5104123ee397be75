"""Run the paper's notebooks, and write an index of its claims."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from coupled import atomic, progress
from coupled.errors import InputError
from coupled.reproduction import results
from coupled.reproduction.claims import claims_table, tally
from coupled.study import folder as files
from coupled.study import report

_B, _D, _E, _K = results.FAMILIES["amazon"]
_TAGGED = {"rich": "gum", "poor": "craft", "n_tokens": 25_000}

# The notebooks' own defaults are the quick run, on the demo data.
FULL: dict[str, dict[str, Any]] = {
    "tour": {"source": _B, "target": _K},
    "method": {"source": _B, "target": _K, "k": 1000, "h": 100},
    "theory": {"n_draws": 400},
    "pairs": {"corpora": "amazon", "n_draws": 10},
    "tagging": _TAGGED,
    "target_labels": {
        "pairs": [[_B, _K], [_D, _E], [_K, _B]],
        "sizes": [0, 50, 100, 200, 500, 1000],
        "n_draws": 5,
        "rich": "gum",
        "poor": "craft",
        "token_sizes": [0, 2500, 10_000, 25_000],
    },
    "features": {
        "corpora": "amazon",
        "pairs": [[_B, _K], [_K, _B]],
        "rich": "gum",
        "poor": "craft",
    },
    "assumptions": {"pairs": [[_K, _B], [_E, _D], [_D, _E], [_B, _K]], "n_draws": 5} | _TAGGED,
    "sensitivity": {
        "pairs": [[_B, _K], [_E, _D], [_D, _B], [_K, _E]],
        "n_components": [50, 100, 200, 400],
        "n_pivots": [250, 1000, 2000],
        "raw_texts": [250, 1000, 2500, 6000],
        "whitening": [0, 10, 100],
    },
}


def reproduce(out: Path | None, quick: bool, only: list[str], parameters: dict[str, str]) -> Path:
    """Run the notebooks (all, or those in `only`) into `out`, and give the index's path."""
    out = out or Path("studies/quick" if quick or parameters else "reports")
    if unknown := set(only) - set(FULL):
        raise InputError(f"There is no notebook {min(unknown)!r}. Choose from: {', '.join(FULL)}.")
    accepted = {name: set(report.parameter_names(name)) - {"out"} for name in only or FULL}
    known = set[str]().union(*accepted.values())
    if unknown := set(parameters) - known:
        raise InputError(
            f"There is no parameter {min(unknown)!r}. Choose from: {', '.join(sorted(known))}."
        )
    ours = [
        "index.html",
        "README.md",
        *(f"{name}.{kind}" for name in FULL for kind in ("ipynb", "html")),
    ]
    marker = out / results.FOLDER / ".coupled"
    if not marker.exists() and any((out / name).exists() for name in [*ours, results.FOLDER]):
        raise InputError(f"{out} holds files that the reports would replace. Give another folder.")
    atomic.write_text(marker, "These tables are written by `coupled reproduce`.\n")

    for number, (name, names) in enumerate(accepted.items(), 1):
        progress.announce(f"Notebook {number} of {len(accepted)}: {name}")
        settings = ({} if quick else FULL[name]) | {
            k: _typed(v) for k, v in parameters.items() if k in names
        }
        if "out" in report.parameter_names(name):
            settings["out"] = str(out)
        report.execute(name, settings, out / f"{name}.ipynb", Path.cwd())
        atomic.write_text(out / f"{name}.html", report.to_html(out / f"{name}.ipynb", live=False))
    write_index(out)
    return out / "index.html"


def _typed(value: str) -> Any:
    with suppress(ValueError):
        return json.loads(value)
    return value


def write_index(out: Path) -> None:
    """index.html, and the same as README.md for a git host, which shows notebooks but not HTML."""
    tables = results.stored_results(out)
    claims = claims_table(tables)
    lead = tally(tables)
    notebooks = [name for name in FULL if (out / f"{name}.ipynb").exists()]
    studies = [
        path.name
        for path in sorted(out.iterdir())
        if (path / files.REPORT).exists() and path.name.replace("-", "").isalnum()
    ]

    def markdown(kind: str) -> str:
        def cell(text: str) -> str:
            return "".join(f"\\{c}" if c in "\\`*_[]<>|&!" else c for c in " ".join(text.split()))

        rows = [
            f"| {f'[{place}]({name}.{kind})' if name in notebooks else place} | {cell(claim)} | "
            f"{cell(found)} | **{verdict}** |"
            for place, claim, found, verdict, name in claims.itertuples(index=False)
        ]
        return "\n".join(
            [
                "# Domain Adaptation with Coupled Subspaces, claim by claim\n",
                f"{lead} The paper is by Blitzer, Foster and Kakade (2011). Each verdict is "
                "computed from the tables in `results/`, by `coupled reproduce`.\n",
                "| Where | The paper says | We find | Verdict |\n| --- | --- | --- | --- |",
                *rows,
                "\n## Reports\n",
                *(f"- [{_heading(out / f'{name}.ipynb')}]({name}.{kind})" for name in notebooks),
                *(f"- [Study: {name}]({name}/report.{kind})" for name in studies),
                "",
            ]
        )

    atomic.write_text(out / "README.md", markdown("ipynb"))
    atomic.write_text(out / "index.html", report.page(report.render_markdown(markdown("html"))))


def _heading(notebook: Path) -> str:
    return (
        "".join(json.loads(notebook.read_bytes())["cells"][0]["source"])
        .splitlines()[0]
        .lstrip("# ")
    )
