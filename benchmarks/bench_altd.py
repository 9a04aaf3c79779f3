"""A folder of AI Learns To Drive's tracks: which load, match their pictures, and can be driven.

The pictures are the game's editor at 115.2 pixels a tile, as the community's collection has them,
each named as its track. A seeded sample of the tracks is trained with the default settings.
"""

import argparse
import random
import statistics
import time
from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from scipy.spatial import KDTree

import pilotlab
from pilotlab import race

TILE_PX = 115.2
PIXEL_M = 32 / TILE_PX
GRID_COLOUR = (69, 91, 110)
SURFACE_COLOURS = {"asphalt": (78, 97, 110), "dirt": (165, 108, 62), "ice": (140, 183, 215)}
FLAG_M = 4.5  # round the start, where the picture has a flag and a line across the road
ALIKE_M = 1.0


def grid_origin_px(pixels: np.ndarray) -> np.ndarray:
    """Found from the picture's grid lines alone, so that our walls take no part."""
    on_grid = np.abs(pixels - GRID_COLOUR).sum(axis=2) < 22
    offsets, origin = np.arange(-3, 36, 0.1), []
    for counts in (on_grid.sum(axis=0), on_grid.sum(axis=1)):
        lines = offsets[:, None] + TILE_PX * np.arange(1, round(len(counts) / TILE_PX))
        smooth = np.convolve(counts, (1, 2, 3, 2, 1), "same")
        origin.append(offsets[np.interp(lines, np.arange(len(counts)), smooth).sum(1).argmax()])
    return np.array(origin)


def compare(track: race.Track, picture: Path) -> tuple[float, bool]:
    """The farthest that a wall of either lies from the other's, and whether surfaces agree."""
    pixels = np.asarray(Image.open(picture).convert("RGB"), np.int16)
    corner = grid_origin_px(pixels)

    def in_pixels(points: object) -> np.ndarray:
        return corner + (np.asarray(points) + track.origin) * (1, -1) / PIXEL_M

    walls = np.reshape([wall for piece in track.pieces for wall in piece.walls], (-1, 2, 2))
    ours = in_pixels(shapely.get_coordinates(shapely.segmentize(shapely.linestrings(walls), 0.2)))
    theirs = np.argwhere(pixels[..., 0] > 190)[:, ::-1]  # white lines and red kerbs
    start = in_pixels((track.start.x_m, track.start.y_m))
    gaps_px = [
        KDTree(other).query(points[np.hypot(*(points - start).T) > FLAG_M / PIXEL_M])[0].max()
        for points, other in ((ours, theirs), (theirs, ours))
    ]

    def pictured(piece) -> str:
        x, y = in_pixels([(s.x_m, s.y_m) for s in piece.stations]).round().astype(int).T
        colour = np.median(pixels[y, x], axis=0)
        return min(SURFACE_COLOURS, key=lambda name: np.abs(colour - SURFACE_COLOURS[name]).sum())

    return max(gaps_px) * PIXEL_M, all(pictured(piece) == piece.surface for piece in track.pieces)


def check_pictures(tracks: list[race.Track], folder: Path) -> None:
    found = {track.name: compare(track, folder / f"{track.name}.png") for track in tracks}
    unlike = {name: row for name, row in found.items() if row[0] > ALIKE_M or not row[1]}
    for name, (gap_m, same_surfaces) in unlike.items():
        print(f"{name}: walls {gap_m:.2f} m apart, {'same' if same_surfaces else 'other'} surfaces")
    gap_m = statistics.median(gap_m for gap_m, _ in found.values())
    print(
        f"{len(found) - len(unlike)} have their picture's surfaces, and every wall within"
        f" {ALIKE_M:g} m of it. The median of the largest gaps is {gap_m:.2f} m."
    )


def check_lines(tracks: list[race.Track], line: str) -> None:
    routes = {track.name: race.plan(track, line=line) for track in tracks}
    for name, route in routes.items():
        if not route.available:
            print(f"{name}: no {line} line: {route.reason} ({route.place})")
    print(f"{sum(route.available for route in routes.values())} get a {line} line.", flush=True)


def check_training(tracks: list[race.Track], threads: int | None) -> None:
    print("track  first lap, M ticks  lap, s  ideal, s  contacts  CPU s")
    lapped = 0
    for track in tracks:
        began = time.process_time()
        run = race.evolve(track, threads=threads)
        cpu_s, checked = time.process_time() - began, pilotlab.verify(run.recording)
        lapped += bool(checked.identical and checked.laps and not checked.contacts)
        ideal_s = getattr(race.plan(track, line="racing"), "lap_s", None)
        first, lap_s, ideal_s = (x or np.nan for x in (run.first_lap_ticks, run.lap_s, ideal_s))
        row = f"{track.name:12} {first / 1e6:12.1f} {lap_s:7.2f} {ideal_s:9.2f}"
        print(f"{row} {checked.contacts:9} {cpu_s:6.0f}", flush=True)
    print(f"{lapped} of {len(tracks)} are lapped without contact.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path, help="the folder of .track files")
    parser.add_argument("--pictures", type=Path, help="the folder of their pictures")
    parser.add_argument("--lines", nargs="*", default=["suggested"], help="to plan on each")
    parser.add_argument("--sample", type=int, default=10, help="how many to train on")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    paths, tracks, began = sorted(options.tracks.glob("*.track")), [], time.process_time()
    for path in paths:
        try:
            tracks.append(race.load_track(path))
        except pilotlab.InputError as error:
            print(error)
    print(f"{len(tracks)} of {len(paths)} load, in {time.process_time() - began:.1f} CPU s.")
    if options.pictures:
        check_pictures(tracks, options.pictures)
    for line in options.lines:
        check_lines(tracks, line)
    if sample := random.Random(options.seed).sample(tracks, min(options.sample, len(tracks))):
        check_training(sample, options.threads)


if __name__ == "__main__":
    main()
