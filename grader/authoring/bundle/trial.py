"""Runs a bundle's checks on the reference, away from the staff's other files."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import chdir
from pathlib import Path

from grader.authoring.bundle.format import Bundle
from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.kinds import judge_of, kind_of
from grader.checks.project import for_file
from grader.checks.run import run_code
from grader.core.errors import GraderError, InputError


def broken_on_their_own(
    bundle: Bundle, code: Mapping[str, str], staff: Context
) -> Iterator[tuple[str, str]]:
    """Yields each check that fails alone, with why. Reading a data file shows only in a run."""
    originals = {check.spec.id: check for check in staff.plan.checks}
    references = {
        each.spec.file: for_file(staff, each.spec.file).reference for each in bundle.checks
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
