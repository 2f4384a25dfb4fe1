"""The copy of grader that travels with an assignment, since no package index has it."""

import io
import stat
import zipfile
from collections.abc import Collection, Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from grader.scheme.backups import is_backup
from grader.version import PACKAGE, packages

_FOR_STAFF_ONLY = ("adjustments", "authoring", "lms", "regrade", "review", "similarity")
_TO_CHECK_ONE = ("__init__", "check", "check_one", "find_work")


def grader_files() -> dict[str, bytes]:
    """Returns all that `check` needs, by paths that start with `grader/`."""
    parts = [PACKAGE / name for name in packages() if name not in _FOR_STAFF_ONLY]
    paths = [*PACKAGE.glob("*.py"), *(path for part in parts for path in part.rglob("*"))]
    return {
        f"grader/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in sorted(paths)
        if path.is_file()
        and not is_backup(path.relative_to(PACKAGE).as_posix())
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


def fill_in(template: str, **values: object) -> bytes:
    environment = Environment(
        loader=PackageLoader("grader.bundle"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values).encode()
