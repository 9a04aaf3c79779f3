"""Write a sample of each format that pilotlab itself writes, from the typed samples in `v1`.

    python -m tests.formats.make tests/formats/v2 [race] [traffic] [film] ...

Run it when a format's version rises. A released version's samples are never made again.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import gymnasium
import msgspec

from pilotlab.film.output import render_film
from pilotlab.race import RecordEpisodes as RecordDrives
from pilotlab.race import drive, evolve, import_bag
from pilotlab.race.record.recorder import record_drive
from pilotlab.race.sim.car import load_car
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track
from pilotlab.race.track.options import MapOptions
from pilotlab.race.train.config import load_config
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from pilotlab.runs.recordings import export_recording
from pilotlab.shmup import emulate_game, fly
from pilotlab.shmup.lab.env_record import RecordEpisodes
from pilotlab.shmup.lab.playtest.batch import playtest_patterns
from pilotlab.shmup.lab.playtest.log_file import read_log
from pilotlab.shmup.play.arena import FPS, ArenaGame
from pilotlab.shmup.play.arena_info import Arena
from pilotlab.shmup.play.attach.session import Autopilot
from pilotlab.shmup.play.campaign import play_from, play_levels
from pilotlab.shmup.play.loop import record_game
from pilotlab.shmup.play.messages import Header
from pilotlab.shmup.play.pilots import describe_pilot, open_pilot
from tests.race.logs.bags import Bag
from tests.race.record.altd_replays import save_ring
from tests.shmup.bulletml.samples import change, document, fire, wait

TYPED = Path(__file__).with_name("v1")
FRAMES = 53  # past the second checkpoint
BULKY = shutil.ignore_patterns("*.png", "*.mcap")


def race_request(typed):
    config = load_config(typed / "config.toml")
    return Request(car=load_car(typed / "car.toml"), seed=1, config=config)


def stop(tally, budget):
    if tally.generation == 2:
        raise KeyboardInterrupt


def race(out):
    """`training` was stopped after two generations; `policy.json` is what the whole run gives.

    The car and the config are typed into `out`, with the keys that its version adds.
    """
    track = load_track(TYPED / "track.toml")
    train([track], "whole", race_request(out))
    train([track], "stopped", race_request(out), on_progress=stop)
    shutil.copytree("stopped", out / "training", ignore=BULKY)
    shutil.copy("whole/policy.json", out)
    record_drive(track, load_policy("whole"), out / "race.mcap", seconds=2, every=40)
    export_recording(out / "race.mcap", out / "exchange-2.json")


def altd(out):
    """On a track of AI Learns To Drive, which names its own car and its file's hash."""
    drive(save_ring(Path("ring.track")), "rally", seconds=1, every=30, out=out / "race-altd.mcap")


def open_road(out):
    """With a finish line, and every track option that a run's folder keeps."""
    Path("road.csv").write_text("0,0,1,1\n6,0,1,1\n")
    drive("road.csv", "f1tenth", every=60, out=out / "race-open-road.mcap")
    options = MapOptions(finish=(6, -3), via=((3, 0),), wall=((5, -6, 7, -6),))
    (out / "track-options.json").write_bytes(msgspec.json.encode(options))


def traffic(out):
    """A box, an opponent on a line and one that replays a drive."""
    track, policy = load_track(TYPED / "track.toml"), load_policy(out)
    slower = drive(track, policy, seconds=22, max_speed=4)
    drive(
        track,
        policy,
        seconds=16,
        every=160,
        obstacles=1,
        opponents=2,
        replay=slower,
        traffic_seed=3,
        out=out / "race-traffic.mcap",
    )
    export_recording(out / "race-traffic.mcap", out / "exchange-2-traffic.json")


def practice(out):
    """A run in traffic that was stopped while it practised, and the policy of the whole run."""
    track = load_track(TYPED / "track.toml")
    slower = drive(track, "gt", seconds=40, every=60, max_speed=6)
    options = {"config": out / "config-traffic.toml", "replay": slower, "seed": 1}
    evolve(track, out="practised", **options)
    evolve(track, out="practising", on_progress=stop, **options)
    shutil.copytree("practising", out / "training-traffic", ignore=BULKY)
    shutil.copy("practised/policy.json", out / "policy-traffic.json")


def agent(out):
    """An outside agent's drive in traffic, with a whole scan and a target speed."""
    options = {"beams": 5, "controls": ["steering", "speed"], "opponents": 1, "random_start": True}
    env = gymnasium.make("pilotlab.gym:pilotlab/Race-v0", track=TYPED / "track.toml", **options)
    with RecordDrives(env, "drives") as env:
        env.reset(seed=0)
        for speed in range(4):
            env.step([0.125, speed])
    shutil.copy(env.recordings[0], out / "race-agent.mcap")


def shmup(out):
    play_levels(TYPED / "level.toml", out / "shmup-campaign.mcap", seed=1, frames=FRAMES)
    play_from(out / "shmup-campaign.mcap", out / "shmup-continued.mcap", from_frame=48, frames=4)

    pattern, log = (TYPED / "pattern.xml").read_text(), read_log(TYPED / "bullets.csv")
    for pilot, arena in (
        ("maneuver", Arena(name="pattern", pattern=pattern, frames=FRAMES)),
        ("novice", Arena(name="log", log=log.packed, frames=FRAMES)),
    ):
        header = Header(game=arena, pilot=describe_pilot(pilot), fps=FPS)
        path = out / f"shmup-{arena.name}.mcap"
        record_game(ArenaGame(arena), open_pilot(header.pilot), header, path)

    with Autopilot(out / "shmup-attached.mcap") as autopilot:
        for line in (TYPED / "protocol.jsonl").read_text().splitlines():
            autopilot.send(json.loads(line))

    env = gymnasium.make("pilotlab.gym:pilotlab/Shmup-v0", level=TYPED / "level.toml")
    with RecordEpisodes(env, "episodes") as env:
        env.reset(seed=0)
        for action in range(4):
            env.step(action)
    shutil.copy(env.recordings[0], out / "shmup-agent.mcap")


def playtest(out):
    """A carrier turns round outside a small field, and fires once it is back."""
    back = wait(8) + change("direction", 90, 1) + wait(8) + fire(170, 9) + "<vanish/>"
    Path("carrier.xml").write_text(document(fire(270, 8, back)))
    result = playtest_patterns("carrier.xml", "playtest", field=(100, 150), tries=1).patterns[0]
    shutil.copy(result.recording, out / "shmup-playtest.mcap")
    shutil.copy("playtest/playtest.json", out)


def log(out):
    """A real car's, with every kind of reading, a gap and a jump."""
    with Bag(Path()) as bag:
        bag.transform("/tf_static", 0, "base_link", "laser", (0.27, 0, 0))
        for time_s in (step / 20 for step in range(40) if not 10 < step < 20):
            bag.odometry("/odom", time_s, (2 * time_s, float(time_s >= 1.5), 0), (2, 0, 0))
            bag.drive("/drive", time_s, 0.125, 2)
            bag.scan("/scan", time_s, [3, math.nan, -math.inf, math.inf, 1.5])
    import_bag(bag.path, TYPED / "track.toml", car="f1tenth", out=out / "car-log.mcap")
    export_recording(out / "car-log.mcap", out / "exchange-3.json")


def emulated(out):
    """This needs cc65 and the core Nestopia. The ROM stays out of the samples."""
    shutil.copytree(TYPED.with_name("emulated-v1"), ".", dirs_exist_ok=True)
    shutil.copy(TYPED.parents[2] / "examples" / "nes_rocks.s", ".")
    subprocess.run(["cl65", "-t", "nes", "-o", "nes_rocks.nes", "nes_rocks.s"], check=True)
    whole = emulate_game("map.toml", out=out / "whole.mcap", seed=1, frames=FRAMES)
    fly(from_recording=whole, from_frame=48, frames=4, game="map.toml", out=out / "continued.mcap")


def outside(out):
    """Protocol 2, with traits and details, flown by the pilot that has architecture features."""
    with Autopilot(out / "shmup-outside.mcap") as autopilot:
        for line in (TYPED.with_name("v2") / "protocol.jsonl").read_text().splitlines():
            autopilot.send(json.loads(line))


def film(out):
    for folder in ("first", "second"):  # the second begins with priors, and so records them
        render_film(TYPED / "scene.toml", folder, priors=out / "priors.json")
    shutil.copy("second/film.mcap", out)
    render_film(TYPED.with_name("v2") / "textured.toml", "preview", budget=0.5)
    shutil.copy("preview/film.mcap", out / "film-preview.mcap")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    races = race, altd, open_road, traffic, practice, agent, log
    makers = {each.__name__: each for each in (*races, shmup, outside, playtest, emulated, film)}
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for world in sys.argv[2:] or makers:
            makers[world](folder)
