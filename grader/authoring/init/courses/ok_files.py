"""Reads test files in the OK format, as ok and Otter write them. No file is run."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import dedent
from typing import Any

from msgspec.structs import replace

from grader.authoring.init.courses.course import Course, as_marks
from grader.authoring.init.source import literal
from grader.core.errors import InputError
from grader.languages.python.analysis.dependencies import changed_by
from grader.scheme.checks import QuestionTest

Spec = dict[str, Any]
"""A file's `test`, one of its suites, or one of their cases."""
_IS_OK = re.compile(rb"^(OK_FORMAT\s*=|test\s*=\s*(\{|dict\())", re.MULTILINE)
_LOCKED = re.compile(r"^\s*#\s*locked\s*$", re.MULTILINE)
_ABOUT_AN_ANSWER = re.compile(r"^\s*#\s*(explanation|choice):.*\n?", re.MULTILINE)


def ok_files(path: Path) -> list[Path]:
    """Lists the files in the format, with q2 before q10."""
    paths = path.glob("*.py") if path.is_dir() else [path]
    found = [file for file in paths if file.is_file() and _IS_OK.search(file.read_bytes())]
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(9), file.stem))


def add_ok_files(course: Course, paths: Sequence[Path], is_otters: bool) -> None:
    """`is_otters` says that the course is known to use Otter, whose rules differ from ok's."""
    is_otters |= any(b"OK_FORMAT" in path.read_bytes() for path in paths)
    specs = {path: _read(path) for path in paths}
    is_otters |= any(map(_only_otter_reads, specs.values()))
    for path, spec in specs.items():
        try:
            if not is_otters or len(spec["suites"]) != 1:
                _add_by_oks_rules(course, path.stem, spec)
            else:
                add_by_otters_rules(course, path.stem, spec)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(f"cannot read this test: {cause}", "Mend it.", path) from None
        if path.stem != spec.get("name") and course.checks[-1:] and spec.get("name"):
            _title(course, path.stem, str(spec["name"]))


def _title(course: Course, question: str, title: str) -> None:
    if (course.checks[-1].question or course.checks[-1].id) == question:
        course.checks[-1] = replace(course.checks[-1], title=title)


def _only_otter_reads(spec: Spec) -> bool:
    cases = [case for suite in spec.get("suites", ()) for case in suite.get("cases", ())]
    has_plain_points = isinstance(spec.get("points"), int | float)
    return not has_plain_points or "all_or_nothing" in spec or any("points" in c for c in cases)


def _read(path: Path) -> Spec:
    try:
        body = ast.parse(path.read_bytes()).body
    except SyntaxError as error:
        raise InputError(error.msg, "Mend it.", path, error.lineno) from None
    given = {
        ast.unparse(node.targets[0]): literal(node.value)
        for node in body
        if isinstance(node, ast.Assign)
    }
    if given.get("OK_FORMAT") is False:
        keys = {key: given[key] for key in ("name", "points", "all_or_nothing") if key in given}
        return keys | {"suites": [{"type": "function", "cases": _function_cases(body)}]}
    if not isinstance(given.get("test"), dict):
        advice = "This file is never run, so write `test` out as plain data."
        raise InputError("`test` is not a literal dictionary", advice, path)
    return dict(given["test"])


def _function_cases(body: list[ast.stmt]) -> list[Spec]:
    """Reads Otter's other format, in which each case is a function under `@test_case`."""
    cases, shared = [], []
    for node in body:
        match node:
            case ast.FunctionDef(
                decorator_list=[ast.Call(func=mark, keywords=keywords), *rest]
            ) if ast.unparse(mark).endswith("test_case"):
                node.decorator_list = rest
                options = {str(keyword.arg): literal(keyword.value) for keyword in keywords}
                cases.append({"hidden": False, **options, "code": ast.unparse(node)})
            case ast.Assign(targets=[ast.Name("OK_FORMAT" | "name" | "points" | "all_or_nothing")]):
                pass
            case ast.ImportFrom(module=str(module)) if module.startswith("otter"):
                pass
            case _:
                shared.append(node)
    return [case | {"setup": _used_by(case["code"], shared)} for case in cases]


def _used_by(code: str, shared: list[ast.stmt]) -> str:
    """Returns the part of a file that a case uses, since the rest may be a hidden case's data."""
    used: list[str] = []
    for node in reversed(shared):
        words = set(re.findall(r"\w+", "\n".join([code, *used])))
        if not (names := changed_by(node)) or names & words or "*" in names:
            used.insert(0, ast.unparse(node))
    return "\n".join(used)


def add_by_otters_rules(course: Course, name: str, spec: Spec) -> None:
    """Adds a question in which each case earns its own points, unless it is all or nothing."""
    suite = spec["suites"][0]
    points = otter_points(spec.get("points"), [case.get("points") for case in suite["cases"]])
    tests, lost = [], 0.0
    for number, (case, worth) in enumerate(zip(suite["cases"], points, strict=True), 1):
        if _is_carried(course, f"Case {number} of `{name}`", suite, case):
            tests.append(_test(suite, case, worth, hidden_by_default=True))
        else:
            lost += worth
    has_stages = bool(suite.get("setup", "").strip() or suite.get("teardown", "").strip())
    run_as = "function" if suite.get("type") == "function" else "ok" if has_stages else "doctest"
    if tests:
        partial = not spec.get("all_or_nothing")
        course.add_check(name, sum(points) - lost, partial=partial, run_as=run_as, tests=(*tests,))
    _leave_to_staff(course, name, lost, bool(tests))


def otter_points(total: Any, stated: list[float | None]) -> list[float]:
    """Shares a question's points among its cases. Raises `ValueError`."""
    if isinstance(total, dict):
        total = total.get("each", 1) * len(stated)
    if isinstance(total, list):
        if len(total) != len(stated):
            raise ValueError(f"it has {len(total)} points for {len(stated)} tests")
        total, stated = None, total
    given = sum(points for points in stated if points is not None)
    if total is None:
        total = given or 1
    if not isinstance(total, int | float):
        raise ValueError("its points are not a number")
    if given > total + 1e-9:
        raise ValueError("its tests have more points than it has")
    return [(total - given) / stated.count(None) if p is None else p for p in stated]


def _add_by_oks_rules(course: Course, name: str, spec: Spec) -> None:
    """Adds a question whose scored suites have equal shares, each of them all or nothing."""
    scored = sum(bool(suite.get("scored", True)) for suite in spec["suites"])
    tests: list[QuestionTest] = []
    earned = lost = 0.0
    for number, suite in enumerate(spec["suites"], 1):
        worth = float(spec.get("points", 1)) / scored if suite.get("scored", True) else 0
        cases = [
            case
            for index, case in enumerate(suite["cases"], 1)
            if _is_carried(course, f"Case {index} of suite {number} of `{name}`", suite, case)
        ]
        group = f"suite {number}" if len(cases) > 1 else ""
        tests += [_test(suite, case, worth / len(cases), False, group) for case in cases]
        earned, lost = (earned + worth, lost) if cases else (earned, lost + worth)
    if tests:
        course.add_check(name, earned, partial=True, run_as="ok", tests=tuple(tests))
    _leave_to_staff(course, name, lost, bool(tests))


def _leave_to_staff(course: Course, name: str, points: float, has_check: bool) -> None:
    if points:
        course.add_manual(f"{name}-by-hand" if has_check else name, points)
        course.notes.append(f"{as_marks(points)} of the points of `{name}` are now given by hand.")


def _is_carried(course: Course, label: str, suite: Spec, case: Spec) -> bool:
    if (kind := suite.get("type", "doctest")) not in ("doctest", "function"):
        course.notes.append(f"{label} was left out: it is of the type `{kind}`.")
    elif case.get("locked") is True or _LOCKED.search(case["code"]):
        course.notes.append(f"{label} was left out: it is locked. Import the unlocked tests.")
    elif kind == "doctest" and not re.search(r"^\s*>>> +[^#\s]", case["code"], re.MULTILINE):
        course.notes.append(f"{label} was left out: it has no statement.")
    else:
        return True
    return False


def _test(
    suite: Spec, case: Spec, points: float, hidden_by_default: bool, group: str = ""
) -> QuestionTest:
    is_function = suite.get("type") == "function"
    code = dedent(case["code"]).strip("\n").rstrip()
    return QuestionTest(
        code=code if is_function else _ABOUT_AN_ANSWER.sub("", code),
        name=str(case.get("name") or ""),
        points=as_marks(points, 6),
        hidden=bool(case.get("hidden", hidden_by_default)),
        hint=str(case.get("failure_message") or ""),
        success_message=str(case.get("success_message") or ""),
        group=group,
        setup=case["setup"] if is_function and "setup" in case else _stage(suite.get("setup")),
        teardown=_stage(suite.get("teardown")),
    )


def _stage(text: str | None) -> str:
    """Returns a set-up or a tear-down as a doctest. ok takes plain Python there too."""
    text = dedent(text or "").strip()
    return text if ">>>" in text else as_doctest(text)


def as_doctest(code: str) -> str:
    try:
        statements = [ast.unparse(node).split("\n") for node in ast.parse(code).body]
    except SyntaxError as error:
        raise ValueError(f"it is not Python: {error.msg}") from None
    return "\n".join(">>> " + "\n... ".join(lines) for lines in statements)
