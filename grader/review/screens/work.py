"""The pane that shows one file of a submission, and the tree of all of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from grader.reports.hand_in.blocks import Section
from grader.reports.hand_in.documents import Document
from grader.reports.hand_in.files import Work, WorkFile
from grader.reports.hand_in.notebook import cells_named, read_notebook
from grader.review.anonymous import Hide
from grader.review.classroom import ClassIndex
from grader.review.names import HIDDEN
from grader.scheme.policy import Criterion


@dataclass(frozen=True)
class TreeRow:
    name: str
    depth: int
    file: WorkFile | None
    """None for a folder."""


@dataclass(frozen=True)
class Opening:
    """Where a criterion is marked in one student's work."""

    file: int | None
    cells: list[int]
    missing: list[str]
    """What the criterion names, and this work lacks."""


def tree_of(work: Work, hide: Hide) -> Iterator[TreeRow]:
    """Lists the files by folder, each folder's own files first."""
    paths = [(hide(file.path).split("/"), file) for file in work.files]
    paths.sort(key=lambda pair: ([part.casefold() for part in pair[0][:-1]], pair[0]))
    listed = set()
    for (*folders, name), file in paths:
        for depth, folder in enumerate(folders):
            if (path := tuple(folders[: depth + 1])) not in listed:
                listed.add(path)
                yield TreeRow(folder, depth, None)
        yield TreeRow(name, len(folders), file)


@lru_cache(maxsize=16)  # Each save asks again.
def opening_of(run: ClassIndex, submission_id: str, criterion: Criterion) -> Opening | None:
    """Finds the file and the cells that a criterion is tied to, if it is tied to any."""
    if not (criterion.file or criterion.cells):
        return None
    work, pattern = Work(run.by_id[submission_id], run.hand_ins), criterion.file or "*.ipynb"
    fitting = [f for f in work.files if fnmatchcase(f"/{f.path}".lower(), f"*/{pattern}".lower())]
    fitting.sort(key=lambda file: (file.source is None, file.path.count("/")))
    if not fitting:
        return Opening(None, [], [criterion.file or "a notebook"])
    for file in fitting if criterion.cells else ():
        cells = [saved.cell for saved in read_notebook(work.read(file) or b"") or ()]
        found = {name: cells_named(cells, name) for name in criterion.cells}
        if numbers := sorted({number for named in found.values() for number in named}):
            return Opening(file.number, numbers, [name for name in found if not found[name]])
    return Opening(fitting[0].number, [], list(criterion.cells))


@lru_cache(maxsize=16)
def sections_of(
    run: ClassIndex, submission_id: str, number: int, anonymous: bool, only_code: bool = False
) -> list[Section]:
    result = run.by_id[submission_id]
    work, hide = Work(result, run.hand_ins), run.anonymiser.hider_for(result) if anonymous else str
    file = work.files[number]

    def hide_in_markdown(text: str) -> str:
        """To Markdown, `[hidden]: tests` defines a link, and the line would not be shown."""
        return hide(text).replace(HIDDEN, "«hidden»")

    has_markdown = anonymous and file.name.lower().endswith((".md", ".markdown", ".ipynb"))
    return Document(work, file, hide_in_markdown if has_markdown else hide, only_code).sections()
