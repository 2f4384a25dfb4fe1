"""Which grader this is, down to its source, which in a checkout changes between versions."""

import os
from functools import cache
from hashlib import sha256
from pathlib import Path

from grader import __version__

PACKAGE = Path(__file__).resolve().parents[1]
# Listed by what is left out, so that a new package counts until someone says otherwise.
_DECIDE_NO_AUTOMATIC_MARK = "authoring commands lms records reports review similarity".split()


def packages() -> list[str]:
    """Lists grader's own packages. The demo's answers, in `bundled`, are not one."""
    return sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


@cache
def code_digest(*names: str) -> str:
    """Hashes every file of these packages."""
    # Every command pays for this, and with pathlib it takes twice as long.
    digest = sha256()
    for name in names:
        for folder, inner, files in os.walk(PACKAGE / name):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for file in sorted(files):
                with open(os.path.join(folder, file), "rb", buffering=0) as stream:
                    digest.update(sha256(stream.read()).digest())
    return digest.hexdigest()


@cache
def grader_version() -> str:
    """Returns the version, with a digest of the code that decides automatic marks."""
    deciding = [name for name in packages() if name not in _DECIDE_NO_AUTOMATIC_MARK]
    return f"{__version__}+{code_digest(*deciding)[:8]}"
