"""The names that a source rule could find in Scala work."""

import re
import zipfile
from functools import cache

from grader.core.errors import GraderError
from grader.languages.api import Assignment
from grader.languages.scala.files import is_code, options_of, scala_reference
from grader.languages.scala.toolchain import find_toolchain

_WORD = re.compile(rb"[A-Za-z_]\w*")


def may_be_known(rule: str, assignment: Assignment) -> bool:
    """Returns False if a part of the name is in neither Scala's library nor the course's code."""
    if rule.startswith(("java.", "javax.")):
        return True
    try:
        library = _words_in(find_toolchain().library)
    except GraderError:
        return True  # With no compiler, no Scala is marked here.
    options = options_of(assignment.scheme)
    texts = [data for name, data in assignment.provided.items() if is_code(name)]
    if top := scala_reference(assignment):
        texts += [path.read_bytes() for path in (top, *top.rglob("*")) if is_code(path.name)]
    own = {word for text in texts for word in _WORD.findall(text)}
    own.update(name.encode() for names in options.names.values() for name in names)
    return all(part in library or part in own for part in rule.encode().split(b"."))


@cache
def _words_in(jars: tuple[str, ...]) -> frozenset[bytes]:
    """Reads the words in the jars' class files, among which is every name that they define."""
    words: set[bytes] = set()
    for jar in jars:
        with zipfile.ZipFile(jar) as archive:
            for name in archive.namelist():
                if name.endswith(".class"):
                    words.update(_WORD.findall(archive.read(name)))
    return frozenset(words)
