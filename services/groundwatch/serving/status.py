"""The one place where errors become gRPC status codes."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc

from groundwatch.errors import BadInput, Forbidden, GroundwatchError, OverLimit, Unavailable, UnknownName
from groundwatch.store.connection import OUTAGES

log = logging.getLogger(__name__)

_CODES = [
    (UnknownName, grpc.StatusCode.NOT_FOUND),
    (OverLimit, grpc.StatusCode.RESOURCE_EXHAUSTED),
    (BadInput, grpc.StatusCode.INVALID_ARGUMENT),
    (Forbidden, grpc.StatusCode.PERMISSION_DENIED),
    (Unavailable, grpc.StatusCode.UNAVAILABLE),
]


@asynccontextmanager
async def errors_as_status(context: grpc.aio.ServicerContext) -> AsyncIterator[None]:
    try:
        yield
    except GroundwatchError as error:
        await context.abort(next(code for kind, code in _CODES if isinstance(error, kind)), str(error))
    except OUTAGES as error:
        log.warning("Redis is unavailable: %s", error)
        await context.abort(grpc.StatusCode.UNAVAILABLE, "Redis is unavailable; try again")
    except grpc.aio.BaseError:
        raise
    except Exception:
        log.exception("a call failed")
        await context.abort(grpc.StatusCode.INTERNAL, "internal error; the service's log has the details")
