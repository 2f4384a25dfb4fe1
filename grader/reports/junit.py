"""JUnit XML, as GitLab and other CI services read it."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from grader.core.values.text import printable
from grader.reports.checked import Checked
from grader.reports.explanation import explanation, title_of

_LONGEST_TEXT = 20_000
_TAGS = {"partial": "failure", "failed": "failure", "skipped": "skipped", "grader_error": "error"}


def junit_xml(checked: Checked) -> bytes:
    result, title = checked.with_not_tried(), printable(checked.results.title)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=title)
    properties = SubElement(suite, "properties")
    # Numbered, because GitLab takes `a+b` and `a*b` for one test.
    for number, check in enumerate(result.checks, 1):
        case = SubElement(suite, "testcase", classname=title, name=f"{number}. {title_of(check)}")
        if place := check.place:
            case.set("file", printable(checked.paths.get(place.file, place.file)))
            case.set("line", str(place.line))
        if tag := _TAGS.get(check.status):
            tag = "skipped" if check.extra and tag == "failure" else tag  # It must not fail a job.
            marks = f"{check.score} / {check.max_score}" if tag == "failure" else check.message
            text = printable(explanation(check, result, checked.paths), _LONGEST_TEXT)
            SubElement(case, tag, message=printable(marks, 500)).text = text
    if result.score is None and suite.find("testcase/error") is None:
        case = SubElement(suite, "testcase", classname=title, name="Not graded")
        SubElement(case, "error", message=printable(result.reason, 500))
    figures = {"score": result.score, "tried": checked.tried, "max_score": checked.max_score}
    for name, value in figures.items():
        if value is not None:
            SubElement(properties, "property", name=name, value=str(value))
    suite.set("tests", str(len(suite.findall("testcase"))))
    for name, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
        suite.set(name, str(len(suite.findall(f"testcase/{tag}"))))
    SubElement(suite, "system-out").text = printable("\n".join(checked.summary()))
    indent(root)
    data: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return data + b"\n"
