"""The table of the paper's claims, with verdicts computed from the results."""

from inspect import signature

import pandas as pd

from coupled.reproduction.judges import CLAIMS, NotRun

HOLDS, FAILS, UNKNOWN = "holds", "does not hold", "cannot be compared"


def claims_table(results: dict[str, pd.DataFrame], notebook: str | None = None) -> pd.DataFrame:
    rows = []
    for place, report, claim, judge in CLAIMS:
        if notebook in (None, report):
            try:
                if not results.keys() >= (tables := signature(judge).parameters.keys()):
                    raise NotRun("The experiment that tests it was not part of this run.")
                holds, found = judge(*(results[name] for name in tables))
            except NotRun as reason:
                holds, found = None, str(reason)
            verdict = UNKNOWN if holds is None else HOLDS if holds else FAILS
            rows.append((place.replace(" ", "\xa0"), claim, found, verdict, report))
    return pd.DataFrame(rows, columns=["Where", "The paper says", "We find", "Verdict", "Report"])


def verdicts(notebook: str, **results: pd.DataFrame) -> pd.DataFrame:
    return claims_table(results, notebook).drop(columns="Report")


def tally(results: dict[str, pd.DataFrame]) -> str:
    claims = claims_table(results)
    domains = {name for table in results.values() for name in table.get("source", [])}
    demo = any(str(name).startswith("demo:") for name in domains)
    n = claims["Verdict"].value_counts()
    return demo * "These results are on generated text, and say nothing of the paper's data. " + (
        f"Of {len(claims)} claims and figures in the paper, {n.get(HOLDS, 0)} hold here, "
        f"{n.get(FAILS, 0)} do not, and {n.get(UNKNOWN, 0)} cannot be compared."
    )
