"""Which world, rules and software made a recording."""

import platform
from importlib.metadata import version

import msgspec

from pilotlab import __version__

FORMAT_VERSION = 1


class Provenance(msgspec.Struct, frozen=True):
    """It holds no date or host name, so that the same run gives the same file."""

    format_version: int
    world: str
    rules_version: int
    pilotlab: str
    python: str
    numba: str
    numpy: str
    platform: str


def current_provenance(world: str, rules_version: int) -> Provenance:
    return Provenance(
        format_version=FORMAT_VERSION,
        world=world,
        rules_version=rules_version,
        pilotlab=__version__,
        python=platform.python_version(),
        numba=version("numba"),
        numpy=version("numpy"),
        platform=f"{platform.system()} {platform.machine()}",
    )
