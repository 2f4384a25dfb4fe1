"""Keeps out everyone who was not given the address, and every other site in their browser."""

import hmac
import re

from flask import Request, Response

# Any port, since an SSH tunnel may have another at its near end.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    # Pictures of a board set their columns in a `style` attribute.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def why_refused(request: Request, token: str) -> str:
    """Says why a request is refused, or nothing if it may go on.

    The token is never in a cookie, which a browser would send to every other port of the machine.
    """
    host = request.headers.get("Host", "")
    if not _LOOPBACK.fullmatch(host):
        return "This app answers only at 127.0.0.1 or localhost. Use an SSH tunnel to reach it."
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return "This app takes requests only from its own pages."
    offered = (request.view_args or {}).get("token") or request.args.get("token", "")
    if not hmac.compare_digest(offered.encode(), token.encode()):
        return "Open the whole address that `grader review` printed. It changes at each start."
    return ""


def with_safe_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
