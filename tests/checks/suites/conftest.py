import pytest

DOUBLE = "def double(x):\n    return 2 * x\n"


@pytest.fixture
def suite(course):
    """Makes a course with one check, which runs test_lab.py for partial marks out of 12."""

    def make(tests, reference=DOUBLE, check="", top="", files=None):
        checks = f"- {{id: old, marks: 12, partial: true, suite: test_lab.py, {check}}}"
        return course(reference, checks, top, {"test_lab.py": tests, **(files or {})})

    return make
