"""The dashboard in a real browser."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote_plus

import pandas as pd
import psutil
import pytest
from browsing import (
    CHARTS,
    boxes,
    choose,
    downloaded,
    free_port,
    mark,
    marks_on_a_visit,
    press,
    sees,
    statuses,
)
from playwright.sync_api import expect

from coupled import Study, limits, load, run_study
from coupled.dashboard.words import words_of
from coupled.study import entered
from coupled.study.export import export_study

pytestmark = pytest.mark.xdist_group("browser")

HOSTILE = "<img src=x onerror=console.error(1)> **bold**"


@contextmanager
def serving(folder, port=None):
    port = port or free_port()
    command = [
        sys.executable,
        "-m",
        "coupled",
        "dashboard",
        folder,
        "--port",
        str(port),
        "--no-browser",
    ]
    server = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        assert any("The dashboard is at" in line for line in server.stdout)
        assert {c.laddr.ip for c in server.net_connections() if c.status == "LISTEN"} == {
            "127.0.0.1"
        }
        yield f"http://127.0.0.1:{port}/"
    finally:
        server.send_signal(signal.SIGINT)
        messages = server.communicate(timeout=30)[0]
    assert "Traceback" not in messages, messages


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    export_study(run_study(folder / "demo", n_components=20, n_pivots=100), folder / "export")
    run_study(folder / "tagging", task="tagging", n_components=20)
    run_study(folder / "wire", task="entities", n_components=20)
    shutil.copytree(Path(__file__).parents[1] / "reports/results", folder / "results")
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving(folder) as url:
        yield url


def upload(page, domain, name, content):
    page.locator("input[type=file].filepond--browser").nth(int(domain == "target")).set_input_files(
        content
        if isinstance(content, Path)
        else {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def own_copy(folder, name):
    shutil.copytree(folder / "demo", folder / name)
    return folder / name


def saved(study, use="train"):
    return [entry["label"] for entry in entered.read(study) if entry["use"] == use]


def test_each_view_is_whole_on_a_second_visit(tab, url):
    page = tab(url)
    for view, n in (CHARTS | {"The paper": 2}).items():
        assert marks_on_a_visit(page, view, n) == marks_on_a_visit(page, view, n)


def test_a_click_carries_through_the_views_and_the_history(tab, url):
    page = tab(url)
    sees(page, "does better than source-only")
    bar = mark(page, "side: negative").last
    feature = re.search("feature: (.*?);", bar.get_attribute("aria-label"))[1]
    bar.click()
    sees(page, f"Shared words behind “{feature}”")
    expect(page).to_have_url(
        re.compile(re.escape(f"study=demo&view=Features&word={quote_plus(feature)}"))
    )
    press(page, "Try a text")
    expect(page.get_by_label("Your text")).to_have_value(feature)
    press(page, "Subspaces")
    sees(page, f"“{feature}” is in")
    page.go_back()
    expect(page.get_by_label("Your text")).to_be_visible()
    page.go_back()
    sees(page, f"Shared words behind “{feature}”")
    page.go_forward()
    expect(page.get_by_label("Your text")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Your text")).to_have_value(feature)


def test_a_link_to_a_missing_study_shows_no_other(tab, url):
    page = tab(f"{url}?study=gone")
    sees(page, "There is no study “gone”")
    expect(page.locator("svg.marks")).to_have_count(0)
    page.get_by_role("combobox").select_option("demo")
    sees(page, "This is the demo")


def test_subspaces_and_a_click_on_a_words_label(tab, url):
    page = tab(f"{url}?view=Subspaces")
    for direction in (3, 5):
        mark(page, f"direction: {direction};").first.click()
        expect(page.get_by_text(f"The words of direction {direction}")).to_be_in_viewport()
        sees(page, f"Direction {direction}")
    word = re.search("feature: (.*?);", mark(page, "loading: ").last.get_attribute("aria-label"))[1]
    page.locator(".role-axis-label").get_by_text(word, exact=True).click()
    expect(page.get_by_text(re.compile(f"“{word}” is .* of direction .*5"))).to_be_in_viewport()
    press(page, "Word map")
    sees(page, "It is ringed on the map")
    label = page.locator("svg.marks .mark-text.role-mark text").nth(3)
    other = label.text_content()
    label.click()
    expect(page.get_by_text(f"“{other}” is ")).to_be_in_viewport()


def test_bound(tab, url):
    page = tab(f"{url}?view=Bound")
    mark(page, "direction: 4;").nth(1).click()
    sees(page, "The words of direction 4")
    mark(page, "direction: 2;").last.click()
    expect(page.get_by_text("The words of direction 2")).to_be_in_viewport()
    page.get_by_role("slider").last.press("ArrowRight")
    sees(page, "With 610 labels")


def test_any_word_of_the_model_can_be_found(tab, url, folder):
    study = Study.open(folder / "demo")
    census = study.model.census_
    listed = {*study.tables["features"]["feature"], *study.tables["word_map"]["feature"]}
    rare = next(name for name in census.names[census.novel][::-1] if name not in listed)
    page = tab(f"{url}?view=Features")
    page.get_by_label("Find a word").fill("rust")
    sees(page, "Features with “rust”")
    mark(page, "feature: rusted the;").first.click()
    sees(page, "Shared words behind “rusted the”")
    page.get_by_label("Find a word").fill(rare)
    sees(page, f"“{rare}” is novel")
    sees(page, f"Shared words behind “{rare}”")
    press(page, "Word map")
    sees(page, "It is ringed on the map")
    expect(page.locator("svg.marks text").get_by_text(rare, exact=True)).to_be_visible()
    page.get_by_label("Find a word").fill("zzz")
    sees(page, "The model has no feature “zzz”")


def test_a_word_is_placed_where_the_map_would_have_it(folder):
    study = Study.open(folder / "demo")
    whole = study.tables["word_map"]
    study.tables["word_map"] = whole[1:]
    added = words_of(study).placing(whole["feature"][0]).tables["word_map"].iloc[-1]
    assert [added["x"], added["y"]] == pytest.approx([whole["x"][0], whole["y"][0]], abs=1e-3)
    other = Study.open(folder / "demo")
    other.tables["word_map"] = whole[1:].assign(x=whole["x"][:0:-1].to_numpy())
    assert words_of(other).placing(whole["feature"][0]) is None


def test_try_a_text_in_two_tabs(tab, url, folder):
    first, second = (tab(f"{url}?study={study}&view=Try a text") for study in ("demo", "export"))
    first.get_by_label("Your text").fill("sturdy and sharp")
    second.get_by_label("Your text").fill(f"rusted flimsy cracked {HOSTILE}")
    model = load(folder / "demo/model.npz")
    sees(first, f"Adapted model: {model.predict(['sturdy and sharp'])[0]:#.3g}")
    sees(second, re.compile(r"Adapted model: [12]\."))
    expect(first.get_by_text("sturdy", exact=True)).to_have_css("font-weight", "600")
    expect(first).to_have_url(re.compile("study=demo"))
    long = "it was so " * 700 + "rusted flimsy cracked leaks"
    first.get_by_label("Your text").fill(long)
    sees(first, f"Adapted model: {model.predict([long])[0]:#.3g}")
    sees(first, "All 2,104 words are read")
    answer = first.get_by_text("Adapted model")
    assert answer.evaluate("p => p.getRootNode().host.style.opacity") in ("", "1")


def test_label_by_key_refit_correct_and_check(tab, url, folder):
    study = own_copy(folder, "labelled")
    page = tab(f"{url}?study=labelled&view=Label next")
    expect(boxes(page).first).to_be_focused()
    page.keyboard.type("519\n")
    expect(statuses(page).nth(2)).to_contain_text("outside the source's scale")
    expect(statuses(page).nth(2)).to_be_in_viewport()
    boxes(page).nth(2).fill("NA")
    page.keyboard.press("Enter")
    expect(statuses(page).nth(2)).to_contain_text("is not a number")
    boxes(page).nth(3).fill("1,5")
    page.reload()
    expect(statuses(page).filter(has_text="Saved")).to_have_count(3)
    assert saved(study) == ["5", "1", "1,5"]
    press(page, "Refit with these labels")
    sees(page, "from 0 to 3 target labels")
    labels = pd.read_csv(downloaded(page, "Download labels"))
    assert sorted(labels["label"][labels["coupled_use"] == "train"]) == [1, 1.5, 5]

    press(page, "Entered")
    expect(boxes(page)).to_have_count(3)
    boxes(page).first.press("4")
    page.get_by_role("button", name="Remove").last.click()
    expect(statuses(page)).to_have_text(["Saved", "Saved", "Removed"])
    assert saved(study) == ["4", "1"]

    press(page, "Did it work?")
    sees(page, "Rows labelled: 0")
    expect(boxes(page).first).to_be_focused()
    page.keyboard.type("444")
    sees(page, "On 603 held-out target texts")
    verdict = page.get_by_text("On 603 held-out").first.inner_text()
    page.reload()
    sees(page, verdict)
    press(page, "Overview")
    sees(page, "This is the demo")
    sees(page, verdict)
    assert saved(study, "sample") == ["4"] * 3


def test_labels_typed_while_the_server_is_down_are_saved_when_it_is_back(tab, folder, tmp_path):
    shutil.copytree(folder / "demo", tmp_path / "demo")
    with serving(tmp_path, port := free_port()) as url:
        page = tab(f"{url}?view=Label next")
        boxes(page).first.press("2")
        expect(statuses(page).first).to_have_text("Saved")
    expect(page.get_by_role("alert")).to_contain_text("The dashboard is not answering")
    page.keyboard.type("34")
    expect(statuses(page).nth(2)).to_contain_text("Not saved yet")
    with serving(tmp_path, port):
        expect(statuses(page).filter(has_text=re.compile("^Saved"))).to_have_count(3)
        expect(page.get_by_role("alert")).to_be_hidden()
        page.close()
    assert saved(tmp_path / "demo") == ["2", "3", "4"]
    page.faults[:] = [f for f in page.faults if not re.search("REFUSED|RESET|not connected", f)]


def test_an_open_tab_follows_a_rerun_and_a_new_study(tab, url, folder):
    study = own_copy(folder, "rerun")
    page = tab(f"{url}?study=rerun")
    sees(page, "The refined method")
    run_study(study, method="naive", n_components=5, n_pivots=20)
    sees(page, "The naive method")
    own_copy(folder, "young")
    expect(page.get_by_role("option", name="young")).to_be_attached()


def test_an_export_says_how_to_get_texts(tab, url):
    sees(tab(f"{url}?study=export&view=Label next"), "coupled run --source")


def test_tagging_views(tab, url):
    page = tab(f"{url}?study=tagging")
    sees(page, "error on unseen words")
    for view, text in {
        "Word map": "A map of the weightiest words",
        "Bound": "does not cover a CRF",
        "Features": "A tagger has no shared words to show",
        "Try a text": "Under each word",
        "Label next": "does not cover a tagger",
        "Did it work?": "Confusions",
    }.items():
        press(page, view)
        sees(page, text)


def test_entities_are_marked_whole(tab, url):
    page = tab(f"{url}?study=wire&view=Try a text")
    page.get_by_label("Your text").fill(f"they flew to Port Alba with a plan. {HOSTILE}")
    expect(page.locator("mark").first).to_have_text("Port Alba LOC")
    expect(page.get_by_role("row", name="Port Alba LOC")).to_be_visible()


def test_the_paper(tab, url):
    page = tab(f"{url}?view=The paper")
    sees(page, "claims and figures in the paper")
    mark(page, "pair: kitchen → dvd").first.click(force=True)  # on the figure in its middle
    expect(page.locator("svg.marks text", has_text="kitchen → dvd")).to_be_visible()


def test_uploads_from_an_empty_folder(tab, tmp_path, reviews):
    (tmp_path / "studies").mkdir()
    with (tmp_path / "big.csv").open("wb") as big:
        big.truncate(limits.UPLOAD_BYTES + 1)
    source = pd.DataFrame(
        {HOSTILE: reviews.X, "verdict": [HOSTILE if y > 3 else "bad" for y in reviews.y]}
    )
    with serving(tmp_path / "studies") as url:
        page = tab(url)
        expect(page.get_by_role("button", name="Fit real reviews")).to_be_visible()
        fit = page.get_by_role("button", name="Fit", exact=True)
        for _ in range(30):  # A quick refusal once left the button disabled.
            fit.click()
        sees(page, "Upload a source and a target first")
        expect(fit).to_be_enabled()
        upload(page, "source", "big.csv", tmp_path / "big.csv")
        sees(page, "File is too large")
        upload(page, "source", "broken.xlsx", b"no sheet")
        sees(page, "not a whole xlsx")
        upload(page, "source", f"{HOSTILE}.csv", source.to_csv(index=False).encode())
        sees(page, f"the text is '{HOSTILE}'")
        raw = "\n".join(f"{HOSTILE} {text}" for text in reviews.raw)
        upload(page, "target", "raw.txt", raw.encode())
        sees(page, "one text a line")
        upload(page, "target", "empty.csv", b"")
        sees(page, re.compile("empty.csv (is empty|has no)"))
        fit.click()
        expect(page.get_by_text(re.compile("empty.csv (is empty|has no)"))).to_have_count(2)
        other = pd.DataFrame({"key": range(900), "text": reviews.raw, "label": "bad"})
        upload(page, "target", "other.csv", other.to_csv(index=False).encode())
        sees(page, "no label is read")
        choose(page, "Target label column", "label")
        choose(page, "Target id column", "key")
        sees(page, "the label is 'label', the id is 'key'")
        upload(page, "target", "survey.csv", f"How was it?\n{raw}".encode())
        sees(page, "is this a header or a text")
        choose(page, "Target text column", "How was it?")
        page.get_by_label("Pivots").fill("50")
        page.get_by_label("Target mix").fill("half")
        fit.click()
        sees(page, "“Target mix” must be")
        page.get_by_label("Target mix").fill("source")
        page.get_by_label("Class weights").fill("balanced")
        fit.click()
        expect(fit).to_be_disabled()
        expect(page.get_by_text("Done: the other views")).to_be_visible(timeout=120_000)
        assert len(pd.read_csv(downloaded(page, "Download predictions"))) == len(reviews.raw)
        model = load(downloaded(page, "Download model"))
        assert (model.n_pivots, model.target_mix, model.class_weight) == (50, "source", "balanced")
        report = tmp_path / "report.html"
        shutil.copy(downloaded(page, "Download report"), report)
        for view, text in {
            "Overview": "not scored",
            "Features": "never occur in",
            "Label next": HOSTILE,
            "Try a text": "% sure",
        }.items():
            press(page, view)
            sees(page, text)
            expect(page.locator('img[src="x"]')).to_have_count(0)
        press(page, "Label next")
        boxes(page).first.press("2")
        expect(boxes(page).first).to_have_value("bad")
        sees(page, "saved: 1")
        page.close()
    page = tab(report.as_uri())
    expect(page.locator("figure img")).to_have_count(0)
    assert page.locator("figure svg.marks").count() >= 8
