"""Measures how many real wrong answers `locate` mends, and the CPU time that it adds for each.

Give the folder that data.zip of github.com/githubhuyang/refactory unpacks to. The search was tuned
on the files with odd numbers, so only those with even numbers are drawn from. Each diff is then
applied with `patch`, and judged by plain Python on the course's tests and on random inputs.
"""

import argparse
import json
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from real_class import INPUTS, write_scheme

JUDGE = """
import ast, random, sys
mended, model = {}, {}
exec(open("answer.py").read(), mended)
exec(open(sys.argv[1]).read(), model)
for call in sys.argv[2:]:
    assert eval(call, mended) == eval(call, model), call
"""
RANDOM_CALLS = {
    1: lambda r: f"search({r.randint(-9, 9)}, {sorted(r.choices(range(-8, 9), k=r.randrange(9)))})",
    3: lambda r: f"remove_extras({r.choices(range(6), k=r.randrange(11))})",
}


def grade(folder: Path, locate: bool) -> tuple[list[dict], float]:
    """Marks the class, and returns its results and the CPU time of every process."""
    scheme = json.loads((folder / "scheme.yaml").read_text()) | {"locate": locate}
    (folder / "scheme.yaml").write_text(json.dumps(scheme))
    out = f"out-{locate}"
    command = [sys.executable, "-m", "grader", "grade", "scheme.yaml", "class", "--out", out]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "--jobs", "1"], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads((folder / out / "results.json").read_bytes())["submissions"], seconds


def holds(work: Path, diff: str, model: Path, calls: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(work, Path(folder, "answer.py"))
        subprocess.run(["patch", "-s", "answer.py"], input=diff.encode(), cwd=folder, check=True)
        command = [sys.executable, "-c", JUDGE, str(model), *calls]
        return not subprocess.run(command, cwd=folder, capture_output=True, timeout=60).returncode


def measure(question: Path, number: int, files: list[Path], folder: Path) -> tuple[int, int, float]:
    """Returns how many were mended, how many of those hold, and the seconds that it took."""
    (folder / "class").mkdir()
    for file in files:
        shutil.copy(file, folder / "class")
    write_scheme(question, INPUTS[number], folder)
    grade(folder, False)  # Stores the cases, which neither run that is timed then pays for.
    shutil.rmtree(folder / "out-False")
    (plain, before), (located, after) = grade(folder, False), grade(folder, True)
    assert [submission["score"] for submission in plain] == [
        submission["score"] for submission in located
    ]
    generator = random.Random(0)
    calls = [path.read_text().strip() for path in sorted(question.glob("ans/input_*"))]
    calls += [RANDOM_CALLS[number](generator) for _ in range(1000)]
    mended = held = 0
    for submission in located:
        fixes = [check.get("fix") for check in submission["checks"] if check["status"] != "passed"]
        if fixes and all(fixes):
            mended += 1
            work = folder / "class" / f"{submission['id']}.py"
            held += holds(work, fixes[0]["diff"], folder / "model.py", calls)
    return mended, held, after - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", type=int, default=200, help="how many wrong answers to draw")
    options = parser.parse_args()
    wrong = [
        path
        for number in INPUTS
        for path in sorted(options.data.glob(f"question_{number}/code/wrong/*[02468].py"))
    ]
    drawn = random.Random(0).sample(wrong, min(options.sample, len(wrong)))
    rows = {}
    for number in INPUTS:
        question = options.data / f"question_{number}"
        files = [path for path in drawn if question in path.parents]
        with tempfile.TemporaryDirectory() as folder:
            rows[f"question {number}"] = len(files), *measure(question, number, files, Path(folder))
    rows["both"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    for name, (count, mended, held, seconds) in rows.items():
        print(
            f"{name}: {mended} of {count} mended ({mended / count:.0%}), of which {held} hold in "
            f"plain Python; {seconds / count:.2f} s of CPU each"
        )
