"""The files of one submission: those that were marked, and the rest of the hand-in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from grader.core.notebook_file import SUFFIX
from grader.core.results.model import SubmissionResult
from grader.core.values.decoding import decode_text
from grader.marking.hand_ins import HandedFile, HandIn, HandIns


@dataclass(frozen=True)
class WorkFile:
    number: int
    name: str
    source: str | None
    """The text that was marked, if any was."""
    handed: HandedFile | None

    @property
    def path(self) -> str:
        """Returns the path in the hand-in. A marked file's `name` lacks any wrapping folder."""
        return self.handed.name if self.handed else self.name

    @property
    def is_notebook(self) -> bool:
        return self.name.lower().endswith(SUFFIX)


class Work:
    """A submission's files. The marked ones are numbered first, as in a failure's links."""

    def __init__(self, result: SubmissionResult, hand_ins: HandIns | None) -> None:
        self.result, self._hand_ins = result, hand_ins

    @cached_property
    def hand_in(self) -> HandIn | None:
        key = self.result.hand_in
        return self._hand_ins.get(key) if self._hand_ins and key else None

    @cached_property
    def files(self) -> list[WorkFile]:
        rest = {file.name: file for file in self.hand_in.files} if self.hand_in else {}
        files: list[WorkFile] = []
        for name, source in self.result.sources.items():
            handed = self._origin_of(name, source, rest.values())
            files.append(WorkFile(len(files), name, source, handed and rest.pop(handed.name)))
        for name, handed in rest.items():
            if name in self.result.sources:  # A namesake outside the folder that was marked.
                name = f"./{name}"
            files.append(WorkFile(len(files), name, None, handed))
        return files

    def _origin_of(self, name: str, source: str, files: Iterable[HandedFile]) -> HandedFile | None:
        """Finds the file that a marked text came from: one with that text, or the outermost."""
        fitting = [file for file in files if f"/{file.name}".endswith(f"/{name}")]
        fitting.sort(key=lambda file: file.name.count("/"))
        for file in fitting if len(fitting) > 1 else ():
            if self._hand_ins and decode_text(self._hand_ins.read(file) or b"") == source:
                return file
        return next(iter(fitting), None)

    def named(self, name: str) -> WorkFile | None:
        return next((file for file in self.files if file.name == name), None)

    def drawn(self, file: WorkFile, cell: int) -> list[bytes]:
        """Returns the figures that a cell drew in marking, as PNG. A lost one is empty."""
        if not (self._hand_ins and self.hand_in):
            return []
        return [
            self._hand_ins.read(figure.png) or b""
            for figure in self.hand_in.drawn
            if (figure.png.name, figure.cell) == (file.name, cell)
        ]

    def read(self, file: WorkFile) -> bytes | None:
        return self._hand_ins.read(file.handed) if self._hand_ins and file.handed else None
