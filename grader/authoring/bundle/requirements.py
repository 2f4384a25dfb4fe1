"""The libraries that a bundle or an autograder installs: those that the reference loaded."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from types import ModuleType

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from grader.checks.kinds import kind_of
from grader.checks.planned import PlannedCheck
from grader.checks.suites.plan import suites_of
from grader.sandbox.interpreter import site_folders
from grader.scheme.checks import Check
from grader.scheme.staff_reads import is_staff

FOR_CHECKING = "click jinja2 msgspec psutil pygments pyyaml".split()
"""The distributions that `grader check` itself imports."""
_DEPENDS_ON_PLATFORM = re.compile(r"sys_platform|platform_|os_name")


@dataclass(frozen=True)
class Requirements:
    text: bytes
    """A requirements file for pip."""
    notes: list[str]
    """For staff: the libraries that pip may not find."""


def requirements_for(
    loaded: Iterable[str], checks: Iterable[Check], ours: Iterable[str], exact: bool
) -> Requirements:
    """Lists `ours`, which grader needs, and the distributions of the `loaded` top-level modules.

    The latter are held to the versions here: `exact` ones, or else later patches too.
    """
    modules = set(loaded) - sys.stdlib_module_names - {"grader"}
    owners = metadata.packages_distributions() if modules else {}
    names = {name for module in modules for name in owners.get(module, ())}
    names.update(name for spec in checks for name in kind_of(spec).libraries)
    installed = {canonicalize_name(name): metadata.distribution(name) for name in names}
    lines = {name: f"{name}{_minimum_version(name)}" for name in map(canonicalize_name, ours)}
    for name in installed.keys() - _for_this_platform(installed.values()):
        # Any other version of Hypothesis would give a test other cases.
        lines[name] = name + _pin(Version(installed[name].version), exact or name == "hypothesis")
    notes = [
        f"The checks load `{module}`, which pip did not install, so it will be missing elsewhere. "
        "List it under `provide`."
        for module in sorted(modules - owners.keys())
        if _is_installed(module)
    ]
    notes += [
        f"{name} was installed from a folder or an address, but pip will look for it in the "
        "package index. If it is not there, list its modules under `provide`."
        for name, distribution in sorted(installed.items())
        if distribution.read_text("direct_url.json")
        and "conda" not in (distribution.read_text("INSTALLER") or "")
    ]
    heading = f"# Chosen with Python {sys.version_info.major}.{sys.version_info.minor}."
    return Requirements("\n".join([heading, *sorted(lines.values()), ""]).encode(), notes)


def libraries_of_suites(checks: Iterable[PlannedCheck]) -> set[str]:
    """Lists what planning found that the suites need, pytest's plugins included."""
    suites = suites_of(checks)
    return {name.partition(".")[0] for s in suites for name in (*s.libraries, *s.plugins)}


def _pin(version: Version, exact: bool) -> str:
    """Writes a specifier, with no local part such as `+cpu`, which an index does not have."""
    if exact or version.public != version.base_version or version.epoch:
        return f"=={version.public}"
    return f"~={version.major}.{version.minor}.{version.micro}"


def _minimum_version(name: str) -> str:
    # A checkout that was never installed has no metadata, and the newest versions will do.
    with suppress(metadata.PackageNotFoundError):
        for requirement in map(Requirement, metadata.requires("grader") or ()):
            if canonicalize_name(requirement.name) == name and not requirement.marker:
                return str(requirement.specifier)
    return ""


def _for_this_platform(distributions: Iterable[metadata.Distribution]) -> set[str]:
    """Names what the libraries require only on some systems. There, pip installs it anyway."""
    here: set[str] = set()
    everywhere: set[str] = set()
    for distribution in distributions:
        for line in distribution.requires or ():
            with suppress(InvalidRequirement):
                requirement = Requirement(line)
                if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                    names = here if _DEPENDS_ON_PLATFORM.search(line) else everywhere
                    names.add(canonicalize_name(requirement.name))
    return here - everywhere


def _is_installed(module: str) -> bool:
    return any(
        (folder / module).is_dir() or (folder / f"{module}.py").is_file()
        for folder in map(Path, site_folders())
    )


class _ImportRecorder:
    """A finder that finds nothing, and notes each module that staff code asks for."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> None:
        if is_staff(sys._getframe(1)):
            self.names.add(name.partition(".")[0])


@contextmanager
def imports_by_staff_code() -> Iterator[set[str]]:
    """Collects what tests and validators import in this process, even through another library."""
    recorder = _ImportRecorder()
    sys.meta_path.insert(0, recorder)
    try:
        yield recorder.names
    finally:
        sys.meta_path.remove(recorder)
