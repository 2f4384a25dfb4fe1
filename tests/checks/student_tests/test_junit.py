import pytest

from helpers import Course, tool, write

MODEL = """
public class Stats {
    // SECRET
    static int larger(int a, int b) { return a > b ? a : b; }
    static int half(int n) { return n / 2; }
}
"""
TESTS = """
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.Test;

class StatsTest {
    @Test void picksTheSecond() { assertEquals(2, Stats.larger(1, 2)); }
    @Test void isWrong() { assertEquals(1, Stats.half(31336)); }
    @Test void assumes() { org.junit.jupiter.api.Assumptions.assumeTrue(false); fail(); }
    @Test void onlyCalls() { Stats.half(0); }
    @Test void readsTheClass() { assertNotNull(Stats.class.getResource("Stats.class")); }
    @Test void findsTheCode() {
        String files = String.join(" ", new java.io.File(".").list());
        assertTrue(files.contains("version") || files.contains("Stats.java"));
    }
}
"""
SCHEME = """
format: 1
title: Lab
file: Stats.java
reference: model/Stats.java
checks:
  - {id: tests, marks: 2, student_tests: StatsTest.java, bugs: [bugs/First.java, bugs/Zero.java]}
"""


@pytest.mark.slow
def test_junit_tests_expose_bugs_even_if_the_students_own_code_does_not_compile(tmp_path, sandbox):
    tool("javac")
    staff = {"scheme.yaml": SCHEME, "model/Stats.java": MODEL}
    staff["bugs/First.java"] = MODEL.replace("? a : b", "? a : a")
    staff["bugs/Zero.java"] = MODEL.replace("n / 2", "n * n / (2 * n)")
    course = Course(write(tmp_path, staff) / "scheme.yaml", sandbox)
    check = course.check({"Stats.java": "class Stats {", "StatsTest.java": TESTS})
    assert check.score == 1
    assert {
        finding.message.removesuffix(", so it was set aside.") for finding in check.findings
    } == {
        "A bug in `Stats.half` got through.",
        "`StatsTest.isWrong` fails on the model answer",
        "`StatsTest.assumes` is skipped, or is expected to fail",
        "`StatsTest.onlyCalls` asserts nothing",
        "`StatsTest.readsTheClass` fails on the model answer",
        "`StatsTest.findsTheCode` fails on the model answer",
    }


@pytest.mark.slow
def test_the_courses_suite_may_have_the_name_of_the_students_tests(tmp_path, sandbox):
    tool("javac")
    head = TESTS.partition("    @Test")[0]
    halves = head + "@Test void halves() { assertEquals(2, Stats.half(4)); } }"
    lenient = head + "@Test void halves() { } }"
    scheme = SCHEME.partition("checks:")[0] + "hand_in: [Stats.java, StatsTest.java]\n"
    scheme += "checks: [{id: code, marks: 1, suite: tests/StatsTest.java}]"
    staff = {"scheme.yaml": scheme, "model/Stats.java": MODEL, "model/StatsTest.java": lenient}
    staff["tests/StatsTest.java"] = halves
    course = Course(write(tmp_path, staff) / "scheme.yaml", sandbox)
    wrong = MODEL.replace("n / 2", "n")
    assert course.check({"Stats.java": wrong, "StatsTest.java": lenient}).score == 0
    assert course.check({"Stats.java": MODEL, "StatsTest.java": "class StatsTest {"}).score == 1
