"""The dashboard in a real browser."""

import io
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from coupled import explore, limits, load, run_study
from coupled.dashboard.app import Views
from coupled.study import entered
from coupled.study.export import export_study

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=30_000)

HOSTILE = "<img src=x onerror=console.error(1)> **bold**"
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def serving(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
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
    shutil.copytree(Path(__file__).parents[1] / "reports/results", folder / "results")
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving(folder) as url:
        yield url


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def tab(browser):
    """Opens tabs, and fails the test on a console error or a request that leaves this computer."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.on("console", lambda message: message.type == "error" and faults.append(message.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    outside = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
    context.route(outside, lambda route: (faults.append(route.request.url), route.abort()))

    def open_tab(address):
        page = context.new_page()
        page.goto(address)
        return page

    yield open_tab
    context.close()
    assert not faults


def go(page, view):
    page.get_by_role("tab", name=view).click()


def mark(page, label):
    """A chart's mark, by its description for screen readers."""
    return page.locator(f'svg.marks [role="graphics-symbol"][aria-label*="{label}"]')


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("menuitem", name=option, exact=True).click()


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def upload(page, domain, name, content):
    page.locator("input[type=file]").nth(int(domain == "target")).set_input_files(
        content
        if isinstance(content, Path)
        else {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def test_a_click_carries_through_the_views(tab, url):
    page = tab(url)
    sees(page, "does better than source-only")
    bar = mark(page, "side: negative").last
    feature = re.search("feature: (.*?);", bar.get_attribute("aria-label"))[1]
    bar.click()
    sees(page, f"Shared words behind “{feature}”")
    expect(page).to_have_url(re.compile("study=demo&view=Features"))
    go(page, "Try a text")
    expect(page.get_by_label("Your text")).to_have_value(feature)
    go(page, "Subspaces")
    sees(page, f"“{feature}” is in")


def test_subspaces(tab, url):
    page = tab(f"{url}?view=Subspaces")
    for direction in (3, 5):
        mark(page, f"direction: {direction};").first.click()
        sees(page, f"The words of direction {direction}")
        sees(page, f"Direction {direction}")
    page.get_by_label("Find a word").fill("zzz")
    sees(page, "is not among")


def test_bound(tab, url):
    page = tab(f"{url}?view=Bound")
    mark(page, "direction: 4;").nth(1).click()
    sees(page, "The words of direction 4")
    page.get_by_role("slider").last.press("ArrowRight")
    sees(page, "With 610 labels")


def test_features(tab, url):
    page = tab(f"{url}?view=Features")
    expect(page.locator(".tabulator-row").filter(has_text="leaks").first).to_be_visible()
    page.get_by_label("Find a feature").fill("rusted")
    expect(page.locator(".tabulator-row").filter(has_not_text="rusted")).to_have_count(0)
    page.locator(".tabulator-cell").get_by_text("rusted", exact=True).click()
    sees(page, "Shared words behind “rusted”")


def test_try_a_text_in_two_tabs(tab, url):
    first, second = (tab(f"{url}?study={study}&view=Try a text") for study in ("demo", "export"))
    first.get_by_label("Your text").fill("sturdy and sharp")
    second.get_by_label("Your text").fill(f"rusted flimsy cracked {HOSTILE}")
    sees(first, re.compile(r"Adapted model: [45]\."))
    sees(second, re.compile(r"Adapted model: [12]\."))
    expect(first.get_by_text("sturdy", exact=True)).to_have_css("font-weight", "600")
    expect(first).to_have_url(re.compile("study=demo"))


def test_label_reload_refit_and_check(tab, url, folder):
    shutil.copytree(folder / "demo", folder / "labelled")
    page = tab(f"{url}?study=labelled&view=Label next")
    boxes = page.get_by_label("Label of row")
    for position, typed, answer in (
        (0, "five", "is not a number"),
        (0, "5", "kept: 1"),
        (1, "1,5", "kept: 2"),
    ):
        boxes.nth(position).fill(typed)
        boxes.nth(position).press("Enter")
        sees(page, answer)
    page.reload()
    expect(boxes.first).to_have_value("5")
    page.get_by_role("button", name="Refit").click()
    sees(page, "from 0 to 2 target labels")
    labels = pd.read_csv(downloaded(page, "Download labels"))
    assert sorted(labels["label"][labels["coupled_use"] == "train"]) == [1.5, 5]

    go(page, "Did it work?")
    sees(page, "Rows labelled: 0")
    for position in range(3):
        boxes.nth(position).fill("4")
        boxes.nth(position).press("Enter")
    sees(page, "On 603 held-out target texts")
    verdict = page.get_by_text("On 603 held-out").inner_text()
    page.reload()
    sees(page, verdict)
    go(page, "Overview")
    sees(page, "This is the demo")
    sees(page, verdict)
    assert [entry["use"] for entry in entered.read(folder / "labelled")].count("sample") == 3


def test_an_export_says_how_to_get_texts(tab, url):
    sees(tab(f"{url}?study=export&view=Label next"), "coupled run --source")


def test_tagging_views(tab, url):
    page = tab(f"{url}?study=tagging")
    sees(page, "error on unseen words")
    for view, text in {
        "Subspaces": "A map of the weightiest words",
        "Bound": "does not cover a CRF",
        "Features": "The weightiest for each label",
        "Try a text": "Under each word",
        "Label next": "does not cover a tagger",
        "Did it work?": "Confusions",
    }.items():
        go(page, view)
        sees(page, text)


def test_the_paper(tab, url):
    page = tab(f"{url}?view=The paper")
    sees(page, "claims and figures in the paper")
    mark(page, "pair: kitchen → dvd").click(position={"x": 5, "y": 5})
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
        expect(page.get_by_role("button", name="Run the demo")).to_be_visible()
        upload(page, "source", "big.csv", tmp_path / "big.csv")
        sees(page, "over the limit")
        upload(page, "source", "broken.xlsx", b"no sheet")
        sees(page, "not a whole xlsx")
        upload(page, "source", f"{HOSTILE}.csv", source.to_csv(index=False).encode())
        sees(page, f"the text is '{HOSTILE}'")
        raw = "\n".join(f"{HOSTILE} {text}" for text in reviews.raw)
        upload(page, "target", "raw.txt", raw.encode())
        sees(page, "one text a line")
        upload(page, "target", "survey.csv", f"How was it?\n{raw}".encode())
        sees(page, "is this a header or a text")
        choose(page, "Target text column", "How was it?")
        page.get_by_label("n_pivots").fill("50")
        page.get_by_role("button", name="Fit", exact=True).click()
        expect(page.get_by_role("progressbar").last).to_be_visible()
        expect(page.get_by_text("Done: the other views")).to_be_visible(timeout=120_000)
        assert len(pd.read_csv(downloaded(page, "Download predictions"))) == len(reviews.raw)
        assert load(downloaded(page, "Download model")).n_pivots == 50
        report = tmp_path / "report.html"
        shutil.copy(downloaded(page, "Download report"), report)
        for view, text in {
            "Overview": "not scored",
            "Features": "speaks for",
            "Label next": HOSTILE,
            "Try a text": "% sure",
        }.items():
            go(page, view)
            sees(page, text)
            expect(page.locator('img[src="x"]')).to_have_count(0)
        go(page, "Label next")
        choose(page, "Label of row", "bad")
        sees(page, "kept: 1")
    page = tab(report.as_uri())
    expect(page.locator("figure img")).to_have_count(0)
    assert page.locator("figure svg.marks").count() >= 8


@pytest.mark.parametrize("method", ["refined", "naive"])
def test_explore_builds_each_view_for_a_bare_model(method, fitted):
    views = explore(fitted(method))
    assert isinstance(views, Views)
    for title in views.kinds:
        views.state.view = title
        page = io.StringIO()
        views.stage.save(page)
        assert title in views.built and "There is no study" not in page.getvalue()


@pytest.mark.parametrize("saved", ["study-format1", "export-format1", "study-format2"])
def test_saved_studies_draw_in_each_view(saved, tmp_path):
    views = explore(shutil.copytree(Path(__file__).parent / "saved" / saved, tmp_path / "s"))
    for title in views.kinds:
        views.state.view = title
        assert title in views.built
