import numpy as np
import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.equipment import Variation
from pilotlab.race.sim.handicap import Handicap
from pilotlab.race.sim.rules import Limits
from pilotlab.race.sim.variants import with_variant
from pilotlab.race.train.config import Mutation, TrainConfig
from pilotlab.race.train.evolution import Evolution
from pilotlab.race.train.job import Request, new_job
from pilotlab.race.train.strategy import Strategy
from tests.race.drivers import car_with, wall_follower
from tests.race.record.examples import meadow


def test_heats_drive_the_handicapped_car_and_lap_times_are_the_real_ones():
    policy, handicap = wall_follower(), Handicap(0.5, 0.5, 7, 0.1)
    request = Request(
        start_from=policy, config=TrainConfig(handicap=handicap, variation=Variation())
    )
    run = Evolution(new_job([meadow()], request))
    model = with_variant(run.models[0], run.plan(run.first_state())[1].variants[0, 0])
    chassis, brain = model.chassis, model.brain
    assert (chassis.half_width, chassis.grip, brain.delay) == (1.5, 6, 7)
    assert chassis.sensor_noise == pytest.approx(0.1)
    _, tried = run.try_champion(run.first_state(), "cpu")
    drive = start_drive(meadow(), policy, Limits(laps=1))
    drive.advance(10_000)
    assert (tried.policy.car, tried.lap_ticks) == (policy.car, (drive.tick,))


def test_a_handicap_cannot_take_a_car_past_its_limits():
    with pytest.raises(InputError, match="command_delay_ticks"):
        Handicap(delay_ticks=2).apply(car_with(command_delay_ticks=59))


@pytest.mark.parametrize(("compare", "follows_the_crash"), [("heat", False), ("generation", True)])
def test_only_comparing_by_generation_lets_one_crash_outweigh_small_gains(
    compare, follows_the_crash
):
    layout = wall_follower().layout
    strategy = Strategy(layout, Mutation(compare=compare))
    search = strategy.first_state(np.zeros(layout.weight_count, np.float32))
    distribution = strategy.ask(search, 0.1, key=1)
    # The first driver gains a little on its opposite in three episodes, and crashes in the fourth.
    crash, mixed = np.zeros((2, 1, 4, 32), np.float32)
    crash[0, 3, 0], mixed[0, :, 0] = -100, (1, 1, 1, -100)
    away, taken = (strategy.tell(search, distribution, r).centre for r in (crash, mixed))
    assert (away @ taken > 0) == follows_the_crash
