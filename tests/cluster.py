"""Two replicas of everything as real processes, with links between them that can be cut."""

import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress

import redis

from groundwatch import detect
from groundwatch.fusion.alarms import Alarm
from groundwatch.grid import WINDOW_NS
from groundwatch.model.local import LocalModel
from groundwatch.recording.recording import Recording
from groundwatch.store.keys import Partition
from groundwatch.v1.events_pb2 import FUSED, AlarmEvent, Event, Scores
from servers import GROUNDWATCH, Redis, Service, Triton, free_port, start_all, wait_for

SERVICES = ("seismic", "flow", "fusion", "adaptation", "console")
PARTITIONS = [Partition(number) for number in range(4)]


class Link:
    """Forwards a port. While `whole` is clear nothing passes and nothing is closed, as with a pulled cable."""

    def __init__(self, stack, port, whole):
        self._listener = stack.enter_context(socket.create_server(("127.0.0.1", free_port())))
        self.address, self._whole = f"127.0.0.1:{self._listener.getsockname()[1]}", whole
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def _accept(self, port):
        while self._listener.fileno() >= 0:
            with suppress(OSError):
                near = self._listener.accept()[0]
                threading.Thread(target=self._join, args=(near, port), daemon=True).start()

    def _join(self, near, port):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", port)) as far:
            threading.Thread(target=self._pump, args=(far, near), daemon=True).start()
            self._pump(near, far)

    def _pump(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(1 << 16)) and self._whole.wait():
                sink.sendall(data)
        with suppress(OSError):
            self._whole.wait()
            sink.shutdown(socket.SHUT_RDWR)


class Cluster:
    def __init__(self, stack, folder, site_file, services=SERVICES):
        self._stack = stack
        self.redis = Redis(folder, "--appendonly", "yes", "--appendfsync", "always")
        self.replicas = {"redis": [self.redis], "triton": [Triton(folder), Triton(folder)]}
        self._cables = {}
        store = int(self._link(self.redis.port, self._cable(self.redis)).split(":")[1])
        tritons = self._addresses("triton")
        for name in services:
            for _ in range(2):
                cable = threading.Event()
                options = ("--redis", f"redis://{self._link(store, cable)}", "--triton", tritons)
                service = Service(folder, "serve", name, "--site", site_file, *options)
                self.replicas.setdefault(name, []).append(service)
                self._cables[service] = cable
                cable.set()
        start_all(stack, self.redis, *self.replicas["triton"])
        start_all(stack, *(each for name in services for each in self.replicas[name]))
        self.scores, self._watching = [], True
        threading.Thread(target=self._watch, daemon=True).start()
        stack.callback(setattr, self, "_watching", False)

    def replay(self, recording, *options):
        targets = ("--server", f"ipv4:{self._addresses('seismic')}", "--flow-server", f"ipv4:{self._addresses('flow')}")
        log = self._stack.enter_context((self.redis.log.parent / "gateway.log").open("a"))
        gateway = subprocess.Popen([*GROUNDWATCH, "gateway", recording, *targets, *map(str, options)], stderr=log)
        self._stack.callback(gateway.kill)
        wait_for(lambda: self.scores)
        return gateway

    def disturb(self, name, fault, zones):
        """Returns the seconds until every zone has a fused score for data taken after the fault.

        A replica stays broken until then. There is one Redis, so its time counts from its return.
        """
        victim = max(self.replicas[name], key=lambda each: each.metric("streams") if name in SERVICES else 0)
        cable = self._cables[victim]
        strike, mend = {
            "killed": (victim.kill, victim.start),
            "paused": (lambda: victim.signal(signal.SIGSTOP), lambda: victim.signal(signal.SIGCONT)),
            "cut off": (cable.clear, cable.set),
        }[fault]
        strike()
        if name == "redis":
            time.sleep(4)
            mend()
        began_ns, first = time.time_ns(), len(self.scores)
        wait_for(
            lambda: (
                len({s.zone for s in self.scores[first:] if s.mode == FUSED and s.time_ns > began_ns - 2 * WINDOW_NS})
                == zones
            ),
            60,
        )
        resumed_s = (time.time_ns() - began_ns) / 1e9
        if name != "redis":
            mend()
        return resumed_s

    def alarm_events(self):
        entries = [fields for each in PARTITIONS for _, fields in self.redis.client.xrange(each.events)]
        return [Event.FromString(fields[b"event"]) for fields in entries]

    def compare(self, recording):
        """Against an undisturbed run: counts of what differs."""
        opened = Recording.open(recording)
        found = list(
            detect.with_alarms(
                opened.site, detect.scores(detect.Reading(opened, "compact").windows(), LocalModel.load())
            )
        )
        expected = {(each.zone, each.window): each for each in found if not isinstance(each, Alarm)}
        shift = min(each.time_ns for each in self.scores) // WINDOW_NS - min(window for _, window in expected)

        def key(score):
            return score.zone, score.time_ns // WINDOW_NS - shift

        with suppress(AssertionError):
            wait_for(lambda: expected.keys() <= set(map(key, self.scores)) and not self._active(), 25)
        live = [each for each in self.scores if not each.late]
        events = self.alarm_events()
        ended = [each.alarm.alarm for each in events if each.alarm.change == AlarmEvent.END]
        spans = {(a.zone, a.start_ns // WINDOW_NS - shift, a.end_ns // WINDOW_NS - shift) for a in ended}
        wanted = {(a.zone, a.first_window, a.last_window) for a in found if isinstance(a, Alarm)}
        other_mode = {key(each) for each in live if key(each) in expected and each.mode != expected[key(each)].mode + 1}

        def near_another_mode(zone, first, last):
            return any((zone, window) in other_mode for window in range(first - 10, last + 10))

        return {
            "windows": len(expected),
            "alarms": len(wanted),
            "windows in another mode": len(other_mode),
            "alarms that moved with a change of mode": sum(near_another_mode(*each) for each in wanted - spans),
            "alarms with no counterpart": _unmatched(wanted, spans) + _unmatched(spans, wanted),
        }, {
            "windows not scored": len(expected.keys() - set(map(key, self.scores))),
            "windows scored twice": len(live) - len(set(map(key, live))),
            "events sent twice": len(events) - len({each.id for each in events}),
            "alarms that differ otherwise": sum(not near_another_mode(*each) for each in wanted ^ spans),
        }

    def _active(self):
        return any(self.redis.client.hlen(each.active_alarms) for each in PARTITIONS)

    def _cable(self, server):
        if server not in self._cables:
            self._cables[server] = threading.Event()
            self._cables[server].set()
        return self._cables[server]

    def _link(self, port, cable):
        self._stack.callback(cable.set)
        return Link(self._stack, port, cable).address

    def _addresses(self, name):
        return ",".join(self._link(each.port, self._cable(each)) for each in self.replicas[name])

    def _watch(self):
        positions = {each.scores.encode(): "0" for each in PARTITIONS}
        while self._watching:
            try:
                for stream, entries in self.redis.client.xread(positions, block=200):
                    positions[stream] = entries[-1][0]
                    self.scores += [
                        each for _, fields in entries for each in Scores.FromString(fields[b"scores"]).scores
                    ]
            except redis.RedisError:
                time.sleep(0.1)


def _unmatched(spans, others):
    return sum(not any(z == zone and a <= last and first <= b for z, a, b in others) for zone, first, last in spans)
