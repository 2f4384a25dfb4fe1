"""Which guards this machine has."""

import os
import sys
from functools import cache

from msgspec import Struct

from grader.core.errors import InputError, suggest

TIERS = ("full", "seccomp", "portable")


class Isolation(Struct, frozen=True):
    forks: bool = False
    landlock: int = 0
    seccomp: bool = False
    separate_user: bool = False

    @property
    def tier(self) -> str:
        if not self.seccomp:
            return "portable"
        return "full" if self.landlock else "seccomp"

    def __str__(self) -> str:
        guards = [f"Landlock {self.landlock}"] if self.landlock else []
        if self.seccomp:
            guards.append("seccomp")
        if self.separate_user:
            guards.append("a separate user")
        if self.seccomp:
            return f"{self.tier} ({' and '.join(guards)})"
        return f"portable ({' and '.join([*guards, 'time, memory and output limits only'])})"


def probe() -> Isolation:
    """Finds the strongest isolation here, or the lower tier that GRADER_ISOLATION names."""
    ceiling = os.environ.get("GRADER_ISOLATION") or "full"
    if ceiling not in TIERS:
        raise InputError(f"GRADER_ISOLATION cannot be `{ceiling}`", suggest(ceiling, TIERS))
    return _probe(ceiling)


@cache
def _probe(ceiling: str) -> Isolation:
    if sys.platform != "linux" or ceiling == "portable":
        return Isolation()
    from grader.sandbox import landlock, seccomp

    version = landlock.abi() if ceiling == "full" else 0
    return Isolation(True, version, seccomp.available(), not version and os.geteuid() == 0)
