"""The trusted end of the protocol that every language's worker speaks.

One JSON object to a line; docs/adding-a-language.md lists the messages. Whatever arrives may have
been written by the student, so it is size-capped, validated, and only ever becomes plain data.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from functools import cache
from typing import Any, Literal, NoReturn, Self, TypeVar, cast

import msgspec
from msgspec import Struct

from grader.core.errors import GraderError
from grader.core.values import wire
from grader.core.values.wire import Wire
from grader.sandbox.host import HostFault
from grader.sandbox.process import Process, Stopped

Message = TypeVar("Message")
_FEW = 10
_UNWRITTEN = {"SyntaxError", "NotImplementedError", "CompileError"}
_SHOWN_FOLDER = "/home/student"
# An `OSError` with a class of its own, such as a missing file, is not the machine's doing.
_FILE_ERRORS = "OSError", "OperationalError", "IOException", "FileSystemException"
_decoder: Callable[..., msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Call(Struct, frozen=True, array_like=True):
    function: str
    args: list[Wire]
    kwargs: dict[str, Wire] = {}

    @property
    def is_variable(self) -> bool:
        """Tells whether it only reads the variable that `function` names."""
        return wire.VARIABLE in self.kwargs

    @property
    def size(self) -> tuple[int, str]:
        """Orders calls from the simplest."""
        text = repr((self.args, self.kwargs))
        return len(text), text


UNDEFINED_BEHAVIOUR, CRASH = "undefined behaviour", "fatal signal"
"""Types of `Raised` for a sanitizer's finding and a fatal signal. The message is a verb phrase."""


class Raised(Struct, frozen=True):
    types: list[str]
    """The exception's class, then its bases."""
    message: str
    frames: list[tuple[str, int, str]] = []
    """File, line and function, in the student's own code only."""

    def is_one_of(self, names: Collection[str]) -> bool:
        """Returns True for one of these exceptions. Broken or unwritten code is no `Exception`."""
        types = set(self.types)
        return not types.isdisjoint(names) and not (types & _UNWRITTEN).difference(names)


class Reply(Struct, frozen=True, omit_defaults=True, gc=False):
    """How one call ended. With none of `raised`, `missing` and `signature`, it returned."""

    value: Wire = None
    raised: Raised | None = None
    missing: list[str] | None = None
    """There is no such function; these are the names that do exist."""
    signature: str | None = None
    """The arguments do not fit this, the student's own signature."""
    printed: str = ""
    arguments: list[Wire] | None = None
    """As they were after the call, if that was asked for."""
    limit: Literal["memory", "scratch", "result"] | None = None
    endless_loop: tuple[str, int] | None = None
    """The file and line of a loop that the call is proved never to leave."""
    callback: tuple[int, list[Wire], dict[str, Wire]] | None = None
    drew: tuple[str, ...] = ()
    """The ways in which it drew on fixed dice."""

    @property
    def returned(self) -> bool:
        return self.raised is None and self.missing is None and self.signature is None


class EndlessLoop(Stopped):
    """The worker was stopped early, having proved that it would run out of time."""

    def __init__(self, file: str, line: int) -> None:
        cause = f"the loop at line {line} of {file[:200]} keeps coming back to the same values"
        super().__init__(f"would never end: {cause}", "CPU time")
        self.file, self.line = file, line


CallbackHandler = Callable[[int, list[Wire], dict[str, Wire]], dict[str, Wire]]


def calls_request(calls: Sequence[Call], **options: object) -> bytes:
    rows = [(call.function, call.args, call.kwargs) for call in calls]
    # With no JSON object but each call's keywords, the arguments need no decoding, which
    # saves a quarter of the time that small cases take.
    untagged = _encode(rows).count("{") == len(rows)
    return _encode({"do": "calls", "calls": rows, "untagged": untagged, **options}).encode()


def lookup_request(name: str) -> bytes:
    return _encode({"do": "lookup", "name": name}).encode()


def host_fault_behind(error_type: str, message: str) -> HostFault | None:
    """Names the trouble on the machine that would look like this exception from inside."""
    if error_type == "KeyboardInterrupt":
        return "signal"
    if error_type == "RuntimeError" and "can't start new thread" in message:
        return "threads"
    return "files" if error_type in _FILE_ERRORS else None


def with_fixed_folder(output: str, process: Process) -> str:
    """Gives the process's folder one name in what was printed. It has another each time."""
    return output.replace(process.folder, _SHOWN_FOLDER)


class Worker:
    def __init__(self, process: Process, functions: Set[str] = frozenset()) -> None:
        """`functions` are those that the scheme asks for: none is a misspelling of another."""
        self.process, self._functions = process, functions
        try:
            if self.receive(str) != "ready":
                self.garbled()
        except Stopped as stopped:
            # No student code has run yet.
            cause = f"it {stopped.what_happened}. {stopped.printed}".strip()
            raise GraderError(f"A worker did not start: {cause}") from None

    def send(self, message: object) -> None:
        self.process.send(_encode(message).encode())

    def receive(self, kind: type[Message]) -> Message:
        return self.parse(self.process.receive(), kind)

    def parse(self, line: bytes, kind: type[Message]) -> Message:
        try:
            try:
                return cast(Message, _decoder(kind).decode(line))
            except msgspec.DecodeError:
                # msgspec refuses lone surrogates, which are valid in Python strings.
                return msgspec.convert(json.loads(line), kind)
        except (ValueError, msgspec.ValidationError, RecursionError):
            self.garbled()

    def _parse_replies(self, lines: list[bytes]) -> Iterable[Reply]:
        try:
            return list(map(_decoder(Reply).decode, lines))
        except (ValueError, msgspec.DecodeError, RecursionError):
            # One at a time, so that those before a bad one still count.
            return (self.parse(line, Reply) for line in lines)

    def garbled(self) -> NoReturn:
        self.process.stop("wrote to the pipe that carries its answers")

    def replies(
        self, request: bytes, count: int, on_callback: CallbackHandler | None = None
    ) -> Iterator[Reply]:
        """Sends a batch, and yields a reply for each call until the worker is `Stopped`."""
        self.process.send(request)
        self.process.begin_call()
        while count:
            answered = count
            for reply in self._parse_replies(self.process.receive_many(count, count > _FEW)):
                if reply.callback:
                    self.send((on_callback or self._no_callback)(*reply.callback))
                    continue
                if reply.endless_loop:
                    self.process.close()
                    raise EndlessLoop(*reply.endless_loop)
                if reply.limit:
                    self.reached_limit(reply.limit, reply.printed)
                if reply.missing:
                    others = [name for name in reply.missing if name not in self._functions]
                    reply = msgspec.structs.replace(reply, missing=others)
                if reply.printed:
                    printed = with_fixed_folder(reply.printed, self.process)
                    reply = msgspec.structs.replace(reply, printed=printed)
                if reply.raised:
                    self.suspect_host(reply.raised)
                count -= 1
                if not count:
                    self.process.settle()
                yield reply
            if count < answered:
                self.process.begin_call()

    def ask(self, message: object, on_callback: CallbackHandler | None = None) -> Reply:
        return next(self.replies(_encode(message).encode(), 1, on_callback))

    def _no_callback(self, *_: object) -> NoReturn:
        self.garbled()

    def suspect_host(self, raised: Raised) -> None:
        if fault := host_fault_behind(raised.types[0] if raised.types else "", raised.message):
            self.process.note_host_fault(fault)

    def reached_limit(self, limit: str, printed: str = "") -> NoReturn:
        """Stops the worker, which has reported that it reached one of its limits."""
        if limit == "memory":
            self.process.out_of_memory()
        if limit == "scratch":
            self.process.out_of_space()
        self.too_large(printed[:200])

    def decode(self, value: Wire, *hooks: Callable[..., Any]) -> Any:
        """Decodes a value, with the hooks of `wire.decode`."""
        try:
            return wire.decode(value, *hooks)
        except wire.WireError as error:
            self.too_large(str(error))

    def too_large(self, why: str) -> NoReturn:
        self.process.stop(f"returned a value that cannot be checked: {why}", "result size")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.close()
