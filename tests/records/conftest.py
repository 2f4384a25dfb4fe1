"""A course with two assignments, run by the real commands in this process."""

import csv
import json
import re
import shutil
from types import SimpleNamespace

import pytest

from grader.records.final_marks import refresh
from grader.review.app import create_app
from grader.review.classroom import Classroom
from helpers import results_in, write, write_scheme
from in_process import Workspace, mark_in_this_process

RIGHT = "def double(n):\n    return 2 * n\n"
CHECKS = "- {id: doubles, marks: 8, examples: [double(3)]}"
QUERY = {"token": "TOKEN", "marker": "Kim"}


class Course(Workspace):
    def __init__(self, folder):
        super().__init__(folder)
        write_scheme(folder / "lab1", RIGHT, CHECKS)

    def download(self, files):
        """Replaces the download. Each file is right work, which its text tells from others'."""
        shutil.rmtree(self.folder / "class", ignore_errors=True)
        work = {
            name: text if name.endswith(".yml") else f"{RIGHT}# {text}"
            for name, text in files.items()
        }
        write(self.folder / "class", work)

    def moodle(self, **numbers):
        """Each student's work stays the same from one download to the next."""
        self.download(
            {f"{name} X_{n}_assignsubmission_file/lab.py": name for name, n in numbers.items()}
        )

    def add_late_policy(self):
        late = "late: {deadline: 2026-03-09 17:00, timezone: UTC, rate: 50% per day}"
        self.edit("lab1/scheme.yaml", "checks:", f"{late}\nchecks:")

    def grade(self, *options, status=0):
        return self.run(
            "grade", "lab1/scheme.yaml", "class", "--out", "marks", *options, status=status
        )

    def settle(self, *options, status=0):
        return self.run("settle", "marks", *options, status=status)

    def export(self, status=0):
        """Returns the marks that a roster of the current ids is filled in with."""
        self.write("book.csv", "id\n" + "".join(f"{name}\n" for name in self.marks))
        self.said = self.run(
            "export", "marks", "--gradebook", "book.csv", "--out", "filled.csv", status=status
        )
        if status != 2:
            with (self.folder / "filled.csv").open(encoding="utf-8") as file:
                return {row["id"]: row["Lab"] for row in csv.DictReader(file)}
        return None

    def open_review(self):
        publisher = SimpleNamespace(wake=lambda: None, trouble="")
        self.room = Classroom(self.out)
        return create_app(self.room, publisher, "TOKEN", False).test_client()

    def screen(self, name, app):
        """Returns what a submission's screen sends with each change."""
        app.get("/screens/queue", query_string=QUERY)  # The app catches up with any regrade.
        screen = app.get(f"/screens/submissions/{self.room.run.handle(name)}", query_string=QUERY)
        return json.loads(re.search("data-context='(.*?)'", screen.json["html"])[1])

    def change(self, app, body, status=200):
        reply = app.post("/changes", query_string=QUERY, json=body)
        assert reply.status_code == status, reply.text
        if status == 200:
            refresh(self.out)

    def override(self, name, marks, app=None, status=200):
        """Sets a final mark in review, with a reason that names the mark."""
        app = app or self.open_review()
        body = {"action": "SetOverride", "marks": str(marks), "reason": f"Appeal {marks}"}
        self.change(app, self.screen(name, app) | body, status)

    @property
    def marks(self):
        return {name: entry["score"] for name, entry in results_in(self.out).items()}

    def page(self, name):
        return (self.out / "students" / f"{name}.html").read_text("utf-8")

    def files(self):
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture
def course(tmp_path, monkeypatch, sandbox):
    mark_in_this_process(monkeypatch, sandbox)
    monkeypatch.chdir(tmp_path)
    return Course(tmp_path)


@pytest.fixture
def marked(course):
    course.download({"ada/lab.py": "Ada", "bo/lab.py": "Bo"})
    course.grade()
    return course
