"""Each claim of the paper, with the function that judges it by the result tables."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pandas import DataFrame as Table

from coupled.reproduction.protocol import is_distant

Finding = tuple[bool | None, str]
"""Whether the claim holds (None where it cannot be compared), and what we found."""

CLAIMS: list[tuple[str, str, str, Callable[..., Finding]]] = []


def _claim(place: str, notebook: str, claim: str) -> Callable[[Callable[..., Finding]], None]:
    """Register a judge, whose arguments are named for the tables that it needs."""
    return lambda judge: CLAIMS.append((place, notebook, claim, judge))


class NotRun(Exception):
    """The results lack an experiment or a method that the claim is about."""


def _errors(table: Table, *needed: str, by: tuple[str, ...] = (), how: str = "mean") -> Table:
    """A column for each method, which must include those `needed`."""
    if absent := set(needed) - set(table["estimator"]):
        raise NotRun(f"The method {min(absent)} was not part of this run.")
    return table.pivot_table("error", ["source", "target", *by], "estimator", how)


def _gap(table: Table, first: str, second: str) -> pd.Series:
    errors = _errors(table, first, second)
    return errors[first] - errors[second]


def _count(flags: pd.Series, what: str = "pairs") -> str:
    return f"{int(flags.sum())} of {len(flags)} {what}"


def _distant(table: Table) -> np.ndarray:
    return np.array([is_distant(*pair[:2]) for pair in table.index])


def _near(ours: float, papers: float, shown: str) -> Finding:
    return 0.5 <= ours / papers <= 2, f"{shown}. We ask for a figure within a factor of two."


def _cost(table: Table, estimator: str, allowed: float, style: str) -> Finding:
    errors = _errors(table)
    rise = (errors[estimator] / errors["alone"] - 1).max()
    means = f"{errors[estimator].mean():{style}} against {errors['alone'].mean():{style}}"
    return (
        rise <= allowed,
        f"{means}; at worst a change of {rise:+.1%}, where we allow {allowed:+.0%}.",
    )


@_claim(
    "Figure 3",
    "theory",
    "A word never seen in the source gets the right weight through a shared one.",
)
def _(figure_3: Table) -> Finding:
    weight = figure_3.set_index(["word", "estimator"])["weight"]["works well"]
    return abs(
        weight["coupled"] - weight["truth"]
    ) < 0.05, f"“works well” gets {weight['coupled']:.2f}; the truth is {weight['truth']:g}."


def _final_regret(transfer: Table) -> pd.Series:
    return transfer[transfer["labels"] == transfer["labels"].max()].set_index("case")["regret"]


@_claim(
    "Lemma 3",
    "theory",
    "Equation 1 can express the best predictor, and needs its source-only block to.",
)
def _(transfer: Table) -> Finding:
    regret = _final_regret(transfer)
    with_block, without = regret["coupled; condition holds"], regret["source block left out"]
    return (
        10 * with_block < without,
        f"The regret ends at {with_block:.2g} with the block, and at {without:.2g} without.",
    )


@_claim(
    "Theorem 4",
    "theory",
    "Transfer is perfect when shared features reach all of the target subspace.",
)
def _(transfer: Table) -> Finding:
    regret = _final_regret(transfer)
    holding, failing = regret["coupled; condition holds"], regret["coupled; condition fails"]
    return (
        10 * holding < failing,
        f"The regret ends at {holding:.2g} when they do, "
        f"and at {failing:.2g} when they miss a direction.",
    )


@_claim("Theorem 5", "theory", "The expected regret is at most Σ(1/λ)/n.")
def _(regret: Table) -> Finding:
    ratio, exact = (regret["simulated"] / regret[figure] for figure in ("printed", "exact"))
    return ratio.max() < 1.3, (
        f"Simulated regret is up to {ratio.max():.1f} times the bound, "
        "which overlooks the source-only "
        f"block; it is {exact.min():.2f} to {exact.max():.2f} times our exact formula."
    )


@_claim("§5", "pairs", "Reviews have about 100,000 features.")
def _(pair_facts: Table) -> Finding:
    n = pair_facts["features"].mean()
    return _near(n, 100_000, f"{n:,.0f} for a pair, on average")


@_claim("Figure 4", "pairs", "Squared errors for each of 12 pairs.")
def _(pairs: Table) -> Finding:
    mean = _errors(pairs, "naive", "coupled").mean()
    return None, (
        f"Our means are {mean['naive']:.2f} for naive and {mean['coupled']:.2f} for coupled. "
        "The paper had "
        "more rated reviews and another mix of stars, so only orderings carry over."
    )


@_claim("§5.2", "pairs", "Methods that learn a representation never do worse than naive.")
def _(pairs: Table) -> Finding:
    errors = _errors(pairs, "naive", "target_projection", "coupled", "correspondence")
    worse = (
        errors[["target_projection", "coupled", "correspondence"]]
        .gt(errors["naive"], axis=0)
        .stack()
    )
    return not worse.any(), f"Worse in {_count(worse, 'comparisons')} of mean error."


@_claim("§5.2", "pairs", "Coupled never does worse than the target projection alone.")
def _(pairs: Table) -> Finding:
    gap = _gap(pairs, "coupled", "target_projection")
    return (
        gap <= 0
    ).all(), f"Worse on {_count(gap > 0)}; the mean difference in error is {gap.mean():+.3f}."


@_claim("§5.2", "pairs", "Correspondence does worse than the target projection on one pair only.")
def _(pairs: Table) -> Finding:
    worse = _gap(pairs, "correspondence", "target_projection") > 0
    return worse.sum() <= 1, f"Worse on {_count(worse)}."


@_claim(
    "§5.2",
    "pairs",
    "Books and DVDs share more vocabulary, as do kitchen and electronics, than other pairs.",
)
def _(pair_facts: Table) -> Finding:
    facts = pair_facts.set_index(["source", "target"])
    near, far = (facts["overlap"][mask] for mask in (~_distant(facts), _distant(facts)))
    if near.empty or far.empty:
        return None, "These corpora do not have both kinds of pair."
    return (
        near.min() > far.max(),
        f"At least {near.min():.0%} of features are shared there, "
        f"and at most {far.max():.0%} elsewhere.",
    )


@_claim(
    "§5.2", "pairs", "On the eight distant pairs, coupled's error bars lie clear below naive's."
)
def _(pairs: Table) -> Finding:
    mean, spread = _errors(pairs, "naive", "coupled"), _errors(pairs, how="std")
    clear = (mean["coupled"] + spread["coupled"] < mean["naive"] - spread["naive"])[_distant(mean)]
    return (
        (clear.all(), f"Clear on {_count(clear)}.")
        if len(clear)
        else (None, "No pair is a distant Amazon one.")
    )


@_claim("§5.1", "pairs", "Discarding source-specific features never helps.")
def _(pairs: Table) -> Finding:
    gap = _gap(pairs, "shared_only", "naive")
    return (
        gap >= 0
    ).all(), f"It helps on {_count(gap < 0)}; the mean difference in error is {gap.mean():+.3f}."


@_claim("§5.1", "pairs", "Instance weighting gives no consistent gain.")
def _(pairs: Table) -> Finding:
    gap = _gap(pairs, "reweighted", "naive")
    return not (
        gap < 0
    ).all(), f"It helps on {_count(gap < 0)}; the mean difference in error is {gap.mean():+.3f}."


@_claim("Figure 4", "pairs", "Training on the target's own labels is a ceiling on coupled's gain.")
def _(pairs: Table) -> Finding:
    passed = _gap(pairs, "coupled", "ceiling") < 0
    return (
        not passed.any(),
        f"Coupled beats a plain model of the target's labels on {_count(passed)}.",
    )


@_claim("§4", "pairs", "Theorem 4 can hold although the domains diverge widely.")
def _(pair_facts: Table) -> Finding:
    worst = pair_facts.loc[pair_facts["divergence"].idxmax()]
    return worst["divergence"] > 1.5 and worst["least reach"] > 0, (
        f"At a proxy A-distance of {worst['divergence']:.2f} (of 2), "
        "shared features make up at least "
        f"{worst['least reach']:.0%} of every direction."
    )


@_claim("§5", "tagging", "Tagging has about 200,000 features.")
def _(tagging: Table) -> Finding:
    n = 3 * tagging["features"].max()
    return _near(n, 200_000, f"{n:,} over the three places of the window")


@_claim(
    "Figure 5",
    "tagging",
    "Errors between the Wall Street Journal and MEDLINE, and the lower one of SCL in 2006.",
)
def _() -> Finding:
    return (
        None,
        "Those corpora are licensed, so others stand in; and the 2006 tagger had other features.",
    )


def _by_direction(errors: Table, *estimators: str) -> str:
    return "; ".join(
        f"{' against '.join(f'{row[name]:.1%}' for name in estimators)} on {pair[1]}"
        for pair, row in errors.iterrows()
    )


@_claim("§5.2", "tagging", "Coupled always tags better than naive.")
def _(tagging: Table) -> Finding:
    errors = _errors(tagging, "naive", "coupled")
    return (
        errors["coupled"] < errors["naive"]
    ).all(), f"Error {_by_direction(errors, 'coupled', 'naive')}."


@_claim("§5.2", "tagging", "The news tagger does much better on biomedical text than the reverse.")
def _(tagging: Table) -> Finding:
    _errors(tagging, "coupled")
    there, back = tagging[tagging["estimator"] == "coupled"]["error"]
    return there < back, f"Error {there:.1%} from news, and {back:.1%} to news."


@_claim("§5.3", "target_labels", "With labelled target reviews, coupled still improves on naive.")
def _(labels: Table) -> Finding:
    errors = _errors(labels[labels["labels"] > 0], by=("labels",))
    better = errors["coupled"] < errors["naive"]
    return better.all(), f"Better at {_count(better, 'points')} on the curves."


@_claim("§5.3", "target_labels", "With tagged target words, coupled still improves on naive.")
def _(tagging_labels: Table) -> Finding:
    errors = _errors(tagging_labels[tagging_labels["labels"] > 0], by=("labels",))
    better = errors["coupled"] < errors["naive"]
    return better.all(), f"Better at {_count(better, 'points')} on the curve."


@_claim(
    "§5.3",
    "target_labels",
    "With all 25,000 tagged target words, coupled beats a tagger of those alone.",
)
def _(tagging_labels: Table) -> Finding:
    last = _errors(tagging_labels, by=("labels",)).tail(1)
    return (
        last["coupled"] < last["target only"]
    ).all(), f"Error {_by_direction(last, 'coupled', 'target only')}."


@_claim("§4", "target_labels", "Labelled target rows shrink the inverse eigenvalues.")
def _(labels: Table) -> Finding:
    sums = labels.groupby("labels")["sum of 1/λ"].mean()
    return (
        sums.is_monotonic_decreasing,
        f"Σ(1/λ) goes from {sums.iloc[0]:,.0f} to {sums.iloc[-1]:,.0f} with "
        f"{sums.index[-1]:,} labels.",
    )


@_claim("§5.4", "features", "On reviews, 9.5% of the weight lies on target-specific features.")
def _(pair_facts: Table) -> Finding:
    share = pair_facts["novel share"].mean()
    return _near(share, 0.095, f"{share:.1%}, on average")


@_claim("§5.4", "features", "In tagging, 32% of the weight lies on target-specific features.")
def _(tagging_words: Table) -> Finding:
    share = tagging_words["novel share"].mean()
    return _near(share, 0.32, f"{share:.0%}, from news")


@_claim("Figure 7", "features", "Nineteen listed words get weight of the sign shown.")
def _(words: Table) -> Finding:
    listed = words[words["list"] == "paper's"]
    if listed.empty:
        return None, "The list is for Amazon's books and kitchen reviews."
    agree = (listed["weight"] > 0) == (listed["side"] == "positive")
    return agree.mean() >= 0.75, (
        f"The sign agrees for {_count(agree, 'words')} in our vocabulary, "
        "where we ask for three in four. "
        f"Only {listed['novel'].sum()} are novel in our larger sample of source text."
    )


@_claim(
    "§5.5",
    "assumptions",
    "One predictor serves two review domains: squared error 1.38 joint, 1.35 alone.",
)
def _(assumptions: Table) -> Finding:
    return _cost(assumptions, "joint", 0.05, ".2f")


@_claim("§5.5", "assumptions", "One tagger serves both domains: error 4.2% joint, 3.7% alone.")
def _(tagging_assumptions: Table) -> Finding:
    return _cost(tagging_assumptions, "joint", 0.2, ".1%")


@_claim("§5.5", "assumptions", "Projecting reviews costs little: squared error 1.23 against 1.21.")
def _(assumptions: Table) -> Finding:
    return _cost(assumptions, "projected", 0.05, ".2f")


@_claim("§5.5", "assumptions", "Projecting costs a tagger a little more: error 4.8% against 3.7%.")
def _(tagging_assumptions: Table) -> Finding:
    return _cost(tagging_assumptions, "projected", 0.4, ".1%")


def _varied(sensitivity: Table, setting: str) -> pd.Series:
    rows = sensitivity[sensitivity["estimator"] == "coupled"]
    return rows.groupby(["setting", "value"])["error"].mean()[setting]


@_claim("§5", "sensitivity", "Results are fairly stable across dimensions.")
def _(sensitivity: Table) -> Finding:
    errors = _varied(sensitivity, "n_components")
    return errors.max() <= 1.1 * errors.min(), (
        f"From {errors.index[0]:g} to {errors.index[-1]:g} dimensions, "
        f"error lies between {errors.min():.2f} "
        f"and {errors.max():.2f}; we allow a tenth."
    )


@_claim("§3.1", "sensitivity", "Plain correlations work as well as whitening.")
def _(sensitivity: Table) -> Finding:
    errors = _varied(sensitivity, "whitening")
    plain, whitened = errors[0], errors.drop(0).min()
    return (
        plain <= 1.03 * whitened,
        f"Error {plain:.2f} plain, and {whitened:.2f} with the best whitening tried; we allow 3%.",
    )
