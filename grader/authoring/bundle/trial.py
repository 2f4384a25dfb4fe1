"""Runs a bundle's checks on the reference, away from the staff's other files and their seed."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.authoring.bundle.format import Bundle
from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.kinds import judge_of, kind_of
from grader.checks.planned import PlannedCheck
from grader.checks.project import for_file
from grader.checks.run import run_code
from grader.core.errors import GraderError, InputError

_PUBLIC_SEED = 2**32 - 1


def public_sections(staff: Context) -> dict[str, Any]:
    """Returns the section for the scheme's language, without its `reference` or its real `seed`.

    Otter keeps the seed from students too: with it, they can work out what hidden tests expect.
    """
    key, sections = staff.assignment.language.section, staff.plan.scheme.sections
    if key not in sections:
        return {}
    public = {name: value for name, value in sections[key].items() if name != "reference"}
    return {key: public | {"seed": _PUBLIC_SEED} if "seed" in public else public}


def needing_the_seed(checks: Sequence[PlannedCheck], staff: Context) -> Iterator[tuple[str, str]]:
    """Yields each check that the reference fails with a bundle's seed, with why."""
    sections = public_sections(staff)
    if not any("seed" in section for section in sections.values()):
        return
    plan = replace(staff.plan, scheme=replace(staff.plan.scheme, sections=sections))
    reseeded = Context(plan, staff.folder, staff.sandbox, explain_fully=False)
    for check in checks:
        context = for_file(reseeded, check.spec.file)
        if not check.spec.reads_files and run_code(check, context.reference, context).failure:
            yield check.spec.id, "it passes only with the scheme's `seed`, which stays with staff"


def broken_on_their_own(
    bundle: Bundle, code: Mapping[str, str], staff: Context
) -> Iterator[tuple[str, str]]:
    """Yields each check that fails alone, with why. Reading a data file shows only in a run."""
    originals = {check.spec.id: check for check in staff.plan.checks}
    references = {
        check.spec.file: for_file(staff, check.spec.file).reference for check in bundle.checks
    }
    with tempfile.TemporaryDirectory() as temporary, chdir(temporary):
        for name, text in code.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        alone = Context(bundle.plan(), Path(bundle.folder), staff.sandbox, explain_fully=False)
        for check in bundle.checks:
            file, reference = check.spec.file, references[check.spec.file]
            try:
                # Every wrong answer loads the support file, to look for this hook.
                hasattr(alone.support, "draw")
                if kind_of(check.spec).tests:
                    ours = run_code(check, reference, for_file(alone, file))
                    with chdir(staff.folder):
                        theirs = run_code(
                            originals[check.spec.id], reference, for_file(staff, file)
                        )
                    if (ours.passed, ours.total) != (theirs.passed, theirs.total):
                        raise GraderError(f"{ours.passed} tests pass, not {theirs.passed}")
                if isinstance(check, PlannedCases) and not all(
                    map(judge_of(check, alone).accepts_own_answer, check.cases)
                ):
                    raise GraderError("its validator rejects the reference")
            except (GraderError, InputError) as error:
                cause = str(getattr(error, "cause", error)).replace(f"{temporary}{os.sep}", "")
                yield check.spec.id, f"it does not work without the staff's other files ({cause})"
