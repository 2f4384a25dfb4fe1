"""How each linter is called, and how what any of them prints is read."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from posixpath import normpath
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.values.decoding import decode_text
from grader.sandbox import interpreter
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox


class Linter(NamedTuple):
    options: str
    settings_option: str
    no_settings: str
    """The option that keeps the linter from looking for settings of its own accord."""
    settings_files: str
    failed_statuses: Collection[int] = (2,)


LINTERS = {
    "ruff": Linter(
        "check --no-cache --no-fix --output-format=concise --quiet",
        "--config",
        "--isolated",
        "ruff.toml .ruff.toml pyproject.toml",
    ),
    "flake8": Linter(
        "--jobs=1 --format=default", "--config", "--isolated", ".flake8 setup.cfg tox.ini"
    ),
    "pylint": Linter(
        "--jobs=1 --persistent=n --output-format=text "
        "--msg-template='{path}:{line}: {msg_id}: {msg} ({symbol})'",
        "--rcfile",
        f"--rcfile={os.devnull}",
        "pylintrc .pylintrc pyproject.toml setup.cfg",
        (32,),
    ),
    "pycodestyle": Linter("--format=default", "--config", "", "setup.cfg tox.ini"),
    "mypy": Linter(
        f"--cache-dir={os.devnull} --no-pretty --show-error-codes",
        "--config-file",
        "--config-file=",
        "mypy.ini .mypy.ini pyproject.toml setup.cfg",
        (),  # A syntax error gives 2, as a crash does.
    ),
}
_LEAST_SECONDS, _LEAST_MEMORY_MB = 60, 2048
_ENVIRONMENT = {"PYTHONSAFEPATH": "1", "RAYON_NUM_THREADS": "1", "NO_COLOR": "1"}
_LINE = re.compile(r"(?:\[\w+\] )?(?P<file>.+?):(?P<line>\d+):(?:\d+:)* *(?P<message>\S.*)")
_RULES = [
    re.compile(r"^([A-Z]+\d+)\b:? (?:\[\*\] )?"),
    re.compile(r"^(?!error|warning|note)([a-z]+(?:-[a-z]+)+): (?:\[\*\] )?"),
    re.compile(r" +\[([\w./=-]+)\]$"),
    re.compile(r" \(([a-z]+(?:-[a-z]+)+)\)$"),
]
_SUPPRESSION = re.compile(
    r"noqa|nopep8|nolint|nopmd|nosec|checkstyle *[:.]|cppcheck-suppress|type *: *ignore"
    r"|(?:pylint|mypy|ruff|flake8|isort|fmt|pyright) *:",
    re.IGNORECASE,
)
_IN_A_STRING = re.compile(r"(?<=#)(\s*)n(?=oqa|opep8)", re.IGNORECASE)
"""flake8 and pycodestyle heed these wherever they are on the line."""


class Complaint(NamedTuple):
    file: str
    line: int
    rules: tuple[str, ...]
    """The rule's code and its name, where the linter gives either."""
    message: str


def without_suppressions(source: str, file: str) -> str:
    """Misspells `noqa` and its like, which keeps each line's length. Few linters have a switch."""
    from pygments.lexers import TextLexer, find_lexer_class_for_filename
    from pygments.token import Comment

    lexer = (find_lexer_class_for_filename(file) or TextLexer)()
    letters = list(source)
    for start, kind, text in lexer.get_tokens_unprocessed(f"{source}\n"):
        is_comment = kind in Comment and kind not in (Comment.Preproc, Comment.PreprocFile)
        if is_comment or isinstance(lexer, TextLexer):
            for word in _SUPPRESSION.finditer(text):
                letters[start + word.start()] = "x"
    return _IN_A_STRING.sub(r"\1x", "".join(letters))


def command_for(style: str, settings: str | None, has_own_settings: bool) -> list[str]:
    """Returns the command line, without the files. Anything but a bare name is staff's own."""
    if not (linter := LINTERS.get(style)):
        return shlex.split(style)
    chosen = f"{linter.settings_option}={settings}" if settings else linter.no_settings
    is_chosen = chosen and not has_own_settings
    return [style, *shlex.split(linter.options), *([chosen] if is_chosen else [])]


def lint(
    command: Sequence[str],
    files: Mapping[str, bytes],
    targets: Sequence[str],
    limits: ResolvedLimits,
    sandbox: Sandbox,
) -> list[Complaint]:
    """Raises `GraderError` if the linter fails, which must never look like clean code."""
    name, *options = command
    is_given = normpath(name) in files
    program = [f"./{normpath(name)}"] if is_given else _installed(name)
    # A bundle keeps its libraries in a folder of its own.
    libraries = {"PYTHONPATH": os.pathsep.join(interpreter.site_folders())}
    launch = Launch(
        argv=(*program, *options, *(f"./{target}" for target in targets)),
        environment=_ENVIRONMENT | libraries,
        runnable=() if is_given else (os.path.realpath(program[0]),),
        files=files,
    )
    seconds, memory = max(limits.seconds, _LEAST_SECONDS), max(limits.memory_mb, _LEAST_MEMORY_MB)
    output, errors = bytearray(), bytearray()
    roomy = replace(limits, seconds=seconds, call_seconds=None, memory_mb=memory)
    with closing(sandbox.start(launch, roomy)) as process:
        try:
            process.type_in(b"")
            status = process.read_to_exit(output, errors)
        except Stopped as stopped:
            raise GraderError(f"`{name}` {stopped.what_happened}.") from None
    printed = decode_text(bytes(output + b"\n" + errors)).replace(process.folder + os.sep, "")
    complaints = [complaint for complaint in complaints_in(printed) if complaint.file in files]
    has_failed = name in LINTERS and status in LINTERS[name].failed_statuses
    has_crashed = "Traceback (most recent" in decode_text(bytes(errors))
    if has_failed or has_crashed or (status and not complaints):
        said = " ".join(printed.split())[-300:]
        raise GraderError(f"`{name}` failed with exit status {status}. {said}".strip())
    return complaints


def _installed(name: str) -> list[str]:
    if name in LINTERS and find_spec(name):
        return [sys.executable, "-m", name]
    path = shutil.which(name, path=interpreter.environment()["PATH"]) or shutil.which(name)
    if not path:
        how = f"Run `pip install {name}` beside grader" if name in LINTERS else "Install it"
        raise GraderError(f"`{name}` is not installed. {how}, and try again.")
    return [path]


def complaints_in(printed: str) -> Iterator[Complaint]:
    for line in printed.splitlines():
        match = _LINE.fullmatch(line.rstrip())
        if not match or match["message"].startswith("note:"):
            continue
        message, rules = match["message"], []
        for pattern in _RULES:
            if rule := pattern.search(message):
                rules.append(rule[1])
                message = pattern.sub("", message)
        file = normpath(match["file"].replace("\\", "/"))
        message = re.sub(r"^(error|warning): ", "", message)
        yield Complaint(file, max(int(match["line"][:9]), 1), tuple(rules), message)
