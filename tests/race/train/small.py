"""Runs that take a moment."""

from pilotlab.race.track.load import load_track
from pilotlab.race.train.config import TrainConfig
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.job import Request, new_job
from tests.race.drivers import car_with

TRACKS = [load_track("meadow"), load_track("glacier")]


def request(ticks=600_000, seed=3, car=None, **settings):
    car = car or car_with(sensor_noise=0.01, command_delay_ticks=1)
    config = TrainConfig(**{"population": 96, "episodes": 2, "episode_s": 5.0} | settings)
    return Request(car=car, ticks=ticks, seed=seed, config=config)


def evolution(**settings):
    return Evolution(new_job(TRACKS, request(**settings)))


def results_in(folder):
    """Every file whose bytes a run decides."""
    paths = [folder / "policy.json", folder / "history.csv", *folder.glob("champions/gen*.json")]
    return {path.name: path.read_bytes() for path in paths}
