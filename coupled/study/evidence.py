"""What can be told of a model's answers without labels. Each of these can come out badly."""

import pandas as pd

from coupled.study.scores import FEWEST_FOR_A_VERDICT, NO_ANSWER
from coupled.study.split import SAMPLE_OF
from coupled.study.study import Study

_MOVED_MIX = 0.15
"""The share of rows that would have to change class for two mixes to match."""
_MOVED_ANSWERS = 0.3
_SETTLING_ROWS = 50


def answers(study: Study) -> pd.DataFrame:
    """How many rows get each pair of answers, a number counting as above the midpoint or not."""
    spread = study.tables["spread"]
    return spread.assign(**{c: _coarse(study, spread[c]) for c in ("adapted", "source_only")})


def changed(study: Study) -> float:
    """The share of answers on which the model and source-only differ."""
    pairs = answers(study)
    return pairs.query("adapted != source_only")["rows"].sum() / max(pairs["rows"].sum(), 1)


def mix(study: Study) -> pd.DataFrame:
    """For each answer, its share of the "source" labels, and of each model's answers."""
    counts = {"source-only": "source_only", "adapted": "adapted"}
    shares = {name: answers(study).groupby(c)["rows"].sum() for name, c in counts.items()}
    if (source := study.tables.get("source_mix")) is not None:
        shares = {"source": source.groupby(_coarse(study, source["answer"]))["rows"].sum()} | shares
    table = pd.DataFrame(shares).fillna(0).drop(NO_ANSWER, errors="ignore")
    return table / table.sum().clip(lower=1)


def warnings(study: Study) -> list[str]:
    if "spread" not in study.tables:
        return []
    shares, n, found = mix(study), study.tables["spread"]["rows"].sum(), []
    is_classes = study.task.takes_mix
    # Among a few rows, a rare class may well be absent.
    expected = shares.iloc[:, 0] * n >= (1 if is_classes else 20)
    if len(missed := shares.index[expected & (shares["adapted"] == 0)]):
        listed = ", ".join(f"“{name}”" for name in missed[:5]) + " and others" * (len(missed) > 5)
        mend = " If the target has it, set `target_mix` or `class_weight`, or label some of it."
        found.append(f"Warning: the model never predicts {listed}.{mend * is_classes}")

    gaps, moved = shares["adapted"] - shares["source-only"], []
    if gaps.abs().sum() / 2 >= _MOVED_MIX:
        name = gaps.sort_values(ascending=False).abs().round(6).idxmax()  # of a tie, the rise
        row = shares.loc[name]
        usual = f" (the source's labels have {row['source']:.0%})" if "source" in row else ""
        moved.append(
            f"moved the share of “{name}” from {row['source-only']:.0%} to "
            f"{row['adapted']:.0%}{usual}"
        )
    if changed(study) >= _MOVED_ANSWERS:
        moved.append(f"changed {changed(study):.0%} of source-only's answers")
    scores = study.scored.get("scores")
    verdict, n_scored = (None, 0) if scores is None else scores[["verdict", "rows"]].iloc[0]
    if verdict == "worse":
        mix_too = ", or set `target_mix`" * _could_set_mix(study)
        found.append(
            f"Warning: adapting {' and '.join([*moved, 'did harm'])}. Use the predictions under "
            f"source_only, or train on some target labels{mix_too}."
        )
    elif moved and verdict != "better" and n_scored < _SETTLING_ROWS:
        found.append(f"Warning: adapting {' and '.join(moved)}. {how_to_settle(study)}")
    if n_scored and not any(
        study.facts["counts"][f"{kind} target"] for kind in ("raw", "labelled")
    ):
        found.append(
            "Warning: every target row is held out, so none could teach. Lower `held_out`."
        )
    return found


def how_to_settle(study: Study) -> str:
    where = "in the dashboard's “Did it work?”"
    sample = study.tables["spread"]["rows"].sum() // SAMPLE_OF
    if not study.task.takes_typed_labels or sample < FEWEST_FOR_A_VERDICT:
        where = "in a file like the source's, and run again with that among the target's files"
    known = " If you know the target's mix, set `target_mix`." * _could_set_mix(study)
    return (
        "Only labels can tell whether the change is for the better: label up to "
        f"{_SETTLING_ROWS} random target {study.task.unit} {where}.{known}"
    )


def _could_set_mix(study: Study) -> bool:
    return study.task.takes_mix and not study.facts.get("settings", {}).get("target_mix")


def _coarse(study: Study, values: pd.Series) -> pd.Series:
    if (midpoint := study.facts["midpoint"]) is None:
        return values
    return (values > midpoint).map({True: f"above {midpoint:g}", False: f"{midpoint:g} or below"})
