"""The class and the scheme that every side of the benchmark marks."""

import json
import random
import shutil
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
PAIRS = 200
WRONG_IN_TEN = 3

RIGHT = [
    """def score(secret, guess):
    black = sum(s == g for s, g in zip(secret, guess))
    common = sum(min(secret.count(n), guess.count(n)) for n in range(1, 7))
    return black, common - black
""",
    (ROOT / "submissions_example/mastermind/birch/mastermind.py")
    .read_text()
    .partition("\n\ndef solve")[0],
]
WRONG = [path.read_text() for path in sorted(ROOT.glob("specs/mastermind/mistakes/*.py"))]
PYTEST_CHECK = """def test_score(submission):
    assert submission.score([1, 2, 4, 6], [1, 1, 2, 5]) == (1, 1), "Wrong for 1246 and 1125."
"""


def write_class(folder: Path, size: int) -> dict[str, bool]:
    """Every source is distinct, in its syntax tree too. Gives whether each one is right."""
    choose = random.Random(0)
    right = {}
    for number in range(size):
        name = f"s{number:05}"
        right[name] = number % 10 >= WRONG_IN_TEN
        source = choose.choice(RIGHT if right[name] else WRONG)
        source = source.replace("secret", f"secret_{number}")
        (folder / name).mkdir(parents=True)
        (folder / name / "mastermind.py").write_text(f'"""By {name}."""\n\n{source}')
    return right


def write_scheme(folder: Path, with_pytest: bool = False) -> Path:
    """The bundled scheme's two `score` checks. No cases are stored, so a run starts cold."""
    folder.mkdir(parents=True)
    shutil.copy(ROOT / "reference/mastermind.py", folder / "model.py")
    shutil.copy(ROOT / "specs/mastermind_support.py", folder)
    bundled = yaml.safe_load((ROOT / "specs/mastermind.yaml").read_text())
    examples, generated = bundled["checks"][:2]
    checks = [examples, generated | {"cases": PAIRS}]
    if with_pytest:
        (folder / "checks.py").write_text(PYTEST_CHECK)
        checks.append({"id": "tested", "marks": 1, "pytest": "checks.py"})
    kept = {key: bundled[key] for key in ("format", "title", "file", "support", "limits")}
    scheme = folder / "scheme.yaml"
    scheme.write_text(yaml.safe_dump(kept | {"reference": "model.py", "checks": checks}))
    return scheme


def write_cases(scheme: Path, file: Path) -> int:
    """The very cases that grader used, with their answers, for the peers. Gives how many."""
    from grader.planning.load import load_scheme
    from grader.planning.make_plan import make_plan
    from grader.sandbox.sandbox import Sandbox

    with Sandbox() as sandbox:
        plan = make_plan(load_scheme(scheme), sandbox)
    cases = [[(*c.call.args, c.value["tuple"]) for c in check.cases] for check in plan.checks]
    file.write_text(json.dumps(cases))
    return sum(map(len, cases))
