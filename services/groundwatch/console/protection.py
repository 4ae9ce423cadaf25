"""Keeps strangers and other websites out of the console, and turns errors into replies."""

from contextlib import suppress
from typing import Any

from aiohttp import BasicAuth, web
from pydantic import ValidationError

from groundwatch.errors import BadInput, UnknownName
from groundwatch.security.access import LOCAL, Access, Caller
from groundwatch.settings import is_loopback
from groundwatch.store.connection import OUTAGES

CALLER = web.RequestKey("caller", Caller)
#: A browser lets another site's page send this header only after asking us, and we never agree.
OWN_PAGE = "X-Groundwatch"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def protected_app(access: Access | None) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Any) -> web.StreamResponse:
        request[CALLER] = _operator(request, access) if access else _local(request)
        if request.path.startswith("/api/") and OWN_PAGE not in request.headers:
            raise web.HTTPForbidden(text=f"calls need the header {OWN_PAGE}")
        try:
            return await handler(request)
        except UnknownName as error:
            raise web.HTTPNotFound(text=str(error)) from error
        except BadInput as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        except ValidationError as error:
            problem = error.errors()[0]
            raise web.HTTPBadRequest(
                text=f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"
            ) from error
        except OUTAGES as error:
            raise web.HTTPServiceUnavailable(text="Redis is unavailable") from error

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    app = web.Application(middlewares=[guard], client_max_size=4096)
    app.on_response_prepare.append(add_headers)
    return app


def _local(request: web.Request) -> Caller:
    """Another site can point its own name at this machine, so the name that was asked for is checked."""
    with suppress(ValueError):
        if is_loopback(request.url.host or ""):
            return LOCAL
    raise web.HTTPForbidden(text="open the console as localhost or 127.0.0.1")


def _operator(request: web.Request, access: Access) -> Caller:
    header = request.headers.get("Authorization", "")
    try:
        token = BasicAuth.decode(header).password
    except ValueError:
        token = header.removeprefix("Bearer ")
    if (caller := access.identify(token)) is None:
        raise web.HTTPUnauthorized(
            headers={"WWW-Authenticate": 'Basic realm="Groundwatch"'},
            text="sign in with the name and the token in an operator's credential file",
        )
    if caller.role != "operator":
        raise web.HTTPForbidden(text="this needs the credential of an operator")
    return caller
