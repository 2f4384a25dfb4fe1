"""Sends one run of `check` wherever it was asked to go. Each writer is imported only if used."""

import os
from pathlib import Path

import click
from msgspec import Struct
from msgspec.structs import replace

from grader.commands.cli.output import writing_to
from grader.core.errors import InputError
from grader.core.results.storage import RESULTS, to_json
from grader.core.values.text import printable
from grader.languages.registry import LANGUAGES
from grader.reports.checked import Checked
from grader.reports.terminal import checked_text

_BYTES_TO_SEARCH = 1_000_000


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


class Outputs(Struct, frozen=True):
    as_json: bool
    junit: Path | None
    html: Path | None

    def __post_init__(self) -> None:
        # `--junit lab.py` is an easy slip for `--junit FILE lab.py`.
        for path in filter(None, [self.html, self.junit]):
            is_code = any(language.is_code(path.name) for language in LANGUAGES)
            if is_code or not _may_be_replaced(path):
                cause = "the report would overwrite a file that is not an earlier report of `check`"
                raise InputError(cause, "Name a new file for it.", path)

    def show(self, checked: Checked) -> None:
        if self.as_json:
            click.echo(_json(checked))
        elif on_github():
            from grader.reports.github import guarded_log

            click.echo(guarded_log(click.unstyle(checked_text(checked))))
        else:
            text = checked_text(checked)
            click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
        if on_github():
            self._tell_github(checked)
        if self.junit:
            from grader.reports.junit import junit_xml

            with writing_to(self.junit):
                self.junit.write_bytes(junit_xml(checked))
        if self.html:
            from grader.reports.student_page import student_page

            results = replace(checked.results, max_score=checked.tried)
            page = student_page(results, checked.with_not_tried())
            with writing_to(self.html):
                self.html.write_bytes(page.encode())

    def _tell_github(self, checked: Checked) -> None:
        from grader.reports.github import SUMMARY_BYTES, annotations, step_summary

        click.echo("\n".join(annotations(checked)), err=self.as_json)
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            try:
                with open(path, "ab") as file:
                    # The workflow may add a line of its own.
                    file.write(step_summary(checked, SUMMARY_BYTES - file.tell() - 1000))
            except OSError as error:
                # As in a container that inherits the variable. The mark stands.
                click.echo(printable(f"No step summary was written: {error}"), err=True)


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return True
    with path.open("rb") as file:
        start = file.read(_BYTES_TO_SEARCH)
    is_page = b'<meta name="generator" content="grader' in start and b'<p class="total">' in start
    is_junit = b"<testsuites>" in start and b'<property name="tried"' in start
    return not start or is_junit or (is_page and not _is_in_marks_folder(path))


def _is_in_marks_folder(page: Path) -> bool:
    return page.parent.name in ("students", "staff") and (page.parent.parent / RESULTS).exists()


def _json(checked: Checked) -> bytes:
    entry = to_json(checked.results.submissions[0])
    data = entry[:-1] + b',"not_tried":' + to_json(checked.not_tried) + b"}"
    # The same JSON, without what a GitHub runner takes for a command anywhere in a line.
    return data.replace(b"##[", rb"#\u0023[")
