"""Stand-ins for a site's hardware, on loopback. Each plays its data in a loop, stamped with the present."""

import io
import socket
import socketserver
import threading
import time
from contextlib import suppress
from itertools import count

import av
import numpy as np
import obspy

from servers import Server, free_port, program

PASSWORD = "p@ss#word"


class Player:
    """A thread that can be stalled, stopped and started again."""

    def __init__(self):
        self.stalled = self._stopped = False

    def start(self):
        self._stopped = False
        self._thread = threading.Thread(target=self.play, daemon=True)
        self._thread.start()
        return self

    def stop(self):
        self._stopped = True
        self._thread.join()

    def pieces(self, values, rate_hz, size):
        """Yields each piece's start and samples when its last sample has been taken."""
        for number in count(int(time.time() * rate_hz / size)):
            time.sleep(max(0, (number + 1) * size / rate_hz - time.time()))
            if self._stopped:
                return
            if not self.stalled:
                yield number * size / rate_hz, values[(number * size + np.arange(size)) % len(values)]

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class Shake(Player):
    """Raspberry Shake's datacast: a packet for each channel every quarter second."""

    def __init__(self, values, clock_s=0):
        super().__init__()
        self._values, self._clock_s, self.port = values, clock_s, free_port()
        self.url = f"shake://127.0.0.1:{self.port}"

    def play(self):
        with socket.socket(type=socket.SOCK_DGRAM) as out:
            for start_s, values in self.pieces(self._values, 100, 25):
                for channel, counts in (("ENZ", np.zeros(25, int)), ("EHZ", values)):
                    packet = f"{{'{channel}', {start_s + self._clock_s:.3f}, {', '.join(map(str, counts))}}}"
                    out.sendto(packet.encode(), ("127.0.0.1", self.port))


class SeedLinkServer(Player):
    """Version 3 in multi-station mode, with records that ObsPy writes."""

    def __init__(self, values):
        super().__init__()
        self._values, self.port, self.commands = values, free_port(), []
        self.url = f"seedlink://127.0.0.1:{self.port}/AM.R1234.00.EHZ"

    def play(self):
        class Listener(socketserver.ThreadingTCPServer):
            allow_reuse_address = daemon_threads = True
            timeout = 0.05

        with Listener(("127.0.0.1", self.port), self._talk) as listener:
            while not self._stopped:
                listener.handle_request()

    def _talk(self, connection, *_):
        with suppress(OSError), connection.makefile("rb") as lines:
            while (command := lines.readline().decode().strip()) not in ("END", ""):
                self.commands.append(command)
                known = command in ("STATION R1234 AM", "SELECT 00EHZ.D") or command.startswith("DATA")
                hello = b"SeedLink v3.1 (test) :: SLPROTO:3.1\r\nLoopback\r\n"
                connection.sendall(hello if command == "HELLO" else b"OK\r\n" if known else b"ERROR\r\n")
            for start_s, values in self.pieces(self._values, 100, 50):
                codes = {"network": "AM", "station": "R1234", "location": "00", "channel": "EHZ"}
                trace = obspy.Trace(values.astype(np.int32), codes | {"starttime": start_s, "sampling_rate": 100})
                trace.write(record := io.BytesIO(), "MSEED", reclen=512, encoding="STEIM2")
                connection.sendall(f"SL{int(2 * start_s) % (1 << 24):06X}".encode() + record.getvalue())


class Mediamtx(Server):
    def __init__(self, folder):
        port, config = free_port(), folder / "mediamtx.yml"
        others = "".join(f"{name}: false\n" for name in ("rtmp", "hls", "webrtc", "srt"))
        config.write_text(
            f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n{others}paths: {{all_others: }}\n"
            "authInternalUsers:\n- {user: any, permissions: [{action: publish}]}\n"
            f"- {{user: viewer, pass: '{PASSWORD}', permissions: [{{action: read}}]}}\n"
        )
        super().__init__([program("mediamtx"), config], folder, "mediamtx", port=port)
        self.url = f"rtsp://viewer:${{CAMERA_PASSWORD}}@127.0.0.1:{port}/view"


class Camera(Player):
    """Publishes a video file to an RTSP server."""

    def __init__(self, path, server):
        super().__init__()
        self._path, self._url = path, f"rtsp://127.0.0.1:{server.port}/view"

    def play(self):
        while not self._stopped:
            with suppress(av.FFmpegError):
                self._publish()
            time.sleep(0.2)

    def _publish(self):
        options = {"rtsp_transport": "tcp"}
        with av.open(self._path) as file, av.open(self._url, "w", "rtsp", options=options, timeout=3) as out:
            source = file.streams.video[0]
            stream, fps = out.add_stream_from_template(source), float(source.average_rate)
            frames = [(bytes(packet), packet.is_keyframe) for packet in file.demux(source) if packet.size]
            first_s = None
            for start_s, (number,) in self.pieces(np.arange(len(frames)), fps, 1):
                first_s = first_s or start_s
                packet = av.Packet(frames[number][0])
                packet.stream, packet.time_base, packet.is_keyframe = stream, source.time_base, frames[number][1]
                packet.pts = packet.dts = round((start_s - first_s) / source.time_base)
                out.mux(packet)
