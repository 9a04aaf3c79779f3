"""CPU time and peak memory of whole commands, with start-up, at a usual size and ten times it."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.bench_bulletml import crowd

_RSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e3
# A small process in between, since a child's peak memory starts at its parent's size.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def wavy_circuit(folder: Path, km: int) -> Path:
    """A bend each 250 m or so."""
    angle = np.linspace(0, 2 * np.pi, 200 * km, endpoint=False)
    radius = 1000 * km / (2 * np.pi) * 0.94 + 30 * np.sin(2 * km * angle)
    widths = np.full_like(angle, 6.0)
    rows = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), widths, widths])
    path = folder / "wavy.csv"
    np.savetxt(path, rows, delimiter=",", header="x_m,y_m,w_tr_right_m,w_tr_left_m")
    return path


def population(folder: Path, cars: int) -> Path:
    (folder / "config.toml").write_text(f"population = {cars}\n")
    return folder / "config.toml"


def lens(folder: Path, scale: int) -> Path:
    width, height = round(640 * scale**0.5), round(360 * scale**0.5)
    (folder / "lens.toml").write_text(
        "[camera]\nposition = [0, 0, 4]\nlook_at = [0, 0, 0]\nfov_deg = 40\n"
        f"[film]\nwidth = {width}\nheight = {height}\n"
        '[[field]]\nkind = "luneburg"\n'
        '[[object]]\nkind = "sphere"\ncenter = [0, 0, -3]\nradius = 1\n'
    )
    return folder / "lens.toml"


# Each command's arguments at a scale of 1 or 10.
WORK = {
    "race train: 256 cars, 5 M ticks": lambda folder, scale: (
        f"race train pretzel --out {folder}/run --ticks {5e6 * scale:.0f}"
        f" --config {population(folder, 256 * scale)}"
    ),
    "race record: 60 s": lambda folder, scale: (
        f"race record meadow gt --seconds {60 * scale} --out {folder}/run.mcap"
    ),
    "race route, racing line: 4 km": lambda folder, scale: (
        f"race route {wavy_circuit(folder, 4 * scale)} --line racing --out {folder}/line.csv"
    ),
    "shmup play: one level": lambda folder, scale: (
        f"shmup play {'gauntlet ' * scale} --out {folder}/run.mcap"
    ),
    "shmup trace: 2,000 bullets": lambda folder, scale: (
        f"shmup trace {crowd(folder, 2000 * scale, turning=True)} --out {folder}/shots.csv"
    ),
    "shmup playtest: 1,200 frames": lambda folder, scale: (
        f"shmup playtest lotus --frames {1200 * scale} --out {folder}/report"
    ),
    "film render: 640 x 360": lambda folder, scale: (
        f"film render {lens(folder, scale)} --out {folder}/film"
    ),
}


def run(arguments, scale: int) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pilotlab", *arguments(Path(folder), scale).split()]
        cpu_s, peak = subprocess.check_output([sys.executable, "-c", _METER, *command]).split()
    return float(cpu_s), float(peak) / _RSS_PER_MB


def main() -> None:
    headings = ("Command, usual size", "CPU s", "at 10 times", "growth", "MB", "at 10 times")
    table = Table(*headings, "growth", box=box.SIMPLE)
    for column in table.columns[1:]:
        column.justify = "right"
    for name, arguments in WORK.items():
        run(arguments, 1)  # compiles
        (cpu_s, mb), (big_cpu_s, big_mb) = run(arguments, 1), run(arguments, 10)
        times = (f"{cpu_s:.1f}", f"{big_cpu_s:.1f}", f"{big_cpu_s / cpu_s:.1f}")
        table.add_row(name, *times, f"{mb:.0f}", f"{big_mb:.0f}", f"{big_mb / mb:.1f}")
    Console(width=200).print(table)


if __name__ == "__main__":
    main()
