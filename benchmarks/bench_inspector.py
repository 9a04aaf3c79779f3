"""What a frame of the inspector costs with a long recording, beside a short one of the same drive,
and what a seek in a long shmup recording costs.

`python -m benchmarks.bench_inspector`. The times are Chromium's own `TaskDuration`: the CPU time of
the page's main thread. It runs without a GPU, so they include drawing in software.
"""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

from pilotlab.inspector.race.replay import replay_packet
from pilotlab.inspector.server import serving
from pilotlab.race import load_policy, load_track, open_race
from pilotlab.race.record.recorder import record_drive
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.shmup.play.campaign import play_levels
from tests.inspector.browser.page import Inspector, launch_chromium
from tests.inspector.browser.shooter import PATHS, Shooter

LONG, SHORT = 50_000, 2_000  # samples; the short recording is about one lap
FRAMES = 120
SHMUP_FRAMES = (2_000, 20_000)
SEEKS = 30
LEVELS = ["gauntlet", "shallows", "foundry", "warrens", "citadel"] * 2

# The keys that are pressed in turn, one in each frame.
ACTIONS = {
    "Playing": [],
    "Seeking": ["Home", "ArrowRight", "End", "ArrowLeft"],
    "Zooming the map": ["+", "+", "-", "-"],
    "Zooming the charts": ["z", "z", "x", "x"],
}
RUN_FRAMES = """async ([keys, frames]) => {
    for (let frame = 0; frame < frames; frame++) {
        const key = keys[frame % keys.length];
        if (key) dispatchEvent(new KeyboardEvent("keydown", { key }));
        await new Promise(requestAnimationFrame);
    }
}"""


def record(folder: Path, samples: int) -> Path:
    path = folder / f"{samples}.mcap"
    drive = record_drive(
        load_track("meadow"), load_policy("gt"), path, seconds=samples / TICK_HZ, every=1
    )
    assert drive.samples == samples, f"the car retired early: {drive.status}"
    began_s = time.process_time()
    recording = open_race(path)
    replay_packet(recording, None, file=None)
    print(
        f"{samples:,} samples of {len(recording.columns)} columns: "
        f"the server opens them in {time.process_time() - began_s:.2f} CPU s"
    )
    return path


def page_clock(ui: Inspector) -> Callable[[], float]:
    devtools = ui.page.context.new_cdp_session(ui.page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_ms() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(1000 * row["value"] for row in metrics if row["name"] == "TaskDuration")

    return busy_ms


def frame_ms(ui: Inspector, path: Path) -> dict[tuple[str, str], float]:
    with serving([path], port=0) as address:
        ui.visit(address)
    busy_ms, means = page_clock(ui), {}
    for camera in ("Full circuit", "Follow"):
        ui.click(camera)
        for action, keys in ACTIONS.items():
            ui.press("Home", *([] if keys else ["Space"]))
            began_ms = busy_ms()
            ui.page.evaluate(RUN_FRAMES, [keys, FRAMES])
            means[action, camera] = (busy_ms() - began_ms) / FRAMES
    assert not ui.faults, ui.faults
    return means


def seek_shmup(ui: Shooter, folder: Path, frames: int) -> None:
    """From a click on the timeline until the frame, its analysis and its paths are drawn."""
    path = folder / f"shmup-{frames}.mcap"
    assert play_levels(LEVELS, path, frames=frames).frames == frames
    dice, waits_ms = random.Random(0), []
    with serving([path], port=0) as address:
        began_s = time.process_time()
        ui.visit(address)
        opening_s = time.process_time() - began_s
        ui.click(PATHS)
        busy_ms = page_clock(ui)
        began_s, began_ms = time.process_time(), busy_ms()
        for _ in range(SEEKS):
            place = ui.point_in(ui.timeline, dice.random())
            clicked_s = time.perf_counter()
            ui.page.mouse.click(*place)
            ui.settle()
            waits_ms.append(1000 * (time.perf_counter() - clicked_s))
        server_ms = 1000 * (time.process_time() - began_s) / SEEKS
        page_ms = (busy_ms() - began_ms) / SEEKS
    assert not ui.faults, ui.faults
    print(
        f"Shmup, {frames:,} frames: a seek takes {statistics.median(waits_ms):.0f} ms on the clock"
        f" (at most {max(waits_ms):.0f}), with {server_ms:.0f} CPU ms in the server"
        f" and {page_ms:.0f} in the page; the server opens it in {opening_s:.2f} CPU s"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        try:
            browser = launch_chromium(playwright)
        except Error:
            print("Skipped: needs Chromium on PATH, or `playwright install chromium`.")
            return
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        paths = [record(Path(folder), samples) for samples in (SHORT, LONG)]
        short, long = (frame_ms(Inspector(context.new_page()), path) for path in paths)
        for frames in SHMUP_FRAMES:
            seek_shmup(Shooter(Inspector(context.new_page())), Path(folder), frames)
    print(f"{'ms for each frame of':<22}{'camera':<14}{LONG:>8,}{SHORT:>8,}{'ratio':>7}")
    for (action, camera), long_ms in long.items():
        short_ms = short[action, camera]
        print(f"{action:<22}{camera:<14}{long_ms:>8.1f}{short_ms:>8.1f}{long_ms / short_ms:>7.1f}")


if __name__ == "__main__":
    main()
