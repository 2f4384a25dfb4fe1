"""The real command in Firefox, which Playwright drives only in a build of its own."""

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from grader.review.classroom import handle_of
from hand_in_work import hand_in
from helpers import tool

pytestmark = pytest.mark.slow


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = tool("firefox-esr")
    for argument in "--headless", "--width=1280", "--height=800":
        options.add_argument(argument)
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(tool("geckodriver"))) as driver:
        yield driver


def test_a_notebook_and_a_readme_are_marked_by_keyboard(lab, serve, firefox):
    def wait_for(selector):
        return WebDriverWait(firefox, 30, 0.05).until(
            lambda _: firefox.find_element("css selector", selector)
        )

    def press(*keys, saves=False):
        actions = ActionChains(firefox).send_keys(*keys)
        if saves:
            actions.key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(Keys.CONTROL)
        actions.perform()
        wait_for("body[aria-busy=false]")

    hand_in(lab)
    firefox.get(f"{serve()[1]}#submissions/{handle_of('bob')}")
    wait_for("#name[open] input").send_keys("Kim", Keys.ENTER)
    fraction = wait_for(".cell.tied mfrac").size
    assert fraction["height"] > fraction["width"]
    press("2", Keys.DOWN, "cSay why.", saves=True)
    press("j", Keys.DOWN, "cA good title.", saves=True)
    press("m3", Keys.ENTER)
    press("zy")
    assert wait_for("#total").text == "8.5 / 15" and "run" not in firefox.title
    places = [(comment["file"], comment["spot"]) for comment in lab["bob"]["placed_comments"]]
    assert places == [("lab.ipynb", {"cell": 3}), ("my project/README.md", {"lines": [1, 1]})]
