"""A ROS bag is shown as the black box that importing it gives."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.inspector.library import given_kind
from pilotlab.race.logs.bag_files import is_bag
from pilotlab.race.track.load import load_track
from pilotlab.race.track.options import MapOptions


@contextmanager
def with_bags_imported(
    paths: Sequence[StrPath], options: MapOptions, on_progress: Callable[[float], None] | None
) -> Iterator[list[StrPath]]:
    """The paths, with a temporary recording for each bag. One track among them is the bags'."""
    bags = [path for path in paths if is_bag(path)]
    tracks = [
        path
        for path in paths
        if bags and Path(path).is_file() and given_kind(Path(path)) == "track"
    ]
    track = load_track(tracks[0], options) if len(tracks) == 1 else None
    with ExitStack() as held:

        def imported(bag: StrPath) -> Path:
            folder = held.enter_context(TemporaryDirectory(prefix="pilotlab-bag-"))
            out = Path(folder, f"{Path(bag).resolve().stem}.mcap")
            race.import_bag(bag, track, out=out, on_progress=on_progress)
            return out

        yield [imported(path) if path in bags else path for path in paths]


def imported_bytes(data: bytes, name: str) -> bytes:
    """Of a bag that was dropped on the page, or found in a folder."""
    with TemporaryDirectory(prefix="pilotlab-bag-") as folder:
        bag, out = Path(folder, "bag"), Path(folder, "log.mcap")
        bag.write_bytes(data)
        try:
            race.import_bag(bag, out=out)
        except InputError as error:
            raise InputError(error.cause, name, error.place) from None
        return out.read_bytes()
