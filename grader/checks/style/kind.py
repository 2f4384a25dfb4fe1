"""Which files a `style` check lints, and what its findings cost."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from posixpath import basename, normpath

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.files_kind import FilesKind, Work
from grader.checks.needs import Need
from grader.checks.reference import Answered, Reference
from grader.checks.style.linters import LINTERS, Complaint, command_for, lint, without_suppressions
from grader.checks.style.notebooks import applies_to_notebooks, without_magics
from grader.checks.style.plan import PlannedStyle
from grader.checks.verdict import Verdict
from grader.core.results.model import Failure, Finding, Place, tidy, total
from grader.core.values.decoding import decode_text
from grader.core.values.digest import short_digest
from grader.core.values.text import plural, printable
from grader.languages.api import Assignment
from grader.languages.capabilities.base import Capability
from grader.languages.sources import is_course_file, is_untouched, refuse_if_large
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import RuleCost, StudentTestsCheck, StyleCheck
from grader.scheme.hand_in import glob_pattern, is_handed_in
from grader.scheme.locations import Key, Locations
from grader.scheme.runs import is_plain_path

_SYNTAX_ERRORS = frozenset("E901 E902 E999 E0001 invalid-syntax syntax-error syntax".split())
_SETTINGS_SUFFIXES = ".toml", ".cfg", ".ini", "rc"


class Style(FilesKind[StyleCheck, PlannedStyle]):
    capability = Capability

    @property
    def libraries(self) -> tuple[str, ...]:
        program = shlex.split(self.spec.style)[0]
        return (program,) if program in LINTERS else ()

    def needs(self) -> Iterator[Need]:
        return iter(())

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        spec = self.spec
        try:
            is_command = bool(shlex.split(spec.style))
        except ValueError:
            is_command = False
        if not is_command:
            advice = f"Give one of {', '.join(LINTERS)}, or a command with its quotes closed."
            raise at.error((*key, spec.key), f"`{spec.style}` is not a command", advice)
        if spec.cost is None:
            advice = "Add what each takes off, such as `cost: 0.25`."
            raise at.error((*key, spec.key), "the check does not say what a finding costs", advice)
        for rule in RuleCost(cost=spec.cost, cap=spec.cap), *spec.rules.values():
            if any(
                marks and not (marks.is_finite() and marks > 0) for marks in (rule.cost, rule.cap)
            ):
                advice = "Write what is taken off, without a minus sign."
                raise at.error((*key, "cost"), "a cost or a cap is not a usable number", advice)

    @property
    def paths(self) -> tuple[str, ...]:
        settings = self.spec.settings
        return (settings,) if isinstance(settings, str) else settings

    def for_bundle(self, moved: Callable[[str], str]) -> StyleCheck:
        return replace(self.spec, settings=())

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedStyle]:
        context = reference.context
        settings = {_place_of(name): (context.folder / name).read_bytes() for name in self.paths}
        check = PlannedStyle(
            spec=self.spec, limits=limits, settings=settings, cases_digest=short_digest(settings)
        )
        self.run(check, context.reference, context)  # A linter that cannot run stops the planning.
        return Answered(check, 1)

    def sources(self, work: Work, assignment: Assignment) -> dict[str, str]:
        """Returns the code that is marked, and any other that `hand_in` lists."""
        sources = dict(work.build.sources) if work.build else {}
        scheme, marked = assignment.scheme, {basename(name) for name in sources}
        for name, data in _from_the_top(work, assignment).items():
            is_wanted = is_handed_in(name, scheme) if scheme.hand_in else not work.build
            is_own_code = assignment.language.is_code(name) and not is_course_file(name, assignment)
            if is_wanted and is_own_code and name not in sources:
                text = assignment.language.reader.code_in(data)
                refuse_if_large(name, text)
                # The build may know it by a shorter path.
                if basename(name) not in marked or text not in sources.values():
                    sources[name] = text
        return sources

    def run_on(self, check: PlannedStyle, work: Work, context: Context) -> Verdict:
        spec, sources = self.spec, self.sources(work, context.assignment)
        if not _has_own_work(sources, context.assignment):
            summary = "There is no code of your own, so there is no style to mark."
            return Verdict(0, 1, Failure("missing", summary, mistake="no code"))
        complaints = self._complaints(check, sources, work, context)
        findings = tuple(self._priced(complaints, work))
        if any(_SYNTAX_ERRORS.intersection(complaint.rules) for complaint in complaints):
            summary = "The linter cannot read past a syntax error, so it cannot judge the style."
            failure = Failure("rule", summary, mistake="syntax")
            return Verdict(0, 1, failure, findings=tuple(replace(f, cost=None) for f in findings))
        cost = total(finding.cost or Decimal(0) for finding in findings)
        summary = f"The linter has {plural(len(findings) or 'no', 'finding')}."
        if not cost:
            return Verdict(1, 1, findings=findings, remark=summary)
        summary = f"{summary[:-1]}, at a cost of {plural(tidy(min(cost, spec.marks)), 'mark')}."
        rules = sorted({finding.rule for finding in findings if finding.cost})
        points = (max(spec.marks - cost, Decimal(0)), spec.marks) if spec.marks else None
        failure = Failure("rule", summary, mistake=f"style {rules}")
        return Verdict(0, 1, failure, points=points, findings=findings)

    def _complaints(
        self, check: PlannedStyle, sources: dict[str, str], work: Work, context: Context
    ) -> list[Complaint]:
        """Lints the sources in a folder that has nothing else of the student's, by default."""
        spec = self.spec
        # A notebook is linted as the one Python text that is marked.
        names = {name.replace(".ipynb", ".py"): name for name in sources}
        texts = {path: sources[name] for path, name in names.items()}
        notebooks = {path for path, name in names.items() if path != name}
        texts |= {path: without_magics(texts[path]) for path in notebooks}
        if not spec.noqa:
            texts = {path: without_suppressions(text, path) for path, text in texts.items()}
        own = self._own_settings(work, context.assignment) if spec.student_settings else {}
        files = {path: text.encode(errors="replace") for path, text in texts.items()}
        files = {**context.plan.provided, **files, **check.settings, **own}
        command = command_for(spec.style, next(iter(check.settings), None), bool(own))
        found = lint(command, files, list(texts), check.limits, context.sandbox)
        found = [c for c in found if c.file not in notebooks or applies_to_notebooks(c)]
        ours = (c._replace(file=names[c.file]) for c in found if c.file in names)
        return sorted(ours, key=lambda complaint: (complaint.file, complaint.line))

    def _own_settings(self, work: Work, assignment: Assignment) -> dict[str, bytes]:
        files = _from_the_top(work, assignment)
        if linter := LINTERS.get(self.spec.style):
            return {
                name: files[name]
                for name in linter.settings_files.split()
                # A file that many tools share may say nothing of this one.
                if name in files and self.spec.style in f"{name} {decode_text(files[name])}"
            }
        return {
            name: data
            for name, data in files.items()
            if "/" not in name and (name.startswith(".") or name.endswith(_SETTINGS_SUFFIXES))
        }

    def _priced(self, complaints: Sequence[Complaint], work: Work) -> Iterator[Finding]:
        spec = self.spec
        spent: defaultdict[str, Decimal] = defaultdict(Decimal)
        for complaint in complaints:
            rule = next(iter(complaint.rules), "")
            own = next((spec.rules[name] for name in complaint.rules if name in spec.rules), None)
            cost = own.cost if own and own.cost is not None else spec.cost or Decimal(0)
            cap = own.cap if own and own.cap is not None else spec.cap
            # Where a linter names no rules, each message is one.
            counted = rule or complaint.message
            cost = cost if cap is None else min(cost, cap - spent[counted])
            spent[counted] += cost
            place = Place(complaint.file, complaint.line)
            place = work.build.place(place.file, place.line) if work.build else place
            yield Finding(printable(complaint.message, 300), place, printable(rule, 80), tidy(cost))


def _has_own_work(sources: dict[str, str], assignment: Assignment) -> bool:
    """Returns False for the starter or an empty file, however tidy the tests beside it are."""
    scheme = assignment.scheme
    is_asked_for = not scheme.hand_in or is_handed_in(scheme.file, scheme)
    tests = [c.student_tests for c in scheme.checks if isinstance(c, StudentTestsCheck)]
    return any(
        not is_untouched(text, assignment)
        for name, text in sources.items()
        if not (is_asked_for and any(glob_pattern(test).fullmatch(name) for test in tests))
    )


def _place_of(name: str) -> str:
    return normpath(name) if is_plain_path(normpath(name)) else basename(name)


def _from_the_top(work: Work, assignment: Assignment) -> dict[str, bytes]:
    """Returns the files by their paths from the folder in which the scheme's `file` is in place."""
    wanted = assignment.scheme.file
    tops = (path.removesuffix(wanted) for path in work.files if f"/{path}".endswith(f"/{wanted}"))
    top = min(tops, key=len, default="")
    return {
        path.removeprefix(top): data for path, data in work.files.items() if path.startswith(top)
    }
