"""The errors whose text is meant for the user."""


class GroundwatchError(Exception):
    """Something that the user can put right. The message names the cause."""


class BadInput(GroundwatchError):
    """A file or message that cannot be used."""


class UnknownName(BadInput):
    """A source, zone, alarm or model version that does not exist."""


class OverLimit(BadInput):
    """Input past a stated limit."""


class Unavailable(GroundwatchError):
    """A program or server that is needed and cannot be reached."""


class Forbidden(GroundwatchError):
    """Something that the caller's credential does not allow."""
