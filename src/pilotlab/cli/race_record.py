"""`pilotlab race record`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pilotlab import race
from pilotlab.cli.options import Force, Json, RecordingOut
from pilotlab.cli.output import compile_status, finish, say
from pilotlab.cli.race_options import (
    CloseGaps,
    Despeckle,
    Finish,
    Grip,
    MaxSpeed,
    OtherCar,
    PolicyName,
    Reverse,
    Start,
    TrackName,
    Via,
    Wall,
    telling,
)
from pilotlab.cli.race_traffic import Obstacles, Opponents, Replays, TrafficSeed
from pilotlab.core.wording import counted

if TYPE_CHECKING:
    from pilotlab.race.record.samples import Summary

_ENDINGS = {
    "active": "was still driving",
    "finished": "finished",
    "stalled": "stalled",
    "wrong_way": "went the wrong way",
    "crashed": "crashed",
}
_LAPS_LISTED = 5


def record(
    track: TrackName,
    policy: PolicyName,
    out: RecordingOut,
    seconds: Annotated[
        float | None, typer.Option("--seconds", metavar="S", help="Drive for S seconds.")
    ] = None,
    laps: Annotated[
        int | None, typer.Option("--laps", metavar="N", help="Drive N laps.", show_default="1")
    ] = None,
    every: Annotated[
        int, typer.Option("--every", metavar="N", help="Sample every Nth tick, of 60 a second.")
    ] = 6,
    car: OtherCar = None,
    start: Start = None,
    reverse: Reverse = False,
    despeckle: Despeckle = False,
    close_gaps: CloseGaps = None,
    finish_at: Finish = None,
    via: Via = None,
    wall: Wall = None,
    max_speed: MaxSpeed = None,
    grip: Grip = None,
    obstacles: Obstacles = 0,
    opponents: Opponents = 0,
    replay: Replays = None,
    traffic_seed: TrafficSeed = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Drive a policy on a track, and record what it sensed and commanded."""
    from pilotlab.blackbox.writer import partial_path

    growing = partial_path(out) if out.is_file() else out
    try:
        with telling(), compile_status():
            summary = race.drive(
                track,
                policy,
                seconds=seconds,
                laps=laps,
                every=every,
                obstacles=obstacles,
                opponents=opponents,
                replay=replay,
                traffic_seed=traffic_seed,
                car=car,
                max_speed=max_speed,
                grip=grip,
                start=start,
                reverse=reverse,
                despeckle=despeckle,
                close_gaps=close_gaps,
                finish=finish_at,
                via=via,
                wall=wall,
                out=out,
                force=force,
            ).summary
    except KeyboardInterrupt:
        if growing.exists():
            say(f"Interrupted. {growing} holds the drive so far.")
        raise
    assert summary
    if seconds is None and summary.status == "active":
        say("The recording reached its length limit before the last lap ended.", style="yellow")
    lines = [f"Recorded {drive_line(summary)}", f"Wrote {summary.samples:,} samples to {out}"]
    finish(summary, as_json, lines=lines)


def drive_line(drive: "Summary") -> str:
    from pilotlab.race.sim.rules import TICK_HZ

    times = [f"{lap_s:.3f} s" for lap_s in drive.lap_times_s[:_LAPS_LISTED]]
    times += ["..."] * (drive.laps > _LAPS_LISTED)
    laps = f"{counted(drive.laps, 'lap')} ({', '.join(times)})" if times else "no complete lap"
    contact = f"{counted(drive.contacts, 'tick')} of" if drive.contacts else "no"
    ending = f"the car {_ENDINGS[drive.status]} at {drive.ticks / TICK_HZ:.2f} s"
    if drive.overtakes is None:
        return f"{laps}, {contact} wall contact; {ending}."
    touched = {
        "walls": drive.wall_contacts,
        "boxes": drive.obstacle_contacts,
        "cars ahead": (drive.opponent_contacts or 0) - (drive.rear_contacts or 0),
        "cars behind": drive.rear_contacts,
    }
    parts = ", ".join(f"{ticks:,} with {what}" for what, ticks in touched.items() if ticks)
    passes = counted(drive.overtakes, "overtake")
    passes += f", overtaken {counted(drive.overtaken, 'time')}" if drive.overtaken else ""
    return f"{laps}, {passes}, {contact} contact{parts and f' ({parts})'}; {ending}."
