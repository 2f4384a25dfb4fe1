"""Which grader this is, down to its source, which in a checkout changes between versions."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from grader import __version__
from grader.values.digest import short_digest

PACKAGE = Path(__file__).resolve().parent
# Listed by what is left out, so that a new package counts until someone says otherwise.
_DECIDE_NO_AUTOMATIC_MARK = (
    "adjustments authoring bundle cli lms reports review runs similarity".split()
)


def packages() -> list[str]:
    """Lists grader's own packages. The demo's answers, in `bundled`, are not one."""
    return sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


@cache
def code_digest(*names: str) -> str:
    """Hashes every file of these packages."""
    paths = sorted(path for name in names for path in (PACKAGE / name).rglob("*.*"))
    files = [path for path in paths if "__pycache__" not in path.parts and path.is_file()]
    return short_digest([sha256(path.read_bytes()).digest() for path in files])


@cache
def grader_version() -> str:
    """Returns the version, with a digest of the code that decides automatic marks."""
    deciding = [name for name in packages() if name not in _DECIDE_NO_AUTOMATIC_MARK]
    return f"{__version__}+{code_digest(*deciding)[:8]}"
