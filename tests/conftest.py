import pytest
from hypothesis import settings

from grader.sandbox.sandbox import Sandbox
from helpers import Course, tool, write_scheme

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox() as shared:
        yield shared


@pytest.fixture
def course(tmp_path, sandbox):
    """Makes a `Course` from the arguments of `write_scheme`."""

    def make(*arguments, **options):
        return Course(write_scheme(tmp_path / "staff", *arguments, **options), sandbox)

    return make


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    executable = tool("chromium")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=executable, args=quiet)
        yield launched
        launched.close()
