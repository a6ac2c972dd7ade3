"""The app as a whole, and serving it."""

import asyncio
import mimetypes
import socket
from pathlib import Path

import uvicorn
from anyio import CapacityLimiter
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

import longlook
from longlook.errors import InputError, LonglookError
from longlook.web import asking, pictures, runs, videos
from longlook.web.guard import Access, Guard
from longlook.web.setup import Record, Setup, Text
from longlook.web.streams import Streams

_STATIC = Path(__file__).with_name("static")
_DESCRIPTION = (
    "Times are seconds on the video's timeline. A failure is a `Problem`. Long work is a stream of "
    "server-sent events, each a JSON object with a `kind`, which ends with a `result` or an `error`. "
    "If the server has a token, send `Authorization: Bearer TOKEN`."
)


class Problem(Record):
    detail: Text
    """The cause, then the cure."""


def create_app(setup: Setup, access: Access) -> FastAPI:
    app = FastAPI(
        title="longlook",
        version=longlook.__version__,
        description=_DESCRIPTION,
        responses={"4XX": {"model": Problem}},
        exception_handlers=dict.fromkeys((LonglookError, OSError, RequestValidationError), _explain),
        max_body_size=2**20,
        docs_url=None,  # these two pages load their scripts from another host
        redoc_url=None,
    )
    app.state.setup, app.state.streams, app.state.hurries = setup, Streams(), {}
    # These bound the memory, however many clients there are.
    app.state.drawing, app.state.cutting = asyncio.Semaphore(4), CapacityLimiter(2)
    app.add_middleware(Guard, access)
    for routes in (videos, pictures, asking, runs):
        app.include_router(routes.router, prefix="/api")

    mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text, which no browser runs
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_STATIC / "index.html"))
    app.get("/docs", include_in_schema=False)(lambda: FileResponse(_STATIC / "reference.html"))
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Give another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or each small reply waits 40 ms
    return listener


async def serve(app: FastAPI, listener: socket.socket) -> None:
    """Until cancelled."""
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
    server = uvicorn.Server(config)
    try:
        await server.serve([listener])
    finally:
        for listening in getattr(server, "servers", ()):
            listening.close()
        for connection in list(server.server_state.connections):  # a paused player never lets go of its own
            connection.transport.abort()
        await app.state.streams.stop()


async def _explain(_: Request, error: Exception) -> JSONResponse:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"Bad {first['loc'][-1]}: {first['msg']}. /docs describes each request."
    status = 400 if isinstance(error, InputError | RequestValidationError) else 500
    return JSONResponse(Problem(detail=detail).model_dump(), status)
