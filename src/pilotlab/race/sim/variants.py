"""Cars drawn from the ranges round a nominal one, as rows that stand in for a model's own."""

import numpy as np
from numpy.typing import NDArray

from pilotlab.core.errors import InputError
from pilotlab.race.sim.car import MAX_DELAY_TICKS, Car
from pilotlab.race.sim.equipment import Variation
from pilotlab.race.sim.handicap import Handicap
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.model import chassis_of, decision_period, smoothed
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.sim.state import CLOCK_STEP, VARIANT, Chassis, Model, Table

DICE = len(Variation.__struct_fields__)  # for one car
CAP_DIE = Variation.__struct_fields__.index("speed_cap")


def largest(car: Car, variation: Variation) -> Car:
    """Its wall index and its ring of commands have room for every variant."""
    delay_ticks = round(variation.delay_s[1] * TICK_HZ)
    if car.command_delay_ticks + delay_ticks > MAX_DELAY_TICKS:
        cause = f"with the car's own, the delay may be at most {MAX_DELAY_TICKS} ticks"
        raise InputError(cause, place="variation.delay_s")
    return Handicap(margin_m=variation.margin_m[1], delay_ticks=delay_ticks).apply(car)


def draw_variants(
    car: Car, layout: Layout, variation: Variation, dice: NDArray[np.float64], capped: float = 0
) -> Table:
    """A VARIANT for each row of `DICE` numbers from 0 to 1. Without variation, the car itself.

    The share `capped` of them have a speed cap.
    """
    names = Variation.__struct_fields__
    low, high = np.transpose([getattr(variation, name) for name in names])
    drawn = dict(zip(names, np.moveaxis(low + (high - low) * dice, -1, 0), strict=True))
    # Even in its inverse, or a range that reaches far up would leave few slippery cars.
    least, most = variation.grip
    drawn["grip"] = least * most / (least + most - drawn["grip"]) if least < most else drawn["grip"]
    (slowest, fastest), die = variation.speed_cap, dice[..., CAP_DIE]
    cap = np.where(die < capped, slowest + (fastest - slowest) * die / (capped or 1), 1)
    delay = car.command_delay_ticks + np.rint(drawn["delay_s"] * TICK_HZ)
    period = np.rint(CLOCK_STEP * TICK_HZ / drawn["control_hz"])
    rows = np.zeros(dice.shape[:-1], VARIANT)
    rows[...] = (*chassis_of(smoothed(car, layout)), 0, 0)
    rows["delay"], rows["period"] = delay, np.maximum(period, decision_period(car, layout))
    slope = drawn["stiffness"] / drawn["grip"]  # a stiffness is a multiple of the grip
    for field, factor in (
        ("grip", drawn["grip"]),
        ("front_stiffness", slope * drawn["balance"]),
        ("rear_stiffness", slope / drawn["balance"]),
        ("load_shift", drawn["load_transfer"]),
        ("drive", drawn["drive"]),
        ("power", drawn["drive"]),
        ("brake", drawn["brake"]),
        ("speed_gain", drawn["speed_gain"]),
        ("speed_scale", drawn["speed_scale"]),
        ("top_speed", np.minimum(cap, 1)),
        ("brake_gain", drawn["speed_gain"]),
    ):
        rows[field] *= factor
    rows["steering_lag"] += drawn["steering_lag_s"] * TICK_HZ
    rows["sensor_noise"] += drawn["sensor_noise"]
    rows["half_length"] += drawn["margin_m"]
    rows["half_width"] += drawn["margin_m"]
    return rows


def with_variant(model: Model, variant: np.void) -> Model:
    """`model` must be of the `largest` car."""
    *chassis, delay, period = variant.item()
    brain = model.brain._replace(delay=delay, period=period)
    return model._replace(chassis=Chassis(*np.array(chassis, np.float32)), brain=brain)
