"""Serving the marking page to this computer alone, and only to a browser that has the token."""

import asyncio
import json
import logging
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.digests import value_digest
from ensemble_lab._teaching.classroom.marking.actions import ACTIONS
from ensemble_lab._teaching.classroom.marking.answer import Conflict
from ensemble_lab._teaching.classroom.marking.assignment import Assignment, GradebookUnavailable
from ensemble_lab._teaching.classroom.publish.rich_text import FORMULA_CSS
from ensemble_lab._teaching.markup import templates

#: A browser keeps unsaved work by port, so a restart on the same one finds it again.
USUAL_PORT = 8642
_LOOPBACK = "127.0.0.1"
_MOST_BYTES = 2**20
_POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; "
    "img-src data: 'self'; frame-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
#: With `sandbox`, a student's file runs no script and has no origin, wherever it is opened.
_FILE_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_NO_TOKEN = "open the address that `ensemble-lab mark` printed when it last started"


class _Handler(RequestHandler):
    def initialize(self, assignment: Assignment, token: str) -> None:
        self.assignment = assignment
        self.token = token

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")

    def has_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token.encode())


class _Page(_Handler):
    def get(self) -> None:
        if not self.has_token(self.get_query_argument("token", "")):
            self.set_status(403)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.write(f"This address lacks the right token. Please {_NO_TOKEN}.")
            return
        nonce = secrets.token_hex(16)
        self.set_header("Content-Security-Policy", _POLICY.format(nonce))
        self.write(_page(self.assignment, nonce))
        self.settings["opened"]()


class _File(_Handler):
    """Its address is its only key, and opens nothing else. So a file never meets the token."""

    def get(self, ticket: str) -> None:
        self.set_header("Content-Security-Policy", _FILE_POLICY)
        self.set_header("X-DNS-Prefetch-Control", "off")
        try:
            file = self.assignment.tickets.file(ticket)
            self.write(file.read())
            self.set_header("Content-Type", file.kind.mime)
        except (UserError, OSError):
            self.send_error(404)


class _Action(_Handler):
    """A status of 403 or 503 tells the page that the same request may succeed later."""

    def post(self, name: str) -> None:
        if not self.has_token(self.request.headers.get("Authorization", "").removeprefix("token ")):
            return self._refuse(403, _NO_TOKEN)
        try:
            self.assignment.refresh()
        except (UserError, OSError) as error:  # The instructor may be editing the notebook.
            return self._refuse(503, str(error))
        try:
            self.write(ACTIONS[name](self.assignment, json.loads(self.request.body)))
        except (GradebookUnavailable, OSError) as error:
            self._refuse(503, str(error))
        except Conflict as error:
            self._refuse(409, str(error))
        except UserError as error:
            self._refuse(400, str(error))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            self._refuse(400, f"the request could not be carried out: {error!r}")

    def _refuse(self, status: int, why: str) -> None:
        self.set_status(status)
        self.write({"error": why})


def _page(assignment: Assignment, nonce: str) -> str:
    page = templates("classroom/marking/page").get_template("page.html")
    return page.render(
        name=assignment.name,
        key=value_digest([str(assignment.course.root), assignment.name]),
        nonce=nonce,
        maths_css=FORMULA_CSS,
    )


def listen(port: int | None) -> list[socket.socket]:
    """Take this port. Without one, take the usual port, or any other if that is busy."""
    if port is None:
        with suppress(OSError):
            return bind_sockets(USUAL_PORT, _LOOPBACK)
    if not 0 <= (port or 0) < 2**16:
        raise UserError(f"--port must be from 0 to 65535, not {port}")
    try:
        return bind_sockets(port or 0, _LOOPBACK)
    except OSError as error:
        raise UserError(f"cannot serve on port {port} ({error}). Try another --port") from None


async def serve(
    assignment: Assignment, sockets: list[socket.socket], started: Callable[[str], Callable]
) -> None:
    """Serve until cancelled, one request at a time.

    `started` is given the page's address. It returns what to call once a browser has the page.
    """
    logging.getLogger("tornado.access").disabled = True  # The page itself shows what went wrong.
    token = secrets.token_hex(24)
    shared = {"assignment": assignment, "token": token}
    routes: Any = [("/", _Page, shared), (f"/api/({'|'.join(ACTIONS)})", _Action, shared)]
    routes.append(("/file/([0-9a-f]+)", _File, shared))
    application = Application(routes)
    server = HTTPServer(application, max_body_size=_MOST_BYTES)
    server.add_sockets(sockets)
    address = f"http://{_LOOPBACK}:{sockets[0].getsockname()[1]}/?token={token}"
    application.settings["opened"] = started(address)
    try:
        await asyncio.Event().wait()
    finally:
        server.stop()
        await server.close_all_connections()
