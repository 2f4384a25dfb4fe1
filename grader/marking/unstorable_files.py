"""Files that were handed in under names that this machine cannot put in a worker's folder."""

import dataclasses
from posixpath import basename

from grader.languages.api import Assignment, Language, Submission
from grader.sandbox import file_names


def without_unstorable(
    submission: Submission, language: Language, assignment: Assignment
) -> tuple[Submission, list[str]]:
    """Leaves such data files out. Also lists those of them that the code may need."""
    if not file_names.IGNORES_CASE:
        return submission, []
    files = submission.files
    data = [name for name in files if not language.is_code(name)]
    code = b" ".join(files[name] for name in files.keys() - data).decode(errors="replace")
    taken = {file_names.place_on_disk(name): name for name in assignment.provided}
    left_out = []
    for name in sorted(data, key=lambda name: (basename(name) not in code, name)):
        holder = taken.setdefault(file_names.place_on_disk(name), name)
        if holder != name or not file_names.is_storable(name):
            left_out.append(name)
    if not left_out:
        return submission, []
    kept = {name: content for name, content in files.items() if name not in left_out}
    needed = [name for name in left_out if basename(name) in code]
    return dataclasses.replace(submission, files=kept), needed


def unstorable_work(needed: list[str]) -> str:
    """Says why lost marks cannot stand, or nothing if the work needs no file that was left out."""
    if not needed:
        return ""
    return (
        f"The work uses {needed[0]}, and this machine cannot keep a file of that name beside the "
        "others. Mark it on Linux."
    )
