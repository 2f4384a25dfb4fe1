"""Runs the reference's docstrings in the student's namespace. Each docstring is one test."""

import doctest
from contextlib import suppress
from typing import Any

from grader.languages.python.worker.suites.capture import DoctestCapture
from grader.languages.python.worker.suites.problems import Problem, Problems
from grader.languages.python.worker.suites.session import Session, describe_test

vars(doctest)["_SpoofOut"] = DoctestCapture


def run(session: Session) -> None:
    docstrings = {
        name: text
        for name, text in session.request["docstrings"].items()
        if session.is_chosen(name)
    }
    session.loading("")
    try:
        module = session.importer.student_module()
    except BaseException as error:
        session.not_loaded("", session.problems.of(error))
        return
    # An example may use a library that the reference imports, and the student had no need of.
    libraries: dict[str, Any] = {}
    for statement in session.request["imports"]:
        with suppress(ImportError):
            exec(statement, libraries)
    session.collected([describe_test(name, "", None) for name in docstrings])
    for name, text in docstrings.items():
        session.start(name, None)
        test = doctest.DocTestParser().get_doctest(text, libraries | vars(module), name, name, 0)
        problem = None
        try:
            with session.watching():
                doctest.DebugRunner(verbose=False).run(test)
        except (doctest.DocTestFailure, doctest.UnexpectedException) as failure:
            problem = problem_of(failure, session.problems)
        if all(example.options.get(doctest.SKIP) for example in test.examples):
            problem = {"skipped": "each of its examples is marked +SKIP"}
        session.end(name, problem)


def problem_of(
    failure: doctest.DocTestFailure | doctest.UnexpectedException, problems: Problems
) -> Problem:
    example = failure.example
    about = {"example": example.source, "want": example.exc_msg or example.want}
    if isinstance(failure, doctest.UnexpectedException):
        return problems.of(failure.exc_info[1]) | about
    # Of another exception than the one that was wanted, only the last line says anything.
    got = failure.got.rstrip().rpartition("\n")[2] if example.exc_msg else failure.got
    want, got = problems.side_by_side([about["want"], got], str)
    return about | {"want": want, "got": got}
