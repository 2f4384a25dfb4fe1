"""The staff's own Python (support file, tests, reference), run in the trusted process."""

import io
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from weakref import WeakKeyDictionary

from grader.core.errors import InputError
from grader.core.values.decoding import read_python
from grader.scheme.staff_reads import Reads, is_library, listen, recording

READS_ON_IMPORT: WeakKeyDictionary[ModuleType, Reads] = WeakKeyDictionary()


@contextmanager
def importing_from(*folders: Path) -> Iterator[None]:
    """Makes the folders importable, then forgets what was imported, so no state carries over."""
    listen()
    entries = [str(folder.resolve()) for folder in folders]
    path, modules, no_bytecode = sys.path[:], set(sys.modules), sys.dont_write_bytecode
    sys.path[:0], sys.dont_write_bytecode = entries, True
    try:
        yield
    finally:
        added = [str(entry) for entry in sys.path if entry and entry not in path] + entries
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode
        for name in set(sys.modules) - modules:
            file = getattr(sys.modules[name], "__file__", None) or ""
            is_ours = name.partition(".")[0] == "grader"
            # An installed library may be editable, and so lie anywhere.
            is_staff = file.startswith(tuple(added)) and not is_library(file)
            if is_staff and not is_ours:
                del sys.modules[name]


def load_module(
    path: Path,
    *also_from: Path,
    names: Mapping[str, object] = {},
    code_in: Callable[[bytes], str] = lambda data: read_python(data).text,
) -> ModuleType:
    """Runs a staff file as a new module, which starts with these `names`."""
    path = path.resolve()
    module = ModuleType(f"grader_staff_{path.stem}")
    vars(module).update(names, __file__=str(path))
    top = path.parent
    while top != top.parent and (top / "__init__.py").is_file():
        top = top.parent
    if top != path.parent:
        module.__package__ = ".".join(path.parent.relative_to(top).parts)
        also_from = (*also_from, top)
    # Dataclasses and type hints look their module up by name.
    sys.modules[module.__name__] = module
    stdin, sys.stdin = sys.stdin, io.StringIO()
    try:
        with (
            importing_from(path.parent, *also_from),
            redirect_stdout(io.StringIO()),
            recording(READS_ON_IMPORT.setdefault(module, {})),
        ):
            exec(compile(code_in(path.read_bytes()), path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise staff_error(error, path, "importing it") from error
    finally:
        sys.stdin = stdin
    return module


def staff_error(error: BaseException, path: Path, doing: str) -> InputError:
    """Reports an exception in staff code, at the last line of `path` that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename) == path.resolve()]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    cause = f"{doing} raised {type(error).__name__}: {error}"
    return InputError(cause, "Mend this file, then run the command again.", path, line or 1)
