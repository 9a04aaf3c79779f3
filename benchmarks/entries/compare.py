"""Run each row with this source and with an earlier one, in turn, and print both in one table."""

import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.entries.commands import Cost
from benchmarks.entries.worker import Entry
from benchmarks.rows import figure

ROOT = Path(__file__).parents[2]
RELEASE_0_2_0 = "710fc8b"


def print_costs(rows: list[Entry], against: str, seed: int, is_warm: bool) -> bool:
    """`against` is a checkout's folder or a git revision. Returns whether all of ours ran."""
    headings = ("Small: CPU s", "ratio", "Large: CPU s", "ratio", "MB", "ratio")
    table = Table("Work", "Inputs", *headings, box=box.SIMPLE)
    table.caption = (
        f"A ratio is ours over that of {against}, where that can do the work. Seed {seed}."
    )
    for column in table.columns[2:]:
        column.justify = "right"
    progress, is_whole = Console(stderr=True, markup=False), True
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sources = {"ours": ROOT, "theirs": _checkout(against, scratch / "source")}
        workers = [
            stack.enter_context(_worker(source, [str(scratch / name), seed, is_warm]))
            for name, source in sources.items()
            if source
        ]
        for row in rows:
            progress.print(f"Measuring {row.name} ...", end=" ")
            (ours, fault), *others = (_measured(worker, row) for worker in workers)
            progress.print(", ".join(f"{figure(cost.cpu_s)} s" for cost in ours))
            if fault:
                is_whole = False
                progress.print(fault, style="red")
            table.add_row(row.name, row.sizes, *_cells(ours, others[0][0] if others else []))
    Console(width=200, markup=False).print(table)
    return is_whole


def _checkout(against: str, folder: Path) -> Path | None:
    if Path(against, "src").is_dir():
        return Path(against).resolve()
    command = ["git", "-C", ROOT, "archive", "--format=zip", against, "src"]
    done = subprocess.run(command, capture_output=True)
    if done.returncode:
        print(f"No ratios: {against} is neither a checkout nor in git's history.", file=sys.stderr)
        return None
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    return folder


def _worker(source: Path, arguments: list) -> subprocess.Popen:
    changes = {"PYTHONPATH": f"{source / 'src'}{os.pathsep}{ROOT}", "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "benchmarks.entries.worker", json.dumps(arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | changes, text=True, **pipes)


def _measured(worker: subprocess.Popen, row: Entry) -> tuple[list[Cost], str | None]:
    print(row.name, file=worker.stdin, flush=True)
    costs, fault = json.loads(worker.stdout.readline())
    return [Cost(*cost) for cost in costs], fault


def _cells(ours: list[Cost], theirs: list[Cost]) -> list[str]:
    if not ours:
        return ["failed"]

    def pair(size: int, field: int) -> list[str]:
        if size >= len(ours):
            return ["", ""]
        ratio = f"{ours[size][field] / theirs[size][field]:.2f}" if size < len(theirs) else ""
        return [figure(ours[size][field]), ratio]

    return [*pair(0, 0), *pair(1, 0), *pair(len(ours) - 1, 1)]
