"""Searches what students are about to receive, in every encoding, for what they must not have."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from grader.authoring.bundle.answers import Answers, answer_paths
from grader.authoring.bundle.marked_secrets import marked_secret_in
from grader.authoring.bundle.secrecy import Secrets
from grader.authoring.bundle.unpacking import Layer, TooMuchToSearch, layers_of
from grader.checks.kinds import kind_of
from grader.checks.plan import Plan
from grader.checks.suites.shared_files import suite_files
from grader.core.errors import InputError
from grader.core.notebook_file import NotANotebook, is_notebook, read_cells, with_code
from grader.core.values.decoding import decode_text
from grader.languages.registry import language_of_scheme
from grader.planning.hidden_cases import HiddenCases
from grader.planning.staff_files import files_at
from grader.planning.survey import Survey
from grader.scheme.file import SchemeFile

_MEND = {
    "answer": "Take it out of `starter`, `handout`, `provide` and the hints.",
    "case": "Take it out, or give the hidden check other cases. If students are meant to see "
    "this one, add it to a public check.",
    "starter": "Leave the students' part out of it. If it is meant to be this close, as in a "
    "debugging exercise, add --similar-starter.",
    "added": "Move it out of the bundle's folder.",
}


class Proof:
    def __init__(
        self,
        source: SchemeFile,
        plan: Plan,
        survey: Survey,
        secrets: Secrets,
        starters: Mapping[str, bytes],
    ) -> None:
        self._scheme_path, self._survey = source.locations.path, survey
        self._secrets, self._language = secrets, language_of_scheme(source.scheme)
        self._reader = reader = self._language.reader
        self._answers = Answers(source, plan, [reader.code_in(data) for data in starters.values()])
        reference = (source.folder / source.scheme.reference).read_bytes()
        self._reference = decode_text(reference)
        self._reference_code = reader.without_comments(reader.code_in(reference))
        self.cases = HiddenCases(survey, "\n".join([self._reference_code, *plan.provided]))
        self._secret_files = dict(_secret_files(source, secrets))

    def leak_in_check(self, files: Mapping[str, bytes], shared: Collection[str] = ()) -> str | None:
        """Says what the files of a public check would give away. Hidden tests read the `shared`."""
        for name, data in files.items():
            is_data = self._is_task_data(name)
            for layer in self._layers(name, data):
                what = self._answers.copied_in(layer) or marked_secret_in(
                    layer.text, self._reference
                )
                what = what or self.cases.found_in(layer.text, is_data, name in shared)
                if what:
                    return f"it needs {layer.place}, which holds {what}"
        return None

    def require_no_leak(self, files: Mapping[str, bytes], were_added: bool = False) -> None:
        """Raises `InputError` if a file holds a secret. Staff put those that `were_added` there."""
        for name, data in files.items():
            for layer in self._layers(name, data):
                if what := self._secret_file_in(layer) or self._answers.copied_in(layer):
                    raise self._refusal(what, layer.place, "added" if were_added else "answer")
                if what := self._hidden_part_in(layer, name):
                    raise self._refusal(what, layer.place, "added" if were_added else "case")

    def require_unfinished(
        self, starters: Mapping[str, bytes], earns_full_marks: bool, may_be_similar: bool
    ) -> None:
        """Raises `InputError` if a starter is the reference, or holds a secret beside its code."""
        for name, data in starters.items():
            code = self._reader.code_in(data) if self._language.is_code(name) else ""
            for layer in self._layers(name, data):
                if what := self._secret_file_in(layer):
                    raise self._refusal(what, layer.place, "answer")
                if what := self._hidden_part_in(layer, name):
                    raise self._refusal(what, layer.place, "case")
            what = self._answers.copied_in_starter(code, earns_full_marks)
            if what and not may_be_similar:
                raise self._refusal(what, name, "starter")
            for text in [self._reader.comments_and_strings(code), _notebook_without_code(data)]:
                for layer in self._layers(name, text.encode(errors="replace")):
                    if what := self._answers.copied_in(layer):
                        raise self._refusal(what, f"the comments or text of {name}", "answer")

    def resembles_reference(self, starters: Mapping[str, bytes]) -> bool:
        codes = map(self._reader.code_in, starters.values())
        return any(self._answers.copied_in_starter(code, True) for code in codes)

    def _layers(self, name: str, data: bytes) -> Iterator[Layer]:
        try:
            yield from layers_of(name, data)
        except TooMuchToSearch:
            cause = f"{name} unpacks to too much to be searched for answers"
            raise InputError(cause, "Hand it out in some other way.", self._scheme_path) from None

    def _refusal(self, what: str, place: str, mend: str) -> InputError:
        advice = f"{_MEND[mend]} Nothing was written."
        return InputError(f"students would get {what}, in {place}", advice, self._scheme_path)

    def _is_task_data(self, name: str) -> bool:
        """Returns True if the reference opens or imports the file."""
        path = PurePosixPath(name)
        pattern = rf"^\s*(from|import) .*\b{re.escape(path.stem)}\b"
        is_imported = path.suffix == ".py" and re.search(pattern, self._reference_code, re.M)
        return bool(is_imported) or self._survey.is_task_data(name)

    def _secret_file_in(self, layer: Layer) -> str | None:
        text = _squeezed(_code_in(layer.text))
        found = (what for secret, what in self._secret_files.items() if secret in text)
        return next(found, None) or marked_secret_in(layer.text, self._reference)

    def _hidden_part_in(self, layer: Layer, name: str) -> str | None:
        hidden = self._secrets.hidden_code
        for function, piece in self._secrets.pruner.functions_copied_in(layer.text, hidden):
            return f"`{function}`, of the hidden check `{hidden[piece]}`"
        return self.cases.found_in(layer.text, self._is_task_data(name))


def _notebook_without_code(data: bytes) -> str:
    if not is_notebook(data):
        return ""
    text = decode_text(data)
    return with_code(text, {cell.number: "" for cell in read_cells(text) if cell.kind == "code"})


def _secret_files(source: SchemeFile, secrets: Secrets) -> Iterator[tuple[str, str]]:
    """Yields the text of each file that stays with staff, without its spaces, and what it is."""
    scheme, folder, scheme_path = source.scheme, source.folder, source.locations.path
    paths = {scheme_path: "the scheme", scheme_path.with_suffix(".cases.json"): "its cases"}
    for spec in (spec for spec in scheme.checks if spec.hidden):
        used = [
            test.file
            for test in (*kind_of(spec).tests, *suite_files(scheme).targets_of(spec, folder))
        ]
        if scheme.support and kind_of(spec).support_names:
            used.append(scheme.support)
        paths |= {folder / name: f"the hidden check `{spec.id}`" for name in used}
    for language, section in scheme.sections.items():
        if section.get("reference"):
            paths[folder / section["reference"]] = f"the reference for {language}"
    for path, what in (paths | answer_paths(source)).items():
        for file in files_at(path):
            text = _code_in(decode_text(file.read_bytes()))
            if text.strip() and not secrets.pruner.is_bare_package(file, text):
                yield _squeezed(text), what


def _code_in(text: str) -> str:
    """Returns a notebook's code, which is the same however it was saved, or else the whole text."""
    if is_notebook(text.encode(errors="replace")):
        with suppress(NotANotebook):
            cells = read_cells(text.removeprefix("\ufeff"))
            return "\n".join(cell.source for cell in cells if cell.kind == "code")
    return text


def _squeezed(text: str) -> str:
    return f" {' '.join(text.split())} "
