"""Every supported version of every firmware, oldest first."""

import re

from quadlab.base.params import InputError, quoted
from quadlab.firmware import FIRMWARES
from quadlab.firmware.releases import ardupilot, betaflight, px4
from quadlab.firmware.releases.release import Release

READ = {"betaflight": betaflight.RELEASES, "px4": px4.RELEASES, "ardupilot": ardupilot.RELEASES}
RELEASES = {firmware: tuple(one for one in releases if one.is_written) for firmware, releases in READ.items()}


def short_version(version: str) -> str | None:
    """A version's first two numbers, such as "4.5" for "v4.5.1-rc2". None for what is no version."""
    match = re.fullmatch(r"v?(\d{1,4})\.(\d{1,2})(\.\d{1,3})?([- ][\w.-]{1,30})?", version.strip(), re.ASCII | re.I)
    return match and f"{int(match[1])}.{int(match[2])}"


def in_order(version: str) -> list[int]:
    """A short version as a key to sort by."""
    return [*map(int, version.split("."))]


def is_too_new(firmware: str, version: str | None) -> bool:
    """Whether a version came after all that quadlab knows, so that its names may mean something else."""
    short, newest = short_version(version or ""), READ[firmware][-1]
    return bool(short and in_order(short) > max(map(in_order, (newest.version, *newest.reads))))


def find_release(firmware: str, version: str | None = None, *, reading: bool = False) -> Release:
    """The release that a version such as "4.5" or "4.5.1" belongs to, or the newest. More can be read than written."""
    releases = (READ if reading else RELEASES)[firmware]
    if version is None:
        return releases[-1]
    short = short_version(version)
    for release in releases:
        if short == release.version or (reading and short in release.reads):
            return release
    supported = [one for release in releases for one in (release.version, *(release.reads if reading else ()))]
    supported.sort(key=in_order)
    shown = version.strip() if short else quoted(version)
    raise InputError(f"{FIRMWARES[firmware]} version {shown} is not supported; these are: {', '.join(supported)}")
