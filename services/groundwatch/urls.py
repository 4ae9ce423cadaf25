"""URLs in the site file. Secrets stand in them as `${NAME}`, and come from the environment when they are used."""

import os
import re
from collections.abc import Callable
from urllib.parse import quote, urlsplit

from groundwatch.errors import BadInput

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_WRITTEN_PASSWORD = re.compile(r"://[^/:@]*:(?!\$\{\w+\}@).+@|[?&_](password|passwd|pwd)=(?!\$\{)", re.I)
_SEEDLINK_PATH = re.compile(r"/[A-Za-z0-9]{1,2}\.[A-Za-z0-9]{1,5}\.[A-Za-z0-9]{0,2}\.[A-Za-z0-9]{3}")


def with_scheme(*schemes: str) -> Callable[[str], str]:
    """A validator. Its errors never quote the URL, which may hold a password."""

    def check(url: str) -> str:
        if _VARIABLE.fullmatch(url):
            return url
        if _WRITTEN_PASSWORD.search(url):
            raise ValueError("keep the password out of the file: write ${NAME} in its place, and set that variable")
        try:
            parts = urlsplit(url)
            usable = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise ValueError(f"expected {' or '.join(f'{scheme}://HOST[:PORT]' for scheme in schemes)}")
        return url

    return check


def of_geophone(url: str) -> str:
    parts = urlsplit(with_scheme("seedlink", "shake")(url))
    if parts.scheme != "shake" and not _SEEDLINK_PATH.fullmatch(parts.path):
        raise ValueError("expected seedlink://HOST[:PORT]/NETWORK.STATION.LOCATION.CHANNEL, as in /AM.R1A2B.00.EHZ")
    return url


def variable_only(text: str) -> str:
    if not _VARIABLE.fullmatch(text):
        raise ValueError("keep the secret out of the file: write ${NAME}, and set that variable")
    return text


def expand(text: str) -> str:
    """A variable that is only a part of a URL is escaped, so a password may hold any character."""

    def value(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1])):
            raise BadInput(f"the site file uses ${{{match[1]}}}, which is not set; run `export {match[1]}=...` first")
        return found if match[0] == text else quote(found, safe="")

    return _VARIABLE.sub(value, text)


def place(url: str) -> str:
    """The part of a URL from the site file that is safe to show."""
    return urlsplit(url).netloc.rpartition("@")[2] or url
