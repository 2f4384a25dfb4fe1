"""The number of cores that a worker is told of."""

import os

_CORES = 4


def fix_core_count() -> None:
    """Reports the same cores everywhere, since the true count varies with `--jobs`."""
    sysconf = vars(os).get("sysconf", int)
    counts = "SC_NPROCESSORS_ONLN", "SC_NPROCESSORS_CONF"
    fixed = {
        "cpu_count": lambda: _CORES,
        "process_cpu_count": lambda: _CORES,
        "sched_getaffinity": lambda _: set(range(_CORES)),
        "sysconf": lambda name: _CORES if name in counts else sysconf(name),
    }
    vars(os).update({name: function for name, function in fixed.items() if hasattr(os, name)})
