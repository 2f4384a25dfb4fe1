"""Which of the pytest plugins that staff have installed a suite is run with."""

import re
from collections.abc import Iterable
from importlib import metadata

from grader.languages.python.loading.imports import is_library
from grader.languages.python.suites.surveying import Surveyor

_PASSIVE = {
    "_hypothesis_pytestplugin": b"hypothesis",
    "anyio": b"anyio",
    "platformdirs": b"platformdirs",
    "pytest_asyncio": b"async",
    "pytest_check": b"",  # Without it, a library's soft assertions would pass any work.
    "pytest_cov": b"cov",
    "pytest_mock": b"mock",
    "pytest_order": b"order",
    "pytest_timeout": b"",
    "xdist": b"xdist",
}
"""The plugins that do nothing unasked, each with a word that a suite needs in order to ask."""


def installed_plugins() -> tuple[str, ...]:
    """Returns the module of each plugin that pytest would find here."""
    return tuple(sorted({plugin.module for plugin in metadata.entry_points(group="pytest11")}))


def are_passive(plugins: Iterable[str]) -> bool:
    return all(plugin.partition(".")[0] in _PASSIVE for plugin in plugins)


def without_idle_plugins(plugins: tuple[str, ...], files: Iterable[bytes]) -> tuple[str, ...]:
    """Leaves out each passive plugin that no file mentions, so no other machine needs it."""
    text = b"\n".join(files)
    return tuple(name for name in plugins if _PASSIVE.get(name.partition(".")[0], b"") in text)


def require_importable_plugins(surveyor: Surveyor) -> None:
    """Refuses a plugin that staff's pytest would load, and that a worker could not."""
    settings = surveyor.course.files.get(surveyor.course.settings, b"").decode(errors="replace")
    blocked = re.findall(r"\bno:([\w.-]+)", settings)
    for plugin in metadata.entry_points(group="pytest11"):
        if plugin.name not in blocked and not is_library(plugin.module.partition(".")[0]):
            cause = f"the pytest plugin `{plugin.name}` is not in site-packages, where workers look"
            advice = (
                "Install it without `-e` or PYTHONPATH. If the tests have no need of it, add "
                f"`addopts = -p no:{plugin.name}` to a pytest.ini beside the scheme."
            )
            raise surveyor.request.error(cause, advice)
