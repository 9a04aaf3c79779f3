"""The scheduler's modes on still, moving and cut scenes, with `reorder` as the baseline.

Ranking never makes a whole frame quicker. It brings a band's hits earlier, which `half` measures:
the mean position, among 40 subtiles, at which a band has half its hits. Frame 0 is left out.
`ranking` is its share of the frames' CPU time, and `changed` the pixels that differ at all.
"""

import statistics
import time

import numpy as np
from msgspec.structs import replace

from pilotlab.film import Film, Keyframe, Schedule, Stage, load_scene, render_frames

FRAMES = 12
FILM = Film(width=320, height=180)
SCHEDULES = {
    "off": Schedule("off"),
    "reorder": Schedule("reorder"),
    "priors": Schedule("priors"),
}


def variant(name, *keyframes, **changes):
    scene = replace(load_scene(name), film=FILM, **changes)
    return replace(
        scene, camera=replace(scene.camera, keyframes=keyframes or scene.camera.keyframes)
    )


def scenes():
    def cuts(*aims):
        return [
            Keyframe(frame=3 * n, look_at=(x, -1.2, 0), cut=True) for n, x in enumerate(aims, 1)
        ]

    pan = Keyframe(frame=FRAMES, look_at=(9, -1.2, 0))
    return {
        "still sphere": variant("curved_minimal"),
        "still, straight rays": variant("curved_minimal", fields=()),
        "pan": variant("curved_minimal", pan),
        "cuts, alike": variant("curved_minimal", *cuts(0.5, -0.5, 0)),
        "cuts, unlike": variant("curved_minimal", *cuts(-9, 9, -9)),
        "black hole, orbit": variant("black_hole"),
        "lens, orbit": variant("lens"),
        "mirage, drive": variant("mirage"),
    }


def measure(stage, schedule):
    start = time.process_time()
    frames = list(render_frames(stage, FRAMES, schedule=schedule, threads=1))
    return frames, time.process_time() - start


def mean(frames, field):
    return statistics.mean(getattr(frame.summary, field) or 0 for frame in frames[1:])


def main():
    print(f"{'':22}{'mode':12}  top 3   half  half/reorder  CPU/reorder  ranking       changed")
    verdicts = []
    for name, scene in scenes().items():
        stage = Stage(scene)
        next(render_frames(stage, schedule=Schedule("reorder")))
        runs = {mode: measure(stage, schedule) for mode, schedule in SCHEDULES.items()}
        truth, base_s = runs["reorder"]
        halves = {mode: mean(frames, "avg_hit50_ordinal") for mode, (frames, _) in runs.items()}
        for mode, (frames, cpu_s) in runs.items():
            pairs = zip(frames[1:], truth[1:], strict=True)
            changed = np.mean([(a.picture != b.picture).any(axis=2).mean() for a, b in pairs])
            early = (
                f"{mean(frames, 'exec_top3_share'):7.3f}{halves[mode]:7.2f}"
                f"{halves[mode] / halves['reorder']:14.2f}"
            )
            ranking = sum(frame.rank_cpu_s for frame in frames) / cpu_s
            label = name if mode == "off" else ""
            print(
                f"{label:22}{mode:12}{early:28}{cpu_s / base_s:13.2f}{ranking:9.2%}{changed:14.1%}"
            )
        if halves["off"] < 1.5 * halves["reorder"]:
            verdicts.append(f"Ranking gains less than 1.5 times on: {name}")
        if halves["priors"] > 1.02 * halves["reorder"]:
            verdicts.append(f"Priors do worse than reorder on: {name}")
    print(*sorted(verdicts), sep="\n")


if __name__ == "__main__":
    main()
