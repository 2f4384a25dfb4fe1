"""Makes the folder that a class receives: selects it, proves it, and only then writes it."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.bundle import destination, handouts
from grader.authoring.bundle.format import CODE, HOME, MANIFEST, Bundle, dumps
from grader.authoring.bundle.proof import Proof
from grader.authoring.bundle.requirements import FOR_CHECKING, requirements_for
from grader.authoring.bundle.runner import fill_in, grader_files, zipped
from grader.authoring.bundle.selection import Selection, Selector
from grader.checks.calls.plan import PlannedCalls
from grader.checks.programs.plan import PlannedRuns
from grader.core.errors import InputError
from grader.core.results.storage import write_atomically
from grader.core.values.text import printable
from grader.languages.answer_files import starter_files
from grader.languages.registry import language_of_scheme
from grader.planning.observation import ObservingSandbox
from grader.planning.staff_files import private_paths
from grader.scheme.backups import is_backup
from grader.scheme.checks import RunsCheck
from grader.scheme.file import SchemeFile
from grader.scheme.project import project_files

_CI_FILES = {"github": ".github/workflows/check.yml", "gitlab": ".gitlab-ci.yml"}
_IGNORED = b"__pycache__/\n.ipynb_checkpoints/\ngrader-report.html\n"


@dataclass(frozen=True)
class ProvedBundle:
    selection: Selection
    course_files: dict[str, bytes]
    """The starters, the handout and the provided files."""
    requirements: bytes
    notes: list[str]


def prove_bundle(source: SchemeFile, out: Path, similar_starter: bool = False) -> ProvedBundle:
    """Selects what students get. Raises `InputError` if any of it, or of `out`, holds a secret."""
    with ObservingSandbox(private_paths(source)) as sandbox:
        selector = Selector(source, sandbox)
        selection = selector.select()
        notes = _prove_starters(selector, similar_starter)
    bundle, proof = selection.bundle, selector.proof
    others = handouts.other_handouts(source, bundle.provided)
    proof.require_no_leak(others | _manifest_parts(bundle))
    if leak := proof.leak_in_check({name: text.encode() for name, text in selection.code.items()}):
        advice = "Give the public and the hidden checks separate files."
        raise InputError(f"the public checks cannot be shipped together: {leak}", advice)
    _prove_added_files(out, proof)
    specs = [check.spec for check in bundle.checks]
    ours = *FOR_CHECKING, *language_of_scheme(source.scheme).libraries
    needed = requirements_for(selection.libraries, specs, ours, exact=False)
    notes = [*selection.notes, *notes, *needed.notes]
    return ProvedBundle(selection, others | selector.starters, needed.text, notes)


def _prove_starters(selector: Selector, similar_starter: bool) -> list[str]:
    """Refuses a starter that holds a secret. Returns a note for each hidden mark that it earns."""
    scheme, starters, proof = selector.scheme, selector.starters, selector.proof
    notes, earns_full_marks = [], False
    if scheme.starter and (selector.survey.hidden.checks or proof.resembles_reference(starters)):
        result = handouts.mark_starters(starters, selector.staff)
        notes = list(handouts.hidden_marks_of(result, selector.plan))
        earns_full_marks = result.score is not None and result.score >= selector.plan.max_score
    # Planning has shown that a misconception is wrong.
    is_known_mistake = any(mistake.file == scheme.starter for mistake in scheme.misconceptions)
    proof.require_unfinished(starters, earns_full_marks, similar_starter or is_known_mistake)
    return notes


def _manifest_parts(bundle: Bundle) -> dict[str, bytes]:
    """Returns what bundle.json holds, apart from the starters and files that are proved alone."""
    parts: dict[str, bytes] = {}
    checks, answers = [], []
    for check in bundle.checks:
        spec = check.spec
        checks.append(replace(spec, runs=()) if isinstance(spec, RunsCheck) else spec)
        if isinstance(check, PlannedCalls):
            answers += [[case.value, case.printed] for case in check.cases]
        for case in check.cases if isinstance(check, PlannedRuns) else ():
            answers.append([case.expected.output, case.expected.files])
            for name, data in (case.run.files or {}).items():
                parts[f"the file {name} of run {len(parts) + 1}, in `{spec.id}`"] = data
    parts[f"the titles, hints or examples in {MANIFEST}"] = dumps(
        [bundle.title, checks, bundle.not_tried, [mistake.hint for mistake in bundle.mistakes]]
    )
    parts[f"the public answers in {MANIFEST}"] = dumps(answers)
    return parts


def _prove_added_files(out: Path, proof: Proof) -> None:
    for name, path in destination.added_files(out):
        if is_backup(name):
            cause = "it is a checkpoint, a backup or an editor's own file, which students would get"
            raise InputError(cause, "Delete it. Nothing was written.", path)
        proof.require_no_leak({str(path): path.read_bytes()}, were_added=True)


def write_bundle(
    source: SchemeFile,
    proved: ProvedBundle,
    out: Path,
    ci: Collection[str] = (),
    pass_mark: Decimal | None = None,
) -> str:
    """Returns the name of the script that students run."""
    bundle, files = proved.selection.bundle, dict(proved.course_files)
    launcher = "check.py"
    while launcher in files:
        launcher = f"run_{launcher}"
    values = {
        "title": printable(" ".join(bundle.title.split())),
        "file": bundle.file,
        "language": language_of_scheme(source.scheme).name,
        "to_install": language_of_scheme(source.scheme).to_install,
        "launcher": launcher,
        "handout": handouts.handout_name(source),
        "first_check": bundle.checks[0].spec.id if bundle.checks else None,
        "marks": bundle.marks,
        "max_score": bundle.max_score,
        "ci": ci,
        "options": f" --pass-mark {pass_mark}" if pass_mark is not None else "",
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
    }
    files[launcher] = Path(__file__).with_name("launcher.py").read_bytes()
    files.setdefault("README.md", fill_in("README.md", **values))
    files.setdefault(".gitignore", _IGNORED)
    files |= {_CI_FILES[name]: fill_in(f"{name}.yml", **values) for name in ci}
    outdated = destination.outdated_files(out, files)

    written = {name: destination.digest(data) for name, data in files.items()}
    starters = (*project_files(source.scheme), *starter_files(source.scheme, source.folder))
    inner = {
        MANIFEST: dumps(replace(bundle, written=written, starters=starters)),
        f"{HOME}/grader.zip": zipped(grader_files()),
        f"{HOME}/requirements.txt": proved.requirements,
    }
    inner |= {f"{CODE}/{name}": text.encode() for name, text in proved.selection.code.items()}
    destination.clear(out, outdated)
    for name, data in (inner | files).items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out / name, data)
    return launcher
