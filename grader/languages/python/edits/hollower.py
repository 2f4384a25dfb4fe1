"""Builds hollow copies of all the files of a piece of work, whether or not it imports them."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from posixpath import basename

from grader.core.notebook_file import is_notebook
from grader.core.values.decoding import read_python
from grader.languages.api import Assignment, Build, Submission
from grader.languages.capabilities.editing import FunctionName, Hollow, Hollower
from grader.languages.python.build import PythonBuild
from grader.languages.python.edits.hollow import computes_variables, functions_of, hollowed
from grader.languages.python.language import Python
from grader.sandbox.sandbox import Sandbox
from grader.scheme.hand_in import TEST_FILE


def hollower_of(
    work: PythonBuild, handed_in: Mapping[str, bytes], assignment: Assignment, sandbox: Sandbox
) -> Hollower:
    notebooks = {module.file: module for module in work.own_modules.values() if module.spans}
    trees = {file: module.tree for file, module in notebooks.items()}
    for file, data in handed_in.items():
        # Tests that students hand in stay whole, so that they fail the hollow work.
        is_tests = file != assignment.scheme.file and TEST_FILE.fullmatch(basename(file))
        if file.endswith(".py") and not is_notebook(data) and not is_tests:
            # A module that lies beside the reference may never be imported.
            with suppress(SyntaxError, ValueError):
                trees[file] = ast.parse(read_python(data).text)

    def build(hollow: Hollow) -> Build:
        files, cells = dict(handed_in), {}
        for file in [hollow.only.file] if hollow.only else trees:
            tree = hollowed(trees[file], hollow)
            if file in notebooks:
                cells[file] = notebooks[file].unparsed(tree)
            else:
                files[file] = f"{ast.unparse(tree) or 'pass'}\n".encode()
        copy = Python().build(Submission("hollow", files), assignment, sandbox)
        return copy.rewritten(cells) if cells else copy

    own = (file for file in trees if file not in assignment.provided)
    names = (FunctionName(file, name) for file in own for name, _ in functions_of(trees[file]))
    return Hollower([*dict.fromkeys(names)], any(map(computes_variables, trees.values())), build)
