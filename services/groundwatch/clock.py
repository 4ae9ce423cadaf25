"""Keeps one source's times usable when its clock steps."""

from groundwatch.grid import SECOND_NS

#: Data stamped further ahead of our own clock than this cannot be right.
_AHEAD_NS = 2 * SECOND_NS
#: Going back by less than this is an overlap, or frames in decoding order.
_OVERLAP_NS = SECOND_NS
#: A step back of up to this is taken as a correction and followed, at the cost of the repeated time.
_FOLLOW_NS = 10 * SECOND_NS


class Clock:
    def __init__(self, offset_ns: int = 0) -> None:
        self.offset_ns = offset_ns
        self._next_ns: int | None = None
        #: How far the last stamps were ahead of our own clock.
        self._lead_ns = 0

    def place(self, start_ns: int, end_ns: int, now_ns: int) -> bool:
        """Sets `offset_ns` for data with these stamps, and says whether the clock stepped."""
        due_ns = self._next_ns
        back_ns = 0 if due_ns is None else due_ns - (start_ns + self.offset_ns)
        ahead = end_ns + self.offset_ns > now_ns + _AHEAD_NS
        if ahead or back_ns > _FOLLOW_NS:
            if end_ns <= now_ns + _AHEAD_NS and (due_ns is None or due_ns - start_ns <= _FOLLOW_NS):
                self.offset_ns = 0  # The clock is right again.
            elif due_ns is None or (ahead and now_ns - due_ns > _FOLLOW_NS):
                self.offset_ns = now_ns - end_ns
            else:
                self.offset_ns = min(due_ns - start_ns, now_ns - end_ns)
        elif self._lead_ns > _FOLLOW_NS and -_FOLLOW_NS < end_ns - now_ns <= _AHEAD_NS:
            self.offset_ns = 0  # It was our own clock that was behind.
        self._next_ns, self._lead_ns = end_ns + self.offset_ns, end_ns - now_ns
        return ahead or back_ns > _OVERLAP_NS
