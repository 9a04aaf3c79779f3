"""What a frame of the inspector costs with a long recording, beside a short one of the same drive.

`python -m benchmarks.bench_inspector`. The times are Chromium's own `TaskDuration`: the CPU time of
the page's main thread. It runs without a GPU, so they include drawing in software.
"""

import tempfile
import time
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

from pilotlab.inspector.race.replay import replay_packet
from pilotlab.inspector.server import serving
from pilotlab.race.record.recorder import record_drive
from pilotlab.race.record.recording import open_race
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.sim.rules import TICK_HZ
from pilotlab.race.track.load import load_track
from tests.inspector.browser.page import Inspector, launch_chromium

LONG, SHORT = 50_000, 2_000  # samples; the short recording is about one lap
FRAMES = 120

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


def frame_ms(ui: Inspector, path: Path) -> dict[tuple[str, str], float]:
    devtools = ui.page.context.new_cdp_session(ui.page)

    def busy_ms() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(1000 * row["value"] for row in metrics if row["name"] == "TaskDuration")

    with serving([path], port=0) as address:
        ui.visit(address)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    means = {}
    for camera in ("Full circuit", "Follow"):
        ui.click(camera)
        for action, keys in ACTIONS.items():
            ui.press("Home", *([] if keys else ["Space"]))
            began_ms = busy_ms()
            ui.page.evaluate(RUN_FRAMES, [keys, FRAMES])
            means[action, camera] = (busy_ms() - began_ms) / FRAMES
    assert not ui.faults, ui.faults
    return means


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
    print(f"{'ms for each frame of':<22}{'camera':<14}{LONG:>8,}{SHORT:>8,}{'ratio':>7}")
    for (action, camera), long_ms in long.items():
        short_ms = short[action, camera]
        print(f"{action:<22}{camera:<14}{long_ms:>8.1f}{short_ms:>8.1f}{long_ms / short_ms:>7.1f}")


if __name__ == "__main__":
    main()
