"""gRPC settings on which clients and servers must agree."""

import grpc

from groundwatch.wire import MAX_MESSAGE_BYTES

DEFAULT_PORT = 50051
DEFAULT_ADDRESS = f"127.0.0.1:{DEFAULT_PORT}"

_KEEPALIVE = [
    ("grpc.keepalive_time_ms", 3000),
    ("grpc.keepalive_timeout_ms", 4000),
    ("grpc.http2.ping_timeout_ms", 4000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
]
SERVER_OPTIONS = [
    *_KEEPALIVE,
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.so_reuseport", 0),  # Two servers on one port would split the streams between them unnoticed.
]
CLIENT_OPTIONS = [
    *_KEEPALIVE,
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
]


def open_channel(address: str) -> grpc.Channel:
    return grpc.insecure_channel(address, CLIENT_OPTIONS)


def open_async_channel(address: str) -> grpc.aio.Channel:
    return grpc.aio.insecure_channel(address, CLIENT_OPTIONS)
