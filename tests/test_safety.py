"""Nothing is lost: saved files, interrupted writes, and limits."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from coupled import (
    CoupledClassifier,
    CoupledRegressor,
    CoupledSubspaces,
    InputError,
    Study,
    couplings,
    generalization_bound,
    load,
    run_study,
    storage,
)
from coupled.study.running import refit

SAVED = Path(__file__).parent / "saved"


def snapshot(place):
    return {
        path: path.read_bytes() for path in place.rglob("[!.]*.*") if ".coupled" not in str(path)
    }


@pytest.mark.parametrize("method", ["refined", "coupled", "naive"])
def test_save_and_load(method, fitted, reviews, tmp_path):
    model = fitted(method)
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    for domain in ("source", "target"):
        np.testing.assert_array_equal(
            loaded.predict(reviews.test, domain), model.predict(reviews.test, domain)
        )
    if method != "naive":
        assert generalization_bound(loaded).exact == generalization_bound(model).exact
        assert couplings(loaded, "sturdy").equals(couplings(model, "sturdy"))


@given(
    st.lists(st.text(max_size=5), min_size=2, max_size=4, unique=True)
    | st.lists(st.integers(-9, 9), min_size=2, max_size=4, unique=True)
)
def test_any_classes_round_trip(tmp_path_factory, classes):
    X, y = np.eye(len(classes)), np.array(classes, object)
    model, path = (
        CoupledClassifier("coupled").fit(X, y, X_target=X),
        tmp_path_factory.mktemp("model") / "m.npz",
    )
    model.save(path)
    assert load(path).predict(X).tolist() == model.predict(X).tolist()


def test_subspaces_round_trip(reviews, tmp_path):
    subspaces = CoupledSubspaces(n_components=4, n_pivots=20).fit(reviews.X, X_target=reviews.raw)
    subspaces.save(tmp_path / "s.npz")
    np.testing.assert_array_equal(
        load(tmp_path / "s.npz").transform(reviews.test), subspaces.transform(reviews.test)
    )


def test_own_objects_are_sent_to_joblib(reviews, tmp_path):
    with pytest.raises(InputError, match="joblib"):
        CoupledRegressor("naive", vectorizer=TfidfVectorizer()).fit(reviews.X, reviews.y).save(
            tmp_path / "m.npz"
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["regressor", "classifier", "subspaces"])
def test_format_1_models_open(kind):
    expected, model = (
        json.loads((SAVED / "expected.json").read_text()),
        load(SAVED / f"{kind}-format1.npz"),
    )
    apply = getattr(
        model,
        {"regressor": "predict", "classifier": "predict_proba", "subspaces": "transform"}[kind],
    )
    np.testing.assert_allclose(apply(expected["texts"]), expected[kind], atol=1e-5)


def test_format_1_study_and_export_open_and_refit(tmp_path):
    study, export = (
        Study.open(shutil.copytree(SAVED / "study-format1", tmp_path / "s")),
        Study.open(SAVED / "export-format1"),
    )
    assert (
        study.tables["features"].equals(export.tables["features"])
        and len(export.model.predict(["great"])) == 1
    )
    assert study.facts["counts"]["labelled target"] == 0
    assert refit(study).facts["counts"]["labelled target"] == 1


class Trap:
    def __reduce__(self):
        return pytest.fail, ("loading ran code",)


def test_damaged_foreign_and_newer_models_are_refused(fitted, tmp_path, monkeypatch):
    path = tmp_path / "m.npz"
    fitted("naive").save(path)
    for damage in (
        lambda: os.truncate(path, 500),
        lambda: np.savez(path, tree=np.array([Trap()])),
        lambda: zipfile.ZipFile(path, "w").close(),
    ):
        damage()
        with pytest.raises(InputError, match="not a coupled model"):
            load(path)
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT", storage.FORMAT + 1)
        fitted("naive").save(path)
    with pytest.raises(InputError, match="newer coupled"):
        load(path)


def test_damaged_and_newer_studies_are_refused(pair_files, tmp_path):
    out = run_study(tmp_path / "study", **pair_files).folder
    os.truncate(out / "tables/features.csv", 300)
    with pytest.raises(InputError, match="damaged"):
        Study.open(out)
    (out / "study.json").write_text('{"coupled_study": 99}')
    for attempt in (Study.open, lambda out: run_study(out, **pair_files)):
        with pytest.raises(InputError, match="newer coupled"):
            attempt(out)


def test_a_full_disk_leaves_the_earlier_files_whole(fitted, pair_files, tmp_path, monkeypatch):
    study = run_study(tmp_path / "study", **pair_files)
    study.labels.enter({"a pan": "5"})
    out = study.folder
    before = snapshot(out)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for write in (
        lambda: run_study(out, seed=1, **pair_files),
        lambda: fitted("naive").save(out / "model.npz"),
        lambda: study.labels.enter({"a lid": "1"}),
    ):
        with pytest.raises(OSError, match="No space"):
            write()
    assert snapshot(out) == before and not list(out.glob(".*draft*"))


KILLED = """
import os, pathlib, sys
from coupled.cli import main
replace = pathlib.Path.replace
def die(path, to):
    if to.name == "{name}" and ("draft" in to.parent.name) == {in_draft}:
        os._exit(9)
    return replace(path, to)
pathlib.Path.replace = die
main(sys.argv[1:])
"""


@pytest.mark.parametrize(("in_draft", "method"), [(True, "refined"), (False, "naive")])
def test_a_kill_leaves_one_whole_study(in_draft, method, pair_files, tmp_path):
    out = run_study(tmp_path / "study", **pair_files).folder
    flags = [
        "--source",
        pair_files["source"],
        "--target",
        pair_files["target"],
        "--out",
        out,
        "--method",
        "naive",
    ]
    program = KILLED.format(name="texts.npz", in_draft=in_draft)
    assert (
        subprocess.run([sys.executable, "-c", program, "run", "--no-report", *flags]).returncode
        == 9
    )
    study = Study.open(out)
    assert study.facts["method"] == study.model.method == method and study.domains[1].texts


def test_out_never_replaces_an_input_or_a_strangers_folder(command, pair_files, tmp_path):
    out = run_study(tmp_path / "study", **pair_files).folder
    before = snapshot(tmp_path)
    attempts = [
        command("run", out=tmp_path, **pair_files),
        command("run", out=pair_files["source"], **pair_files),
        command("run", out=out, **pair_files | {"target": out / "predictions.csv"}),
        command("predict", out, pair_files["target"], out=pair_files["target"]),
        command("predict", out, pair_files["target"], out=out / "model.npz"),
        command("export", out, out),
    ]
    assert [result.code for result in attempts] == [2] * 6 and snapshot(tmp_path) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA")
@pytest.mark.parametrize("excess", ["file", "line", "text", "classes", "pivots"])
def test_limits_refuse_under_a_memory_cap(excess, pair_files, tmp_path):
    import resource

    source, flags = pair_files["source"], ["--n-pivots", "1000000"] * (excess == "pivots")
    if excess in ("file", "line"):
        os.truncate(source, 3_000_000_000 if excess == "file" else 1_900_000_000)
    elif excess != "pivots":
        rows = (
            [f"{'a ' * 600_000},1"]
            if excess == "text"
            else [f"a text,class {i}" for i in range(600)]
        )
        source.write_text("\n".join(["text,label", *rows]))
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "coupled",
            "run",
            "--source",
            source,
            "--target",
            pair_files["target"],
            *flags,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "2"},
        **{"capture_output": True, "text": True, "cwd": tmp_path},
    )
    assert (
        result.returncode == 2
        and "over the limit" in result.stderr
        and "Traceback" not in result.stderr
    )


def test_ctrl_c_leaves_no_half_study(tmp_path):
    line = [sys.executable, "-m", "coupled", "run", "--n-pivots", "50", "--out", tmp_path]
    run = subprocess.Popen(line, stderr=subprocess.PIPE, text=True)
    assert any("Drawing the report" in line for line in run.stderr)
    run.send_signal(signal.SIGINT)
    messages = run.communicate(timeout=60)[1]
    assert run.returncode == 130 and "Traceback" not in messages
    assert not list(tmp_path.iterdir())


def test_ctrl_c_leaves_no_kernel(tmp_path):
    line = [sys.executable, "-m", "coupled", "reproduce", "--quick", "--only", "tour"]
    run = psutil.Popen([*line, "--out", tmp_path], stderr=subprocess.PIPE, text=True)
    while run.poll() is None and not (
        kernels := [p for p in run.children() if "ipykernel" in str(p.cmdline())]
    ):
        time.sleep(0.1)
    time.sleep(2)
    run.send_signal(signal.SIGINT)
    messages = run.communicate(timeout=60)[1]
    assert run.returncode == 130 and "Traceback" not in messages
    assert not psutil.wait_procs(kernels, 10)[1] and not (tmp_path / "tour.ipynb").exists()
