"""Marks questions 1 and 3 of the Refactory data set, and compares with its own labels.

Give the folder that data.zip of github.com/githubhuyang/refactory unpacks to.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

INPUTS = {
    1: "st.tuples(st.integers(-20, 20), st.lists(st.integers(-20, 20), max_size=8).map(sorted))",
    3: "st.tuples(st.lists(st.integers(0, 5), max_size=10))",
}


def write_scheme(question: Path, strategy: str, folder: Path) -> None:
    """Writes a scheme with the course's own tests, and with generated cases."""
    shutil.copy(next(question.glob("code/reference/*.py")), folder / "model.py")
    (folder / "support.py").write_text(
        f"from hypothesis import strategies as st\ninputs = {strategy}"
    )
    calls, answers = (sorted(question.glob(f"ans/{part}_*")) for part in ("input", "output"))
    examples = [
        f"{call.read_text().strip()} == {answer.read_text().strip()}"
        for call, answer in zip(calls, answers, strict=True)
    ]
    function = examples[0].partition("(")[0]
    checks = [
        {"id": "theirs", "marks": 1, "examples": examples},
        {"id": "generated", "marks": 1, "compare": function, "inputs": "inputs", "cases": 200},
    ]
    scheme = {"format": 1, "title": question.name, "file": "answer.py", "reference": "model.py"}
    scheme |= {"support": "support.py", "limits": {"seconds": 0.5}, "checks": checks}
    (folder / "scheme.yaml").write_text(json.dumps(scheme))


def mark(question: Path, strategy: str, folder: Path) -> Counter[tuple[str, str]]:
    for label in "correct", "wrong":
        shutil.copytree(question / "code" / label, folder / "class", dirs_exist_ok=True)
    write_scheme(question, strategy, folder)
    command = [sys.executable, "-m", "grader", "grade", "scheme.yaml", "class", "--out", "out"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return Counter(
        (
            submission["id"].partition("_")[0],
            ", ".join(f"{c['id']} {c['status']}" for c in submission["checks"]),
        )
        for submission in json.loads((folder / "out/results.json").read_bytes())["submissions"]
    )


if __name__ == "__main__":
    for number, strategy in INPUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            counts = mark(Path(sys.argv[1], f"question_{number}"), strategy, Path(folder))
        for (label, outcome), count in sorted(counts.items()):
            print(f"question {number}, labelled {label}: {outcome}: {count}")
