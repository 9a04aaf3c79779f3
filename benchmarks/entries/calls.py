"""Python calls that no command makes, and the environments, without start-up.

Each entry prepares its input, and returns the work to time.
"""

import re
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import numpy as np

import pilotlab

# The calls that have no row here, and why.
UNTIMED = {
    "race.sb3_vec_env": "needs Stable-Baselines3, and only wraps the vector environment",
    "serving": "is timed with the inspector's requests",
    "view": "is `serving` until Ctrl-C",
}


@cache
def api(name: str):
    """A public name such as `race.load_track`. Release 0.2.0 had no faces, so it is searched."""
    *worlds, own = name.split(".")
    package = import_module(".".join(["pilotlab", *worlds]))
    if own in getattr(package, "__all__", ()):
        return getattr(package, own)
    for path in Path(package.__file__).parent.rglob("*.py"):
        if re.search(rf"^(def|class) {own}\b", path.read_text("utf-8"), re.MULTILINE):
            parts = path.relative_to(Path(pilotlab.__file__).parents[1]).with_suffix("").parts
            return getattr(import_module(".".join(parts)), own)
    raise LookupError(f"this release has no {name}")


def _small_files(files):
    policy, level = api("race.load_policy")("gt"), api("shmup.load_level")(files.level)

    def work():
        for name in ("race.bundled_policies", "race.bundled_tracks", "film.bundled_scenes"):
            api(name)()
        api("shmup.bundled_patterns")(), api("shmup.level_names")()
        api("race.load_car")("gt"), api("race.load_config")("gpu"), api("race.load_policy")("gt")
        api("race.saved_options")(files.folder), api("film.load_scene")(files.scene)
        api("race.save_policy")(policy, files.folder / "policy.json", force=True)
        api("shmup.save_level")(level, files.folder / "saved.toml", force=True)

    return work


def _speed_profile(files):
    points = np.loadtxt(files.circuit, delimiter=",")[:, :2]
    return partial(api("race.speed_profile"), points, api("race.load_car")("gt"))


def _drive_by_hand(files):
    track, policy = api("race.load_track")(files.circuit), api("race.load_policy")("gt")

    def work():
        drive = api("race.start_drive")(track, policy)
        for _ in range(files.pick(1000, 10_000)):
            drive.advance(1), drive.decision(), drive["progress"]

    return work


def _paint(files):
    track = api("race.load_track")(files.circuit)
    painter, start = api("race.Painter")(track), track.start
    cars = [api("race.Body")(start.x_m + step, start.y_m, 0, 4.7, 2) for step in range(30)]
    return lambda: [painter.paint([car], painter.follow(car)) for car in cars]


def _fly_by_hand(files):
    stage = api("shmup.compile_level")(api("shmup.load_level")(files.level))

    def work():
        game, planner = api("shmup.Game")([stage]), api("shmup.Planner")()
        for _ in range(files.pick(300, 3000)):
            game.step(planner.decide(game.observe()))

    return work


def _with_flight(name, work):
    return lambda files: partial(work, api(name), api("shmup.open_shmup")(files.flight), files)


def _trace_rays(files):
    values, count = np.load(files.volume), files.pick(10_000, 50_000)
    origins = np.random.default_rng(files.seed).random((count, 3)) * (0.06, 0.06, 0)
    return partial(api("film.trace_rays"), values, origins, (0, 0, 1), spacing=1e-3)


def _save_video(files):
    picture = np.add.outer(np.arange(360), np.arange(1920)).astype(np.uint8).reshape(360, 640, 3)
    frames = [np.roll(picture, step, 1) for step in range(files.pick(10, 100))]
    return partial(api("save_video"), frames, files.folder / "saved.mp4", fps=30, force=True)


def _steps(env, count, *, frames=False):
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(16)]

    def work():
        env.reset(seed=0)
        for step in range(count):
            _, _, ended, cut, _ = env.step(actions[step // 8 % 16])
            if frames:
                env.render()
            if np.ndim(ended) == 0 and (ended or cut):
                env.reset()
        env.close()

    return work


def _env(world, files, *, cars=None, **settings):
    import gymnasium

    import_module("pilotlab.gym")
    settings |= {"track": str(files.circuit)} if world == "Race" else {"level": str(files.level)}
    if cars:
        return gymnasium.make_vec(f"pilotlab/{world}-v0", cars, **settings)
    return gymnasium.make(f"pilotlab/{world}-v0", **settings)


def _recorded(world, files):
    wrapper = api(f"{world.lower()}.RecordEpisodes")
    env = wrapper(_env(world, files), files.folder / f"{world}-episodes", force=True)
    return _steps(env, files.pick(200, 2000))


def _agent_observations(files):
    _recorded("Shmup", files)()
    return partial(api("shmup.agent_observations"), min(files.folder.glob("Shmup-episodes/*.mcap")))


_KM, _STEPS, _FLIGHTS = "2, 20 km", "500, 5,000 steps", "1, 5 levels"
# The name, with each call that it times; the sizes; the entry.
# fmt: off
CALLS = [
    ("race.load_track, circuit", _KM, lambda files: partial(api("race.load_track"), files.circuit)),
    ("race.load_track, map", "60, 600 m", lambda files: partial(api("race.load_track"), files.map)),
    ("race.load_track, game", "16, 160 tiles",
     lambda files: partial(api("race.load_track"), files.game_track)),
    ("race.open_race, game", "1.5, 15 s",
     lambda files: partial(api("race.open_race"), files.game_replay)),
    ("race.open_race", "600, 30,000 samples",
     lambda files: partial(api("race.open_race"), files.drive)),
    ("open, with columns", "600, 30,000 samples",
     lambda files: partial(lambda path: api("race.open_race")(path).columns, files.drive)),
    ("race.speed_profile", _KM, _speed_profile),
    ("race.start_drive", "1,000, 10,000 ticks", _drive_by_hand),
    ("race.race_generations", _KM, lambda files: partial(api("race.race_generations"), files.run)),
    ("race.Painter", f"30 pictures of {_KM}", _paint),
    ("drive_scene", _KM, lambda files: partial(api("drive_scene"), files.clip)),
    ("shmup.load_level", "", lambda files: partial(api("shmup.load_level"), files.level)),
    ("shmup.compile_level", "",
     lambda files: partial(api("shmup.compile_level"), api("shmup.load_level")(files.level))),
    ("shmup.load_pattern", "", lambda files: partial(api("shmup.load_pattern"), files.pattern)),
    ("shmup.Game, with its Planner", "300, 3,000 frames", _fly_by_hand),
    ("shmup.open_shmup", _FLIGHTS, lambda files: partial(api("shmup.open_shmup"), files.flight)),
    ("shmup.analyse_frames", "25, 250 frames", _with_flight("shmup.analyse_frames",
     lambda call, flight, files: list(call(flight, 1000, files.pick(1024, 1249))))),
    ("shmup.replan", "1, 20 frames", _with_flight("shmup.replan",
     lambda call, flight, files: [call(flight, 150 * n + 99) for n in range(files.pick(1, 20))])),
    ("shmup.draw_observation", "3, 30 frames", _with_flight("shmup.draw_observation",
     lambda call, flight, files:
     [call(frame.observation) for frame in flight.frames(1001, files.pick(1003, 1030))])),
    ("shmup.agent_observations", "200, 2,000 steps", _agent_observations),
    ("film.render_frames", "640x360, 1920x1080",
     lambda files: lambda: list(api("film.render_frames")(api("film.load_scene")(files.scene)))),
    ("film.trace_volume", "64³, 192³",
     lambda files: partial(api("film.trace_volume"), np.load(files.volume), spacing=1e-3)),
    ("film.trace_rays", "10,000, 50,000 rays", _trace_rays),
    ("save_video", "10, 100 frames", _save_video),
    ("small files and lists", "", _small_files),
    ("Race-v0", _STEPS, lambda files: _steps(_env("Race", files), files.pick(500, 5000))),
    ("Race-v0, vector", "100 steps of 32, 1,024 cars",
     lambda files: _steps(_env("Race", files, cars=files.pick(32, 1024)), 100)),
    ("Race-v0, rendered", f"30 steps of {_KM}",
     lambda files: _steps(_env("Race", files, render_mode="rgb_array"), 30, frames=True)),
    ("Race-v0, recorded", "200, 2,000 steps", partial(_recorded, "Race")),
    ("Shmup-v0", _STEPS, lambda files: _steps(_env("Shmup", files), files.pick(500, 5000))),
    ("Shmup-v0, rendered", "5, 50 steps", lambda files:
     _steps(_env("Shmup", files, render_mode="rgb_array"), files.pick(5, 50), frames=True)),
    ("Shmup-v0, recorded", "200, 2,000 steps", partial(_recorded, "Shmup")),
]
# fmt: on
