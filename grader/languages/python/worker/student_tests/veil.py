"""Loads a version of the reference so that tests can call it, and cannot see its code.

The folder has only a stub for each module. Wherever Python would hand out one of the version's code
objects, a blank with the same signature comes instead, so `inspect`, `dis`, `mock` and tracebacks
all work, and give the same for every version. The real code is known only to an audit hook, which
nothing can remove or look into. That also refuses the ways round: `gc`, tracing, `ctypes` and other
programs. Native code that reads raw memory is beyond it.
"""

import gc
import marshal
import os
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from inspect import CO_VARARGS, CO_VARKEYWORDS
from types import (
    AsyncGeneratorType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    TracebackType,
)
from typing import Any, NoReturn

_ASK = "grader.veil"
_ATTRIBUTES: dict[str, type] = {
    "__code__": FunctionType,
    "gi_code": GeneratorType,
    "cr_code": CoroutineType,
    "ag_code": AsyncGeneratorType,
    "f_code": FrameType,
    "f_lasti": FrameType,
    "f_locals": FrameType,
    "tb_lasti": TracebackType,
}
_LOOKS_INSIDE = frozenset(
    "gc.get_objects gc.get_referents gc.get_referrers sys.addaudithook sys.settrace sys.setprofile "
    "sys.monitoring.register_callback ctypes.addressof ctypes.call_function ctypes.cdata "
    "ctypes.cdata/buffer ctypes.dlsym ctypes.PyObj_FromPtr ctypes.string_at "
    "ctypes.wstring_at".split()
)
_STARTS_PROGRAM = frozenset("subprocess.Popen os.exec os.posix_spawn os.spawn os.system".split())
_MOST_JUNK = 64


def load(file: str, namespace: dict[str, Any]) -> None:
    """Runs one of the version's modules. Each stub calls this."""
    answer: list[Any] = []
    sys.audit(_ASK, "load", (file, namespace), answer)
    module_code, imported = answer
    module_code()
    # A test of the student's own helper must cost only itself, and not its whole file.
    for name in imported:
        namespace.setdefault(name, _NotInTheReference())
    for name in sorted(namespace):
        namespace[name] = namespace.pop(name)


class _NotInTheReference:
    def __call__(self, *_args: object, **_kwargs: object) -> NoReturn:
        raise _NoSuchName

    def __iter__(self) -> Iterator[object]:
        """Gives `parametrize` no cases."""
        return iter(())


class _NoSuchName(BaseException):
    """Not an `Exception`, which a test might be expecting."""


def install(
    on_prying: Callable[[], None],
    modules: Mapping[str, str],
    constants: str,
    imported: Mapping[str, Sequence[str]],
    salt: int,
) -> None:
    """Hides each module's marshalled code, given by path. `constants` are every version's."""
    junk = _junk(salt, marshal.loads(bytes.fromhex(constants)))
    codes = {file: marshal.loads(bytes.fromhex(data)) for file, data in modules.items()}
    real = {name: vars(owner)[name] for name, owner in _ATTRIBUTES.items()}
    hook = _hook(codes, dict(imported), real, on_prying)
    vars(hook)["junk"] = junk
    for name, owner in _ATTRIBUTES.items():
        gc.get_referents(vars(owner))[0][name] = _stand_in(name)
    sys._clear_type_cache()
    # doctest turns tracing off when it ends, which is no attempt to trace.
    settrace = sys.settrace
    vars(sys)["settrace"] = lambda tracer: None if tracer is None else settrace(tracer)
    sys.addaudithook(hook)


def _junk(salt: int, constants: list[object]) -> list[object]:
    """Makes addresses and reference counts differ by run, as they otherwise would by version."""
    choose = random.Random(salt).randrange
    junk: list[object] = [[constant] * choose(_MOST_JUNK) for constant in constants]
    for size in range(0, 512, 16):
        junk.append([bytes(size) for _ in range(choose(_MOST_JUNK))])
    return [*junk, *((lambda: None, {}, [None]) for _ in range(choose(_MOST_JUNK)))]


def _stand_in(name: str) -> property:
    audit = sys.audit

    def get(owner: object) -> Any:
        answer: list[Any] = []
        audit(_ASK, name, (owner,), answer)
        return answer[0]

    def set_(owner: object, value: object) -> None:
        audit(_ASK, name, (owner, value), [])

    return property(get, set_)


def _hook(
    codes: dict[str, CodeType],
    imported: dict[str, Sequence[str]],
    real: dict[str, Any],
    on_prying: Callable[[], None],
) -> Callable[[str, tuple[Any, ...]], None]:
    """Makes the audit hook. It takes no code to a global name, since a test could rebind that."""
    files = frozenset(code.co_filename for code in codes.values())
    # The hook's own frames have the real code among their variables.
    veiled = files | {__file__}
    code_of, frame_now, function, ask = real["f_code"].__get__, sys._getframe, FunctionType, _ASK
    plain_names, starts_program = {name: name for name in ("load", *real)}, _STARTS_PROGRAM
    watched = _LOOKS_INSIDE | starts_program | {ask, "open"}
    type_of, generator = type, random.Random
    empty, var_args, var_keywords = (lambda: None).__code__, CO_VARARGS, CO_VARKEYWORDS

    def blank(code: CodeType) -> CodeType:
        count = code.co_argcount + code.co_kwonlyargcount
        count += (code.co_flags & var_args > 0) + (code.co_flags & var_keywords > 0)
        return empty.replace(
            co_argcount=code.co_argcount,
            co_posonlyargcount=code.co_posonlyargcount,
            co_kwonlyargcount=code.co_kwonlyargcount,
            co_varnames=code.co_varnames[:count],
            co_nlocals=count,
            co_flags=code.co_flags,
            co_name=code.co_name,
            co_qualname=code.co_qualname,
            co_filename=code.co_filename,
            co_firstlineno=1,
        )

    def attribute(name: str, owner: Any) -> Any:
        value = real[name].__get__(owner)
        if name not in ("f_lasti", "f_locals", "tb_lasti"):
            return blank(value) if value.co_filename in files else value
        if code_of(owner.tb_frame if name == "tb_lasti" else owner).co_filename in veiled:
            return {} if name == "f_locals" else 0
        return value

    def is_asked_by(*file_names: str) -> bool:
        frame: FrameType | None = frame_now()
        while frame and code_of(frame).co_filename not in file_names:
            frame = frame.f_back
        return frame is not None

    def is_prying(event: str, arguments: tuple[Any, ...]) -> bool:
        if event == "open":
            return _is_memory(arguments[0])
        if event == "gc.get_referrers":  # Hypothesis asks this about its random generators.
            return [type_of(target) for target in arguments[0]] != [generator]
        if event in starts_program:
            return not is_asked_by(*files)
        if event.startswith("ctypes."):  # Libraries such as NumPy use it.
            return not is_asked_by("<frozen importlib._bootstrap>", *files)
        return True

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in watched:
            return
        if event == ask:
            name, (owner, *values), answer = arguments
            name = plain_names[name]  # A subclass of `str` could equal one name, and then another.
            if name == "load":
                answer += function(codes[owner], values[0]), imported.get(owner, ())
            elif values:
                real[name].__set__(owner, values[0])
            else:
                answer.append(attribute(name, owner))
        elif is_prying(event, arguments):
            # Hypothesis traces a test that has failed already, in order to explain it.
            if "hypothesis" not in code_of(frame_now(1)).co_filename:
                on_prying()
            raise PermissionError("a test may only import the code and call it")

    return hook


def _is_memory(path: object) -> bool:
    if not isinstance(path, str | bytes | os.PathLike):
        return False
    resolved = os.path.realpath(os.fsdecode(path))
    return resolved.startswith("/proc/") and resolved.endswith("/mem")
