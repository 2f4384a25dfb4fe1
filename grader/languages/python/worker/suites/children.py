"""Observes the processes that tests start, while the reference is surveyed or keeps a journal.

A new Python cannot read grader's own package, and has no pipe to the trusted process. So it finds
the observer's source as its `sitecustomize`, and appends what it sees to a file.
"""

import inspect
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from grader.languages.protocol import journal as journal_format
from grader.languages.python.worker import journal
from grader.languages.python.worker.suites import survey, writes

_FOLDER = ".grader"
_STARTS_PROCESS = frozenset("subprocess.Popen os.system os.fork os.posix_spawn os.exec".split())
_WORD = re.compile(r"[^\s'\"<>|;&()=]+")
_SOURCES = {
    module.__name__: inspect.getsource(module)
    for module in (journal_format, journal, writes, survey)
}
_START_UP = """\
import sys
for name, source in {sources!r}.items():
    module = sys.modules[name] = type(sys)(name)
    exec(compile(source, "<grader>", "exec"), vars(module))
"""


class Children:
    def __init__(self, folder: str, is_survey: bool) -> None:
        self._folder, self._is_survey = folder, is_survey
        self._home = os.path.join(folder, _FOLDER)
        self.survey_log = os.path.join(self._home, "survey")
        self._journal_log = os.path.join(self._home, "journal")
        self._words: list[str] = []
        self._read: dict[str, int] = {}
        if is_survey or journal.current:
            sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        # `multiprocessing` starts a new Python with no event of its own.
        is_spawn = event == "import" and arguments[0].startswith("multiprocessing.popen_")
        if event not in _STARTS_PROCESS and not is_spawn:
            return
        self._install()
        environments = [item for item in arguments if isinstance(item, dict)]
        for environment in os.environ, *environments:
            if self._home not in (path := environment.get("PYTHONPATH", "")):
                environment["PYTHONPATH"] = os.pathsep.join(filter(None, [self._home, path]))
        if event in ("subprocess.Popen", "os.system"):
            self._note_command(*arguments[1:3] if event == "subprocess.Popen" else arguments)

    def _note_command(self, command: Any, folder: Any = None) -> None:
        """Another program cannot be observed, so any word of its command may be a file's name."""
        parts = command if isinstance(command, list | tuple) else [command]
        start = os.path.abspath(folder or ".")
        for part in map(os.fsdecode, parts):
            self._words += [os.path.join(start, word) for word in {part, *_WORD.findall(part)}]

    def _install(self) -> None:
        if os.path.isdir(self._home):
            return
        os.mkdir(self._home)
        text = _START_UP.format(sources=_SOURCES)
        if self._is_survey:
            text += f"module.observe_child({self._folder!r}, {self.survey_log!r})\n"
        if journal.current:
            arguments = sorted(journal.current.own_files), self._folder, self._journal_log
            text += f"sys.modules[{journal.__name__!r}].observe_child{arguments!r}\n"
        with open(os.path.join(self._home, "sitecustomize.py"), "w", encoding="utf-8") as file:
            file.write(text)

    def pass_on_journal(self) -> None:
        if journal.current:
            journal.current.pass_on(self._new_in(self._journal_log))
            for name in self._named_files() if not self._is_survey else ():
                if os.path.isfile(os.path.join(self._folder, name)):
                    journal.current.note_opened(name)

    def wants(self) -> list[tuple[str, str]]:
        """Returns what the processes have reached for since the last time, as a survey would."""
        lines = self._new_in(self.survey_log).splitlines()
        return [*((name, "named") for name in self._named_files()), *map(json.loads, lines)]

    def _named_files(self) -> Iterator[str]:
        words, self._words = self._words, []
        for word in sorted(map(os.path.normpath, words)):
            if word.startswith(self._folder + os.sep) and len(word) < 255:
                yield os.path.relpath(word, self._folder).replace(os.sep, "/")

    def _new_in(self, log: str) -> bytes:
        with suppress(OSError), open(log, "rb") as file:
            file.seek(self._read.get(log, 0))
            data = file.read()
            self._read[log] = file.tell()
            return data
        return b""
