"""A small class that is graded once, and ways to mark a copy of it as a marker would."""

import csv
import html
import json
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from grader.records.final_marks import refresh
from grader.review.app import create_app
from grader.review.classroom import Classroom, handle_of
from helpers import GRADER, results_in, write, write_scheme
from in_process import Workspace, mark_in_this_process

RIGHT = "def double(n):\n    return 2 * n\n\n\ndef half(n):\n    return n // 2\n"
SQUARES = RIGHT.replace("2 * n", "n * n")
MARKUP = "</pre><script>document.title = 'run'</script><img src=x>"
CHECKS = """
- {id: doubles, title: Doubles, marks: 6, examples: [double(3)]}
- {id: halves, marks: 4, examples: [half(8)]}
- {id: large, marks: 0, examples: [double(7654321)], hidden: true}
"""
TOP = """
manual:
  - id: style
    title: Style
    marks: 2
    rubric:
      - {id: clear, title: Clear, marks: 0}
      - {id: names, title: Names say little, marks: -0.5}
      - {id: tangled, title: Tangled, marks: -2}
  - {id: design, title: Design, marks: 3}
late: {deadline: 2026-03-09 17:00, timezone: Europe/London, rate: 1 mark per day}
"""
CLASS = {
    "aq17/lab.py": f"from quill_tools import QuillHelper\n# Ada Quill, aq17@uni.example\n{RIGHT}",
    "aq17/quill_tools.py": "class QuillHelper:\n    pass  # with thanks to Bob Stone\n",
    "bob/lab.py": SQUARES,
    "cy/lab.py": f"{SQUARES}# {MARKUP}\n# Author: Someone Unlisted\n",
    "dee/lab.py": f"{SQUARES}# Lukasz wrote this\n",
    "eve/Lab (1).py": RIGHT,
    "fay/one.py": RIGHT,
    "fay/two.py": SQUARES,
}
NAMES = {
    "aq17": "Ada Quill",
    "bob": "Bob Stone",
    "cy": "Cy Marsh",
    "dee": "Dee Łukasz",
    "eve": "Eve Thorn",
    "fay": "Fay Wren",
}


class Lab(Workspace):
    """`eve` is flagged, `fay` is not graded, and `bob`, `cy` and `dee` make one mistake."""

    markup, right = MARKUP, RIGHT

    def __init__(self, folder):
        super().__init__(folder)
        self.store = self.out / "review.sqlite"

    def grade(self, *options, status=3):
        given = self.folder / "staff/scheme.yaml", self.folder / "class", "--out", self.out
        roster = "--roster", self.folder / "roster.csv"
        return self.run("grade", *given, *roster, *options, status=status)

    def export(self):
        """Returns each row of the filled-in gradebook, by id."""
        files = "--gradebook", self.folder / "roster.csv", "--out", self.folder / "filled.csv"
        self.said = self.run("export", self.out, *files, status=3)
        return self.table("../filled.csv")

    def table(self, name):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    def download(self, files):
        """Replaces the class's work with these files."""
        shutil.rmtree(self.folder / "class")
        write(self.folder / "class", files)

    def sheet(self, text):
        write(self.out, {"adjustments.csv": text})

    def __getitem__(self, name):
        """Returns a student's entry in results.json, once that is up to date."""
        refresh(self.out)
        return results_in(self.out)[name]

    def page(self, name):
        refresh(self.out)
        return (self.out / "students" / f"{name}.html").read_text("utf-8")

    def open(self, anonymous=False):
        """Starts the app in this process, and returns a tab of Kim's."""
        publisher = SimpleNamespace(wake=lambda: None, trouble="")
        app = create_app(Classroom(self.out), publisher, "TOKEN", anonymous)
        return Tab(app.test_client(), "Kim")


class Tab:
    """Sends what the app's scripts would, from the screen that it last fetched."""

    def __init__(self, client, marker):
        self.client, self.marker = client, marker
        self.query = {"token": "TOKEN", "marker": marker, "tab": str(id(self))}

    def another(self, marker):
        return Tab(self.client, marker)

    def get(self, path, **query):
        return self.client.get(path, query_string=self.query | query)

    def show(self, address, **query):
        self.address, self.reply = address, self.get(f"/screens/{address}", **query).json
        self.address, self.html = self.reply.get("address", address), self.reply["html"]
        self.context = json.loads(re.search("data-context='(.*?)'", self.html)[1])
        self.text = " ".join(html.unescape(re.sub("<[^>]*>", "", self.html)).split())
        return self

    def on(self, name):
        return self.show(f"submissions/{handle_of(name)}")

    def move(self, way, **query):
        """Returns the id of the submission that it arrives at."""
        self.show(f"{self.address}/{way}", **query)
        return next(name for name in NAMES if handle_of(name) == self.context["submission"])

    def control(self, field, index=0):
        """Returns what one of the screen's controls that have this field would send in it."""
        sent = map(json.loads, re.findall("data-(?:save|values)='(.*?)'", self.html))
        return list(dict.fromkeys(values[field] for values in sent if field in values))[index]

    def do(self, action, status=200, **fields):
        body = {"action": action, **self.context, **fields}
        response = self.client.post("/changes", query_string=self.query, json=body)
        assert response.status_code == status, response.text
        if status != 500:
            self.show(self.address)
        return response.json.get("message") or response.json["error"]

    def press(self, criterion, item, status=200):
        """Sends what an item's key would, which depends on the screen."""
        sent = map(json.loads, re.findall("data-save='(.*?)'", self.html))
        wanted = {"action": "SetItems", "criterion": criterion, "item": item}.items()
        return self.do(**next(values for values in sent if wanted <= values.items()), status=status)

    def group_address(self):
        """Returns the address of the first mistake group that the screen links to."""
        return re.search(r'href="#(groups/[^"]+)"', self.html)[1]

    def item_keys(self):
        """Returns the title of the item that each key applies."""
        return re.findall(r'class="item".*?<kbd>(\w+)</kbd><span>(.*?)<', self.html)

    def open_file(self, name):
        number = re.search(rf'data-file="(\d+)"[^>]*>{re.escape(name)}', self.html)[1]
        self.file = int(number)
        return self.show(self.address, file=number, file_of=self.context["submission"])

    def news(self):
        return self.client.post("/presence", query_string=self.query | self.context).json["news"]

    def finish(self, name, item="names"):
        """Gives both manual marks: 1.5 and 3, unless another item is named."""
        self.on(name).press("style", item)
        self.do("TypeMark", criterion="design", marks="3")
        return self


@pytest.fixture(scope="module", autouse=True)
def _marking_in_this_process(sandbox):
    with pytest.MonkeyPatch.context() as patch:
        mark_in_this_process(patch, sandbox)
        yield


@pytest.fixture
def lab(tmp_path, tmp_path_factory):
    graded = tmp_path_factory.getbasetemp() / "review-lab"
    if not (graded / "marks/results.json").exists():
        write_scheme(graded / "staff", RIGHT, CHECKS, TOP)
        write(graded / "class", CLASS)
        rows = "".join(f"{name},{full},,\n" for name, full in NAMES.items())
        write(graded, {"roster.csv": f"id,name,Lab,Feedback\n{rows}"})
        Lab(graded).grade()
    return Lab(shutil.copytree(graded, tmp_path / "lab"))


@pytest.fixture
def tab(lab):
    return lab.open()


@pytest.fixture
def serve(lab):
    """Starts the real command, and returns its process and the address that it printed."""
    started = []

    def start(*options):
        command = [*GRADER, "review", str(lab.out), "--no-browser", "--port=0", *options]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1], started[-1].stdout.readline().split()[-1]

    yield start
    for process in started:
        process.terminate()
        process.communicate()
