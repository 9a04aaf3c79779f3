"""Training folders whose champions are drivers of known speeds, so that no test need train."""

from functools import cache

import msgspec

from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.run_files import (
    CURVE_FILE,
    OPTIONS_FILE,
    RECORDING_FILE,
    TRACK_FILE,
    champion_file,
)
from pilotlab.race.sim.policy import Training, save_policy
from pilotlab.race.train.history import Generation, write_history
from tests.race.drivers import wall_follower
from tests.race.record.examples import meadow

SPEEDS_MPS = (60, 8, 10, 13)  # the first is too fast for the first bend


def champion(generation, speed_mps):
    training = Training("cpu", ("meadow",), 0, generation, 1000 * generation)
    return msgspec.structs.replace(wall_follower(speed_mps=speed_mps), training=training)


@cache
def _five_seconds(policy):
    return record_bytes(meadow(), policy, seconds=5)


def write_run(folder, speeds_mps=SPEEDS_MPS, *, ended=True):
    """In the order in which a run writes. Its last champion is its best."""
    folder.mkdir(exist_ok=True)
    (folder / TRACK_FILE).write_bytes(msgspec.json.encode(meadow()))
    champions = [champion(number, speed) for number, speed in enumerate(speeds_mps, 1)]
    for number, policy in enumerate(champions, 1):
        save_policy(policy, folder / champion_file(number), force=True)
    best = champions[-1] if champions else wall_follower()
    save_policy(best, folder / "policy.json", force=True)
    history = [
        Generation(number, 1000 * number, speed, 2 * speed, 1.0, 900 / speed, 900 / speed)
        for number, speed in enumerate(speeds_mps, 1)
    ]
    write_history(folder, history)
    if ended:
        (folder / RECORDING_FILE).write_bytes(_five_seconds(best))
        (folder / CURVE_FILE).write_bytes(b"")
    return folder


def save_options(folder, options):
    (folder / OPTIONS_FILE).write_bytes(msgspec.json.encode(options))
