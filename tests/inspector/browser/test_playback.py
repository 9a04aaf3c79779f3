"""The transport, the map's cameras, smoothing and the charts."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.inspector.browser.page import number
from tests.inspector.examples import columns, crash, lap, poses

# Frames on demand: the page's clock then depends on nothing but the test.
PLAY_FOR = """seconds => {
    const [real, waiting] = [requestAnimationFrame, []];
    window.requestAnimationFrame = (callback) => -waiting.push(callback);
    performance.now = () => 0;
    dispatchEvent(new KeyboardEvent("keydown", { key: " " }));
    delete performance.now;
    for (let ms = 0; ms <= 1000 * seconds; ms += 100) {
        for (const callback of waiting.splice(0)) callback(ms);
    }
    window.requestAnimationFrame = real;
    // All but the player's own callback, which is the first: it stays at this moment.
    for (const callback of waiting.slice(1)) real(callback);
}"""


def play_for(ui, seconds):
    ui.page.evaluate(PLAY_FOR, seconds)
    ui.settle()


def position(recording, sample):
    return [columns(recording)[name][sample] for name in ("x_m", "y_m")]


def test_playback_starts_paused_and_every_move_lands_on_a_sample(ui):
    ui.open(lap())
    ticks = columns(lap())["tick"]
    expect(ui.button("Play")).to_be_enabled()
    assert ui.sample == 0
    ui.click("Next sample")
    ui.click("Next sample")
    ui.click("Previous sample")
    assert (ui.sample, ui.fields()["tick"]) == (1, "6")
    for keys, sample in [
        (["ArrowRight"], 2),
        (["Shift+ArrowRight"], 12),
        (["End", "ArrowRight"], len(ticks) - 1),
        (["Home", "ArrowLeft"], 0),
    ]:
        ui.press(*keys)
        assert (ui.sample, ui.fields()["tick"]) == (sample, str(ticks[sample]))
    ui.drag(ui.point_in(ui.timeline, 0.1), ui.point_in(ui.timeline, 0.37))
    assert int(ui.fields()["tick"]) == ticks[ui.sample] == pytest.approx(0.37 * ticks[-1], abs=9)
    assert ui.car() == pytest.approx(position(lap(), ui.sample), abs=1)


def test_play_speed_pause_and_the_end(ui):
    ui.open(lap())
    ui.pick("Playback speed", "2×")  # noqa: RUF001
    ui.press(".")
    play_for(ui, 2)
    assert columns(lap())["time_s"][ui.sample] == pytest.approx(8, abs=0.11)
    ui.click("Pause")
    ui.press("End", "Shift+ArrowLeft")
    ui.button("Play").click()
    expect(ui.timeline).to_have_attribute("aria-valuenow", str(len(columns(lap())["tick"]) - 1))
    expect(ui.button("Play")).to_be_visible()


def test_smoothing_blends_the_pose_and_nothing_else(ui):
    ui.pick("Track", "files/ring.csv")
    # The short way from one heading to the other passes west; the long way would pass east.
    ui.open(poses([(0, 33, 0, 2.5), (8, 13, 0, -2.5)], car_length_m=12, car_width_m=5))
    ui.suggest_route()
    play_for(ui, 4)
    assert ui.car() == pytest.approx([33, 0], abs=0.4)
    panel, distance = ui.fields(), ui.gauge("To the line").text_content()
    assert panel["x_m"] == "33.00"
    ui.click("Smoothing")
    body = ui.on_map("car")
    assert ui.car() == pytest.approx([23, 0], abs=0.5)
    assert np.ptp(body, axis=0) == pytest.approx([11.5, 4.5], abs=1)  # inside its outline
    assert body[:, 0].mean() > ui.car()[0]  # the white arrow is at the front, so in the west
    assert (ui.fields(), ui.gauge("To the line").text_content()) == (panel, distance)
    ui.click("Pause")
    assert ui.car() == pytest.approx([33, 0], abs=0.4)


def test_only_the_user_switches_the_camera_and_both_pan_and_zoom(ui):
    def middle():
        corner, metres = ui.camera()
        box = ui.map.bounding_box()
        return corner + np.array([box["width"], -box["height"]]) * metres / 2

    ui.open(lap())
    whole, metres = middle(), ui.camera()[1]
    play_for(ui, 1)
    ui.press("Space")
    ui.scrub(0.5)
    assert middle() == pytest.approx(whole)
    start = np.array(ui.point_in(ui.map, 0.5))
    ui.drag(start, start + np.array([100, 0]))
    assert middle() == pytest.approx(whole - (100 * metres, 0), abs=0.5)
    ui.click("Zoom the map in")
    assert ui.camera()[1] == pytest.approx(metres / 1.5, rel=0.01)
    ui.page.mouse.wheel(0, -300)
    ui.settle()
    assert ui.camera()[1] < metres / 2
    ui.press("0")
    assert middle() == pytest.approx(whole)

    ui.click("Follow")
    ui.scrub(0.7)
    assert middle() == pytest.approx(position(lap(), ui.sample), abs=0.3)
    ui.drag(start, start + np.array([0, 50]))
    ui.open(crash())
    expect(ui.button("Follow")).to_have_attribute("aria-pressed", "true")


def test_charts_share_the_playhead_and_the_zoom(ui):
    def ruler():
        marks = ui.page.locator("#charts .mark").all_text_contents()
        return [number(mark.split()[0]) for mark in marks]

    def pictures():
        return [ui.pixels(canvas) for canvas in ui.page.locator("#charts canvas").all()]

    ui.open(lap())
    table, surface = columns(lap()), ui.page.locator("#charts .surface")
    end_s = table["time_s"][-1]
    ui.page.mouse.click(*ui.point_in(surface, 0.25))
    ui.settle()
    assert table["time_s"][ui.sample] == pytest.approx(end_s / 4, abs=0.2)
    for strip, column in (("Speed", "speed_mps"), ("Steering, applied", "applied_steering")):
        shown = number(ui.chart(strip).locator(".value").text_content())
        assert shown == pytest.approx(table[column][ui.sample], abs=0.0051)
    head_x = surface.locator(".head").bounding_box()["x"]
    assert head_x == pytest.approx(ui.point_in(surface, 0.25)[0], abs=2)

    before, whole = pictures(), ruler()
    ui.page.keyboard.down("Shift")
    ui.drag(ui.point_in(surface, 0.5), ui.point_in(surface, 0.6))
    ui.page.keyboard.up("Shift")
    assert 0.49 * end_s < min(ruler()) < max(ruler()) < 0.61 * end_s
    assert [np.array_equal(*pair) for pair in zip(before, pictures(), strict=True)] == [False] * 3
    ui.press("End")
    assert min(ruler()) > 0.89 * end_s
    ui.click("Show the whole recording")
    assert ruler() == whole

    ui.click("Add channel")
    ui.page.get_by_label("Filter fields").fill("Yaw rate")
    assert ui.panel.locator("tr:visible").count() == 1
    ui.click("Chart yaw_rate_radps")
    assert len(pictures()) == 4
    ui.click("Remove yaw_rate_radps")
    expect(ui.button("Chart yaw_rate_radps")).to_have_attribute("aria-pressed", "false")


def test_a_long_log_in_utm_coordinates_keeps_its_centimetres(ui):
    angles = np.arange(50_000) / 2000
    x, y = 500_000.25 + 30 * np.cos(angles), 5_600_000.5 + 30 * np.sin(angles)
    ui.pick("Track", "files/utm.csv")
    ui.open(poses(np.column_stack([1.7e9 + 40 * angles, x, y, angles]).tolist()))
    ui.tab("Black box")
    ui.scrub(0.8)
    ui.press("c", "+", "+", "+", "+", "ArrowRight")
    assert ui.sample == pytest.approx(40_000, abs=80)
    assert number(ui.fields()["y_m"]) == pytest.approx(y[ui.sample], abs=0.0051)
    assert ui.car() == pytest.approx([x[ui.sample], y[ui.sample]], abs=0.05)
    assert np.hypot(*(ui.on_map("path") - (500_000.25, 5_600_000.5)).T) == pytest.approx(
        30, abs=0.1
    )
