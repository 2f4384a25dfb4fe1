"""Reads the JUnit XML that a test runner has written. Student code may have had a hand in it."""

from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring


class ReportedTest(NamedTuple):
    group: str
    """Its `classname`."""
    name: str
    problem: str | None
    """What the runner says of a test that has failed or was skipped."""


def read_report(data: bytes) -> list[ReportedTest]:
    """Lists the tests in a report. One that is not XML has none."""
    try:
        root = fromstring(data)  # Expat bounds entities, and fetches none.
    except (ParseError, ValueError, LookupError):
        return []
    return [
        ReportedTest(case.get("classname", ""), case.get("name", ""), _problem(case))
        for case in root.iter("testcase")
    ]


def _problem(case: Element) -> str | None:
    for child in case:
        if child.tag in ("failure", "error"):
            return (child.get("message") or child.text or "").strip() or "It failed."
    # GoogleTest and CTest mark a disabled test by this attribute alone.
    if case.find("skipped") is not None or case.get("status") in ("notrun", "disabled"):
        return "It was skipped."
    return None
