"""The routes. `/` is an empty frame, whose scripts read `/screens` and save to `/changes`."""

import io
import posixpath
from pathlib import Path
from typing import Any, get_args

from flask import Flask, Response, abort, g, request, send_file, send_from_directory
from werkzeug.exceptions import HTTPException

from grader.core.errors import GraderError, InputError, in_sentences
from grader.core.results.model import SubmissionResult
from grader.core.values.digest import short_digest
from grader.core.values.text import printable
from grader.records.output_folder import similarity_link
from grader.reports.hand_in.documents import is_pdf
from grader.reports.hand_in.files import Work, WorkFile
from grader.reports.hand_in.pdf import page_png
from grader.reports.student_page import student_page
from grader.review.actions import perform
from grader.review.actions.base import Conflict, Refusal
from grader.review.classroom import Classroom
from grader.review.guard import why_refused, with_safe_headers
from grader.review.navigation import Way, destination
from grader.review.presence import Presence, Viewer, marker_name
from grader.review.publisher import Publisher
from grader.review.screens.base import draw
from grader.review.screens.groups import group_screen, groups_screen
from grader.review.screens.lists import class_screen, queue_screen
from grader.review.screens.progress import history_screen, progress_screen
from grader.review.screens.shares import shares_screen
from grader.review.screens.submission import Focus, submission_screen
from grader.review.status import news_of, status_of
from grader.review.suggestions import suggestions

Json = dict[str, Any]

_STATIC = Path(__file__).with_name("static")
# Windows takes these from its registry, where they are often wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_NOWHERE = {
    "next": "That is the last submission",
    "previous": "That is the first submission",
    "unmarked": "No other submission is unmarked",
    "queued": "Nothing else is in the queue",
}


def create_app(room: Classroom, publisher: Publisher, token: str, anonymous: bool) -> Flask:
    """`anonymous` hides names from everyone. Without it, each marker chooses."""
    app, routes = Flask(__name__, static_folder=None), _Routes(room, publisher, token, anonymous)
    app.before_request(routes.begin)
    app.teardown_request(routes.end)
    app.after_request(with_safe_headers)
    for kind in Refusal, InputError, GraderError, OSError, HTTPException:
        app.register_error_handler(kind, _failure)
    app.get("/")(routes.frame)
    app.get("/static/<token>/<name>")(routes.asset)
    app.get("/screens/start")(routes.start)
    app.get("/screens/submissions/<handle>")(routes.submission)
    app.get(f"/screens/submissions/<handle>/<any({', '.join(get_args(Way))}):way>")(routes.move)
    app.get("/screens/<any(queue, class, groups, progress, history, shares):name>")(routes.overview)
    app.get("/screens/groups/<name>")(routes.group)
    app.get("/files/<handle>/<int:number>")(routes.download)
    app.get("/files/<handle>/<int:number>/<int:page>")(routes.pdf_page)
    app.get("/suggestions")(routes.suggest)
    app.get("/pages/<handle>")(routes.student_page)
    app.get("/similarity")(routes.similarity)
    app.post("/changes")(routes.change)
    app.post("/presence")(routes.heartbeat)
    return app


def _failure(error: Exception) -> tuple[Json, int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    status = 409 if isinstance(error, Conflict) else 400 if isinstance(error, Refusal) else 500
    return {"error": printable(in_sentences(error))}, status


class _Routes:
    def __init__(self, room: Classroom, publisher: Publisher, token: str, anonymous: bool) -> None:
        self.room, self.publisher, self.presence = room, publisher, Presence()
        self.token, self.always_anonymous = token, anonymous

    @property
    def viewer(self) -> Viewer:
        marker = self.room.spelling_of(marker_name(request.args.get("marker", "")))
        anonymous = self.always_anonymous or bool(request.args.get("anonymous"))
        return Viewer(marker, request.args.get("tab", ""), anonymous)

    @property
    def only(self) -> str:
        """Returns the one criterion that the marker is going through the class with, if any."""
        name = request.args.get("only", "")
        return name if name in self.room.merger.rubrics else ""

    def begin(self) -> Response | None:
        if cause := why_refused(request, self.token):
            return Response(cause, 403, mimetype="text/plain")
        g.has_lock = self.room.lock.acquire()
        self.room.follow_files()
        return None

    def end(self, _error: BaseException | None) -> None:
        if g.pop("has_lock", False):
            self.room.lock.release()

    def frame(self) -> str:
        return draw(
            "frame.html",
            self.room,
            self.viewer,
            token=self.token,
            folder=short_digest((str(self.room.out.resolve()), self.room.run.course.title)),
            has_similarity=bool(similarity_link(self.room.out)) and not self.always_anonymous,
        )

    def asset(self, token: str, name: str) -> Response:
        """Serves a file that may be cached, since its address is new at each start."""
        kind = _TYPES.get(Path(name).suffix)
        return send_from_directory(_STATIC, name, mimetype=kind, max_age=24 * 3600)

    def start(self) -> Json:
        """Opens the first submission that needs this marker."""
        ways: list[Way] = ["unmarked", "queued", "next"]
        found = next(filter(None, (self._destination("", way) for way in ways)), None)
        if not found:
            return self.overview("queue") | {"address": "queue"}
        return self._submission(self.room.run.by_id[found])

    def submission(self, handle: str) -> Json:
        if not (result := self.room.run.by_handle.get(handle)):
            return self._in_place_of_lost_submission()
        return self._submission(result)

    def _in_place_of_lost_submission(self) -> Json:
        """Goes on to other work, where keys wait since they were meant for the lost submission."""
        message = "The last regrade did not find that submission, so this is another."
        return self.start() | {"message": message, "went_nowhere": True}

    def move(self, handle: str, way: Way) -> Json:
        if not (result := self.room.run.by_handle.get(handle)):
            return self._in_place_of_lost_submission()
        if found := self._destination(result.id, way):
            return self._submission(self.room.run.by_id[found])
        shared = ", apart from any that others have open" if self._others() else ""
        share = self.room.share_of(self.viewer.marker, self.viewer.anonymous)
        is_part = len(share) < len(self.room.standings)
        message = f"{_NOWHERE[way]}{' in your share' if is_part else ''}{shared}."
        return self._submission(result) | {"message": message, "went_nowhere": True}

    def overview(self, name: str) -> Json:
        room, viewer, page = self.room, self.viewer, request.args.get("page", 1, int)
        if name == "queue":
            kind, everyone = request.args.get("kind", ""), bool(request.args.get("everyone"))
            html = queue_screen(
                room, viewer, kind, page, self._others(), everyone, "unasked" in request.args
            )
        elif name == "shares":
            html = shares_screen(room, viewer)
        elif name == "class":
            html = class_screen(room, viewer, request.args.get("search", ""), page, self._others())
        elif name == "groups":
            html = groups_screen(room, viewer, page)
        elif name == "history":
            html = history_screen(room, viewer, page)
        else:
            html = progress_screen(room, viewer)
        return self._screen(html)

    def group(self, name: str) -> Json:
        if name not in self.room.run.groups:
            abort(404, "Nobody is in that group now.")
        group, page = self.room.run.groups[name], request.args.get("page", 1, int)
        return self._screen(group_screen(self.room, self.viewer, group, page))

    def suggest(self) -> Json:
        return {"found": suggestions(self.room, self.viewer, request.args.get("typed", ""))}

    def student_page(self, handle: str) -> Response:
        final = self.room.standings[self._result(handle).id].final
        return self._named_page(
            student_page(self.room.run.course, final, self.room.run.hand_ins).encode()
        )

    def download(self, handle: str, number: int) -> Response:
        """Sends a file to be saved, and never to be shown at the app's own address."""
        if self.viewer.anonymous:
            abort(403, "The file may have names in it, and this marking is anonymous.")
        file, data = self._file(handle, number)
        name = " ".join(posixpath.basename(file.name).split())
        return send_file(io.BytesIO(data), "application/octet-stream", True, name)

    def pdf_page(self, handle: str, number: int, page: int) -> Response:
        _, data = self._file(handle, number)
        self.end(None)  # Other markers need not wait while it is drawn.
        if not (page and is_pdf(data) and (png := page_png(data, page))):
            abort(404, "That page cannot be drawn.")
        return Response(png, mimetype="image/png")

    def _file(self, handle: str, number: int) -> tuple[WorkFile, bytes]:
        work = Work(self._result(handle), self.room.run.hand_ins)
        if number >= len(work.files) or (data := work.read(work.files[number])) is None:
            abort(404, "The marks folder has no copy of that file.")
        return work.files[number], data

    def similarity(self) -> Response:
        if not (link := similarity_link(self.room.out)):
            abort(404, "There is no similarity report. `grader similarity` makes one.")
        return self._named_page((self.room.out / link).read_bytes())

    def change(self) -> Json:
        if not self.viewer.marker:
            raise Refusal("Give your name first, so that the change can be recorded under it.")
        edit = perform(request.get_data(), self.room, self.viewer)
        self.publisher.wake()
        reply = {"message": f"Saved. {edit.summary}.{edit.detail}"}
        # A submission's screen comes with the answer, which spares a tunnel a second trip.
        if not (result := self.room.run.by_handle.get(request.args.get("submission", ""))):
            return reply
        owners = {slot.owner for slot in edit.entries} & self.room.run.by_id.keys()
        if edit.undoes and len(owners) == 1:  # An undo is shown where it happened.
            result = self.room.run.by_id[owners.pop()]
        return reply | self._submission(result)

    def heartbeat(self) -> Json:
        """Notes where a tab is, and tells it what has happened meanwhile."""
        room, asked = self.room, request.args
        handle, seen, news = asked.get("submission", ""), asked.get("seen", 0, int), ""
        result = room.run.by_handle.get(handle)
        self.presence.note(self.viewer, result.id if result else "")
        if handle:
            news = news_of(
                room, handle, asked.get("version", ""), asked.get("marks_shown", ""), seen
            )
        elif (seen, asked.get("reading", 0, int)) != (len(room.decisions.changes), room.readings):
            news = "Marks have changed since this was drawn."
        return self._status() | {"news": news}

    def _result(self, handle: str) -> SubmissionResult:
        if handle not in self.room.run.by_handle:
            abort(404, "The last regrade did not find that submission.")
        return self.room.run.by_handle[handle]

    def _others(self) -> dict[str, str]:
        return self.presence.others(self.viewer)

    def _destination(self, start: str, way: Way) -> str | None:
        return destination(self.room, self.viewer, start, way, self.only, self._others())

    def _submission(self, result: SubmissionResult) -> Json:
        other = self._others().get(result.id, "")
        handle, asked = self.room.run.handle(result.id), request.args
        # The file that a tab has open says nothing about the next submission's.
        file = asked.get("file", type=int) if asked.get("file_of") == handle else None
        focus = Focus(self.only, file, asked.get("drawn", ""))
        html = submission_screen(self.room, self.viewer, result, focus, other)
        return self._screen(html, result.id) | {"address": f"submissions/{handle}"}

    def _screen(self, html: str, submission_id: str = "") -> Json:
        self.presence.note(self.viewer, submission_id)
        return self._status() | {"html": html}

    def _status(self) -> Json:
        return status_of(self.room, self.viewer, self.only, self.publisher.trouble)

    def _named_page(self, page: bytes) -> Response:
        """Serves a static page under its own policy, and apart from the app's storage."""
        if self.viewer.anonymous:
            abort(403, "That page has names on it, and this marking is anonymous.")
        policy = "sandbox allow-scripts; frame-ancestors 'none'"
        return Response(page, headers={"Content-Security-Policy": policy})
