"""Checks every gRPC call's credential against its method."""

from collections.abc import Awaitable, Callable
from typing import Any

import grpc

from groundwatch.security.access import Access, Caller

_SENDING = ("/groundwatch.v1.SeismicService/", "/groundwatch.v1.FlowService/")


def identify(access: Access, metadata: Any) -> Caller | None:
    header = next((value for key, value in metadata or () if key == "authorization"), "")
    return access.identify(header.removeprefix("Bearer "))


class Doorkeeper(grpc.aio.ServerInterceptor):
    """Gateways only send, and operators do all else. Both may read the API's description."""

    def __init__(self, access: Access) -> None:
        self._access = access

    async def intercept_service(self, continuation: Callable[[Any], Awaitable[Any]], details: Any) -> Any:
        method = details.method
        if method.startswith("/grpc.health."):
            return await continuation(details)
        if (caller := identify(self._access, details.invocation_metadata)) is None:
            return _refusal(
                grpc.StatusCode.UNAUTHENTICATED, "this needs a valid credential; give one with --credential"
            )
        needed = "gateway" if method.startswith(_SENDING) else "operator"
        if caller.role != needed and not method.startswith("/grpc.reflection."):
            return _refusal(grpc.StatusCode.PERMISSION_DENIED, f"this needs the credential of a {needed}")
        return await continuation(details)


def _refusal(code: grpc.StatusCode, text: str) -> Any:
    async def refuse(_: Any, context: grpc.aio.ServicerContext) -> None:
        await context.abort(code, text)

    return grpc.stream_stream_rpc_method_handler(refuse)
