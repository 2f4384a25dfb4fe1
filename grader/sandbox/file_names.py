"""Which names this machine's disk cannot hold. Work may have been written on another system."""

import re
import sys

IS_WINDOWS = sys.platform == "win32"
IGNORES_CASE = sys.platform in ("win32", "darwin")
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\\x00-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)', re.IGNORECASE
)


def is_storable(path: str) -> bool:
    return not (IS_WINDOWS and _NOT_ON_WINDOWS.search(path))


def place_on_disk(path: str) -> str:
    """Returns a key that is the same for two paths if this machine takes them for one file."""
    return path.casefold() if IGNORES_CASE else path
