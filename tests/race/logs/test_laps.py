"""Laps and speeds from logs whose truth is a formula."""

import math

import numpy as np
import pytest

from pilotlab.race.logs.laps import likely_car, split_laps
from pilotlab.race.logs.motion import find_motion
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track
from tests.race.logs.driving import LAP_M, distance_m, drive, on_ring, reaches_s, ring, true_laps


def laps_of(times_s, points, *_):
    return split_laps(ring(), 1.7e9 + times_s, points)


def timed(expected):
    return pytest.approx(list(expected), abs=0.05)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("from_m", [-0.05, 0, 0.05])
@pytest.mark.parametrize(("rate_hz", "noise_m"), [(100, 0.02), (40, 0.02), (10, 0)])
def test_five_laps_from_a_parked_start(way, from_m, rate_hz, noise_m):
    for seed in range(3):
        log = drive(5.1, from_m=from_m, way=way, rate_hz=rate_hz, noise_m=noise_m, seed=seed)
        timing = laps_of(*log)
        assert timing.lap_times_s == timed(true_laps(5))
        assert [lap.standing for lap in timing.laps] == [True] + [False] * 4
        assert (timing.reverse, timing.start_m) == (way < 0, 0)
        assert timing.start_s == pytest.approx(8, abs=0.05)


@pytest.mark.parametrize(
    "gone", [lambda t: 6 * t, lambda t: np.where(t < 2, 1.5 * t**2, 6 * t - 6)], ids=["now", "ramp"]
)
def test_other_launches(gone):
    times_s = np.arange(0, 20, 0.02)
    timing = laps_of(times_s, on_ring(gone(np.maximum(times_s - 3.01, 0)), 0.02))
    assert timing.laps[0].start_s == pytest.approx(3.01, abs=0.05)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    ("laps", "count", "first_m"), [(5.6, 5, 0.4 * LAP_M), (5.02, 5, 0), (1.0, 1, 0), (0.9, 0, 0)]
)
def test_a_log_that_begins_mid_lap(way, laps, count, first_m):
    timing = laps_of(*drive(laps, from_m=0.6 * LAP_M, way=way))
    assert timing.lap_times_s == timed(true_laps(count, first_m))
    assert timing.start_m == pytest.approx(0.6 * LAP_M, abs=0.05)


def test_a_line_that_was_chosen_is_kept():
    timing = split_laps(ring(), *drive(3.02, from_m=0.6 * LAP_M)[:2], fixed_line=True)
    assert timing.lap_times_s == timed(true_laps(2, 0.4 * LAP_M))


@pytest.mark.parametrize("noise_m", [0, 0.02])
def test_poses_that_are_published_five_times_each(noise_m):
    times_s, points, _ = drive(3.1, noise_m=noise_m)
    timing = laps_of(times_s, points[np.arange(len(points)) // 5 * 5])
    assert timing.lap_times_s == timed(true_laps(3))
    assert timing.motion.speeds_mps.max() == pytest.approx(8, abs=0.2)


def test_stamps_that_jitter():
    times_s, points, _ = drive(3.1)
    timing = laps_of(times_s + np.random.default_rng(1).uniform(0, 0.0099, len(points)), points)
    assert timing.lap_times_s == timed(true_laps(3))
    assert timing.motion.speeds_mps.max() == pytest.approx(8, abs=0.3)


def test_a_log_that_is_cut_at_both_lines_keeps_its_laps():
    times_s, points, _ = drive(4, parked_s=-reaches_s(LAP_M) - 0.005)
    timing = laps_of(times_s, points)
    assert timing.lap_times_s == timed(true_laps(3, LAP_M))
    assert not timing.standing


def test_gaps_and_jumps_change_no_lap():
    times_s, points, _ = drive(5.1)
    first, second, third, fourth = 8 + np.cumsum(true_laps(4))

    def during(begin_s, seconds):
        return (times_s > begin_s) & (times_s < begin_s + seconds)

    points[times_s < 2] = on_ring([20])  # the localiser's first guess
    points[during(first - 0.6, 1.0)] += (0, 3)  # over the line too soon
    points[during(second - 2, 0.015)] = on_ring([0.45 * LAP_M])
    points[during(second + 3, 0.3)] += (40, 0)
    kept = ~(during(third - 0.5, 1.2) | during(fourth + 1, 6.5))
    assert laps_of(times_s[kept], points[kept]).lap_times_s == timed(true_laps(5))


@pytest.mark.parametrize("share", [0.3, 0.6])
def test_a_car_that_is_put_back_on_the_line_has_driven_no_lap(share):
    (early_s, early, _), (late_s, late, _) = drive(1 + share), drive(2.1, parked_s=3)
    timing = laps_of(np.append(early_s, early_s[-1] + 0.01 + late_s), np.vstack([early, late]))
    assert timing.lap_times_s == timed([*true_laps(1), *true_laps(2)])


@pytest.mark.parametrize("seed", range(4))
def test_a_parked_car_stands_while_its_localiser_wanders(seed):
    times_s, points, _ = drive(2.1, noise_m=0, rate_hz=50)
    fixes_s = times_s[::10]
    errors_m = np.random.default_rng(seed).normal(0, 0.02, (2, len(fixes_s)))
    points += np.column_stack([np.interp(times_s, fixes_s, each) for each in errors_m])
    timing = laps_of(times_s, points)
    assert timing.standing
    assert timing.start_s == pytest.approx(8, abs=0.05)
    assert timing.lap_times_s == timed(true_laps(2))


def test_two_cars_on_one_topic_make_no_laps():
    times_s, points, _ = drive(2.1, rate_hz=40)
    points[::2] *= -1
    assert laps_of(times_s, points).laps == []


def test_a_hairpin_between_sparse_poses_is_no_jump():
    times_s = np.arange(60) / 2
    turn = np.clip(times_s - 15, 0, math.pi / 2) * 2  # 4 m/s, on a radius of 2 m
    along_m = 4 * (np.minimum(times_s, 15) - np.maximum(times_s - 15 - math.pi / 2, 0))
    points = np.column_stack([along_m + 2 * np.sin(turn), -2 * np.cos(turn)])
    points[:, 1] += 2 * np.sin(np.clip(times_s - 5, 0, math.pi) * 2)  # and a chicane
    assert not find_motion(times_s, points).jumps.any()


def test_no_time_is_made_up_for_a_crossing_in_a_long_gap():
    times_s, points, _ = drive(5.1)
    kept = abs(times_s - 8 - reaches_s(2 * LAP_M)) > 2
    assert laps_of(times_s[kept], points[kept]).lap_times_s == timed(true_laps(5)[[0, 3, 4]])


def legs(*lengths_m):
    """Each takes 12 s from rest to rest, after standing for 5 s."""
    times_s = np.arange(0, 17 * len(lengths_m) + 5, 0.01)
    shares = [np.clip((times_s - 5 - 17 * leg) / 12, 0, 1) for leg in range(len(lengths_m))]
    along_m = sum(m * (3 - 2 * u) * u**2 for m, u in zip(lengths_m, shares, strict=True))
    return laps_of(times_s, on_ring(along_m, 0.02))


def test_standing_on_the_line_is_in_no_lap_and_standing_elsewhere_is_told():
    laps = legs(LAP_M - 0.1, LAP_M + 0.1, LAP_M / 2, LAP_M / 2).laps
    assert [lap.time_s for lap in laps] == pytest.approx([12, 12, 29], abs=0.1)
    assert [lap.stood_s for lap in laps] == pytest.approx([0, 0, 5], abs=1)


def test_a_log_that_turns_round_has_laps_both_ways():
    laps = legs(LAP_M, LAP_M, -LAP_M).laps
    assert [lap.reverse for lap in laps] == [False, False, True]
    assert [lap.time_s for lap in laps] == pytest.approx([12] * 3, abs=0.1)


def test_shuffling_over_the_line_parking_and_another_place_make_no_lap():
    assert not legs(3, -6, 6, -6).laps
    assert not legs(0).laps
    times_s, points, _ = drive(3)
    assert not laps_of(times_s, 3 * points).laps
    for count in (1, 2, 3, 5):
        assert not laps_of(times_s[:count], points[:count]).laps
        assert not laps_of(times_s[:count], points[1000:][:count]).laps


def test_speed_from_noisy_poses_is_the_cars():
    times_s, points, _ = drive(3)
    points[times_s > 20] += (0.8, 0)
    kept = abs(times_s - 15) > 0.5
    motion = find_motion(times_s[kept], points[kept])
    errors = abs(motion.speeds_mps - np.gradient(distance_m(times_s - 8), times_s)[kept])
    assert np.quantile(errors, 0.98) < 0.15
    assert errors.max() < 0.6
    assert (motion.noise_m, motion.jumps.sum()) == (pytest.approx(0.02, rel=0.1), 1)


def test_the_likely_car_fits_the_road_or_the_length():
    meadow = load_track("meadow")
    cars = likely_car(ring()), likely_car(meadow), likely_car(meadow, 0.5)
    assert [car.name for car in cars] == ["f1tenth", "gt", "f1tenth"]


def test_noisy_poses_over_bridges_give_the_simulators_own_lap_times():
    track = load_track("pretzel")
    driven = open_race(record_bytes(track, load_policy("gt"), laps=2, every=2))
    times_s, points = (
        driven.columns["time_s"],
        np.column_stack([driven.columns[n] for n in ("x_m", "y_m")]),
    )
    times_s = np.append(np.arange(-5, 0, 1 / 30), times_s)
    points = np.pad(points, ((150, 0), (0, 0)), mode="edge")
    points += np.random.default_rng(0).normal(0, 0.02, points.shape)
    assert driven.summary.laps == 2
    assert split_laps(track, times_s, points).lap_times_s == timed(driven.summary.lap_times_s)
