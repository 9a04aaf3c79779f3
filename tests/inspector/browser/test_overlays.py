"""The road, the suggested route and the ghost, and what each belongs to."""

import re

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from pilotlab.race.route.plan import plan_route
from pilotlab.race.track.geometry import free_space
from pilotlab.race.track.load import load_track
from tests.inspector.browser.page import number
from tests.inspector.examples import (
    columns,
    crash,
    delayed,
    document,
    lap,
    over_bridges,
    poses,
    poses_of,
)
from tests.race.record.examples import meadow


def gauge_value(ui, name):
    expect(ui.gauge(name)).to_contain_text("analysis")
    return number(ui.gauge(name).locator(".value").text_content())


def test_the_road_is_the_exact_polygons_with_dark_walls(ui):
    track = load_track("quarry")
    ui.pick("Track", "quarry")
    metres = ui.camera()[1]
    for surface in ("asphalt", "dirt"):
        road = shapely.union_all([free_space(p) for p in track.pieces if p.surface == surface])
        drawn = ui.on_map(surface) - track.origin
        inside = shapely.contains_xy(road.buffer(metres), drawn)
        assert inside.mean() > 0.995  # all but the grey rim of the start's mark
        assert road.buffer(-1.5 * metres).area < len(drawn) * metres**2 < road.area
    walls = shapely.multilinestrings([[w[:2], w[2:]] for p in track.pieces for w in p.walls])
    dark = shapely.multipoints(ui.on_map("wall") - track.origin)
    corners = shapely.points(shapely.get_coordinates(walls)[::40])
    assert np.median(shapely.distance(corners, dark)) < 1.5 * metres
    assert ui.colour("wall").max() < 40


def test_a_car_passes_under_a_bridge_and_then_over_it(ui):
    track, table = load_track("pretzel"), columns(over_bridges())
    first, second = next(
        (a, b)
        for b in sorted(set(table["piece"]))
        for a in range(b)
        if free_space(track.pieces[a]).overlaps(free_space(track.pieces[b]))
    )
    centre = np.add(free_space(track.pieces[first]).centroid.coords[0], track.origin)
    away = np.hypot(*(np.column_stack([table["x_m"], table["y_m"]]) - centre).T)
    ui.open(over_bridges())
    ui.press("c")
    for piece, is_on_top in ((first, False), (second, True)):
        sample = np.argmin(np.where(np.equal(table["piece"], piece), away, np.inf))
        ui.scrub(table["time_s"][sample] / table["time_s"][-1])
        assert len(ui.on_map("car", opacity=60)) > 50
        assert (len(ui.on_map("car", opacity=250)) > 0) == is_on_top


def test_the_suggestion_is_dashed_yellow_and_measured_from_the_sample(ui):
    line = shapely.LinearRing(plan_route(meadow()).points)
    table = columns(crash())
    ui.open(crash())
    ui.suggest_route()
    for words in ("may miss a route", "not the fastest line", "body or dynamics"):
        expect(ui.caption).to_contain_text(words)
    metres = ui.camera()[1]
    dashes, path = ui.on_map("route", opacity=255), ui.on_map("path")
    assert shapely.distance(shapely.points(dashes), line).max() < 1.5 * metres
    along = np.sort(shapely.line_locate_point(line, shapely.points(dashes)))
    assert np.count_nonzero(np.diff(along) > 4 * metres) > 30
    driven = shapely.LineString(np.column_stack([table["x_m"], table["y_m"]]))
    assert shapely.distance(shapely.points(path), driven).max() < 2 * metres
    (red, green, blue), on_path = ui.colour("route"), ui.colour("path")
    assert min(red, green) > 2 * blue
    assert on_path.argmax() == 1
    ui.press("End")
    distance = line.distance(shapely.Point(driven.coords[-1]))
    assert gauge_value(ui, "To the line") == pytest.approx(distance, abs=0.0051)
    assert "score" not in ui.page.locator("#stage").text_content().lower()


def test_an_unavailable_route_gives_reason_and_place(ui):
    ui.pick("Track", "files/ring.csv")
    ui.suggest_route()
    expect(ui.page.get_by_label("Margin")).to_have_value("1")
    ui.page.get_by_label("Margin").fill("6")
    ui.press("Enter")
    expect(ui.caption).to_contain_text("unavailable: the start is too near a wall")
    expect(ui.caption).to_contain_text("at (30.00, 0.00)")
    ui.settle()
    assert len(ui.on_map("route")) == 0


def test_the_margin_is_for_the_car_on_the_map(ui):
    ui.pick("Track", "files/ring.csv")
    ui.pick("Policy", "files/parked.json")
    ui.open(poses([(0, 30, 0, 1.6)], car_width_m=0.5))
    ui.suggest_route()
    expect(ui.page.get_by_label("Margin")).to_have_value("0.25")


def test_each_thing_is_cleared_with_what_it_belongs_to(ui):
    def state():
        return {
            "recording": ui.button("Download recording").is_enabled(),
            "route": len(ui.on_map("route")) > 0,
            "ghost": ui.button("Remove ghost").is_visible(),
        }

    ui.open(lap())
    ui.open(crash(), using="Add ghost")
    ui.suggest_route()
    ui.pick("Track", "meadow")  # the same two, under other names
    ui.pick("Policy", "files/run/policy.json")
    assert state() == {"recording": True, "route": True, "ghost": True}
    ui.pick("Policy", "files/parked.json")
    assert state() == {"recording": False, "route": True, "ghost": True}
    ui.click("Record")
    ui.pick("Track", "files/ring.csv")
    assert state() == {"recording": False, "route": False, "ghost": False}

    ui.open(poses([(0, 30, 0, 1.6)]))
    ui.pick("Policy", "files/crawler.json")  # poses belong to no policy
    assert state()["recording"]
    ui.pick("Track", "meadow")  # nor to a track
    assert state()["recording"]


def test_a_route_that_arrives_after_its_track_has_gone_is_dropped(ui):
    held = []
    ui.pick("Track", "files/ring.csv")
    ui.page.route("**/race/route", lambda route: held.append(route), times=1)
    with ui.page.expect_request("**/race/route"):
        ui.click("Suggested route")
    ui.pick("Track", "meadow")
    with ui.page.expect_request_finished():
        held[0].continue_()
    ui.settle()
    expect(ui.button("Suggested route")).to_have_attribute("aria-pressed", "false")


def test_a_ghost_shows_time_by_track_position_and_the_settings_that_differ(ui):
    own, other = columns(lap()), columns(lap(11))
    ui.open(lap())
    ui.open(over_bridges(), using="Add ghost")
    expect(ui.alert).to_contain_text("does not match the selected track")
    ui.open(lap(11), "slow.mcap", using="Add ghost")
    ui.scrub(0.6)
    sample = ui.sample
    ghost_s = np.interp(own["progress_m"][sample], other["progress_m"], other["time_s"])
    gap_s = gauge_value(ui, "Gap to ghost")
    assert gap_s == pytest.approx(own["time_s"][sample] - ghost_s, abs=0.001)
    assert gap_s < -1
    assert ui.car("ghost") == pytest.approx([other["x_m"][sample], other["y_m"][sample]], abs=1)
    expect(ui.button("Track position")).to_have_attribute("aria-pressed", "true")
    expect(ui.page.locator("#charts .mark").last).to_contain_text(" m")
    assert len(ui.painted(ui.chart("Speed").locator("canvas"), "ghost", opacity=70)) > 200
    expect(ui.panel.get_by_label("Time by track position")).to_contain_text("s gained")
    settings = ui.panel.get_by_label("Settings that differ")
    assert settings.locator("tbody th").all_text_contents() == ["policy_hash"]

    # The same drive as poses, from another clock and a later beginning, is level throughout.
    ui.open(poses_of(lap(), first=100), using="Add ghost")
    assert gauge_value(ui, "Gap to ghost") == pytest.approx(0, abs=0.002)
    expect(settings).to_contain_text("tick_hz60not recorded")
    ui.press("Home")
    expect(ui.gauge("Gap to ghost")).to_contain_text("unavailable")
    ui.click("Remove ghost")
    expect(ui.chart("Gap to ghost")).to_have_count(0)


@pytest.mark.parametrize("speeds", [(13, 11), (11, 13)])
def test_the_gap_at_the_finish_is_that_of_the_lap_times(ui, speeds):
    own, other = (columns(lap(speed))["time_s"][-1] for speed in speeds)
    ui.open(lap(speeds[0]))
    ui.open(lap(speeds[1]), using="Add ghost")
    ui.press("End")
    assert gauge_value(ui, "Gap to ghost") == pytest.approx(own - other, abs=0.001)


def test_compare_tells_namesakes_apart_and_puts_lap_times_before_sensors(ui):
    ui.open(lap(), "best.mcap")
    ui.open(delayed(), "best.mcap", using="Add ghost")
    drives = ui.panel.get_by_label("Drives")
    drivers = drives.get_by_role("row", name="Driver").get_by_role("cell").all_text_contents()
    assert len(set(drivers)) == 2
    times = drives.get_by_role("row", name="Lap time")
    expect(times).to_contain_text(f"{columns(lap())['time_s'][-1]:.3f} sno complete lap")
    expect(times).to_be_in_viewport(ratio=1)
    sensors = ui.panel.get_by_text(re.compile(r"^sensors\.\d")).first
    expect(sensors).to_be_hidden()
    ui.panel.locator("summary").click()
    expect(sensors).to_be_visible()


def test_a_long_scrape_is_red_from_end_to_end(ui):
    log, table = document(lap()), columns(lap())
    first, last = 100, 200
    ticks = np.clip(table["tick"], table["tick"][first], table["tick"][last]) - table["tick"][first]
    for frame, count in zip(log["frames"], ticks.tolist(), strict=True):
        frame["state"]["contacts"] = count
    ui.open(log)
    points = np.column_stack([table["x_m"], table["y_m"]])
    metres, scrape = ui.camera()[1], shapely.LineString(points[first : last + 1])
    red, green = (shapely.multipoints(ui.on_map(colour)) for colour in ("bad", "path"))
    assert red.hausdorff_distance(scrape) < 5 * metres
    assert green.distance(shapely.LineString(points[first + 5 : last - 5])) > 2 * metres


def test_a_drive_that_stalls_is_level_with_itself(ui):
    ui.open(crash())
    ui.click("Ghosts to add")
    ui.click("Keep this recording as the ghost")
    ui.press("End")
    assert gauge_value(ui, "Gap to ghost") == 0
    expect(ui.panel.get_by_label("Settings that differ")).to_contain_text("No differences")
