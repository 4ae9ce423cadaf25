"""Every Redis key. The part in braces is a hash tag: keys that a script uses together share one."""

import zlib
from dataclasses import dataclass

FORMAT_VERSION = 1
#: Joins names in hash fields. Names hold no control characters.
SEPARATOR = "\x1f"

#: Hash: the format version, and the number of partitions, which is fixed when Redis is first used.
LAYOUT = "gw:layout"
#: Sorted set: scorers by when they last called in.
SCORERS = "gw:scorers"


@dataclass(frozen=True)
class Partition:
    """The keys of the zones that share one queue."""

    number: int

    @classmethod
    def of(cls, zone: str, partitions: int) -> "Partition":
        return cls(zlib.crc32(zone.encode()) % partitions)

    def key(self, name: str) -> str:
        return f"gw:{{p{self.number}}}:{name}"

    @property
    def aligning(self) -> list[str]:
        """For align.lua, which describes them."""
        return [self.key(name) for name in ("parts", "marks", "waiting", "arrivals", "queue")]

    @property
    def queue(self) -> str:
        """Stream: complete windows, numbered without gaps, until they are scored."""
        return self.key("queue")

    @property
    def trackers(self) -> str:
        """Hash: each zone's alarm state, and under "" the number of the last window that it includes."""
        return self.key("trackers")

    @property
    def events(self) -> str:
        """Stream: Event messages."""
        return self.key("events")

    @property
    def scores(self) -> str:
        """Stream: the latest Scores messages, each with its embeddings and its time."""
        return self.key("scores")

    @property
    def alarms(self) -> str:
        """Hash: Alarm messages by id."""
        return self.key("alarms")

    @property
    def active_alarms(self) -> str:
        """Hash: the zone of each alarm that has not ended, by its id."""
        return self.key("active-alarms")

    @property
    def alarm_order(self) -> str:
        """Sorted set: each alarm under its zone and under "", in order of start."""
        return self.key("alarm-order")


#: Hash: `wanted` and `pinned`, the `latest` version number, and each version's ModelVersion message and file.
MODELS = "gw:{models}:versions"
#: Hashes by alarm id: the Verdict messages, and the windows that adaptation learns from.
VERDICTS = "gw:{verdicts}:given"
VERDICT_WINDOWS = "gw:{verdicts}:windows"


#: Hash: Acknowledgement messages by alarm id.
ACKNOWLEDGEMENTS = "gw:acknowledgements"

#: Hash: what each source last reported, before debouncing.
PULSES = "gw:pulses"
#: Hashes of SourceHealth messages by source and Arming messages by zone, and the stream of their changes.
HEALTH = "gw:{site}:health"
ARMING = "gw:{site}:arming"
SITE_EVENTS = "gw:{site}:events"

#: For evidence.lua, which describes them.
EVIDENCE = ["gw:{evidence}:by-alarm", "gw:{evidence}:order"]

#: The console replica that sends alerts, for as long as it keeps renewing this.
ALERT_SENDER = "gw:alert-sender"
#: Hash: the cursor of the last event that each receiver has taken.
DELIVERED = "gw:delivered"


def ring(source: str) -> str:
    """Stream that expires: a source's last seconds of thumbnails or trace."""
    return f"gw:ring:{source}"


def views(camera: str, regions_hash: str) -> str:
    """List that expires: what a camera is known to see when its regions are where they should be."""
    return f"gw:views:{regions_hash}:{camera}"


def alarm_windows(alarm_id: str) -> str:
    """Hash that expires: some of an alarm's embeddings, kept in case a verdict comes."""
    return f"gw:alarm-windows:{alarm_id}"
