"""Turns a report of the address or undefined-behaviour sanitizer into a line and a few words."""

import re
from collections.abc import Mapping
from posixpath import normpath

from grader.core.errors import GraderError
from grader.languages.protocol.worker import UNDEFINED_BEHAVIOUR, Raised

FLAGS = (
    *("-g", "-O0", "-w", "-fsanitize=address,undefined", "-D_GLIBCXX_ASSERTIONS"),
    # No sanitizer of gcc's sees a variable that was never set, but junk in it changes the output.
    "-ftrivial-auto-var-init=pattern",
)
ENVIRONMENT = {
    # The leak checker would have to trace the process, which the sandbox does already.
    "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=16:print_legend=0:handle_abort=1:"
    "allocator_may_return_null=1:detect_stack_use_after_return=1:malloc_context_size=8",
}
_UNDEFINED = re.compile(r"^([^\n:]{1,200}):(\d+):\d+: runtime error: (.*)", re.MULTILINE)
_ADDRESS = re.compile(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)")
_CANNOT_START = re.compile(r"Shadow memory range interleaves|ReserveShadowMemoryRange failed")
_FRAME = re.compile(r"^ +#\d+ 0x\w+ in (.{1,500}?) (\S+?):(\d+)(?::\d+)?$", re.MULTILINE)
_VARIABLE = re.compile(r"'([^'\n]+)'[^\n']* <== Memory access.*|global variable '([^'\n]+)'")
_BEFORE = re.compile(r"underflows this variable|bytes (to the left of|before)")
_ADDRESS_ERRORS = {
    "heap-use-after-free": "{uses} memory that has been freed",
    "double-free": "frees memory that has been freed already",
    "free": "frees memory that did not come from `malloc` or `new`",
    "alloc-dealloc-mismatch": "frees memory in a way that does not match how it was allocated",
    "stack-overflow": "overflows the stack, by endless recursion or a very large local array",
    "stack-use-after-return": "{uses} a local variable of a function that has returned",
    "stack-use-after-scope": "{uses} a local variable after the end of its block",
    "SEGV": "{uses} through a pointer that points at nothing",
    "FPE": "divides by zero",
    "ABRT": "aborts the program, by a failed assertion or an exception that is not caught",
}
_UNDEFINED_ERRORS = {
    r"index (-?\d+) out of bounds for type '[^\[]*\[(\d+)\].*": r"uses index \1 of an array of \2",
    r"(?:store to|load of|member \w+ \w+|reference binding to) null pointer.*": (
        "uses a null pointer"
    ),
    r"division by zero": "divides by zero",
    r"signed integer overflow: (.*) cannot be represented in type '(.*)'": (
        r"works out \1, which does not fit in `\2`"
    ),
}
_Frames = list[tuple[str, int, str]]


def first_error(errors: str, sources: Mapping[str, str]) -> Raised | None:
    """Returns what went wrong first. Its message completes "Line 12 ..."."""
    if _CANNOT_START.search(errors):
        raise GraderError("AddressSanitizer cannot start on this machine.")
    address, undefined = _address_error(errors, sources), _undefined_behaviour(errors, sources)
    if not address or not undefined:
        return address or undefined
    # Where both speak of one line, only AddressSanitizer knows the variable's name.
    lines = [[frame[:2] for frame in error.frames[-1:]] for error in (address, undefined)]
    is_better = not lines[1] or (lines[0] == lines[1] and "`" in address.message)
    return address if is_better else undefined


def _undefined_behaviour(errors: str, sources: Mapping[str, str]) -> Raised | None:
    if not (found := _UNDEFINED.search(errors)):
        return None
    said = re.sub(r" ?0x\w+", "", found[3][:300])
    message = f"has undefined behaviour: {said}"
    for pattern, words in _UNDEFINED_ERRORS.items():
        if known := re.fullmatch(pattern, said):
            message = known.expand(words)
    file = _own_file(found[1], sources)
    return Raised([UNDEFINED_BEHAVIOUR], message, [(file, int(found[2]), "")] if file else [])


def _address_error(errors: str, sources: Mapping[str, str]) -> Raised | None:
    if not (found := _ADDRESS.search(errors)):
        return None
    kind, report = found[1], errors[found.start() :]
    uses = "writes" if "WRITE" in report else "reads"
    message = _ADDRESS_ERRORS.get(kind, f"has a memory error ({kind})").format(uses=uses)
    if "buffer-" in kind:
        variable = _VARIABLE.search(report)
        block = "a block from `malloc` or `new`" if kind.startswith("heap") else "an array"
        name = variable and (variable[1] or variable[2])
        target = f"`{name}`" if name and name.isidentifier() else block
        # Between two variables, the report speaks of each in turn.
        about = report[max(variable.start() - 40, 0) : variable.end()] if variable else report
        side = "before the start" if _BEFORE.search(about) else "past the end"
        message = f"{uses} {side} of {target}"
    elif kind == "ABRT" and "__n < this->size()" in errors:
        message = "uses an index past the end of a container"
    elif thrown := re.search(r"after throwing an instance of '(.{1,100})'", errors):
        message = f"throws `{thrown[1]}`, and nothing catches it"
    return Raised([UNDEFINED_BEHAVIOUR], message, _frames(report, sources))


def _frames(report: str, sources: Mapping[str, str]) -> _Frames:
    """Lists the student's frames of the first stack in the report, outermost first."""
    stack = report[report.find("#0") - 4 :].partition("\n\n")[0]
    return [
        (file, int(line), function.partition("(")[0])
        for function, path, line in reversed(_FRAME.findall(stack))
        if (file := _own_file(path, sources))
    ]


def _own_file(path: str, sources: Mapping[str, str]) -> str | None:
    """Finds the source that a report means. A frame's path is cut at its last space."""
    path = f"/{normpath(path)}"
    names = (name for name in sources if path.endswith(f"/{name.rpartition(' ')[2]}"))
    exact = (name for name in sources if path.endswith(f"/{name}"))
    return None if path.startswith("//usr/") else max([*exact, *names], key=len, default=None)
