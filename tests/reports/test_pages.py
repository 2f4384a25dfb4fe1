"""The pages, as a browser shows them."""

import csv

import pytest

from grader.reports.pages import page_paths
from helpers import results_in, run_grader, write, write_scheme

pytestmark = pytest.mark.slow

MARKUP = "</pre><script>document.title = 'changed'</script><img src=x>"
CHECKS = """
- {id: public, title: Doubles, marks: 9, examples: [double(2)]}
- {id: score, marks: 1, examples: [double(7654321)], hidden: true}
"""
SUPPORT = """
from grader import Cell, Picture
def draw(call):
    return Picture("Drawn", [[Cell(str(call.returned), "red", marked=True)] * 40] * 2)
"""
CLASS = {
    "right.py": "def double(n): return 2 * n",
    "partly.py": "def double(n): return 4",
    "raises.py": f"def double(n):\n    print('\\x1b[2J', n)\n    raise ValueError({MARKUP!r}, n)",
    "=1+1 <b>#?.py": f"def double(n): return {MARKUP!r} * 50",
    "unclear/one.py": "def double(n): return 1",
    "unclear/two.py": "def double(n): return 2",
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    scheme = write_scheme(folder, CLASS["right.py"], CHECKS, files={"support.py": SUPPORT})
    done = run_grader("grade", scheme, write(folder / "class", CLASS), "--out", folder / "out")
    assert done.returncode == 3, done.stderr
    return folder / "out"


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    problems = []
    page.on("request", lambda sent: sent.is_navigation_request() or problems.append(sent.url))
    page.on("console", lambda message: problems.append(message.text))
    yield page
    page.close()
    assert problems == []


def test_every_page_fits_a_phone_and_keeps_text_as_text(out, page):
    pages = list(out.rglob("*.html"))
    assert len(pages) > 5
    for path in pages:
        page.goto(path.as_uri())
        assert page.title().startswith("Lab")
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path.name


def test_a_failure_shows_its_call_and_marks_its_line(out, page):
    page.goto((out / "students/raises.html").as_uri())
    text = page.locator(".check").first.inner_text()
    for part in "Failed", "0 / 9", "double(2)", "<script>", "\\x1b[2J":
        assert part in text
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "raise ValueError" in page.locator(".marked:target").inner_text()
    assert page.locator(".summary code").inner_text() == "double"


def test_a_picture_is_drawn_and_printing_stays_dark_on_light(out, page):
    page.goto((out / results_in(out)["=1+1 <b>#?"]["report"]).as_uri())
    assert page.locator(".picture .marked").count() == 80
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_a_picture_keeps_its_light_ground_in_the_dark_theme(out, page):
    page.emulate_media(color_scheme="dark")
    page.goto((out / results_in(out)["=1+1 <b>#?"]["report"]).as_uri())
    ground = page.locator(".picture").first.evaluate("e => getComputedStyle(e).backgroundColor")
    assert ground == "rgb(255, 255, 255)"


def test_only_the_staff_copy_shows_hidden_inputs(out):
    assert not any("7654321" in path.read_text() for path in out.glob("students/*"))
    assert "7654321" in (out / "staff/raises.html").read_text()


def test_the_class_table_sorts_from_the_keyboard(out, page):
    page.goto((out / "index.html").as_uri())
    page.locator("#marks").get_by_role("button", name="Total").focus()
    totals = page.locator("#marks tbody td:first-of-type")
    page.keyboard.press("Enter")
    assert totals.all_inner_texts() == ["Not graded", "0", "0", "9", "10"]
    page.keyboard.press("Enter")
    assert totals.all_inner_texts() == ["10", "9", "0", "0", "Not graded"]
    assert page.get_by_role("img", name="2 with 0 to under 1").count() == 1
    assert "50% (2/4)" in page.locator("main").inner_text()
    page.locator("#marks").get_by_role("link", name="=1+1").click()
    assert page.title() == "Lab: =1+1 <b>#?"


def test_the_csv_has_no_formula_and_no_zero_for_ungraded_work(out):
    with (out / "marks.csv").open(encoding="utf-8-sig") as file:
        rows = {row["id"]: (row["score"], row["check score"]) for row in csv.DictReader(file)}
    assert rows["'=1+1 <b>#?"] == ("0", "0")
    assert (rows["unclear"], rows["right"]) == (("", ""), ("10", "1"))


def test_the_terminal_gets_no_control_characters(out):
    work = write(
        out.parent / "loud",
        {"lab.py": "def double(n): raise KeyError(print) if 0 else OSError('\\x1b[2J')"},
    )
    done = run_grader("check", out.parent / "scheme.yaml", work)
    assert (done.returncode, "\x1b" in done.stdout, "\\x1b[2J" in done.stdout) == (1, False, True)


def test_page_names_are_distinct_on_any_file_system():
    pages = page_paths(["quill", "Ann", "ann", "a b", "a_b", "con", "x" * 300, "x" * 301, "../up"])
    assert pages["quill"] == "students/quill.html"
    assert len({page.casefold() for page in pages.values()}) == 9
    assert all(page.count("/") == 1 and len(page) < 100 for page in pages.values())
