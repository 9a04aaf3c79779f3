"""The panel, the rays and the events."""

import re

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from tests.inspector.browser.page import number
from tests.inspector.examples import columns, crash, delayed, document, lap, poses_of


def assert_shows(fields, table, sample):
    for name, text in fields.items():
        value = table[name][sample]
        if value is None:
            assert text == "not recorded"
        elif isinstance(value, bool | str):
            assert text == {True: "yes", False: "no"}.get(value, value), name
        else:
            digits = len(text.partition(".")[2])
            assert number(text) == pytest.approx(value, abs=0.51 * 10**-digits), name


def defaults(ui):
    rows = ui.panel.locator("table.controls tr", has=ui.page.locator(".tag:visible"))
    return rows.locator("th").all_text_contents()


def test_the_panel_shows_every_recorded_field(ui):
    ui.open(delayed())
    table = columns(delayed())
    assert_shows(ui.fields(), table, 0)
    assert ui.fields()["issued_tick"] == "not recorded"
    assert len(defaults(ui)) == 5  # no command has arrived yet
    ui.press("ArrowRight", "ArrowRight", "ArrowRight")
    assert_shows(ui.fields(), table, 3)
    assert set(ui.fields()) == {name for name in table if not name.startswith("default_")}
    assert defaults(ui) == ["Brake", "Handbrake"]
    expect(ui.panel).to_contain_text("decision tick 16")
    names = ui.panel.locator(".sensors tbody th").all_text_contents()
    assert names[:3] == ["Ray +60°", "Forward speed", "Ray \N{MINUS SIGN}20°"]

    script = "all => all.map(unit => [unit.dataset.field, unit.style.fill])"
    units = dict(ui.panel.locator(".network circle").evaluate_all(script))
    assert len(units) == 8 + 5 + 3 + 3
    for name, fill in units.items():
        sign, share = re.search(r"(positive|negative)\) (\d+)%", fill).groups()
        shown = int(share) / (100 if sign == "positive" else -100)
        assert shown == pytest.approx(np.clip(table[name][3], -1, 1), abs=0.03)

    ui.tab("All fields")
    assert list(ui.fields()) == list(table)
    assert_shows(ui.fields(), table, 3)


def test_rays_begin_at_the_pose_of_the_decision(ui):
    log = document(delayed())
    rays = log["frames"][-1]["decision"]["rays"]
    rays["sensor_x_m"] -= 12
    ui.open(log)
    ui.press("End", "c")
    start = rays["sensor_x_m"], rays["sensor_y_m"]
    ends = zip(rays["x_m"], rays["y_m"], strict=True)
    recorded = shapely.MultiLineString([(start, end) for end in ends])
    drawn = shapely.points(ui.on_map("ray", opacity=60))
    assert shapely.distance(drawn, recorded).max() < 0.7
    assert shapely.distance(drawn, shapely.Point(start)).min() < 0.5
    ui.click("Rays")
    assert len(ui.on_map("ray", opacity=60)) == 0


def test_what_a_file_leaves_out_is_not_recorded_and_never_zero(ui):
    log = document(delayed())
    for frame in log["frames"]:
        del frame["rewards"], frame["state"]["speed_mps"], frame["state"]["grip"]
        frame["decision"] = {key: frame["decision"][key] for key in ("tick", "inputs")}
    ui.open(log)
    fields = ui.fields()
    for name in ("speed_mps", "grip", "output_steering", "ray_0_distance_m", "sensor_x_m"):
        assert fields[name] == "not recorded"
    expect(ui.panel.get_by_label("Cumulative reward")).to_contain_text("not recorded")
    expect(ui.panel.locator(".network")).to_contain_text("activations not recorded")
    expect(ui.gauge("Speed")).to_contain_text("analysis")
    expect(ui.button("Rays")).to_be_disabled()


def test_poses_play_with_controls_and_sensors_unavailable(ui):
    ui.open(poses_of(lap()))
    expect(ui.caption).to_contain_text("holds no track")
    expect(ui.gauge("Speed")).to_have_text(re.compile(r"Speedanalysis0\.\d"))
    for part in (
        ui.panel.get_by_label("Controls"),
        ui.panel.get_by_label("Sensors and network"),
        ui.chart("Steering, applied"),
    ):
        expect(part).to_contain_text("unavailable")
    ui.pick("Track", "meadow")
    assert len(ui.on_map("asphalt")) > 1000
    ui.press("Space")
    expect(ui.timeline).not_to_have_attribute("aria-valuenow", "0")
    ui.press("End")
    speed = number(ui.gauge("Speed").locator(".value").text_content())
    assert speed == pytest.approx(columns(lap())["speed_mps"][-1], abs=0.3)
    ui.click("Verify")
    expect(ui.alert).to_contain_text("holds poses only, so it cannot be re-run")
    expect(ui.heading).to_contain_text("Unverified claim")


def test_poses_that_miss_the_track_open_with_a_warning(ui):
    ui.open(poses_of(lap()))
    expect(ui.alert).to_be_hidden()
    ui.pick("Track", "files/utm.csv")
    expect(ui.alert).to_contain_text("Check run.json")
    expect(ui.alert).to_contain_text("positions are off the road")
    expect(ui.button("Play")).to_be_enabled()


def test_events_are_clickable_intervals(ui):
    ui.open(crash())
    table = columns(crash())
    ticks, hit = table["tick"], np.flatnonzero(table["contacts"])[0]
    contact = ui.page.locator(".timeline .contact").first
    assert f"(tick {ticks[hit - 1]}, tick " in contact.get_attribute("aria-label")
    contact.click(position={"x": 1, "y": 4})
    ui.settle()
    assert ui.sample == hit
    fields = ui.fields()
    assert (fields["raw_throttle"], fields["applied_throttle"]) == ("1.700", "1.000")
    expect(ui.panel).to_contain_text("Contact ticks")
    expect(ui.panel.get_by_label("Cumulative reward")).to_contain_text("totals since the start")
    assert "crashes" not in ui.panel.text_content()

    stop = f"Became inactive: {table['status'][-1]} (tick {ticks[-2]}, tick {ticks[-1]}]"
    ui.click(stop)
    assert (ui.sample, ui.fields()["active"]) == (len(ticks) - 1, "no")
    ui.press("Home", "]")
    assert ui.sample == hit
    ui.tab("Events")
    ui.panel.get_by_text(stop).click()
    expect(ui.timeline).to_have_attribute("aria-valuenow", str(len(ticks) - 1))
