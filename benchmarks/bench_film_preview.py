"""`--budget 0.25` beside the plain ways to a quicker picture, in PSNR against the whole one.

Times are the CPU time of whole frames on one thread, over the whole picture's. Each rival is run as
a user would run it, and again at the size that takes as long as the preview did; both are resized
with whichever filter suits them best. The margin is over the best of the four.
"""

import sys
import time

import numpy as np
from msgspec.structs import replace
from PIL import Image

from benchmarks.film_peers import cpu_s
from pilotlab.film import Schedule, Stage, load_scene, render_frames

SCENES = ("lens", "mirage", "plume", "black_hole")
FILTERS = [Image.Resampling[name] for name in ("BOX", "BILINEAR", "HAMMING", "BICUBIC", "LANCZOS")]


def render(scene, width, budget=None, **film):
    stage = Stage(
        replace(scene, film=replace(scene.film, width=width, height=width * 9 // 16, **film))
    )
    schedule = Schedule("reorder", budget) if budget else None

    def frame():
        return next(render_frames(stage, 1, schedule=schedule, threads=1)).picture

    return cpu_s(frame, 2, time.process_time)


def psnr_db(picture, truth):
    resized = (Image.fromarray(picture).resize(truth.shape[1::-1], way) for way in FILTERS)
    return 10 * np.log10(255**2 / min(np.mean((np.array(r, float) - truth) ** 2) for r in resized))


def compare(scene, width):
    """For each way, its share of the time and its PSNR."""
    whole_s, truth = render(scene, width)
    runs = {"--budget 0.25": render(scene, width, 0.25)}
    rivals = {"half size": (width // 2, {})}
    if scene.film.antialias > 1:  # or else that is the whole picture
        rivals["--antialias 1"] = (width, {"antialias": 1})
    for name, (own, film) in rivals.items():
        runs[name] = render(scene, own, **film)
        # Up to a multiple of 16, which keeps the picture's shape.
        equal = 16 * int(np.ceil(own / 16 * np.sqrt(runs["--budget 0.25"][0] / runs[name][0])))
        runs[f"{name}, at {equal} wide"] = render(scene, equal, **film)
    return {name: (s / whole_s, psnr_db(picture, truth)) for name, (s, picture) in runs.items()}


def main(width=320):
    for name in SCENES:
        found = compare(load_scene(name), width)
        ours, *theirs = (db for _, db in found.values())
        print(f"{name}: {ours - max(theirs):+.1f} dB")
        for way, (share, db) in found.items():
            print(f"    {way:30}{share:6.3f} of the time{db:7.1f} dB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
