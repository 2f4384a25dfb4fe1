"""Reads a scheme, and checks all that can be checked without running anything."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from grader.errors import suggest
from grader.scheme.examples import ExampleError, parse_example
from grader.scheme.model import FORMAT, Check, Repairs, Scheme
from grader.scheme.policy import COLUMNS, late_rule
from grader.scheme.yaml_file import Key, Locations, read_yaml

_KINDS = ("examples", "compare", "stdin", "pytest")
_CALLS = ("examples", "compare")
_APPLIES_TO = {
    "inputs": ("compare",),
    "cases": ("compare",),
    "validator": (*_CALLS, "stdin"),
    "tolerance": _CALLS,
    "any_order": _CALLS,
    "raises": _CALLS,
    "arguments": _CALLS,
    "prints": _CALLS,
    "prompts": ("stdin", "compare"),
    "partial": _KINDS,
}


@dataclass(frozen=True)
class SchemeFile:
    scheme: Scheme
    locations: Locations

    @property
    def folder(self) -> Path:
        return self.locations.path.parent


def load_scheme(path: Path) -> SchemeFile:
    scheme, at = read_yaml(path, Scheme, FORMAT)
    for key, name in named_files(scheme).items():
        _check_exists(at, key, name)
    if Path(scheme.file).name != scheme.file or not scheme.file.endswith(".py"):
        advice = "Give a name such as `lab1.py`, with no folder."
        raise at.error(("file",), f"`{scheme.file}` is not the name of a Python file", advice)
    if isinstance(scheme.repairs, Repairs):
        _check_marks(at, ("repairs", "cost"), scheme.repairs.cost)
    earlier: list[str] = []
    for index, check in enumerate(scheme.checks):
        _check(at, ("checks", index), check, scheme, earlier)
        earlier.append(check.id)
    _check_manual(at, scheme)
    if scheme.late:
        late_rule(scheme.late, at)
    return SchemeFile(scheme, at)


def named_files(scheme: Scheme) -> dict[Key, str]:
    """Every path in the scheme, by where it stands."""
    files: dict[Key, str | None] = {
        (key,): getattr(scheme, key) for key in ("reference", "support", "handout", "starter")
    }
    files |= {("provide", index): name for index, name in enumerate(scheme.provide)}
    files |= {("misconceptions", i, "file"): m.file for i, m in enumerate(scheme.misconceptions)}
    for index, check in enumerate(scheme.checks):
        files["checks", index, "pytest"] = check.test_file
    return {key: name for key, name in files.items() if name is not None}


def _check_exists(at: Locations, key: Key, name: str) -> None:
    path = at.path.parent / name
    try:
        if path.is_file() or (key[0] == "provide" and path.is_dir()):
            return
        beside = sorted(each.name for each in path.parent.glob("*") if each.is_file())[:20]
    except (OSError, ValueError):
        beside = []
    advice = f"Paths are relative to the scheme and use `/`. {suggest(path.name, beside)}"
    raise at.error(key, f"there is no file `{name}`", advice.strip())


def _check_marks(at: Locations, key: Key, marks: Decimal) -> None:
    if not 0 <= marks <= 10**6 or marks != round(marks, 4):
        advice = "Give a number from 0 to 1000000, with at most four decimal places."
        raise at.error(key, f"`{marks}` is not a usable number of marks", advice)


def _check_manual(at: Locations, scheme: Scheme) -> None:
    def heading(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    taken = {heading(name): "a column of adjustments.csv" for name in (*COLUMNS, "notes")}
    for check in scheme.checks:
        taken |= dict.fromkeys([heading(check.id), heading(f"override {check.id}")], "a check")
    for index, criterion in enumerate(scheme.manual):
        _check_marks(at, ("manual", index, "marks"), criterion.marks)
        if other := taken.get(heading(criterion.id)):
            cause = f"`{criterion.id}` is already the name of {other}"
            raise at.error(("manual", index, "id"), cause, "Rename this criterion.")
        taken[heading(criterion.id)] = "another criterion"


def _check(at: Locations, key: Key, check: Check, scheme: Scheme, earlier: list[str]) -> None:
    if check.id in earlier:
        raise at.error((*key, "id"), f"duplicate check id `{check.id}`", "Rename one of them.")
    _check_marks(at, (*key, "marks"), check.marks)
    _check_kind(at, key, check)
    for needed in check.needs:
        if needed not in earlier:
            cause = f"`{needed}` is not an earlier check"
            raise at.error((*key, "needs"), cause, suggest(needed, earlier) or "Move it above.")
    for name in ("inputs", "validator"):
        if getattr(check, name) and not scheme.support:
            advice = "Add `support: FILE.py` at the top of the scheme, and define it there."
            raise at.error((*key, name), f"`{name}` needs a support file", advice)
    for index, text in enumerate(check.examples):
        try:
            parse_example(text)
        except ExampleError as error:
            advice = (
                "Write `f(1, [2]) == 3` with literal values, each example on a `- ` line of its "
                "own, in quotes if it has `: ` or ` #` in it."
            )
            cause = f"cannot read the example `{text[:80]}`: {error}"
            raise at.error((*key, "examples", index), cause, advice) from None


def _check_kind(at: Locations, key: Key, check: Check) -> None:
    kinds = [kind for kind in _KINDS if getattr(check, kind)]
    if len(kinds) > 1:
        cause = f"a check cannot have both `{kinds[0]}` and `{kinds[1]}`"
        raise at.error((*key, kinds[1]), cause, "Split it into two checks.")
    if not kinds and not (check.function and (check.forbid or check.require)):
        advice = f"Add one of {', '.join(_KINDS)}; or `function` with `forbid` or `require`."
        raise at.error(key, f"the check `{check.id}` has nothing to check", advice)
    plain = Check(id=check.id, marks=check.marks)
    for option, allowed in _APPLIES_TO.items():
        if getattr(check, option) != getattr(plain, option) and not set(kinds) & set(allowed):
            advice = f"Remove it; it belongs with {' or '.join(allowed)}."
            raise at.error((*key, option), f"`{option}` has no effect on this check", advice)
