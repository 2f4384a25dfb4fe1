"""The class page's table, and the staff pages that it leads to."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from grader.core.results.model import not_graded
from grader.core.results.origin import Origin, Person
from grader.marking.hand_ins import HandIns
from grader.marking.marker import class_results
from grader.reports.class_page import class_page
from grader.reports.pages import writing_pages
from grader.reports.student_page import student_page
from grader.sandbox.isolation import Isolation
from helpers import Course, write_scheme

pytestmark = pytest.mark.slow

NAMES = ["Zoë Ash", "Łukasz Birch", "ada Quill", "Émile O'Fir", "Mo Elm"]
RAISES = "def f():\n    raise ValueError('a    b')"


@pytest.fixture(scope="module")
def out(tmp_path_factory, sandbox):
    out = tmp_path_factory.mktemp("table")
    scheme = write_scheme(
        out / "course", "def f(): return 1", "- {id: a, marks: 5, examples: [f()]}"
    )
    course = Course(scheme, sandbox)
    marked = replace(course.mark(RAISES), score=Decimal("4.5"), automatic=Decimal(0))
    waiting = replace(marked, score=None, awaiting=("style",))
    kinds = [
        not_graded("", "Cannot tell which file to mark. Keep one, and mark again."),
        replace(waiting, automatic=Decimal(3), flags=("It was renamed.",)),
        not_graded("", "The archive is damaged."),
        replace(waiting, automatic=Decimal(5)),
        *[marked] * 400,
    ]
    names = [*NAMES, *(f"Student {number}" for number in range(399))]
    submissions = [
        replace(
            kind, id=f"s{n}", report=f"students/s{n}.html", origin=Origin(people=(Person(name),))
        )
        for n, (kind, name) in enumerate(zip(kinds, names, strict=True))
    ]
    results = class_results(course.plan, Isolation(), submissions)
    for name in "students", "staff":
        (out / name).mkdir()
    with writing_pages(out, results, map, HandIns(out)):
        (out / "index.html").write_text(class_page(results), encoding="utf-8")
    return out


@pytest.fixture
def page(out, browser):
    page = browser.new_page()
    page.goto((out / "index.html").as_uri())
    yield page
    page.close()


def shown(page, cell="th"):
    texts = page.locator(f"#marks tbody tr:not([hidden]) > {cell}").all_text_contents()
    return [text.partition(" (")[0] for text in texts]


def sort_by(page, heading):
    page.locator("#marks").get_by_role("button", name=heading).click()


def test_everyone_is_there_in_the_order_of_names(page):
    first = ["ada Quill", "Émile O'Fir", "Łukasz Birch", "Mo Elm"]
    assert shown(page) == [*first, *(f"Student {n}" for n in range(399)), "Zoë Ash"]
    assert page.locator("#marks tbody tr").last.is_visible()


def test_not_graded_and_incomplete_sort_apart_and_automatic_marks_rank(page):
    sort_by(page, "Total")
    totals = shown(page, "td:first-of-type")[:5]
    assert totals == ["Not graded", "Not graded", "Incomplete", "Incomplete", "4.5"]
    sort_by(page, "Automatic")
    assert shown(page)[-2:] == ["Łukasz Birch", "Émile O'Fir"]


def test_search_takes_names_as_they_are_typed(page):
    for typed, found in {
        "Lukasz": ["Łukasz Birch"],
        "Quill, Ada": ["ada Quill"],
        "emile ofir": ["Émile O'Fir"],
        "renamed": ["Łukasz Birch"],
        "staff": [],
    }.items():
        page.locator("#search").fill(typed)
        assert shown(page) == found


def test_search_and_sort_outlast_a_visit_to_a_staff_page(page):
    sort_by(page, "Submission")
    page.locator("#search").fill("incomplete")
    for come_back in page.go_back, page.get_by_role("link", name="The class").click:
        page.locator("#marks").get_by_role("link", name="Łukasz").click()
        come_back()
        page.wait_for_load_state()
        assert shown(page) == ["Łukasz Birch", "Émile O'Fir"]


def test_a_staff_page_has_its_flags_and_leads_to_its_neighbours(page):
    page.locator("#marks").get_by_role("link", name="Łukasz").click()
    assert page.get_by_label("Flags").inner_text() == "It was renamed."
    assert "'a    b'" in page.locator(".check dd li pre").inner_text()
    page.locator("[rel=next]").click()
    assert page.title() == "Lab: s4"
    assert page.locator("[rel=prev]").inner_text() == "← Łukasz Birch (s1)"


def test_a_students_page_has_nothing_meant_for_staff(out):
    own = (out / "students/s0.html").read_text(encoding="utf-8")
    assert "Cannot tell which file" in own
    assert "Keep one" not in own and "<a " not in own
    assert "Keep one" in (out / "staff/s0.html").read_text(encoding="utf-8")


def test_a_mark_stays_on_one_line_in_print(page):
    page.set_viewport_size({"width": 300, "height": 600})
    page.emulate_media(media="print")
    mark = page.locator("#marks strong").get_by_text("4.5").first
    assert mark.evaluate("element => element.getClientRects().length") == 1


def test_previous_and_next_follow_the_sort(page):
    sort_by(page, "Submission")
    first, second = shown(page)[:2]
    page.locator("#marks tbody a").first.click()
    assert first in page.locator("header").text_content()
    assert page.locator("[rel=prev]").count() == 0
    assert second in page.locator("[rel=next]").text_content()


def test_the_headings_stay_in_view_and_a_group_stays_as_it_was_left(page):
    page.locator("#marks tbody tr").nth(200).scroll_into_view_if_needed()
    page.locator(".scroll").scroll_into_view_if_needed()
    assert page.locator("#marks thead").bounding_box()["y"] >= 0
    page.locator(".group > summary strong").first.click()
    page.wait_for_function("() => sessionStorage.length")
    page.reload()
    assert page.locator(".group[open]").count() == 0


def test_search_finds_a_student_who_handed_in_nothing(tmp_path, browser, course):
    plan = course("def f(): return 1", "- {id: a, marks: 5, examples: [f()]}").plan
    results = replace(class_results(plan, Isolation(), []), missing=(Person("Ivy Yew"),))
    (tmp_path / "index.html").write_text(class_page(results), encoding="utf-8")
    page = browser.new_page()
    page.goto((tmp_path / "index.html").as_uri())
    page.fill("#search", "yew")
    assert (shown(page), shown(page, "td")[0]) == (["Ivy Yew"], "Missing")
    page.close()


def test_print_shows_every_failing_test(tmp_path, browser, course):
    tests = "import lab\n" + "".join(f"def test_{n}(): assert lab.f() == 1\n" for n in range(6))
    checks = "- {id: a, marks: 6, suite: test_lab.py}"
    lab = course("def f(): return 1", checks, files={"test_lab.py": tests})
    page = browser.new_page()
    page.set_content(student_page(class_results(lab.plan, Isolation(), []), lab.mark(RAISES)))

    def visible():
        shows = "parts => parts.filter(part => part.checkVisibility()).length"
        return page.locator(".tests details > summary + *").evaluate_all(shows)

    assert visible() == 3
    page.emulate_media(media="print")
    assert visible() == 6
    page.close()
