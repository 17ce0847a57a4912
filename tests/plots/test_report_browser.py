"""The pages in Chromium: the mouse, fingers, the keyboard and the printer."""

import io
import re
import shutil
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse

import blockfit
from blockfit import Blockmodel, Network, analysis, plots
from blockfit.data import as_network

OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 720}
UNCHECKED = {"shuffles": 0, "samples": 2, "runs": 0, "resamples": 0}
MARKUP = "<img src=x onerror=\"document.title='ran'\">"
CLOSING = "</script><!--<b>$title ${data} $x^2$"
STATES, ITEMS = [f"State{at:03}" for at in range(160)], [f"R{at:03}" for at in range(240)]


@pytest.fixture(scope="module")
def tab():
    """One page with a touch screen, and the errors and requests that it makes."""
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split())
        page, faults = browser.new_page(has_touch=True), []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith("data:") or faults.append(r.url))
        yield page, faults
        browser.close()


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a page, or a fit's; afterwards there must have been no error and no request."""
    (page, faults), path = tab, tmp_path / "report.html"
    faults.clear()

    def open_page(html, size=DESKTOP):
        path.write_text(html if isinstance(html, str) else report(html), "utf-8")
        page.set_viewport_size(size)
        page.goto(path.as_uri())
        page.wait_for_function("() => !document.querySelector('.array:not(.live)')")
        page.evaluate("document.querySelector('canvas')?.scrollIntoView({block: 'center'})")
        return page

    yield open_page
    assert faults == [path.as_uri()]


def report(fit, **options):
    return plots.report_html(fit, **UNCHECKED | options)


def on_screen(page, x, y):
    box = page.locator("canvas").first.bounding_box()
    return box["x"] + x, box["y"] + y


def tip(page):
    return page.locator(".tip:visible div").all_inner_texts()


def hovered(page, x, y):
    page.mouse.move(*on_screen(page, x, y))
    return tip(page)


def tapped(page, x, y):
    page.touchscreen.tap(*on_screen(page, x, y))
    return tip(page)


def pressed(page, *keys):
    """What a screen reader is told after these keys on the array."""
    page.locator("canvas").first.focus()
    for key in keys:
        page.keyboard.press(key)
    return page.locator("[aria-live]").first.text_content()


def touch(page, *strokes):
    """Each stroke is one finger's way, as (x, y, x, y) on the canvas."""
    session, corner = page.context.new_cdp_session(page), np.array(on_screen(page, 0, 0))
    for kind, share in [("touchStart", 0), *(("touchMove", x) for x in (0.3, 0.6, 1))]:
        places = [corner + np.dot([1 - share, share], np.reshape(x, (2, 2))) for x in strokes]
        fingers = [{"x": x, "y": y, "id": at} for at, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    session.detach()


def place(lines):
    """The (row, column) of the assembly's array that a tip tells of."""
    return np.array([int(re.search(r"\d{3}", line)[0]) for line in lines[:2]])


def printed(page):
    """The pages of the PDF, and all of their text with plain spaces."""
    reader = pytest.importorskip("pypdf").PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True)))
    return reader.pages, [" ".join(each.extract_text().split()) for each in reader.pages]


@pytest.fixture(scope="module")
def small():
    rows, columns = ["Côte", MARKUP, "Chad"], [CLOSING, "second"]
    votes = pd.DataFrame([["no", "yes"], ["abstain", "no"], ["yes", "absent"]], rows, columns)
    titles = pd.DataFrame({"title": ["<i>Arms</i>", None]}, columns)
    data = as_network(votes, coding="un").replace(column_attributes=titles)
    fit = blockfit.score(data, Blockmodel(image="P N; N P"), [2, 1, 1], [1, 2])
    return report(fit.named({1: "<u>One</u>"}), title="<s>$x</s>")


def assembly_of(states, items, groups):
    """Every cell fits its block, so the array keeps the order of the labels."""
    rows, columns = np.arange(states) * 2 // states, np.arange(items) * groups // items
    cells = np.where((rows[:, None] + columns) % 2, 1, -1)
    titles = pd.DataFrame({"title": [f"On fisheries, part {at}" for at in range(240)]}, ITEMS)
    data = Network(cells, STATES[:states], ITEMS[:items], column_attributes=titles[:items])
    fit = blockfit.score(data, Blockmodel(), rows + 1, columns + 1)
    return report(fit.named({2: "The South"}))


@pytest.fixture(scope="module")
def assembly():
    return assembly_of(160, 240, 4)


def test_the_keyboard_reads_each_vote_as_it_was_cast(opened, small):
    page = opened(small)
    assert pressed(page, "Home", "PageUp", "ArrowDown", "ArrowUp").startswith(("Chad", MARKUP))
    heard = {pressed(page, key) for key in ("ArrowRight", "ArrowDown", "ArrowLeft", "ArrowUp")}
    assert (
        f"{MARKUP} (<u>One</u>), unsettled. {CLOSING} (Group 1). <i>Arms</i>. Abstained. "
        "This breaks the pattern, which is “yes”."
    ) in heard
    assert "Chad (<u>One</u>). second (Group 2). Was absent. Not counted." in heard
    last = "Côte (Bloc 2). second (Group 2). Voted yes. This fits the pattern, which is “yes”."
    assert pressed(page, "Shift+ArrowDown", "End") == last == ". ".join(tip(page)) + "."
    assert pressed(page, "Escape") == "" and tip(page) == []

    page.fill("input", "<")
    assert page.locator(".found button").count() == 3
    assert page.locator("main :is(img, u, s), main b b, main i:not(:empty)").count() == 0
    assert page.title() == page.inner_text("h1") == "<s>$x</s>"
    assert all(label in page.text_content("main") for label in (MARKUP, CLOSING))
    for query, found in (("COTE", "Côte (Bloc 2)"), ("arms", "<i>Arms</i>"), ("one", "2 voters")):
        page.fill("input", query)
        assert found in page.inner_text(".found")
    page.fill("input", "zz")
    assert page.inner_text(".count") == "No matches"


def test_a_search_leaves_no_old_tip_and_does_not_hold_the_zoom(opened, assembly):
    page = opened(assembly)
    middle = (600, 24 + 440 // 2)
    page.fill("input", "State040")
    assert hovered(page, *middle)[0] == "State040 (Row cluster 1)"
    page.fill("input", "State120")
    assert tip(page) == []
    page.dispatch_event(".zoom-in", "click")
    assert hovered(page, *middle)[0] == "State120 (The South)"

    page.mouse.down()
    page.mouse.move(*on_screen(page, 600, middle[1] + 140))
    page.mouse.up()
    assert place(hovered(page, *middle))[0] == 115
    page.dispatch_event(".zoom-out", "click")
    assert place(hovered(page, *middle))[0] == 115
    page.dispatch_event(".show-all", "click")
    assert place(hovered(page, 600, 25))[0] == 0

    page.fill("input", "south")
    assert place(hovered(page, 600, 24 + 440 // 4))[0] >= 80
    page.fill("input", "fisheries")
    assert page.inner_text(".count").startswith("240 matches")
    page.press("input", "Shift+Enter")
    assert page.inner_text("[aria-current]") == "R239 On fisheries, part 239 (Column cluster 4)"
    page.fill("input", "State007")
    assert list(place(pressed(page, "ArrowDown").split(". "))) == [8, 239]


def test_fingers_pinch_and_drag_both_ways_at_phone_width(opened, assembly):
    page = opened(assembly, PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    middle, corner, top = (190, 240), (130, 160), page.evaluate("scrollY")
    start = place(tapped(page, *middle))
    apart = start - place(tapped(page, *corner))

    touch(page, (170, 220, 110, 160), (210, 260, 270, 320))
    assert tip(page) == [] and abs(place(tapped(page, *middle)) - start).max() <= 1
    assert (abs(4 * (start - place(tapped(page, *corner))) - apart) <= 6).all()

    touch(page, (*middle, *corner))
    assert abs(place(tapped(page, *corner)) - start).max() <= 1
    assert page.evaluate("scrollY") == top

    page.dispatch_event(".show-all", "click")
    touch(page, (190, 300, 190, 150))
    page.wait_for_function(f"() => scrollY > {top}")


def test_a_vote_keeps_to_its_row_and_an_absence_shows_its_sign(opened):
    votes = pd.DataFrame([["yes"] * 300, ["absent"] * 300], ["Ann", "Bob"], range(300))
    data = as_network(votes, coding="paper")
    page = opened(blockfit.score(data, Blockmodel(image="P"), [1, 1], [1] * 300), PHONE)

    def least_red():
        """In a stretch of Bob's row, clear of its borders."""
        picture = page.locator("canvas").evaluate("canvas => canvas.toDataURL()").split(",")[1]
        return np.array(Image.open(io.BytesIO(b64decode(picture))))[47:60, 80:114, 0].min()

    assert least_red() == 255
    page.fill("input", "150")
    assert least_red() < 160


def test_tables_sort_and_keep_their_names_in_view(opened):
    cells = np.where(np.arange(12) < np.array([[2], [10], [0], [9]]), -1, 1)
    data = Network(cells, ["b10", "b9", "Ä", "c"], list("abcdefghijkl"))
    fit = blockfit.score(data, Blockmodel(image="P"), [1] * 4, [1] * 12)
    page = opened(fit, PHONE)
    page.locator("summary").first.dispatch_event("click")
    table = page.locator("details table").first
    names = table.locator("tbody th")
    orders = [" ".join(names.all_inner_texts())]
    for heading in ("Breaks", "Breaks", "Breaks", "Row"):
        table.get_by_role("button", name=heading).press("Enter")
        orders.append(" ".join(names.all_inner_texts()))
    assert orders[1:] == ["Ä b10 c b9", "b9 c b10 Ä", orders[0], "Ä b9 b10 c"]
    assert table.locator("[aria-sort=ascending]").inner_text() == "Row"

    assert page.locator("details .hint").first.is_visible()
    before = names.first.bounding_box()["x"]
    assert table.evaluate("({parentNode: box}) => (box.scrollLeft = 999, box.scrollLeft)") > 30
    assert names.first.bounding_box()["x"] == before


def test_the_report_prints_whole_on_a4_whatever_was_searched(opened):
    page = opened(assembly_of(110, 72, 24))
    page.fill("input", "State040")
    pages, texts = printed(page)
    assert {round(float(each.mediabox.width) * 25.4 / 72) for each in pages} == {210}
    pictures = [
        (image.image.size, re.findall(r"State\d+", text))
        for each, text in zip(pages, texts, strict=True)
        for image in each.images
    ]
    assert [size for size, _ in pictures] == [(72, 55)] * 2
    assert [labels[:55] for _, labels in pictures] == [STATES[:55], STATES[55:110]]

    text = " ".join(texts)
    assert re.findall(r"(State\d+) 0 0% 0 (?:The South|Row cluster 1) 36\b", text) == STATES[:110]
    assert re.findall(r"(R\d+) (?:unsettled )?On \w+, part \d+ 0 0%", text) == ITEMS[:72]
    assert len(re.findall(r"(?:pos|neg) 100%", text)) == 2 * 24
    assert page.locator("details[open], table.part, table[hidden]").count() == 0


def test_a_tracking_prints_every_period_and_fits_a_phone(opened, tmp_path):
    votes = pd.DataFrame(np.repeat([[1, 1, -1], [-1, -1, 1]], 2, 0), list("ABCD"))
    periods = {f"{1950 + 5 * at}-{1954 + 5 * at}": votes.copy() for at in range(23)}
    periods["2060-2064"].loc["A"] *= -1
    tracking = analysis.track(periods, Blockmodel((2, 2)), switch_cost=0.5, seed=1, effort=0.01)
    plots.write_tracking_report(tracking, tmp_path / "blocs.html")
    page = opened((tmp_path / "blocs.html").read_text("utf-8"), PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.locator("table").last.get_by_role("button").count() == 24
    text = " ".join(printed(page)[1]).replace("- ", "-")
    paths = text[text.index("Each unit's bloc") : text.index("For a methods section")]
    assert list(dict.fromkeys(re.findall(r"\d{4}-\d{4}", paths))) == list(periods)
    assert "A sided with bloc 2 in 2060-2064" in text


@pytest.mark.parametrize(
    ("values", "model", "heard"),
    [
        ([-1, 1], Blockmodel(2), "A tie to itself. Not counted."),
        ([1, 1, 1, 0], Blockmodel((2, 2), blocks="reg"), "ie. The pattern here is “regular”."),
        ([0.25, 7], Blockmodel((2, 2), approach="squares"), "is “values that are alike”."),
        ([1, 2, 3], Blockmodel((2, 2), approach="categorical"), "This fits the pattern, which"),
    ],
)
def test_other_kinds_of_fit_can_be_read(opened, values, model, heard):
    cells = np.random.default_rng(0).choice(values, (8, 8))
    halves = [np.arange(8) // 4 + 1] * (1 if model.k == 2 else 2)
    assert heard in pressed(opened(blockfit.score(cells, model, *halves)), "Home")


def test_a_large_array_is_binned_and_still_names_every_member(opened):
    cells = sparse.random_array((2100, 1500), density=0.002, rng=0, format="csr") > 0
    data = Network(cells, [f"u{at}" for at in range(2100)])
    page = opened(blockfit.score(data, Blockmodel(), np.arange(2100) % 2, np.arange(1500) % 3))
    assert re.search(r"and \d more.*Several cells. Mean", pressed(page, "Home"))
    assert len(set(re.findall(r"u\d+", page.locator(".clusters").first.text_content()))) == 2100
