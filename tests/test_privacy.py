"""What a report or an export may name."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from coupled import run_study
from coupled.study.privacy import MIN_TEXTS, common_in, public
from coupled.text.census import Census


def named(names, texts):
    """Those of the `names` that the texts make public."""
    names, often = np.array(names, object), np.full(len(names), 99)
    return names[
        public(SimpleNamespace(census_=Census(names, often, often)), common_in([texts]))
    ].tolist()


def test_a_word_in_enough_different_texts_is_named():
    texts = [f"a{i} b{i} cast iron c{i} d{i}" for i in range(MIN_TEXTS)]
    assert named(["iron", "cast iron", "iron cast", "a1"], texts) == ["iron", "cast iron"]
    assert named(["iron"], [*texts[1:], "iron " * 9]) == ["iron"] != named(["iron"], texts[1:])


@given(st.lists(st.text("xyz ", max_size=12), min_size=6, max_size=20), st.integers(3, 9))
def test_a_repeated_passage_counts_once(openings, length):
    passage = " ".join(["zebulon", *(f"w{i}" for i in range(length - 1))])
    assert not named(["zebulon", "zebulon w0"], [f"{start} {passage}" for start in openings])


def test_addresses_and_long_numbers_are_never_named():
    texts = [
        f"a{i} jo.ann@acme.org b{i} c{i} 555 01 99 d{i} QQ00000 e{i}e 2007 f{i}" for i in range(9)
    ]
    names = ["jo", "ann acme", "555", "01 99", "qq00000", "jo.ann@acme.org", "2007"]
    assert named(names, texts) == ["2007"]


def test_a_thread_and_a_signature_stay_out_of_all_that_is_shared(
    command, pair_files, reviews, tmp_path
):
    message = "My name is Zzfake Qqperson and account QQ00000 was charged for a flimsy rusted pan"
    texts = [f"{'RE: FW: ' * n}{message}" for n in range(8)]
    texts += [f"{text} Regards, Zebulon Quill" for text in reviews.raw[:30]]
    texts += [text.replace(" ", " zedmail@acme.org ", 1) for text in reviews.raw[30:60]]
    pd.DataFrame({"review": texts + reviews.raw[60:]}).to_csv(pair_files["target"], index=False)
    study = run_study(tmp_path / "s", report=True, **pair_files)
    secrets = ["zzfake", "qqperson", "qq00000", "zebulon", "zedmail"]
    assert set(secrets) <= set(study.model.census_.names)

    said = command("export", study.folder, tmp_path / "e")
    assert "A name that is so frequent can be among them" in said.err
    shared = [study.folder / "report.html", *(tmp_path / "e").rglob("[!.]*.*")]
    held = b" ".join(
        np.load(path).get("tree").tobytes() if path.suffix == ".npz" else path.read_bytes()
        for path in shared
    ).lower()
    assert b"sturdy" in held and not any(secret.encode() in held for secret in secrets)
    report = (tmp_path / "e/report.html").read_text()
    assert "This export holds no text" in report and "folder holds the texts" not in report
