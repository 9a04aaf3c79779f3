"""The web application: the page's files, and its calls as `POST /api/NAME`.

The page holds the file that it shows, and sends it with any call that needs it. So tabs do not
disturb each other, and the server keeps nothing but the few recordings on a `Shelf`.
"""

import asyncio
import mimetypes
from itertools import chain
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from pilotlab.blackbox.layout import in_mib
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.inspector.calls import CALLS, Call
from pilotlab.inspector.guard import Guard
from pilotlab.inspector.library import Library
from pilotlab.inspector.packet import MAX_HEADER_BYTES
from pilotlab.race.record.logs import MAX_BYTES

MAX_UPLOAD_BYTES = MAX_BYTES + MAX_HEADER_BYTES
_CALLS_AT_ONCE = 2  # bounds the memory; the second keeps the page alive during a long call
_BYTES = "application/octet-stream"
_WEB = Path(__file__).with_name("web")


def make_app(library: Library, secret: str) -> ASGIApp:
    # Windows takes these from its registry, where `.js` is often plain text.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    slots = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def answer(request: Request) -> Response:
        call = CALLS.get(request.path_params["name"])
        if call is None:
            raise HTTPException(404)
        try:
            async with slots:
                return await run_in_threadpool(_respond, call, library, await _read_body(request))
        except (InputError, UnavailableError, OSError, ClientDisconnect) as error:
            status = 503 if isinstance(error, OSError) else 422  # the page tries a 503 again
            return PlainTextResponse(str(error).encode(errors="replace"), status)

    routes = [
        Route("/api/{name:path}", answer, methods=["POST"]),
        Mount("/fonts", StaticFiles(packages=[("pilotlab.core", "fonts")])),
        Mount("/", StaticFiles(directory=_WEB, html=True)),
    ]
    return Guard(Starlette(routes=routes), secret)


def _respond(call: Call, library: Library, packet: bytearray) -> Response:
    answer = call(library, packet)
    if isinstance(answer, bytes):
        return Response(answer, media_type=_BYTES)
    first = next(answer)  # a refusal comes before it, while the status can still say so
    return StreamingResponse(chain([first], answer), media_type=_BYTES)


async def _read_body(request: Request) -> bytearray:
    too_large = HTTPException(413, f"The upload is larger than the limit of {in_mib(MAX_BYTES)}.")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_UPLOAD_BYTES:
            raise too_large
    return body
