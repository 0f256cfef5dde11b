"""The page's server. It listens on loopback only, and answers only its own page."""

from __future__ import annotations

import json
import math
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple, Protocol
from urllib.parse import parse_qsl, urlsplit

from pydantic_core import to_json

from harvest_hil.errors import InputError, RunError, describe
from harvest_hil.stack.live.board import Board

LOOPBACK = "127.0.0.1"
HOSTS = (LOOPBACK, "localhost")
"""Any other name that leads here has been rebound by another site. Any port will do, for tunnels."""
MAX_ORDER_BYTES = 4096
FAREWELL_S = 3.0
"""The longest wait for an open page to learn that the command has ended."""
FILES = {f"/{file.name}": file for file in Path(__file__).with_name("page").iterdir()}
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Controls(Protocol):
    """Only a simulation in lockstep has any. Without them, nothing leads from the page to a run."""

    setup: Mapping[str, Any]

    def state(self) -> Mapping[str, Any]: ...

    def obey(self, verb: str, order: Any) -> None:
        """Raises `InputError` for an order that it cannot take."""


class Shown(NamedTuple):
    number: int
    board: Board
    controls: Controls | None


class LivePage:
    def __init__(self, port: int = 0) -> None:
        self.opened = threading.Event()
        self.shown: Shown | None = None
        self._notes: list[dict[str, str | None]] = []
        self._over = False
        self._told = threading.Event()
        self._asked_s = -math.inf
        try:
            self._server = _Server((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(f"--live-port {port}: {error.strerror}") from None
        self._server.page = self
        self.url = f"http://{LOOPBACK}:{self._server.server_address[1]}/"
        threading.Thread(target=self._server.serve_forever, args=(0.2,), name="live", daemon=True).start()

    def show(self, board: Board, controls: Controls | None = None) -> None:
        # A tab may outlive this command, and must not take the next one's run for the one that it has.
        self.shown = Shown(time.time_ns() // 1000, board, controls)

    def note(self, text: str, verdict: str | None = None) -> None:
        self._notes = [*self._notes[-19:], {"text": text, "verdict": verdict}]

    def __enter__(self) -> LivePage:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError | RunError):
            self.note(describe(error), "error")
        self._over = True
        if time.monotonic() - self._asked_s < FAREWELL_S:
            self._told.wait(FAREWELL_S)
        self._server.shutdown()
        self._server.server_close()
        if self.shown:
            self.shown.board.close()

    def state(self, number: int, after_s: float) -> dict[str, Any]:
        """A page says which run it has and up to when, and is sent only what is new."""
        self._asked_s = time.monotonic()
        self.opened.set()
        state: dict[str, Any] = {"over": self._over, "notes": self._notes, "run": 0}
        if shown := self.shown:
            board, controls = shown.board, shown.controls
            if number != shown.number:
                state["setup"], after_s = {**board.setup, "controls": controls and controls.setup}, -1.0
            state |= {"run": shown.number, **board.state(after_s), "controls": controls and controls.state()}
        return state

    def delivered(self, state: Mapping[str, Any]) -> None:
        if state["over"]:
            self._told.set()


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 32
    page: LivePage

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):  # A tab was closed.
            super().handle_error(request, client_address)


class _Refused(Exception):
    """With a status and a reason."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        with self._refusing():
            page, address = self.server.page, urlsplit(self.path)
            query, shown = dict(parse_qsl(address.query)), page.shown
            self._check_sender(may_be_a_link=address.path == "/")
            if file := FILES.get("/index.html" if address.path == "/" else address.path):
                self._send_file(file)
            elif address.path == "/state":
                self._send_json(state := page.state(int(query.get("run", 0)), float(query.get("after", -1))))
                page.delivered(state)
            elif address.path == "/frame" and shown:
                self._send_json(shown.board.frame(query.get("overlay") != "0"))
            elif address.path == "/drawing.js" and shown and shown.board.view.drawing:
                self._send_file(shown.board.view.drawing)
            else:
                raise _Refused(HTTPStatus.NOT_FOUND, "there is nothing here")

    def do_POST(self) -> None:
        with self._refusing():
            if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= MAX_ORDER_BYTES:
                raise InputError(f"an order has up to {MAX_ORDER_BYTES} bytes")
            body, shown = self.rfile.read(length), self.server.page.shown
            self._check_sender()
            # Another site can send a form without asking, but not JSON.
            if self.headers.get_content_type() != "application/json":
                raise _Refused(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "an order should be application/json")
            if not (shown and shown.controls):
                raise _Refused(HTTPStatus.FORBIDDEN, "only a run on bench sim or wire takes orders")
            shown.controls.obey(self.path.removeprefix("/"), json.loads(body))
            self._send_json(shown.controls.state())

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the run."""

    def _check_sender(self, may_be_a_link: bool = False) -> None:
        host, header = self.headers.get("Host", ""), self.headers.get
        name, _, port = host.lower().partition(":")
        if name not in HOSTS or (port and not port.isdecimal()):
            raise _Refused(HTTPStatus.FORBIDDEN, f"ask for this page as {' or '.join(HOSTS)}")
        linked = may_be_a_link and header("Sec-Fetch-Dest") == "document"
        same_site = linked or header("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not same_site or header("Origin", f"http://{host}") != f"http://{host}":
            raise _Refused(HTTPStatus.FORBIDDEN, "requests from other origins are refused")

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except _Refused as refusal:
            self._send_json({"error": refusal.args[1]}, refusal.args[0])
        except (ValueError, RecursionError) as error:
            self._send_json({"error": describe(error)}, HTTPStatus.BAD_REQUEST)

    def _send_json(self, data: Any, status: HTTPStatus = HTTPStatus.OK) -> None:
        # The json module would hold the global lock for long enough to make a step late.
        self._send(status, "application/json", to_json(data, inf_nan_mode="null", fallback=_plain))

    def _send_file(self, file: Path) -> None:
        self._send(HTTPStatus.OK, f"{TYPES[file.suffix]}; charset=utf-8", file.read_bytes())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": kind, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _plain(array: Any) -> Any:
    return array.tolist()
