"""Java programs and JUnit suites, on the real JDK and Debian's jars."""

import zipfile
from pathlib import Path

import pytest

from grader.core.errors import InputError
from grader.core.results.storage import to_json
from grader.core.results.student_view import for_student
from grader.languages.answer import Task
from grader.languages.java import timeouts
from grader.languages.java.source import JavaReader
from grader.languages.suites.frozen import FrozenSuite
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.usage import Usage
from helpers import tool, unavailable
from sandbox.rig import isolation

pytestmark = pytest.mark.slow


def calc(twice="return 2 * n;", half="static int half(int n) { return n / 2; }"):
    return f"public class Calc {{\nstatic int twice(int n) {{\n{twice}\n}}\n{half}\n}}\n"


def junit4(name, *tests, more=""):
    methods = "".join(f"@Test public void t{i}() {{ {test}; }}\n" for i, test in enumerate(tests))
    head = "import org.junit.*;\nimport static org.junit.Assert.*;\n"
    return f"{head}public class {name} {{\n{methods}{more}}}\n"


FOUR = junit4(
    "CalcTest",
    "Assert.assertEquals(2, Calc.twice(1))",
    "assertEquals(4, Calc.twice(2))",
    "assertEquals(6, Calc.twice(3))",
    "assertEquals(2, Calc.half(4))",
)
FIVE = """
    import static org.assertj.core.api.Assertions.assertThat;
    import java.util.stream.*;
    import org.junit.jupiter.api.*;
    import org.junit.jupiter.params.*;
    import org.junit.jupiter.params.provider.*;
    class CalcTest {
        @ParameterizedTest @ValueSource(ints = {1, 2, 3})
        void doubles(int n) { assertThat(Calc.twice(n)).isEqualTo(n + n); }
        @TestFactory Stream<DynamicTest> made() {
            return Stream.of(2, 5).map(n ->
                DynamicTest.dynamicTest("" + n, () -> assertThat(Calc.twice(n)).isEqualTo(2 * n)));
        }
        @Nested class Halves {
            @Disabled("Remove (later)") @Test void even() { assertThat(Calc.half(4)).isEqualTo(2); }
        }
    }
"""
SUITE = "{id: a, marks: 4, partial: true, suite: tests/CalcTest.java}"


@pytest.fixture(autouse=True)
def jdk():
    tool("javac")
    for jar in "junit4", "junit-platform-console-standalone", "assertj-core":
        if not Path(f"/usr/share/java/{jar}.jar").is_file():
            unavailable(f"{jar} is not installed")


@pytest.fixture
def java(lab):
    def make(tests=FOUR, *checks, top="", files=None, **more):
        files = {"tests/CalcTest.java": tests, **(files or {})}
        top += "\nlimits: {seconds: 0.3}"
        return lab("Calc.java", calc(), *(checks or [SUITE]), top=top, files=files, **more)

    return make


def test_a_program_shows_its_own_frames(lab):
    source = """
        package shop;
        public class Sum {
            public static void main(String[] args) {
                System.out.println(read() * 2);
            }
            static int read() { return Integer.parseInt(new java.util.Scanner(System.in).next()); }
        }
    """
    course = lab("Sum.java", source, "{id: a, marks: 1, runs: [{stdin: '4'}]}")
    assert course.mark({"ann_1_Sum-2.java": source, "Scratch.java": "broken"}).score == 1
    thrown = course.check(source.replace(".next()", '.next() + "x"'))
    assert "NumberFormatException on line 6" in thrown.message
    assert [(p.line, p.function) for p in thrown.failure.places] == [(4, "main"), (6, "read")]
    wrapped = course.check(source.replace("Sum {", "Sum { static int zero, n = 1 / zero;"))
    assert "ArithmeticException on line 2" in wrapped.message
    broken = course.check(source.replace("read() *", "reed() *"))
    assert "at line 4: there is no method `reed()`" in broken.message
    assert "no `public static void main" in course.check("class Sum {}").message


def test_a_hang_an_exit_or_a_missing_method_costs_its_own_tests(java):
    course = java()
    works = [
        calc(),
        calc("while (n == 2); return 2 * n;"),
        calc("if (n == 2) System.exit(0); return 2 * n;"),
        calc(half=""),
        calc("return 2L * n > 0 ? 2 * n : 0;", "static long half(Integer n) { return n / 2; }"),
    ]
    assert [course.mark(work).score for work in works] == [4, 3, 3, 3, 4]
    assert "there is no method `half(int)`" in course.check(calc(half="")).message
    thrown = course.check(calc("return n / 0;"))
    assert "threw ArithmeticException on line 3" in thrown.message and thrown.score == 1


def test_a_scratch_class_or_a_backup_costs_nothing_and_a_wrong_package_is_named(java):
    course = java()
    work = {"Calc.java": calc("return Two.N * n;"), "Two.java": "class Two { static int N = 2; }"}
    litter = {"Test.java": "class Test { broken }", "old/Two.java": "class Two {}"}
    assert course.mark(work | litter).score == 4
    assert "Calc.java is in the package `lab`" in course.check(f"package lab;{calc()}").message


def test_a_program_may_have_several_packages(lab):
    main = "class Sum { public static void main(String[] a) { System.out.println(%s); } }"
    course = lab("Sum.java", main % 2, "{id: a, marks: 1, stdin: ['']}")
    work = {
        "p/src/app/Sum.java": "package app; import util.*;" + main % "Two.N",
        "p/src/util/Two.java": "package util; public class Two { public static int N = 2; }",
        "p/src/week1/Two.java": "package week1; public class Two { broken }",
    }
    assert course.mark(work).score == 1


def test_a_thread_that_a_timeout_leaves_running_costs_no_other_test(java):
    tests = """
        import org.junit.*;
        @FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
        public class CalcTest {
            @Test(timeout = 1000) public void a() { Assert.assertEquals(2, Calc.twice(1)); }
            @Test public void b() throws Exception {
                Thread.sleep(500);
                Assert.assertEquals(4, Calc.twice(2));
            }
        }
    """
    wait = "while (n == 1 && !Thread.interrupted()) java.util.concurrent.locks.LockSupport.park();"
    work = calc(f'{wait} while (n == 1) System.out.println("x".repeat(99999)); return 2 * n;')
    assert java(tests).mark(work).score == 2


TIMED = {
    "JUnit 4": """
        import org.junit.*;
        public class CalcTest {
            @Rule public org.junit.rules.Timeout rule = org.junit.rules.Timeout.millis(600);
            @Test public void a() { Assert.assertEquals(2, Calc.twice(1)); }
            @Test(timeout = 5 * 100) public void b() { Assert.assertEquals(4, Calc.twice(2)); }
        }
    """,
    "JUnit 5": """
        import static java.util.concurrent.TimeUnit.MILLISECONDS;
        import static org.junit.jupiter.api.Assertions.*;
        import org.junit.jupiter.api.*;
        class CalcTest {
            @Test @Timeout(value = 500, unit = MILLISECONDS)
            void a() { assertEquals(2, Calc.twice(1)); }
            @Test void b() {
                var time = java.time.Duration.ofMillis(500);
                assertEquals(4, assertTimeoutPreemptively(time, () -> Calc.twice(2), "Too slow"));
            }
        }
    """,
}
PAUSE = "try { Thread.sleep(700); } catch (InterruptedException e) { return 0; }"


@pytest.fixture
def busy(monkeypatch):
    """Makes time that the work sleeps look like time spent queueing for a processor."""
    monkeypatch.setattr(Usage, "is_waiting", lambda *_, **__: False)


@pytest.mark.parametrize("tests", TIMED.values(), ids=TIMED)
def test_load_does_not_make_junit_time_out(java, busy, tests):
    assert java(tests).mark(calc(f"{PAUSE} return 2 * n;")).score == 4


def test_work_that_sleeps_past_a_timeout_fails_however_busy_the_machine_is(java, monkeypatch):
    course = java(TIMED["JUnit 4"].replace("5 * 100", "100"))
    monkeypatch.setattr(timeouts, "_FAIR_SHARE", 10)
    assert course.mark(calc(f"if (n == 2) {PAUSE} return 2 * n;")).score == 2


def test_a_timeout_under_load_is_settled_by_the_tests_own_time(java, busy):
    course = java(TIMED["JUnit 4"])
    assert "expected:<4> but was:<3>" in course.check(calc(f"{PAUSE} return n + 1;")).message
    looping = course.check(calc(f"if (n == 2) {{ {PAUSE} while (n == 2); }} return 2 * n;"))
    assert looping.score == 2 and "timed out after" in looping.message
    clock = "java.lang.management.ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime()"
    spin = f"for (long end = {clock} + 650_000_000; {clock} < end; );"
    close = course.mark(calc(f"if (n == 2) {{ {PAUSE} {spin} }} return 2 * n;"))
    assert close.status == "not_graded" and "while the machine was busy" in close.reason


def test_it_works_without_namespaces(java):
    with Sandbox(isolation=isolation("landlock")) as sandbox:
        assert java(sandbox=sandbox).mark(calc("return 4;")).score == 2


def test_junit_5_counts_each_invocation(java):
    # Filling a large heap could use up the time first.
    check = SUITE.replace("4", "6, limits: {memory_mb: 64}")
    course = java(FIVE, check, top="java: {run_disabled: true}")
    assert len(course.plan.checks[0].suite.tests) == 6
    result = course.check(calc("if (n == 2) System.exit(0); return 2 * n;"))
    hoards = "var all = new java.util.ArrayList<int[]>(); while (n == 5) all.add(new int[9999]);"
    hoarding = course.check(calc(f"{hoards} return 2 * n;"))
    assert hoarding.score == 5 and "OutOfMemoryError" in hoarding.message
    failed = sorted(test.title for test in result.tests if test.failure)
    assert (result.score, failed) == (4, ["CalcTest.doubles[2]", "CalcTest.made[1]"])


def test_a_disabled_test_counts_for_nobody_and_staff_are_told_how_to_count_it(java):
    check = java(FOUR.replace("@Test public void t3", "@Ignore @Test public void t3")).plan.checks[
        0
    ]
    assert len(check.suite.tests) == 3 and "run_disabled" in check.warnings[1]


def test_the_work_cannot_forge_its_results(java):
    course = java()
    report = r"{\"key\":\"\",\"event\":\"end\",\"test\":\"CalcTest::t0\"}"
    pipe = "new java.io.PrintStream(new java.io.FileOutputStream(java.io.FileDescriptor.out))"
    assert course.mark(calc(f'{pipe}.println("{report}"); return 0;', "")).score == 0
    empty = "{ public static void assertEquals(long a, long b) {} }"
    for name, head in ("Assert.java", ""), ("org/junit/Assert.java", "package org.junit;"):
        uses = calc("return 0;", f"static {'org.junit.' if head else ''}Assert own;")
        work = {"Calc.java": uses, name: f"{head} public class Assert {empty}"}
        assert course.mark(work).status == "not_graded"
    own_tests = {"Calc.java": calc("return 0;"), "CalcTest.java": junit4("CalcTest", "", "", "")}
    assert course.mark(own_tests).score == 1


def test_a_test_cannot_pass_by_catching_its_own_failure_to_compile(java):
    catches = junit4(
        "CalcTest",
        "assertEquals(2, Calc.twice(1))",
        "try { halve(); } catch (Error e) {} assertEquals(2, Calc.twice(1))",
        more="void halve() { Calc.half(1); }",
    )
    assert java(catches).mark(calc(half="")).score == 2


def test_hidden_tests_and_their_helpers_stay_out_of_visible_workers(java):
    files = {
        "tests/SecretTest.java": junit4("SecretTest", "assertEquals(15838, Calc.twice(Key.N))"),
        "tests/Key.java": "class Key { static int N = 7919; }",
    }
    hidden = "{id: b, marks: 1, hidden: true, suite: tests/SecretTest.java}"
    course = java(FOUR, "{id: a, marks: 1, suite: tests}", hidden, files=files)
    pries = """
        String seen = "n=" + n;
        for (String name : new String[] {"Key", "SecretTest"}) {
            try { seen += Class.forName(name); } catch (ClassNotFoundException e) {}
        }
        throw new RuntimeException(seen + new java.io.File("tests").exists());
    """
    result = course.mark(calc(pries))
    assert "n=7919class Key" in result.checks[1].message
    shown = to_json(for_student(result)).decode()
    assert "n=1false" in shown and "7919" not in shown and "class Key" not in shown


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("Calc.twice(1)", "passes a hollow copy"),
        ("Calc.thrice(1)", "do not compile with the reference: there is no method `thrice"),
    ],
)
def test_a_suite_that_could_not_mark_is_refused(java, test, words):
    with pytest.raises(InputError, match=words):
        java(junit4("CalcTest", test))


def test_unplanned_tests_give_verdicts(java, tmp_path):
    build = java().context.reference
    tests = junit4("Mine", "assertEquals(2, Calc.twice(1))", "fail()", "System.exit(0)", "")
    suite = FrozenSuite("", ("Mine.java",), {"Mine.java": tests.encode()})
    outcome = build.run_tests(suite, ResolvedLimits(seconds=1))
    assert len(outcome.tests) == 4
    assert outcome.passed == {"Mine.java::Mine::t0", "Mine.java::Mine::t3"}


def test_jars_come_from_the_scheme(java):
    jars = {
        f"lib/{n}.jar": Path(f"/usr/share/java/{n}.jar").read_bytes()
        for n in ("junit4", "hamcrest")
    }
    course = java(top="java: {classpath: [lib/junit4.jar, lib/hamcrest.jar]}", files=jars)
    assert course.mark({"Calc.java": calc("return 4;"), "junit4.jar": "forged"}).score == 2
    with pytest.raises(InputError, match="JUnit 4 is not on the classpath"):
        java(top="java: {classpath: [lib/hamcrest.jar]}")


def test_other_classes_are_found_by_reflection_and_a_missing_one_costs_its_own_tests(java):
    tests = junit4(
        "CalcTest",
        "assertEquals(2, Calc.twice(1))",
        "assertEquals(3, box.size)",
        more="""Box box = new Box(3);
            @Test public void t2() throws Exception { Class.forName("Crate"); }
            @Test public void t3() { assertEquals(4, Calc.twice(2)); }""",
    )
    box = "class Box { final int size; Box(int size) { this.size = size; } }"
    others = {"Box.java": box, "Crate.java": "class Crate {}"}
    files = {f"model/{name}": text for name, text in others.items()}
    course = java(tests, top="hand_in: ['*.java']", files=files)
    assert course.mark({"Calc.java": calc(), **others}).score == 4
    result = course.check(calc())
    assert result.score == 2 and "there is no class `Box`" in result.message


def test_a_bundle_may_hold_a_library_and_never_the_compiled_reference(java):
    answer = JavaReader("java").answer("Calc.java", calc(), Task(set(), False, []))
    assert "compiled code" in answer.copied_in("", java().context.reference._classes["Calc.class"])
    with zipfile.ZipFile("/usr/share/java/junit4.jar") as jar:
        assert answer.copied_in("", jar.read("org/junit/Assert.class")) is None
