"""Marks Exercism's Java exercises, and sets verdicts and CPU time beside JUnit's own launcher's.

python benchmarks/java_class.py PATH/java --exercises 20
python benchmarks/java_class.py PATH/java --time bob --students 200
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from c_class import children_cpu

JARS = ":".join(
    f"/usr/share/java/{name}.jar"
    for name in ("junit-platform-console-standalone", "assertj-core", "byte-buddy")
)
RUN_DISABLED = "junit.jupiter.conditions.deactivate=org.junit.*DisabledCondition"
SLIPS = {
    " == ": " != ",
    " + 1": " + 2",
    " > ": " >= ",
    " && ": " || ",
    "return true": "return false",
}
MOST_PLAIN = 10
"""Plain javac and the launcher are timed on so many students, since each costs the same."""

Work = dict[str, str]


def sources_in(folder: Path) -> Work:
    return {path.name: path.read_text("utf-8") for path in sorted(folder.rglob("*.java"))}


def write(folder: Path, files: Work) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")


def with_a_slip(work: Work, main: str, generator: random.Random) -> Work:
    text = work[main]
    places = [
        (found, new) for old, new in SLIPS.items() for found in re.finditer(re.escape(old), text)
    ]
    if not places:
        return work
    found, new = generator.choice(places)
    return work | {main: text[: found.start()] + new + text[found.end() :]}


def plain_verdicts(work: Work, tests: Work) -> dict[str, bool] | None:
    """Returns None if the work does not build, or the launcher does not finish."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder, work | tests)
        build = ["javac", "-encoding", "UTF-8", "-cp", JARS, "-d", "classes", *(work | tests)]
        if subprocess.run(build, cwd=folder, capture_output=True).returncode:
            return None
        launch = ["prlimit", "--cpu=15", "--core=0", "java", "-Xmx512m", "-cp", f"{JARS}:classes"]
        launch += ["org.junit.platform.console.ConsoleLauncher", "--scan-classpath", "classes"]
        launch += ["--config", RUN_DISABLED, "--reports-dir", "reports"]
        subprocess.run(launch, cwd=folder, capture_output=True)
        report = folder / "reports/TEST-junit-jupiter.xml"
        if not report.is_file():
            return None
        verdicts = {}
        for case in ElementTree.parse(report).iter("testcase"):
            method = re.sub(r"\(.*\)", "", case.attrib["name"])
            test = f"{case.attrib['classname'].replace('$', '.')}.{method}"
            verdicts[test] = not {"failure", "error", "skipped"} & {child.tag for child in case}
        return verdicts


class Exercise:
    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.starter = sources_in(folder / "src/main/java")
        self.model = self.starter | sources_in(folder / ".meta/src/reference/java")
        self.tests = sources_in(folder / "src/test/java")
        solution = json.loads((folder / ".meta/config.json").read_text())["files"]["solution"]
        self.main = Path(solution[0]).name

    def our_verdicts(self, works: list[Work]) -> list[dict[str, bool]]:
        check = {"id": "tests", "marks": 100, "partial": True, "suite": "tests"}
        scheme = {"format": 1, "title": self.name, "file": self.main, "hand_in": ["*.java"]}
        scheme |= {"reference": f"model/{self.main}", "java": {"run_disabled": True}}
        scheme["limits"] = {"seconds": 15}  # What the plain launcher gets.
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write(folder, {"scheme.yaml": json.dumps(scheme | {"checks": [check]})})
            write(folder / "model", self.model)
            write(folder / "tests", self.tests)
            for number, work in enumerate(works):
                write(folder / f"class/{number:04}", work)
            command = [sys.executable, "-m", "grader", "grade", "scheme.yaml", "class"]
            command += ["--out", "out", "--jobs", "1"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                print(f"{self.name}: {done.stderr.strip()}")
                return [{} for _ in works]
            results = json.loads((folder / "out/results.json").read_text())["submissions"]
        return [
            {test["title"]: "failure" not in test for test in result["checks"][0].get("tests", ())}
            for result in results
        ]


def agreement(exercises: list[Exercise]) -> None:
    """Compares the model, the starter, and the model with one slip."""
    built = programs = agreed = total = 0
    for exercise in exercises:
        if not (on_model := plain_verdicts(exercise.model, exercise.tests)):
            print(f"{exercise.name}: does not build with Debian's JDK and jars")
            continue
        built += 1
        slip = with_a_slip(exercise.model, exercise.main, random.Random(1))
        works = [exercise.model, exercise.starter, slip]
        plain = [on_model, *(plain_verdicts(work, exercise.tests) for work in works[1:])]
        for expected, ours in zip(plain, exercise.our_verdicts(works), strict=True):
            if expected is None:
                continue
            wrong = [t for t in expected.keys() | ours.keys() if expected.get(t) != ours.get(t)]
            programs, total = programs + 1, total + len(expected)
            agreed += len(expected) - len(wrong)
            if wrong:
                print(f"{exercise.name}: {len(wrong)} differ, such as {wrong[0]}")
    print(f"{built} of {len(exercises)} build; {agreed} of {total} verdicts on {programs} programs")


def timing(exercise: Exercise, students: int) -> None:
    generator, works = random.Random(1), []
    for number in range(students):
        work = (
            with_a_slip(exercise.model, exercise.main, generator) if number % 2 else exercise.model
        )
        # No two are the same, so that no cache helps.
        works.append(work | {exercise.main: f"{work[exercise.main]}// {number}\n"})
    started = children_cpu()
    plain = [plain_verdicts(work, exercise.tests) for work in works[:MOST_PLAIN]]
    plain_each = (children_cpu() - started) / len(plain)
    started = children_cpu()
    ours = exercise.our_verdicts(works)
    ours_each = (children_cpu() - started) / students
    assert ours[: len(plain)] == plain, "the verdicts differ"
    print(
        f"{exercise.name}, {students} students: {ours_each:.2f} s of CPU each, against "
        f"{plain_each:.2f} s ({plain_each / ours_each:.1f} times as fast)"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--exercises", type=int, default=20, help="how many to draw")
    parser.add_argument("--only", metavar="EXERCISE", default="*")
    parser.add_argument("--time", metavar="EXERCISE")
    parser.add_argument("--students", type=int, default=200)
    options = parser.parse_args()
    assert shutil.which("javac"), "there is no JDK"
    practice = options.data / "exercises/practice"
    if options.time:
        timing(Exercise(practice / options.time), options.students)
    else:
        folders = sorted(practice.glob(options.only))
        random.Random(1).shuffle(folders)
        agreement([Exercise(folder) for folder in folders[: options.exercises]])
