"""The copy of grader that travels with an assignment, since no package index has it."""

import io
import re
import stat
import sys
import zipfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from importlib import metadata

from jinja2 import Environment, PackageLoader, StrictUndefined

from grader.checks.kinds import kind_of
from grader.scheme.model import Check
from grader.version import PACKAGE, packages

_FOR_STAFF_ONLY = ("adjustments", "authoring", "lms", "regrade", "review", "similarity")
_TO_CHECK_ONE = ("__init__", "check", "check_one", "find_work")
_TO_CHECK = "charset-normalizer click jinja2 msgspec psutil pygments pyyaml".split()


def grader_files() -> dict[str, bytes]:
    """Returns all that `check` needs, by paths that start with `grader/`."""
    parts = [PACKAGE / name for name in packages() if name not in _FOR_STAFF_ONLY]
    paths = [*PACKAGE.glob("*.py"), *(path for part in parts for path in part.rglob("*"))]
    return {
        f"grader/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(paths)
        if path.is_file()
        and path.parent.name != "__pycache__"
        and path.stem != "similarity"
        and (path.parent.name not in ("commands", "runs") or path.stem in _TO_CHECK_ONE)
    }


def zipped(files: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    """Makes an archive with no dates in it, so that the same files give the same bytes."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the modes are believed.
            entry.external_attr = (stat.S_IFREG | (0o755 if name in executable else 0o644)) << 16
            writer.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def requirements(imported: Iterable[str], checks: Iterable[Check]) -> bytes:
    """Writes a requirements file for the checks, and for staff code that imports these modules."""
    declared = {}
    # A checkout that was never installed has no metadata, and the newest versions will do.
    with suppress(metadata.PackageNotFoundError):
        for line in metadata.requires("grader") or ():
            if match := re.fullmatch(r"([\w-]+)>=[\d.]+", line):
                declared[match[1]] = line
    names = [*_TO_CHECK, *(name for spec in checks for name in kind_of(spec).libraries)]
    others = set(imported) - sys.stdlib_module_names - {"grader"}
    owners = metadata.packages_distributions() if others else {}
    names += [name.lower() for module in others for name in owners.get(module, ())]
    # Another version of Hypothesis would give a test other cases.
    declared["hypothesis"] = f"hypothesis=={metadata.version('hypothesis')}"
    return "".join(sorted({f"{declared.get(name, name)}\n" for name in names})).encode()


def fill_in(template: str, **values: object) -> bytes:
    environment = Environment(
        loader=PackageLoader("grader.bundle"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values).encode()
