"""Serve the page on loopback, and talk to each open copy of it over one WebSocket."""

from __future__ import annotations

import asyncio
import json
import socket
import threading
import time
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from aiohttp import WSMsgType, web

from us_organ_recognition.results import InputError

_PAGE = Path(__file__).with_name("page")
_FILES = {f"/{path.name}": path for path in _PAGE.iterdir()} | {"/": _PAGE / "index.html"}
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_MAX_MESSAGE_BYTES = 64_000
_POLL_SECONDS, _UPDATE_SECONDS = 0.01, 0.05
# A command that took longer than this to come, counted from the last tick that the page had
# seen, says what the operator wanted a while ago.
_MAX_LAG_SECONDS = 0.25
_MOVING = ("hold", "jog", "find")
Fields = dict[str, Any]


class Backend(Protocol):
    """The cell, as the server sees it. Its methods are called from the server's thread."""

    def state(self) -> Fields: ...

    def frame(self) -> tuple[Fields, bytes] | None:
        """The newest picture and its results; the same object until there is a newer one."""

    def signal(self, name: str, fields: Fields) -> None:
        """hold, release or jog: passed on at once, with no answer."""

    async def request(self, name: str, fields: Fields) -> Fields: ...

    async def entry_picture(self, number: int) -> bytes: ...


class ConsoleServer:
    def __init__(self, backend: Backend, port: int) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from error
        self.address = f"http://127.0.0.1:{self._socket.getsockname()[1]}/"
        self._backend, self._stopping = backend, threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    async def _serve(self) -> None:
        application = web.Application(middlewares=[_own_site_only])
        application.router.add_get("/socket", self._talk)
        application.router.add_get(r"/entry/{number:\d{1,18}}", self._entry)
        for route in _FILES:
            application.router.add_get(route, _file)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.2)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        while not self._stopping.is_set():
            await asyncio.sleep(0.1)
        await runner.cleanup()

    async def _entry(self, request: web.Request) -> web.Response:
        with suppress(InputError):
            if picture := await self._backend.entry_picture(int(request.match_info["number"])):
                return web.Response(body=picture, content_type="image/png", headers=_HEADERS)
        raise web.HTTPNotFound

    async def _talk(self, request: web.Request) -> web.WebSocketResponse:
        if "Origin" not in request.headers:
            raise web.HTTPForbidden(text="an Origin header is required")
        link = web.WebSocketResponse(max_msg_size=_MAX_MESSAGE_BYTES, compress=False, heartbeat=5)
        await link.prepare(request)
        await _Page(link, self._backend).run()
        return link


class _Page:
    """One open page. It gets a picture only once it has shown the last, so none can pile up."""

    def __init__(self, link: web.WebSocketResponse, backend: Backend) -> None:
        self._link, self._backend = link, backend
        self._is_ready, self._is_holding = True, False
        self._tasks: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        self._spawn(self._push())
        try:
            async for message in self._link:
                if message.type is WSMsgType.TEXT:
                    with suppress(ValueError, TypeError, KeyError, OverflowError, RecursionError):
                        self._obey(dict(json.loads(message.data)))
        finally:
            if self._is_holding:
                self._backend.signal("release", {})
            for task in self._tasks:
                task.cancel()

    def _obey(self, fields: Fields) -> None:
        name = fields["do"]
        if name in _MOVING and not 0 <= time.monotonic() - fields["tick"] < _MAX_LAG_SECONDS:
            if name == "find":
                self._spawn(
                    self._link.send_json({"answer": fields["id"], "error": "the link lags"})
                )
        elif name == "next":
            self._is_ready = True
        elif name in ("hold", "release", "jog"):
            self._is_holding = name != "release"
            self._backend.signal(name, fields)
        else:
            self._spawn(self._answer(name, fields))

    async def _answer(self, name: str, fields: Fields) -> None:
        try:
            answer = await self._backend.request(name, fields)
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            answer = {"error": str(error)}
        await self._link.send_json({"answer": fields.get("id"), **answer})

    async def _push(self) -> None:
        sent, updated = None, 0.0
        while True:
            if (now := time.monotonic()) - updated >= _UPDATE_SECONDS:
                updated = now
                await self._link.send_json({"tick": now, "state": self._backend.state()})
            if self._is_ready and (frame := self._backend.frame()) and frame is not sent:
                sent, self._is_ready = frame, False
                await self._link.send_json({"frame": frame[0]})
                await self._link.send_bytes(frame[1])
            await asyncio.sleep(_POLL_SECONDS)

    def _spawn(self, work: Awaitable[None]) -> None:
        async def quietly() -> None:
            with suppress(ConnectionError):
                await work

        self._tasks.add(task := asyncio.create_task(quietly()))
        task.add_done_callback(self._tasks.discard)


async def _file(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_FILES[request.path], headers=_HEADERS)


@web.middleware
async def _own_site_only(request: web.Request, handler: Any) -> web.StreamResponse:
    """Any port is fine, since an SSH tunnel may change it; any other name is another site."""
    host = request.headers.get("Host", "")
    name, _, port = host.rpartition(":")
    is_local = host in _LOOPBACK or (name in _LOOPBACK and port.isdecimal())
    is_own = request.headers.get("Origin", f"http://{host}") == f"http://{host}"
    is_embedded = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    if not (is_local and is_own) or (is_embedded and request.path != "/"):
        raise web.HTTPForbidden(text="the console answers only its own page, on loopback")
    return await handler(request)
