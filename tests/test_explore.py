"""`explore` on a model alone, without a browser."""

import numpy as np
import pytest
from bokeh.document import Document
from panel.models.comm_manager import CommManager
from pyviz_comms import Comm

from coupled import CoupledClassifier, CoupledRegressor, Study, explore
from coupled.dashboard.state import State
from coupled.dashboard.try_text import TryText


@pytest.mark.parametrize("method", ["refined", "naive"])
def test_explore_builds_each_view_for_a_bare_model(method, fitted):
    views = explore(fitted(method))
    for title, kind in views.kinds.items():
        views.state.view = title
        assert isinstance(views.shown, kind)


def test_an_event_from_a_closed_view_costs_no_other_in_its_batch(fitted):
    views, document = explore(fitted("naive")), Document()
    document.add_root(root := views.layout.get_root(document, Comm()))

    def click(part):
        values = {"type": "map", "entries": [["model", part._models[root.ref["id"]][0].ref]]}
        event = {"type": "event", "name": "button_click", "values": values}
        return {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}

    late = click(views.shown.layout)
    views.state.view = "Try a text"
    batch = {"events": [late, click(views.tabs["Features"])]}
    message = {"header": {"msgid": "1", "msgtype": "PATCH-DOC"}, "metadata": {}, "content": batch}
    views.layout._on_msg(root.ref["id"], CommManager(), message | {"_buffers": {}})
    assert views.state.view == "Features"


def test_a_classifiers_labels_come_back_as_its_own_classes(reviews, tmp_path):
    model = CoupledClassifier(n_components=10, n_pivots=50)
    model.fit(reviews.X, (reviews.y > 3) * 7, X_target=reviews.raw)
    views = explore(model, reviews.raw, tmp_path)
    study = views.state.study
    study.labels.enter({reviews.raw[(row := study.advised[0])]: "7"})
    assert views.y_target == [7 if i == row else None for i in range(len(reviews.raw))]
    sample = [reviews.raw[i] for i in study.labels.split().sample[:4]]
    guesses = model.predict(sample)
    study.labels.enter(
        dict(zip(sample, map(str, [7 - guesses[0], *guesses[1:]]), strict=True)), "sample"
    )
    assert "accuracy 75.0%" in study.own_score()[0]


def test_with_an_encoder_each_view_has_its_say(reviews):
    class Lengths:
        def encode(self, texts):
            return np.array(
                [[len(text), text.count("s"), text.count("e")] for text in texts], float
            )

    model = CoupledRegressor(n_components=10, n_pivots=50, encoder=Lengths())
    model.fit(reviews.X, reviews.y, X_target=reviews.raw)
    view = TryText(State([], Study.of(model)))
    view.text = reviews.test[0]
    views = model.predict_views([view.text])
    figures = [line.rpartition(" ")[2] for line in view._read().answer]
    assert figures == [f"{views[name][0]:#.3g}" for name in ("both", "words", "encoder")]
