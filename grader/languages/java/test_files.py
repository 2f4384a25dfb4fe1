"""Which of the course's files a JUnit suite needs."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from posixpath import basename

from grader.core.values.decoding import decode_text
from grader.languages.api import Assignment
from grader.languages.capabilities.testing import SuiteRequest
from grader.languages.java.language import options_of
from grader.languages.java.source import package_of, top_level_types, used_by
from grader.languages.suites.course_files import answer_test, course_files
from grader.languages.suites.files import SuiteFiles
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.targets import named_in
from grader.scheme.checks import Check
from grader.scheme.hand_in import hand_in_line
from grader.scheme.model import Scheme

RUNNER = "junit"
DISABLED = re.compile(
    r'@(?:[\w.]+\.)?(?:Disabled|Ignore)\b(\s*\(\s*(value\s*=\s*)?("([^"\\]|\\.)*"[\s+]*)*\))?'
)


class JavaSuiteFiles(SuiteFiles):
    def loaded_files(self, spec: Check, folder: Path) -> list[str]:
        named = super().loaded_files(spec, folder)
        return list(dict.fromkeys([*named, *_with_helpers(named, folder, set())]))


def gather(
    request: SuiteRequest, assignment: Assignment, work: Mapping[str, str], main: str
) -> FrozenSuite:
    """Returns the suite with its files, and with no tests yet.

    `work` is the reference's source, and `main` is the file of it that is marked.
    """
    folder, scheme = request.folder, assignment.scheme
    files, is_answer = course_files(request, assignment), answer_test(request, assignment)
    # The model of the students' tests may have the same name as the course's tests.
    model_tests = _test_classes(work[name] for name in work if name != main)
    course_tests = _test_classes(decode_text(files[n]) for n in files if n.endswith(".java"))
    own_types = {name for text in work.values() for name in top_level_types(text)}
    own_types -= model_tests & course_tests
    provided = {name for name in assignment.provided if name.endswith(".java")}
    given = own_types | {basename(name).removesuffix(".java") for name in provided}
    helpers = [n for n in _with_helpers(list(files), folder, given) if not is_answer(n)]
    for name in helpers:
        is_by_reference = (folder / name).resolve().parent == assignment.reference_path.parent
        if is_by_reference and not scheme.hand_in and not _is_test(folder / name):
            cause = f"the tests use {name}, which may be the course's or the student's"
            line = hand_in_line([*work, basename(name)])
            advice = (
                f"Add this to the scheme, without {basename(name)} if it is the course's: {line}"
            )
            raise request.error(cause, advice)
    files = {name: data for name, data in files.items() if not name.endswith(".java")}
    files |= {name: (folder / name).read_bytes() for name in helpers}
    named = SuiteFiles().targets_of(request.spec, folder)
    targets = [str(test) for test in named if test.file in files and test.file.endswith(".java")]
    if not targets:
        cause = f"there is no Java file in {', '.join(map(str, named_in(request.spec)))}"
        advice = "Name the tests' files, or their folder. Your version of a file under `hand_in`"
        raise request.error(cause, f"{advice} does not count, so give the suite a copy of it.")
    # Any other class of a student's that the tests name would be hiding a library's.
    return FrozenSuite(RUNNER, tuple(targets), files, other_modules=tuple(sorted(own_types)))


def _test_classes(sources: Iterable[str]) -> set[str]:
    return {name for text in sources if "org.junit" in text for name in top_level_types(text)}


def _is_test(path: Path) -> bool:
    return b"junit" in path.read_bytes()


def _with_helpers(named: list[str], folder: Path, given: Collection[str]) -> list[str]:
    """Lists the named Java files, and those in the same source tree whose classes they use."""
    named = [name for name in named if name.endswith(".java") and (folder / name).is_file()]
    sources = {name: decode_text((folder / name).read_bytes()) for name in named}
    for name in named:
        home, package = (folder / name).parent, package_of(sources[name])
        nearby = list(home.glob("*.java"))
        if package and home.as_posix().endswith("/" + package.replace(".", "/")):
            nearby = list(
                home.parents[package.count(".")].glob(f"{package.split('.')[0]}/**/*.java")
            )
        for path in nearby:
            other = Path(os.path.relpath(path, folder)).as_posix()
            if other not in sources and not other.startswith("../"):
                sources[other] = decode_text(path.read_bytes())
    usable = {
        n: text for n, text in sources.items() if set(top_level_types(text)).isdisjoint(given)
    }
    return used_by([name for name in named if name in usable], usable)


def needed_by(files: Mapping[str, bytes], tests: Collection[str]) -> dict[str, bytes]:
    """Keeps some test files, the helpers that they use, and the data that any of those names."""
    sources = {name: decode_text(data) for name, data in files.items() if name.endswith(".java")}
    code = used_by(sorted(tests), sources)
    text = "\n".join(sources[name] for name in code)
    data = [name for name in files if name not in sources and basename(name) in text]
    return {name: files[name] for name in (*code, *data)}


def sources_of(suite: FrozenSuite, scheme: Scheme) -> dict[str, str]:
    """Returns the suite's code as it is to be compiled."""
    sources = {n: decode_text(data) for n, data in suite.files.items() if n.endswith(".java")}
    if not options_of(scheme).run_disabled:
        return sources
    return {
        name: DISABLED.sub(lambda found: "\n" * found[0].count("\n"), text)
        for name, text in sources.items()
    }
