"""What the tests in a real browser share."""

import re
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CHARTS = {"Overview": 3, "Subspaces": 3, "Word map": 1, "Bound": 3, "Features": 2}
"""How many charts each view of a regression has."""
_CUT = """charts => charts.flatMap(chart => {
  const frame = chart.getBoundingClientRect(), right = Math.min(frame.right, innerWidth) + 1
  return [...chart.querySelectorAll("text")].filter(text => {
    const box = text.getBoundingClientRect()
    return box.width && (box.left < frame.left - 1 || box.right > right)
  }).map(text => text.textContent)
})"""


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
        page.faults = faults
        page.goto(address)
        return page

    yield open_tab
    context.close()
    assert not faults, faults


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def mark(page, label):
    """A chart's mark, by its description for screen readers."""
    return page.locator(f'svg.marks [role="graphics-symbol"][aria-label*="{label}"]:visible')


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def choose(page, label, option):
    page.get_by_label(label).select_option(label=option)


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path()


def boxes(page):
    return page.get_by_label("Label of row")


def statuses(page):
    return page.locator("li output")


def marks_on_a_visit(page, view, n_charts):
    """Open a view, and count each chart's marks. No text in them may be cut."""
    for other, n in (("Try a text", 0), (view, n_charts)):
        press(page, other)
        expect(page.locator("svg.marks:visible")).to_have_count(n)
    charts = page.locator("svg.marks:visible")
    assert charts.evaluate_all(_CUT) == []
    counts = [
        chart.locator('[role="graphics-symbol"][aria-label*=": "]').count()
        for chart in charts.all()
    ]
    assert min(counts) > 2, (view, counts)
    return counts
