"""gRPC settings on which clients and servers must agree."""

from dataclasses import dataclass
from typing import Any

import grpc

from groundwatch.security.secrets import Credential
from groundwatch.wire import MAX_MESSAGE_BYTES

DEFAULT_ADDRESS = "127.0.0.1:50051"

_BOTH_ENDS = [
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 4000),
    ("grpc.http2.ping_timeout_ms", 4000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
]
#: gRPC would otherwise send even loopback traffic to the proxy that `http_proxy` names.
NO_PROXY = ("grpc.enable_http_proxy", 0)
_CLIENT = [
    NO_PROXY,
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
    ("grpc.use_local_subchannel_pool", 1),  # Or a new client would sit out the back-off of an old one.
    ("grpc.enable_retries", 0),  # An uplink keeps its own copy of each message.
]


def server_options(max_connection_age_s: int | None) -> list[tuple[str, int]]:
    options = [
        *_BOTH_ENDS,
        ("grpc.http2.min_ping_interval_without_data_ms", 500),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.so_reuseport", 0),  # Two servers on one port would split the streams between them unnoticed.
    ]
    if max_connection_age_s:  # An open stream never moves, so without this a new replica would stay idle.
        options += [
            ("grpc.max_connection_age_ms", 1000 * max_connection_age_s),
            ("grpc.max_connection_age_grace_ms", 1000),
        ]
    return options


@dataclass(frozen=True)
class Target:
    """With a credential, the connection uses TLS."""

    address: str = DEFAULT_ADDRESS
    credential: Credential | None = None
    #: The name to expect in the server's certificate, if not the one in `address`.
    name: str = ""

    def open(self) -> grpc.Channel:
        return self._open(grpc)

    def open_async(self) -> grpc.aio.Channel:
        return self._open(grpc.aio)

    def _open(self, api: Any) -> Any:
        options = _BOTH_ENDS + _CLIENT + ([("grpc.ssl_target_name_override", self.name)] if self.name else [])
        if self.credential is None:
            return api.insecure_channel(self.address, options)
        tls = grpc.ssl_channel_credentials(self.credential.authority.encode())
        token = grpc.access_token_call_credentials(self.credential.token)
        return api.secure_channel(self.address, grpc.composite_channel_credentials(tls, token), options)
