"""Opening a track by path or by bundled name."""

from pathlib import Path

from pilotlab.core.files import StrPath, bundled_names, locate
from pilotlab.race.track.centre_line import read_centre_line
from pilotlab.race.track.circuit import build_circuit
from pilotlab.race.track.model import Track

_BUNDLED = Path(__file__).parent / "bundled"


def bundled_tracks() -> list[str]:
    return bundled_names(_BUNDLED)


def load_track(name_or_path: StrPath) -> Track:
    """Read a centre line (`.csv`)."""
    path = locate(name_or_path, _BUNDLED, "track")
    return build_circuit(path.stem, read_centre_line(path), path)
