"""Every supported version of every firmware, oldest first."""

import re

from quadlab.base.params import InputError, quoted
from quadlab.firmware import FIRMWARES, ardupilot, betaflight, px4
from quadlab.firmware.release import Release

RELEASES = {"betaflight": betaflight.RELEASES, "px4": px4.RELEASES, "ardupilot": ardupilot.RELEASES}


def find_release(firmware: str, version: str | None = None, *, reading: bool = False) -> Release:
    """The release that a version such as "4.5" or "4.5.1" belongs to, or the newest. More can be read than written."""
    releases = RELEASES[firmware]
    if version is None:
        return releases[-1]
    match = re.fullmatch(r"v?(\d{1,4})\.(\d{1,2})(\.\d{1,3})?([- ][\w.-]{1,30})?", version.strip(), re.ASCII | re.I)
    short = match and f"{int(match[1])}.{int(match[2])}"
    for release in releases:
        if short == release.version or (reading and short in release.reads):
            return release
    supported = ", ".join(release.version for release in releases)
    shown = version.strip() if match else quoted(version)
    raise InputError(f"{FIRMWARES[firmware]} version {shown} is not supported; these are: {supported}")
