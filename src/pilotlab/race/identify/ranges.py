"""A fit's uncertainty, as the ranges that training draws its cars from."""

from collections.abc import Mapping

import msgspec

from pilotlab.race.identify.fit import Estimate
from pilotlab.race.sim.equipment import Variation
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.train.config import MODEL_CAR_VARIATION as USUAL

_DAY_TO_DAY = 1.08  # tyres, floors and batteries change, however well one log is fitted
_WIDEST = 2.0
_LEAST_GRIP = 0.6  # of the file's, that is assumed when a log shows less

Range = tuple[float, float]


def training_ranges(found: Mapping[str, Estimate], hardest_mps2: float) -> Variation:
    """What the log did not determine keeps at least the usual range."""

    def factors(usual: Range, *names: str, least: float = _DAY_TO_DAY) -> Range:
        lows, highs = [1 / least], [least]
        for each in (found[name] for name in names):
            if each.determined and each.value > 0:
                lows.append(max(each.low / each.value, 1 / _WIDEST))
                highs.append(min(each.high / each.value, _WIDEST))
            else:
                lows.append(usual[0])
                highs.append(usual[1])
        return round(min(lows), 3), round(max(highs), 3)

    def added(usual: Range, name: str, least_s: float) -> Range:
        each = found[name]
        return 0.0, round(max(each.high - each.value, least_s if each.determined else usual[1]), 3)

    # A grip that was never reached is known only to be at least what the car used.
    used = min(max(hardest_mps2 / found["grip_mps2"].value, _LEAST_GRIP), USUAL.grip[0])
    return msgspec.structs.replace(
        USUAL,
        grip=factors((used, USUAL.grip[1]), "grip_mps2"),
        stiffness=factors(USUAL.stiffness, "front_slope_mps2_per_rad", "rear_slope_mps2_per_rad"),
        load_transfer=factors(USUAL.load_transfer, "gravity_height_m"),
        drive=factors(USUAL.drive, "drive_mps2"),
        brake=factors(USUAL.brake, "brake_mps2"),
        speed_gain=factors(USUAL.speed_gain, "gain_per_s", "brake_gain_per_s"),
        # A driver's own computing adds to the delay, and no log of commands shows that.
        delay_s=added(USUAL.delay_s, "delay_s", 2 / TICK_HZ),
        steering_lag_s=added(USUAL.steering_lag_s, "steering_lag_s", 1 / TICK_HZ),
    )
