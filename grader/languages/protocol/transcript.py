"""What one run of a whole program left behind, on its screen and in its folder."""

from msgspec import Struct


class Transcript(Struct, frozen=True, omit_defaults=True):
    screen: str = ""
    """Its standard output, with a mark round each prompt and where each line was read."""
    errors: str = ""
    """The end of its standard error."""
    status: int = 0
    files: dict[str, bytes | None] = {}
    """Those that it made or changed, by their paths. None for one that it removed."""
