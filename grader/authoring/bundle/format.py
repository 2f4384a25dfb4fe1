"""`bundle.json`: the public part of a plan."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from grader.checks.plan import AnyPlanned, FilePlan, KnownMistake, Plan
from grader.core.errors import InputError
from grader.core.results.model import total
from grader.reports.checked import NotTried
from grader.scheme import model
from grader.scheme.model import Repairs, Scheme

FORMAT = 2
# Hidden, so that no reader of submissions looks inside, even if the whole folder is handed in.
HOME = ".grader"
MANIFEST = f"{HOME}/bundle.json"
CODE = f"{HOME}/checks"


class Bundle(Struct, frozen=True, kw_only=True):
    """Names all that students get, so that nothing added to a scheme later can reach them."""

    format: int
    title: str
    file: str
    checks: tuple[AnyPlanned, ...]
    not_tried: tuple[NotTried, ...]
    mistakes: tuple[KnownMistake, ...]
    strict_types: bool
    repairs: bool | Repairs
    functions: tuple[str, ...]
    load_seconds: float
    provided: dict[str, bytes]
    starter: str
    support: str | None
    folder: str
    """Inside `CODE`: what `support` and each check's `pytest` are relative to."""
    whole_program: bool = False
    locate: bool = False
    extra_cap: Decimal | None = None
    hand_in: tuple[str, ...] = ()
    sections: dict[str, Any] = {}
    """The section of the scheme for its own language, without any `reference`."""
    files: dict[str, FilePlan] = {}
    starters: tuple[str, ...] = ()
    """The files of a project that are handed out, for students to fill in."""
    written: dict[str, str] = {}
    """The hash of each file outside `HOME`, so that making it again overwrites no one's edits."""

    @property
    def marks(self) -> Decimal:
        """Returns what the bundle's own checks are worth."""
        return total(check.spec.marks for check in self.checks if not check.spec.extra)

    @property
    def max_score(self) -> Decimal:
        return total([self.marks, *(part.max_score for part in self.not_tried if not part.extra)])

    def plan(self) -> Plan:
        scheme = Scheme(
            format=model.FORMAT,
            title=self.title,
            file=self.file,
            reference="",
            checks=tuple(check.spec for check in self.checks),
            support=self.support,
            strict_types=self.strict_types,
            repairs=self.repairs,
            locate=self.locate,
            extra_cap=self.extra_cap,
            hand_in=self.hand_in,
            sections=self.sections,
        )
        functions = frozenset(self.functions)
        plan = Plan(scheme, self.checks, functions, self.provided, self.starter, self.mistakes)
        return msgspec.structs.replace(plan, files=self.files, is_format_1=self.format == 1)


def is_bundle(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def dumps(value: Any) -> bytes:
    """Writes JSON with the standard library, as msgspec refuses lone surrogates in cases."""
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode() + b"\n"


def read_bundle(folder: Path) -> Bundle:
    path, advice = folder / MANIFEST, "Get a fresh copy of the folder, and move your work into it."
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            cause = f"it has format {data['format']}, and this grader reads up to format {FORMAT}"
            raise InputError(cause, "Run the bundle's own check.py, or upgrade grader.", path)
        if data["format"] == 1:
            from grader.authoring.bundle.migrations import checks_of_format_1

            return msgspec.structs.replace(
                msgspec.convert(data | {"checks": []}, Bundle),
                checks=checks_of_format_1(data["checks"]),
            )
        return msgspec.convert(data, Bundle)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", advice, path) from error
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"it is damaged, or is not a bundle: {error}", advice, path) from error
