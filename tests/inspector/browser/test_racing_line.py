"""The racing line on the map, and a drive's time lost against it."""

from functools import cache

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from pilotlab import race
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.route.racing import plan_racing_line
from tests.inspector.browser.test_overlays import gauge_value
from tests.inspector.examples import columns, crash, lap, poses
from tests.race.drivers import car_with, constant
from tests.race.record.examples import meadow
from tests.race.route.test_open_roads import write_road


@cache
def line():
    return plan_racing_line(meadow(), fastest=True)


def show_line(ui, words="Ideal lap for"):
    ui.click("Racing line")
    caption = ui.page.get_by_role("group", name="Ideal lap")
    expect(caption).to_contain_text(words)
    ui.settle()
    return caption


def test_the_line_is_coloured_by_speed_with_a_legend(ui):
    ui.pick("Track", "meadow")
    caption = show_line(ui)
    expect(caption).to_contain_text("analysis")
    expect(caption).to_contain_text(f"{line().lap_s:.2f} s standing")
    speeds = np.array(line().speed_mps)
    legend = ui.page.get_by_label("Speed on the racing line")
    expect(legend).to_have_text(f"{speeds.min():.1f}{speeds.max():.1f} m/s")

    corner, metres = ui.camera()
    across, down = ((line().points - corner) / (metres, -metres)).astype(int).T
    green = ui.pixels(ui.map.locator("canvas").first)[down, across, 1]
    wanted = np.interp(speeds, np.linspace(speeds.min(), speeds.max(), 4), [60, 75, 150, 245])
    assert np.mean(abs(green - wanted) < 12) > 0.97  # all but those under the start's mark
    ui.press("i")
    expect(caption).to_be_hidden()
    green = ui.pixels(ui.map.locator("canvas").first)[down, across, 1]
    assert np.median(green) == ui.colour("asphalt")[1]


def test_a_lap_loses_its_time_over_the_standing_ideal(ui):
    table = columns(lap())
    ui.open(lap())
    expect(show_line(ui)).to_contain_text("from a standing start")
    assert gauge_value(ui, "Time lost") == pytest.approx(0, abs=0.01)
    ui.scrub(0.5)
    place = shapely.Point(table["x_m"][ui.sample], table["y_m"][ui.sample])
    along_m = shapely.LinearRing(line().points).project(place)
    ideal_s = np.interp(along_m, line().along_m, line().standing_s)
    assert gauge_value(ui, "Time lost") == pytest.approx(
        table["time_s"][ui.sample] - ideal_s, abs=0.1
    )
    ui.press("End")
    assert gauge_value(ui, "Time lost") == pytest.approx(
        table["time_s"][-1] - line().lap_s, abs=0.02
    )
    expect(ui.chart("Time lost")).to_contain_text("analysis")

    ui.open(crash())  # against a wall, the clock runs on
    ui.press("End")
    assert gauge_value(ui, "Time lost") > columns(crash())["time_s"][-1] / 3


def test_flying_laps_on_the_line_itself_lose_nothing(ui):
    rows = [
        (1e9 + laps * line().flying_lap_s + time_s, *point, heading)
        for laps in range(2)
        for time_s, point, heading in zip(
            line().flying_s, line().points, line().heading_rad, strict=True
        )
    ]
    ui.pick("Track", "meadow")
    ui.open(poses(rows[100:]))
    expect(show_line(ui)).to_contain_text("from a flying start")
    for share in (0.3, 0.6, 0.99):
        ui.scrub(share)
        assert gauge_value(ui, "Time lost") == pytest.approx(0, abs=0.02)


def test_an_open_road_has_one_run_and_no_closing_stroke(ui, tmp_path):
    track = race.load_track(
        write_road(tmp_path / "arc.csv", 6 * np.exp(1j * np.linspace(0, 3, 60)))
    )
    recording = record_bytes(track, race.load_policy("f1tenth"), laps=1)
    ideal = race.plan(track, line="fastest", car=race.load_policy("f1tenth").car)
    ui.open(recording)
    expect(show_line(ui)).to_contain_text(f"{ideal.lap_s:.2f} s standing.")
    corner, metres = ui.camera()
    between = (np.add(ideal.points[0], ideal.points[-1]) / 2 - corner) / (metres, -metres)
    across, down = between.astype(int)
    patch = ui.pixels(ui.map.locator("canvas").first)[down - 5 : down + 5, across - 5 : across + 5]
    assert np.median(patch[..., 0], axis=1).max() < 100  # a line of the grid may cross the rows
    ui.press("End")
    lost_s = columns(recording)["time_s"][-1] - ideal.lap_s
    assert gauge_value(ui, "Time lost") == pytest.approx(lost_s, abs=0.03)


def test_the_line_follows_the_car_and_goes_with_the_track(ui):
    ui.pick("Track", "files/ring.csv")
    caption = show_line(ui)
    ui.pick("Policy", "files/crawler.json")
    expect(ui.page.get_by_label("Speed on the racing line")).to_have_text("0.40.4 m/s")
    ui.pick("Track", "meadow")
    expect(caption).to_be_hidden()
    expect(ui.button("Racing line")).to_have_attribute("aria-pressed", "false")


def test_an_unavailable_line_gives_reason_and_place(ui):
    stiff = constant(car_with(steering_rad=0.02))
    ui.open(record_bytes(meadow(), stiff, seconds=0.1))
    caption = show_line(ui, "unavailable: the car cannot steer")
    expect(caption).to_contain_text("Place: piece")
    expect(ui.gauge("Time lost")).to_have_count(0)
    assert len(ui.on_map("bad")) > 20
