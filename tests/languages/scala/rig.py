from grader.core.errors import GraderError
from grader.languages.scala.toolchain import find_toolchain
from helpers import unavailable

COMPILERS = ["scala2", "scala3"]


def need_compiler():
    try:
        find_toolchain()
    except GraderError as error:
        unavailable(str(error))


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def by_id(result):
    assert result.status == "graded", result.reason
    return {check.id: check for check in result.checks}


def lost(result):
    """The message of each check that did not pass."""
    return {
        name: check.message for name, check in by_id(result).items() if check.status != "passed"
    }
