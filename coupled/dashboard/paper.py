"""The reproduction of the paper."""

from typing import Any

import panel as pn

from coupled.charts import paper
from coupled.dashboard.parts import Plot, View, Words, side_by_side
from coupled.reproduction.claims import claims_table, tally
from coupled.reproduction.results import stored_results


class Paper(View):
    title = "The paper"
    needs_study = False

    def build(self) -> list[Any]:
        results = next(filter(None, map(stored_results, self.state.folders)), {})
        if not results:
            return [
                Words(
                    "Run coupled reproduce to test each claim of the paper, "
                    "and see the results here.",
                )
            ]
        claims = claims_table(results)
        parts: list[Any] = [Words(tally(results))]
        if "pairs" in results:
            self.scores, self.pair = results["pairs"], ""
            methods = [name for name in self.scores["estimator"].unique() if name != "naive"]
            self.method = pn.widgets.Select(label="Method", options=methods, value="coupled")
            self.method.param.watch(lambda _: self._draw_grid(), "value")
            self.grid, self.bars = Plot(on_pick=self._draw_pair), Plot()
            self._draw_grid()
            self._draw_pair(paper.pair_names(self.scores).iloc[0])
            parts += [self.method, side_by_side([self.grid], [self.bars], 0.45)]
        return [*parts, Words(claims.drop(columns="Report"))]

    def _draw_grid(self) -> None:
        self.grid.draw(paper.pair_grid(self.scores, self.method.value))

    def _draw_pair(self, pair: str) -> None:
        self.bars.draw(paper.method_bars(self.scores[paper.pair_names(self.scores) == pair]))
