"""A study in plain sentences, for the report and the dashboard. None of it is markup."""

import pandas as pd

from coupled.methods import METHODS
from coupled.study import provenance
from coupled.study.study import Study

NO_SUBSPACE = "This model uses no target subspace, so there is nothing of the kind to draw."


def title(study: Study) -> str:
    return f"From {study.facts['source']} to {study.facts['target']}"


def summary(study: Study) -> list[str]:
    facts, sentences = study.facts, []
    if facts["source"].startswith("demo:"):
        sentences.append(
            "This is the demo: its text is generated, with planted shared and novel words."
        )
    method = f"The {facts['method']} method ({METHODS[facts['method']].summary})"
    if counts := facts.get("counts"):
        unit = "sentences" if facts["task"] == "tagging" else "texts"
        also = (
            f", and {counts['labelled target']:,} labelled ones"
            if counts["labelled target"]
            else ""
        )
        streamed = " (with further raw files)" if facts["settings"]["target_text"] else ""
        sentences += [
            f"{method} learned from {counts['labelled source']:,} labelled {unit} "
            f"of {facts['source']}. "
            f"From {facts['target']} it had {counts['raw target']:,} raw {unit}{streamed}{also}.",
            verdict(study),
        ]
    else:
        sentences.append(
            f"{method} was fitted. A model alone has no target labels to be scored on."
        )
    if facts["novel_share"] is not None:
        sentences.append(
            f"{facts['novel_share']:.1%} of the model's squared weight lies on novel features: "
            "those of the target that the source never uses."
        )
    return sentences + facts["model_notes"]


def verdict(study: Study) -> str:
    if "scores" not in study.tables:
        return (
            "No target labels were held out, "
            "so the model is not scored and it is not known whether "
            f"adapting helped. {disagreement(study)}"
        )
    repeats = study.facts["counts"]["repeats"]
    left_out = f" {repeats:,} more were not scored, as they repeat other texts." if repeats else ""
    return score_sentence(study.tables["scores"], study.facts["midpoint"]) + left_out


def score_sentence(scores: pd.DataFrame, midpoint: float | None) -> str:
    outcome = {
        "better": "does better than",
        "worse": "does worse than",
        "no clear difference": "does not clearly differ from",
    }[scores["verdict"].iloc[0]]
    figures = "; ".join(
        f"{measure_name(row['measure'], midpoint)} {figure(row['measure'], row['model'])} against "
        f"{figure(row['measure'], row['source-only'])}"
        for row in scores.head(2).to_dict("records")
    )
    return (
        f"On {scores['rows'].iloc[0]:,} target rows whose labels it never saw, the model {outcome} "
        f"source-only, which ignores the target: {figures}."
    )


def measure_name(measure: str, midpoint: float | None) -> str:
    return (
        f"accuracy (above {midpoint:g} or not)"
        if measure == "accuracy" and midpoint is not None
        else measure
    )


def figure(measure: str, value: float, sign: str = "") -> str:
    return f"{value:{sign}#.3g}" if measure == "squared error" else f"{value:{sign}.1%}"


def score_table(scores: pd.DataFrame, midpoint: float | None) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Measure": measure_name(name := row["measure"], midpoint),
            "Adapted": figure(name, row["model"]),
            "Source-only": figure(name, row["source-only"]),
            "Difference": figure(name, row["difference"], "+"),
            "95% paired interval": " to ".join(
                figure(name, row[end], "+") for end in ("low", "high")
            ),
            "Verdict": row["verdict"],
        }
        for row in scores.to_dict("records")
    )


def scores(study: Study) -> pd.DataFrame | None:
    return (
        score_table(study.tables["scores"], study.facts["midpoint"])
        if "scores" in study.tables
        else None
    )


def disagreement(study: Study) -> str:
    spread, midpoint = study.tables["spread"], study.facts["midpoint"]
    ours, theirs = spread["adapted"], spread["source_only"]
    differ = ours != theirs if midpoint is None else (ours > midpoint) != (theirs > midpoint)
    how = (
        "give different answers for"
        if midpoint is None
        else f"fall on different sides of {midpoint:g} for"
    )
    share = spread["rows"][differ].sum() / max(spread["rows"].sum(), 1)
    unit = "words" if study.facts["task"] == "tagging" else "rows"
    return f"The model and source-only {how} {share:.1%} of the target's {unit}."


def subspaces(study: Study) -> str:
    novel = study.tables["split"].query("group == 'novel'").set_index("of")
    return (
        f"{novel['count']['Vocabulary']:,} features are novel, and they make up "
        f"{novel['share']['Target text']:.1%} of the target's text. "
        + study.facts.get("transfer", NO_SUBSPACE)
    )


def bound(study: Study) -> str:
    if not (figures := study.facts.get("bound")):
        return NO_SUBSPACE
    table = study.tables["eigenvalues"]
    sentence = (
        f"The labelled rows vary {table['eigenvalue'].iloc[0]:.2g} times as "
        "much as the target does "
        f"along the worst-covered direction ({table['words'].iloc[0]}). "
    )
    if figures["noise"] is not None:
        sentence += (
            regret(figures["n"], figures["paper"], figures["exact"], figures["untaught"]) + " "
        )
    return sentence + figures["note"]


def regret(n: int, paper: float, exact: float, untaught: int) -> str:
    figures = f"{paper:.3g} by Theorem 5 as printed, and {exact:.3g} exactly"
    if untaught:
        return (
            f"With {n:,} labels, {untaught} directions are untaught, so the regret is unbounded; "
            f"over the other directions it is {figures}."
        )
    return f"With {n:,} labels, the regret (the squared error that their noise adds) is {figures}."


def features(study: Study) -> str:
    table = study.tables.get("features")
    if table is None or table.empty:
        return "No novel feature found in at least three texts has any weight in this model."
    by_size = table.sort_values("weight", key=abs, ascending=False)
    firsts = by_size.drop_duplicates("side").head(3).to_dict("records")
    examples = ", ".join(f"“{row['feature']}” for {row['side']}" for row in firsts)
    return (
        f"These features never occur in {study.facts['source']}, yet the model weighs them: "
        f"{examples}."
    )


def feature(study: Study, name: str) -> str:
    table, links = study.tables["features"], study.tables["couplings"]
    if (found := table[table["feature"] == name]).empty:
        takers = ", ".join(links["novel"][links["feature"] == name].head(6))
        return f"“{name}” is not a top novel feature." + f" It gives weight to: {takers}." * bool(
            takers
        )
    row = found.iloc[0]
    routes = ", ".join(f"{row[c]:+.2f} {c}" for c in table if c.startswith("by ") and row[c])
    return (
        f"“{name}” is in {row['texts']:,} target texts and speaks for {row['side']}, "
        f"with weight {row['weight']:+.2f}: {routes}."
    )


def change(study: Study) -> str | None:
    """What the last refit did."""
    if not (before := study.facts.get("before")):
        return None
    labels = [facts["counts"]["labelled target"] for facts in (before, study.facts)]
    changes = [f"The last refit went from {labels[0]:,} to {labels[1]:,} target labels"]
    if before["bound"] and "bound" in study.facts:
        changes.append(
            f"the exact regret from {before['bound']['exact']:#.3g} to "
            f"{study.facts['bound']['exact']:#.3g}"
        )
    for row in (
        study.tables["scores"].to_dict("records")
        if "scores" in before and "scores" in study.tables
        else []
    ):
        name = row["measure"]
        changes.append(
            f"held-out {name} from {figure(name, before['scores'][name])} to "
            f"{figure(name, row['model'])}"
        )
    return "; ".join(changes) + "."


def record(study: Study) -> pd.DataFrame:
    """The choices made in reading, the settings, the versions and the data's checksums."""
    facts = study.facts
    named = ("source", "target", "source_text", "target_text")
    settings = {
        k: v for k, v in facts["settings"].items() if v not in (None, []) and k not in named
    }
    rows = [("Data", note) for note in facts["notes"]]
    rows += provenance.listed(Settings=settings, Versions=facts["versions"])
    rows += [(f"SHA-256 of the {side}", digest) for side, digest in facts["checksums"].items()]
    return pd.DataFrame([*rows, ("Your data", facts["holds"])], columns=["Item", "Record"])
