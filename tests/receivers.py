"""The far ends of alerts."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import paho.mqtt.client as mqtt

from servers import wait_for


class Webhooks(ThreadingHTTPServer):
    """Keeps what is posted to each path. A path in `statuses` gets that reply."""

    def __init__(self):
        self.posts, self.statuses = [], {}
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def taken(self, path, **fields):
        bodies = [json.loads(body) for at, _, body, status in self.posts if (at, status) == (path, 200)]
        return [body for body in bodies if fields.items() <= body.items()]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.statuses.get(self.path, 200)
        self.server.posts.append((self.path, self.headers, body, status))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Subscriber(mqtt.Client):
    """Hears every topic."""

    def __init__(self, port):
        super().__init__(mqtt.CallbackAPIVersion.VERSION2)
        self.heard, subscribed = [], []
        self.on_message = lambda _, __, message: self.heard.append((message.topic, message.payload.decode()))
        self.on_connect = lambda *_: self.subscribe("#", 1)
        self.on_subscribe = lambda *_: subscribed.append(True)
        self.connect("127.0.0.1", port)
        self.loop_start()
        wait_for(lambda: subscribed)

    def latest(self, topic):
        return dict(self.heard).get(topic)

    def events(self, **fields):
        bodies = [json.loads(body) for topic, body in self.heard if topic.endswith("/events")]
        return [body for body in bodies if fields.items() <= body.items()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.disconnect()
        self.loop_stop()
