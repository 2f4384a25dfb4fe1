"""Serves the app on loopback until it is interrupted."""

import logging
import secrets
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

import filelock
from waitress.server import create_server

from grader.core.errors import InputError
from grader.core.results.storage import STATE
from grader.records.final_marks import refresh
from grader.records.output_folder import require_marks_folder
from grader.review.app import create_app
from grader.review.classroom import Classroom
from grader.review.publisher import Publisher

HOST, USUAL_PORT = "127.0.0.1", 8770
_LARGEST_REQUEST = 1_000_000


def serve(out: Path, port: int | None, anonymous: bool, ready: Callable[[str], None]) -> str:
    """Calls `ready` with the address. At the end, returns why the output is behind, if it is."""
    require_marks_folder(out)
    room, token = Classroom(out), secrets.token_hex(16)
    with _only_app(out), _listen(port) as listener:
        refresh(out)  # The last app may have been killed before it had published.
        publisher = Publisher(out, lambda: (room.decisions.revision, room.stamps()))
        with closing(publisher), suppress(KeyboardInterrupt):
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)
            server = create_server(
                create_app(room, publisher, token, anonymous),
                sockets=[listener],
                max_request_body_size=_LARGEST_REQUEST,
                ident="grader",
            )
            ready(f"http://{HOST}:{listener.getsockname()[1]}/?token={token}")
            server.run()
    return publisher.trouble


def _listen(port: int | None) -> socket.socket:
    """Listens on `port`, or else on the usual one, under which a browser keeps unsent text."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = f"port {port} cannot be used: {error.strerror}"
        raise InputError(cause, "Choose another --port, or leave it out.") from error


def _only_app(out: Path) -> AbstractContextManager[filelock.BaseFileLock]:
    """Refuses a second app, which would not know where the first one's markers are."""
    try:
        return filelock.FileLock(out / STATE / "reviewing").acquire(blocking=False)
    except filelock.Timeout as error:
        advice = "Open the address that it printed, which any number of markers can share."
        raise InputError("`grader review` is already running for it", advice, out) from error
    except OSError as error:
        advice = "Review a copy of the folder that you can write to."
        raise InputError(f"cannot be written: {error.strerror}", advice, out) from error
