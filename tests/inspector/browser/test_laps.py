"""A real car's log: its laps, and any of them against another, a simulated one or the ideal."""

import json
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect

from pilotlab.inspector.race import scans
from pilotlab.inspector.shelf import Shelf
from pilotlab.race.record.exchange import encode_log
from pilotlab.race.record.logs import FORMAT, CarLog
from pilotlab.race.record.readings import Break, Command, Scan, Speed, pack_ranges
from pilotlab.race.record.samples import TimedPose
from tests.inspector.browser.page import number
from tests.inspector.browser.servers import serving
from tests.inspector.browser.test_overlays import gauge_value
from tests.inspector.browser.test_racing_line import show_line
from tests.inspector.examples import columns, lap, poses, poses_of
from tests.race.logs.driving import LAP_M, distance_m, drive, ring, true_laps, write_ring


def log(laps, **how):
    return poses(np.column_stack(drive(laps, **how)).tolist())


@pytest.fixture
def view(blank, tmp_path):
    """As `pilotlab view small.csv car.json`."""
    with ExitStack() as servers:

        def visit(file, *, track=True, **options):
            data = file if isinstance(file, bytes) else json.dumps(file).encode()
            (tmp_path / "car.json").write_bytes(data)
            paths = [write_ring(tmp_path / "small.csv")] * track + [tmp_path / "car.json"]
            blank.visit(servers.enter_context(serving(paths, **options)))
            return blank

        yield visit
        blank.page.goto("about:blank")


def lap_times(ui):
    cells = ui.panel.get_by_label("Laps", exact=True).locator("td:nth-child(2)")
    return [number(text.removesuffix(" s")) for text in cells.all_text_contents()]


def final(ui, gauge):
    ui.press("End")
    return gauge_value(ui, gauge)


def ideal_laps(caption):
    words = caption.text_content().split()
    return [number(words[words.index(kind) - 2]) for kind in ("standing,", "flying.")]


def test_any_lap_is_set_against_any_other(view):
    ui, truth = view(log(5.1)), true_laps(5)
    expect(ui.heading).to_contain_text("5 laps, best")
    expect(ui.panel.get_by_label("Laps", exact=True)).to_contain_text("analysis")
    assert lap_times(ui) == pytest.approx(truth, abs=0.05)
    expect(ui.page.locator(".timeline .lap")).to_have_count(5)
    ui.click("Lap 2")
    ui.click("Set against lap 3")
    assert gauge_value(ui, "Gap to ghost") == pytest.approx(0, abs=0.02)
    assert final(ui, "Gap to ghost") == pytest.approx(truth[1] - truth[2], abs=0.02)
    ui.click("Lap 4")
    expect(ui.heading).to_contain_text("lap 4 of 5")
    assert final(ui, "Gap to ghost") == pytest.approx(truth[3] - truth[2], abs=0.02)
    assert json.loads(ui.download("Download recording")[1]) == log(5.1)
    ui.click("Whole recording")
    assert final(ui, "Gap to ghost") == pytest.approx(truth.sum() - 5 * truth[2], abs=0.06)


@pytest.mark.parametrize("from_m", [-0.05, 0.05])
def test_a_parked_lead_in_loses_no_time(view, from_m):
    ui = view(log(1.02, from_m=from_m))
    expect(ui.panel).to_contain_text("It stood for the first 8.0 s")
    ui.open(log(1.02, parked_s=1, seed=1), using="Add ghost")
    caption = show_line(ui)
    expect(caption).to_contain_text("from a standing start")
    ui.scrub(0.4)
    assert gauge_value(ui, "Time lost") == gauge_value(ui, "Gap to ghost") == 0
    ui.click("Lap 1")
    assert final(ui, "Gap to ghost") == pytest.approx(0, abs=0.05)
    lost_s = true_laps(1)[0] - ideal_laps(caption)[0]
    assert gauge_value(ui, "Time lost") == pytest.approx(lost_s, abs=0.05)


def test_a_lap_that_begins_at_60_percent_is_compared_all_the_way_round(ui):
    table = columns(lap())
    whole = poses_of(lap())["frames"]
    first = int(np.searchsorted(table["progress_m"], 0.6 * table["progress_m"][-1]))
    # The ghost's own lap from there, at half its pace.
    again = [pose | {"time_s": pose["time_s"] + table["time_s"][-1]} for pose in whole[: first + 1]]
    slow = [pose | {"time_s": 2 * (pose["time_s"] - 1.7e9)} for pose in whole[first:] + again]
    ui.open(lap())
    ui.click("Ghosts to add")
    ui.click("Keep this recording as the ghost")
    ui.open(poses([]) | {"frames": slow})
    assert ui.picked("Track") == "meadow (recorded)"  # the map and the ghost have stayed
    assert final(ui, "Gap to ghost") == pytest.approx(table["time_s"][-1], abs=0.05)
    expect(ui.panel).to_contain_text(f"over the {table['progress_m'][-1]:,.0f} m"[:11])
    ui.scrub(0.6)  # by now the ghost has finished, and is 80% of the way through its next lap
    place = int(0.6 * len(table["x_m"]) * 2 + first) % len(table["x_m"])
    assert ui.car("ghost") == pytest.approx([table["x_m"][place], table["y_m"][place]], abs=4)


def test_laps_the_other_way_round_meet_a_simulated_and_an_ideal_lap_that_way(view):
    ui, truth = view(log(3.1, way=-1)), true_laps(3)
    expect(ui.alert).to_be_hidden()
    expect(ui.panel).to_contain_text("against the track\N{RIGHT SINGLE QUOTATION MARK}s direction")
    assert lap_times(ui) == pytest.approx(truth, abs=0.05)
    ui.click("Lap 2")
    ui.click("Simulated lap")
    simulated = ui.panel.get_by_label("The ghost").locator("td:nth-child(2)").all_text_contents()
    standing_s, flying_s = (number(text.removesuffix(" s")) for text in simulated)
    ui.scrub(0.2)
    assert ui.car()[1] < -5 > ui.car("ghost")[1]
    assert final(ui, "Gap to ghost") == pytest.approx(truth[1] - flying_s, abs=0.02)
    caption = show_line(ui, "Ideal lap for f1tenth")
    assert final(ui, "Time lost") == pytest.approx(truth[1] - ideal_laps(caption)[1], abs=0.03)
    ui.click("Lap 1")
    assert final(ui, "Gap to ghost") == pytest.approx(truth[0] - standing_s, abs=0.05)
    ui.open(log(1.1), using="Add ghost")
    expect(ui.panel).to_contain_text("opposite directions")


@pytest.mark.parametrize("holds_track", [False, True])
def test_start_and_reverse_move_the_line_and_turn_the_track(view, holds_track):
    file = log(3.1, way=-1)
    if holds_track:
        file = json.loads(imported()) | {"frames": file["frames"], "breaks": []}
    ui = view(file, track=not holds_track, start="0,-10", reverse=True)
    expect(ui.panel).not_to_contain_text("direction")
    assert lap_times(ui) == pytest.approx(true_laps(2, LAP_M / 4), abs=0.05)


def test_a_wrong_map_loses_neither_the_log_nor_its_ghost(view):
    ui = view(imported(), track=False)
    ui.open(log(1.1), using="Add ghost")
    ui.pick("Track", "meadow")
    expect(ui.alert).to_contain_text("off the road of meadow")
    expect(ui.heading).to_contain_text("car.json")
    ui.pick("Track", "None")
    assert ui.picked("Track") == "small (recorded)"
    assert lap_times(ui) == pytest.approx(true_laps(2), abs=0.05)
    expect(ui.button("Remove ghost")).to_be_visible()


def test_noisy_poses_give_a_sound_speed_and_follow_fits_a_small_car(view):
    ui = view(log(1.1))
    for share in (0.2, 0.55, 0.7, 0.9):
        ui.scrub(share)
        driven_s = ui.sample / 100 - 8
        speed_mps = (distance_m(driven_s + 0.01) - distance_m(driven_s - 0.01)) / 0.02
        assert gauge_value(ui, "Speed") == pytest.approx(speed_mps, abs=0.2)
    expect(ui.chart("Speed")).to_contain_text("analysis")
    ui.click("Follow")
    assert ui.camera()[1] * ui.map.bounding_box()["height"] == pytest.approx(13 * 0.58, rel=0.02)


def imported(*, readings=True):
    """Two laps, with a scan whose beams all end at a distance that tells its number."""
    rows = np.column_stack(drive(2.1, parked_s=2, rate_hz=20, noise_m=0)).tolist()
    times_s = [row[0] for row in rows]
    beams = [np.full(360, 1 + n / 200, np.float32) for n in range(len(rows))]
    sweeps = zip(times_s, beams, strict=True)
    logged = {
        "speeds": tuple(Speed(t, 4.25, 0, 0.5) for t in times_s),
        "commands": (Command(0, 0.125, 6.5),),
        "scans": tuple(Scan(t, 0, np.pi / 180, 0, 10, *pack_ranges(r, 0, 10)) for t, r in sweeps),
    }
    car = CarLog(
        format=FORMAT,
        track=ring(),
        car_length_m=0.58,
        car_width_m=0.31,
        frames=tuple(TimedPose(*row) for row in rows[:100] + rows[120:]),
        breaks=(Break("gap", 100, 1.05),),
        topics={"pose": "/pf/pose"},
        notes=("The lidar is taken to be at the centre.",),
        **(logged if readings else {}),
    )
    return b"".join(encode_log(car))


def test_an_imported_log_shows_what_was_logged_and_says_what_was_not(view, monkeypatch):
    ui = view(imported(), track=False)
    ui.tab("Black box")
    fields = ui.fields()
    assert (fields["speed_mps"], fields["command_steering_rad"]) == ("4.25", "0.125")
    for words in ("/pf/pose", "Networknot recorded", "taken to be at the centre"):
        expect(ui.panel).to_contain_text(words)
    expect(ui.gauge("Speed")).not_to_contain_text("analysis")
    expect(ui.chart("Speed, commanded")).to_contain_text("6.50")
    assert "No pose for 1.05 s" in ui.page.locator(".timeline .state").get_attribute("aria-label")
    in_gap = np.column_stack(drive(2.1, parked_s=2, rate_hz=20, noise_m=0))[110, 1:3]
    ui.tab("Laps")
    ui.click("Lap 1")
    assert np.hypot(*(ui.on_map("path") - in_gap).T).min() > 2

    ui.click("Lap 2")
    monkeypatch.setattr(scans, "_shelf", Shelf(1))  # as after other logs were opened
    ui.press("c", "1")
    ui.scrub(0.8)
    for _ in range(100):
        if len(echoes := ui.on_map("ray", opacity=120)):
            break
    fields = ui.fields()
    ranges_m = np.hypot(*(echoes - [number(fields["x_m"]), number(fields["y_m"])]).T)
    assert ranges_m == pytest.approx(1 + number(fields["scan_index"]) / 200, abs=0.08)

    ui.open(imported(readings=False), "bare.json")
    ui.tab("Black box")
    for part in ("Motion", "Controls", "Scan"):
        expect(ui.panel.get_by_label(part, exact=True)).to_contain_text("not recorded")
    expect(ui.gauge("Speed")).to_contain_text("analysis")
    expect(ui.button("Scan")).to_be_disabled()
