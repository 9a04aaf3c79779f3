"""The race view's calls. Only those that drive or plan may load compiled code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from pilotlab import race
from pilotlab.core.errors import InputError
from pilotlab.files.documents import convert
from pilotlab.files.reading import as_text
from pilotlab.inspector.library import Kind, Library
from pilotlab.inspector.packet import Block, read_packet
from pilotlab.inspector.race.as_trained import options_as_trained
from pilotlab.inspector.race.drawing import track_drawing
from pilotlab.inspector.race.game import read_track_file
from pilotlab.inspector.race.generations import drive_champion, follow_run
from pilotlab.inspector.race.replay import policy_summary, replay_packet
from pilotlab.inspector.race.scans import read_scans, shelve
from pilotlab.race.lab.draw_road import piece_areas
from pilotlab.race.logs.laps import likely_car
from pilotlab.race.record.altd.log import GameLog
from pilotlab.race.record.logs import GIVE_UP_S, DriveLog, Log, as_saved
from pilotlab.race.record.recording import RaceRecording, open_race
from pilotlab.race.record.validate import check_selection
from pilotlab.race.run_files import HISTORY_FILE
from pilotlab.race.sim.car import Car, Size
from pilotlab.race.sim.policy import Policy, load_policy
from pilotlab.race.track.geometry import check_track
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import Track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.train.history import read_history

# Read by path: a bare name would mean a file of that name in the working folder first.
_RACE = Path(race.__file__).parent
_BUNDLED: dict[Kind, Path] = {"track": _RACE / "track/bundled", "policy": _RACE / "sim/policies"}


class Selection(msgspec.Struct, frozen=True):
    """The `document` of a track and of a policy, as the server gave them to the page."""

    track: str | None = None
    policy: str | None = None

    def checked(self) -> tuple[Track | None, Policy | None]:
        try:
            track = msgspec.json.decode(self.track or "null", type=Track | None)
            policy = msgspec.json.decode(self.policy or "null", type=Policy | None)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"the selection is invalid: {error}") from None
        if track is not None:
            check_track(track, None)
        return track, policy


class Opening(Selection, frozen=True):
    """A log of poses can lie on any track, so there is more to say of where it goes."""

    shown: str | None = None  # the track for one that has none, if none is selected
    moved: bool = False  # the user has picked the track for this very log
    options: MapOptions = MapOptions()  # for the track that it holds


class Choice(msgspec.Struct, frozen=True):
    key: str


class Drive(Selection, frozen=True):
    seconds: Annotated[float, msgspec.Meta(gt=0, le=GIVE_UP_S)] | None = None  # else one lap
    driver: str | None = None  # for the file's name


class Suggestion(Selection, frozen=True):
    margin_m: float | None = None


class Rival(Selection, frozen=True):
    """A lap to set a recording against. Without a car or a policy, it is a bundled one's."""

    reverse: bool = False
    car: Car | None = None
    car_length_m: Size | None = None  # of the recording's car


def bundled_choices() -> list[dict[str, str]]:
    return [
        {"key": key, "kind": kind, "label": as_text(path.stem)}
        for kind in _BUNDLED
        for key, path in _bundled_files(kind).items()
    ]


def replay(
    data: bytes, name: str, selection: dict[str, Any], send_file: bool, nearby: Iterable[Path] = ()
) -> bytes:
    opening = convert(selection, Opening)
    track, policy = opening.checked()
    recording = open_race(data, name=name, nearby=nearby)
    log = recording.log
    check_selection(log, name, None if _may_move(log, track, opening) else track, policy)
    if not (track or isinstance(log, DriveLog)):
        track = _place_for(log, opening)
        if log.track:  # the page takes it up as the log's own
            recording = RaceRecording(name, recording.container, replace(log, track=track))
            track = None
    file = data if send_file else None
    scans, has_line = shelve(data, log), opening.options.start is not None
    return replay_packet(recording, track, file=file, scans=scans, fixed_line=has_line)


def _may_move(log: Log, track: Track | None, opening: Opening) -> bool:
    """Another start or direction takes nothing from a log's poses."""
    is_namesake = bool(log.track and track and log.track.name == track.name)
    return not isinstance(log, DriveLog | GameLog) and (opening.moved or is_namesake)


def _place_for(log: Log, opening: Opening) -> Track | None:
    if log.track:
        options = opening.options
        return load_track(log.track, start=options.start, reverse=options.reverse)
    shown, _ = Selection(opening.shown).checked()
    if isinstance(log, GameLog):
        return shown if shown and log.was_driven_on(shown) else None
    return shown if shown and log.track_hash in (None, as_saved(shown).content_hash()) else None


def read_track(library: Library, packet: bytearray) -> bytes:
    path = _source(library, packet, "track")
    options, note = options_as_trained(library, path)
    named = [entry.path for entry in library.scan() if entry.given and entry.kind == "track"]
    if library.options.spelled() and (path in named or not named):
        options, note = library.options.over(options), None
    return Block().packet({**track_drawing(load_track(path, options)), "note": note})


def read_policy(library: Library, packet: bytearray) -> bytes:
    return Block().packet(policy_summary(load_policy(_source(library, packet, "policy"))))


def read_training(library: Library, packet: bytearray) -> bytes:
    entry = library.entry(read_packet(packet, Choice)[0].key, "training")
    library.confine(entry.path / HISTORY_FILE)
    return Block().packet({"name": entry.label, "generations": read_history(entry.path)})


def record(library: Library, packet: bytearray) -> bytes:
    request, _ = read_packet(packet, Drive)
    track, policy = request.checked()
    if track is None or policy is None:
        raise InputError("pick a track and a policy first")
    from pilotlab.race.record.recorder import record_bytes

    data = record_bytes(track, policy, seconds=request.seconds, give_up_s=GIVE_UP_S)
    length = "lap" if request.seconds is None else f"{request.seconds:g}s"
    name = "-".join(filter(None, (track.name, request.driver, length)))
    return replay_packet(open_race(data, name=f"{name}.mcap"), None, file=data)


def simulate_laps(library: Library, packet: bytearray) -> bytes:
    """A standing lap and a flying one."""
    request, _ = read_packet(packet, Rival)
    track, policy = _track_to_plan(request), request.checked()[1]
    bundled = likely_car(track, request.car_length_m).name
    driver = policy or load_policy(_bundled_files("policy")[f"bundled:{bundled}"])
    from pilotlab.race.record.recorder import record_bytes

    turned = load_track(track, reverse=request.reverse)
    data = record_bytes(turned, driver, laps=2, every=2, give_up_s=GIVE_UP_S)
    name = f"Simulated, {'selected' if policy else f'bundled {bundled}'} policy"
    return replay_packet(open_race(data, name=name), track, file=None, reverse=request.reverse)


def suggest_route(library: Library, packet: bytearray) -> bytes:
    request, _ = read_packet(packet, Suggestion)
    track = _track_to_plan(request)
    from pilotlab.race.route.plan import plan_route

    return Block().packet(plan_route(track, margin_m=request.margin_m))


def racing_line(library: Library, packet: bytearray) -> bytes:
    request, _ = read_packet(packet, Rival)
    track = _track_to_plan(request)
    from pilotlab.inspector.race.racing_line import racing_line_answer

    car = request.car or likely_car(track, request.car_length_m)
    return Block().packet(racing_line_answer(track, car, request.reverse))


def _track_to_plan(request: Selection) -> Track:
    track, _ = request.checked()
    if track is None:
        raise InputError("pick a track first")
    piece_areas(track)  # refuses a track from a damaged recording
    return track


def _bundled_files(kind: Kind) -> dict[str, Path]:
    paths = sorted(_BUNDLED[kind].glob("*.*"), key=lambda path: path.stem)
    return {f"bundled:{path.stem}": path for path in paths}


def _source(library: Library, packet: bytearray, kind: Kind) -> Path:
    key = read_packet(packet, Choice)[0].key
    if bundled := _bundled_files(kind).get(key):
        return bundled
    return library.track(key) if kind == "track" else library.entry(key, kind).path


CALLS = {
    "track": read_track,
    "track-file": read_track_file,
    "policy": read_policy,
    "training": read_training,
    "generations": follow_run,
    "champion": drive_champion,
    "record": record,
    "simulate": simulate_laps,
    "scans": read_scans,
    "route": suggest_route,
    "racing-line": racing_line,
}
