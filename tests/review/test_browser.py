"""The real command, in Chromium, on a 13-inch screen."""

import psutil
import pytest
from playwright.sync_api import expect

from grader.review.classroom import handle_of
from hand_in_work import hand_in

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)


@pytest.fixture
def app(serve, browser):
    """Returns the server's process and a page, on which Kim has opened Bob's work."""
    server, address = serve()
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    origin = address.partition("?")[0]
    page.on("request", lambda sent: sent.url.startswith(origin) or problems.append(sent.url))
    page.goto(f"{address}#submissions/{handle_of('bob')}")
    page.get_by_role("textbox").fill("Kim")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Bob Stone")
    yield server, page
    context.close()
    assert problems == []


def press(page, *keys):
    """Presses keys as fast as they can be sent, and then waits for them all to take effect."""
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def test_a_class_is_marked_by_keyboard_alone(lab, app):
    server, page = app
    listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if not c.raddr]
    assert listening == ["127.0.0.1"]
    press(page, "2", "j", "m", "3", "Enter")
    expect(page.locator("#total")).to_have_text("8.5 / 15")
    expect(page.locator("#total")).to_be_in_viewport()

    press(page, "ArrowDown", "Shift+ArrowDown", "c")
    page.keyboard.type(f"Not a square. {lab.markup}")
    press(page, "Control+Enter", "u", "1", "ArrowDown", "c", "s", "q", "u")
    expect(page.locator("#suggestions li")).to_have_count(1)
    press(page, "ArrowDown", "Control+Enter")
    expect(page.locator(".source .comment")).to_contain_text(lab.markup)
    assert page.locator("img, main script").count() == 0
    expect(page).to_have_title("Cy Marsh (cy): Lab")

    press(page, "o", "n", "3", "n", "s", "3", "z")
    expect(page.locator("#toast")).to_contain_text("Undid: Applied “Tangled”")
    press(page, "g", "j", "Enter")
    expect(page.locator(".member")).to_have_count(3)
    press(page, "j", "Space", "m", "1", "Tab", "O", "k", "Enter")
    press(page, "/", "w", "r", "e", "n", "Enter")
    press(page, "p", "n", "v", "9", "Backspace", "7", "Tab", "O", "k", "Enter")
    assert page.evaluate("document.documentElement.scrollWidth") == 1280

    server.terminate()
    assert server.wait() == 0
    marks = lab.table("marks.csv")
    assert [row["style"] for row in marks.values()] == ["", "1.5", "2", "0", "", ""]
    assert [row["adjustments"] for row in marks.values()] == ["", "", "1", "1", "", "7"]
    assert marks["eve"]["flags"] == ""
    page = page.context.new_page()
    page.goto((lab.out / "students/bob.html").as_uri())
    expect(page.locator("#f0-2 + .comment")).to_have_text(f"Lines 1 to 2Not a square. {lab.markup}")


def test_text_outlasts_a_failed_save_a_reload_and_a_second_tab(lab, app):
    _, page = app
    page.route("**/changes*", lambda route: route.abort())
    press(page, "2", "n")
    expect(page.locator("#unsaved")).to_contain_text("Not saved (Bob Stone")
    page.unroute("**/changes*")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#unsaved")).to_be_hidden()

    page.goto(page.url.partition("#")[0] + f"#submissions/{handle_of('bob')}")
    expect(page.locator("h1")).to_contain_text("Bob Stone")
    page.locator("#f0-1").click(position={"x": 20, "y": 5})
    page.get_by_role("combobox").fill("Hard to write.\n    Indented.")
    page.locator("#f0-2").click(position={"x": 20, "y": 5})
    expect(page.locator("#editor h2")).to_have_text("Comment on line 2")
    page.route("**/changes*", lambda route: route.abort())
    press(page, "Control+Enter")
    expect(page.locator("#editor .error")).to_contain_text("Not saved")
    page.unroute("**/changes*")
    page.reload()
    expect(page.get_by_role("combobox")).to_have_value("Hard to write.\n    Indented.")
    press(page, "Control+Enter")

    second = page.context.new_page()
    second.goto(page.url)
    expect(second.locator(".source .comment")).to_contain_text("Hard to write.")
    press(page, "m", "1")
    press(second, "m", "2", "Enter")
    press(page, "Enter")
    bob = lab["bob"]
    assert (bob["score"], bob["placed_comments"][0]["text"]) == (
        7.5,
        "Hard to write.\n    Indented.",
    )
    expect(page.locator("#editor .error")).to_contain_text("perhaps in another tab")


def test_stray_keys_and_clicks_change_and_lose_no_mark(lab, app):
    _, page = app
    field = page.locator("#editor [name]").first

    def hold(key):
        for _ in range(4):
            page.keyboard.down(key)
            press(page)
        page.keyboard.up(key)

    page.locator(".item").nth(1).focus()
    hold("Enter")
    hold("w")
    page.locator("#f0-2").click(position={"x": 200, "y": 5})
    press(page, "n", "Space", "3")
    expect(field).to_have_value("n 3")

    press(page, "Control+Enter", "j", "m", "2")
    page.locator("[data-key=n]").click()
    expect(page.locator("#editor .error")).to_contain_text("Save this first")
    press(page, "Enter", "P", "1", "p", "3")
    expect(page.locator("#toast")).to_contain_text("you are on Ada Quill")
    press(page, "Escape", "2")
    expect(page.locator(".score strong").first).to_have_text("1.5")
    bob = lab["bob"]
    assert (bob["score"], bob["comments"]) == (7.5, ["n 3"])


def test_an_unsent_comment_outlasts_its_tab_and_never_lands_on_changed_lines(lab, app):
    _, page = app
    page.locator("#f0-2").click(position={"x": 20, "y": 5})
    page.get_by_role("combobox").fill("Not a square.")
    address, context = page.url.partition("#")[0], page.context
    page.close()
    lab.edit("class/bob/lab.py", "def double", "# Second try\ndef double")
    lab.grade()

    page = context.new_page()
    page.goto(address)
    expect(page.locator("#unsent")).to_contain_text("Not a square.")
    page.get_by_role("button", name="Open it").click()
    expect(page.get_by_role("combobox")).to_have_value("Not a square.")
    for _ in range(2):
        press(page, "Control+Enter")
        expect(page.locator("#editor .error")).to_contain_text("handed in again")
    assert not lab.store.exists()
    page.locator("#f0-3").click(position={"x": 20, "y": 5})
    expect(page.locator("#editor h2")).to_have_text("Comment on line 3")
    press(page, "Control+Enter")
    expect(page.locator("#f0-3 + .comment")).to_contain_text("Not a square.")
    page.reload()
    expect(page.locator("h1")).to_contain_text("Bob Stone")
    expect(page.locator("#unsent")).to_be_hidden()


def test_an_extension_is_given_and_changed_by_keyboard_before_the_work_comes(lab, app):
    _, page = app
    lab.edit("roster.csv", "bob,", "gus,Gus Vale,,\nbob,")
    lab.grade()
    for length in "2 days", "3 days":
        press(page, "b", "/", "v", "a", "l", "e")
        expect(page.locator("#found tbody tr")).to_have_count(1)
        press(page, "Enter")
        page.get_by_role("textbox", name="Extension").fill(length)
        press(page, "Enter")
        expect(page.locator("#found")).to_contain_text(f"Extension: {length}")
        press(page, "Escape")


def test_the_whole_hand_in_is_marked_by_keyboard_and_none_of_it_takes_effect(lab, app):
    _, page = app
    hand_in(lab)
    page.reload()
    expect(page.locator(".cell.tied").first).to_be_in_viewport()
    press(page, "ArrowDown", "c", "A", "Control+Enter")
    expect(page.locator(".cell.tied .comment")).to_contain_text("Cell 3A")
    page.locator(".handed img").click()
    press(page, "c", "B", "Control+Enter", "Home")
    expect(page.locator(".handed + .comment")).to_contain_text("Cell 4, figure 1B")
    expect(page.get_by_text("Shown all the same").first).to_be_in_viewport()
    press(page, "End", "ArrowDown")
    expect(page.get_by_text("Shown all the same").first).not_to_be_in_viewport()

    page.get_by_role("button", name="Move").first.click()
    press(page)
    page.get_by_role("link", name="README.md").click()
    page.get_by_text("layered").click()
    expect(page.locator("#editor h2")).to_have_text("Move the comment to line 3")
    press(page, "Control+Enter", "Shift+F")
    expect(page.locator(".file-name")).to_have_text("my project/docs/report.pdf")
    expect(page.locator("[data-pdf-page]").first).to_have_js_property("naturalWidth", 1500)
    press(page, "j")
    expect(page.locator(".prose + .comment")).to_contain_text("Line 3A")
    expect(page).to_have_title("Bob Stone (bob): Lab")


def test_a_repeated_key_a_double_click_and_an_abandoned_edit_do_what_they_say(lab, app):
    _, page = app
    other = page.context.new_page()
    other.goto(page.url)
    other.route("**/presence*", lambda route: route.abort())
    expect(other.locator("h1")).to_contain_text("Bob Stone")
    press(page, "2")
    press(other, "1")
    expect(other.locator("#unsaved")).to_contain_text("do it again")
    press(other, "1")
    expect(other.locator(".item[aria-pressed=true]")).to_have_text(["1Clear0"])
    other.close()

    press(page, *(key for text in "ABC" for key in ("w", text, "Control+Enter")))
    page.get_by_role("button", name="Delete").first.dblclick(delay=100)
    press(page)
    edit = page.get_by_role("button", name="Edit", exact=True).first
    edit.click()
    page.get_by_role("combobox").fill("Abandoned")
    press(page, "Escape")
    edit.click()
    expect(page.get_by_role("combobox")).to_have_value("B")
    assert lab["bob"]["comments"] == ["B", "C"]

    press(page, "Escape", "ArrowDown", "c", "D", "Escape")
    lab.edit("class/bob/lab.py", "def double", "# Second try\ndef double")
    lab.grade()
    press(page, "n", "p", "ArrowDown", "c")
    expect(page.get_by_role("combobox")).to_have_value("")
    expect(page.locator("#unsent")).to_contain_text("A comment for Bob Stone")
    press(page, "E")
    page.goto(page.url.partition("#")[0] + "#queue")
    page.locator("#anonymous").check()
    press(page)
    assert "Bob" not in page.locator("#banners").inner_text()
