"""The copy of grader that travels with an assignment, since no package index has it."""

import io
import re
import stat
import zipfile
from collections.abc import Collection, Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from grader.core.version import PACKAGE, packages
from grader.scheme.backups import is_backup

_FOR_STAFF_ONLY = re.compile(
    r"(authoring/(audit|init)|lms|marking/regrade|records|review|similarity)/"
    r"|reports/templates/similarity"
    r"|commands/(cli/subcommands/)?(?!(__init__|check|check_one|find_work)\.py)\w+\.py"
)


def grader_files() -> dict[str, bytes]:
    """Returns all that `check` needs, by paths that start with `grader/`."""
    inside = (path for name in packages() for path in (PACKAGE / name).rglob("*"))
    paths = {
        path.relative_to(PACKAGE).as_posix(): path for path in (*PACKAGE.glob("*.py"), *inside)
    }
    return {
        f"grader/{name}": path.read_bytes()
        for name, path in sorted(paths.items())
        if path.is_file() and not is_backup(name) and not _FOR_STAFF_ONLY.match(name)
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
        loader=PackageLoader("grader.authoring.bundle"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values).encode()
