"""Marks real C submissions, and sets the verdicts and the CPU time beside plain gcc's.

python benchmarks/c_class.py PATH/C-Pack-IPAs lab03/ex01 --students 200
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

FLAGS = ["-Wall", "-Wextra", "-Werror", "-ansi", "-pedantic"]  # The course's own.
SECONDS = 1


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def plain_passes(source: Path, tests: list[Path], folder: Path) -> int:
    """Counts the tests that pass. The program is unconfined, so use only data that you trust."""
    build = ["gcc", *FLAGS, source, "-o", folder / "a.out", "-lm"]
    if subprocess.run(build, capture_output=True).returncode:
        return 0
    passed = 0
    for test in tests:
        limited = ["prlimit", f"--cpu={SECONDS}", "--fsize=16000000", "--core=0", "./a.out"]
        with test.open("rb") as typed, (folder / "output").open("wb") as output:
            subprocess.run(limited, stdin=typed, stdout=output, stderr=output, cwd=folder)
        passed += (folder / "output").read_bytes() == test.with_suffix(".out").read_bytes()
    return passed


def marked(folder: Path, model: Path, tests: list[Path], memory_errors: str) -> dict[str, dict]:
    inputs = [test.read_bytes().decode() for test in tests]
    check = {"id": "io", "marks": len(tests), "partial": True, "exact": True, "stdin": inputs}
    scheme = {"format": 1, "title": "C", "file": "lab.c", "reference": str(model)}
    scheme |= {"c": {"flags": FLAGS, "memory_errors": memory_errors}, "checks": [check]}
    (folder / "scheme.yaml").write_text(json.dumps(scheme | {"limits": {"seconds": SECONDS}}))
    out = folder / memory_errors
    command = [sys.executable, "-m", "grader", "grade", "scheme.yaml", "class", "--out", out]
    done = subprocess.run([*command, "--jobs", "1"], cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr)
    results = json.loads((out / "results.json").read_text())
    return {result["id"]: result for result in results["submissions"]}


def compare(data: Path, exercise: str, students: int, policies: list[str]) -> None:
    sources = sorted(data.glob(f"all_submissions/*/{exercise}/**/*.c"))
    sources = random.Random(1).sample(sources, min(students, len(sources)))
    tests = sorted((data / "tests" / exercise).glob("*.in"))
    model = data / "reference_implementations" / f"{exercise}.c"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "class").mkdir()
        for number, source in enumerate(sources):
            shutil.copy(source, folder / f"class/{number}.c")
        started = children_cpu()
        expected = [plain_passes(source, tests, folder) for source in sources]
        plain = children_cpu() - started
        for policy in policies:
            started = children_cpu()
            results = marked(folder, model, tests, policy)
            ours = children_cpu() - started
            wrong = [n for n, passed in enumerate(expected) if results[str(n)]["score"] != passed]
            lucky = sum("by luck" in str(result["flags"]) for result in results.values())
            print(
                f"{exercise}, memory_errors: {policy}: {len(sources) - len(wrong)} of "
                f"{len(sources)} agree, {lucky} flagged as lucky; {ours:.1f} s of CPU against "
                f"{plain:.1f} s ({ours / plain:.2f} times)"
            )
            for number in wrong:
                result = results[str(number)]
                said = result.get("reason") or result["checks"][0]["message"].partition("\n")[0]
                path = sources[number].relative_to(data)
                print(f"  {path}: {result['score']}, not {expected[number]}. {said}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("exercises", nargs="+")
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--memory-errors", nargs="+", default=["flag", "ignore"])
    options = parser.parse_args()
    for exercise in options.exercises:
        compare(options.data.resolve(), exercise, options.students, options.memory_errors)
