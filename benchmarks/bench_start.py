"""CPU time of whole commands on tiny inputs with a warm cache, beyond that of importing Numba."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROUNDS = 3
MAP = f"{'.' * 20}\n" * 13 + f"{'@':.^20}\n{'.' * 20}\n"
FILES = {
    "scene.toml": """
        [camera]
        position = [0, 0, 5]
        look_at = [0, 0, 0]
        fov_deg = 40
        [film]
        width = 16
        height = 16
        [[object]]
        kind = "sphere"
        center = [0, 0, 0]
        radius = 1
    """,
    "shot.xml": '<bulletml><action label="top"><fire><bullet/></fire></action></bulletml>',
    "level.toml": f'format = 1\nname = "short"\nmap = """\n{MAP}"""',
}
COMMANDS = [
    "--version",
    "race record meadow gt --seconds 1 --out lap.mcap --force",
    "verify lap.mcap",
    "export lap.mcap --out lap.csv --force",
    "race train meadow --ticks 1000 --out run --force",
    "race route meadow --out route.csv --force",
    "shmup trace shot.xml --frames 5 --out shots.csv --force",
    "shmup play level.toml --out game.mcap --force",
    "verify game.mcap",
    "film render scene.toml --out film --force",
    "film schlieren air.npy --spacing 0.01 --out air --force",
]


def cpu_s(arguments, folder):
    """The least of a few runs, after one that fills the caches of kernels and of bytecode."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    times = []
    for _ in range(1 + ROUNDS):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True
        )
        if done.returncode:
            sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr.decode()}")
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times[1:])


def write_inputs(folder):
    for name, text in FILES.items():
        Path(folder, name).write_text(text)
    np.save(Path(folder, "air.npy"), 1 + 1e-5 * np.arange(512).reshape(8, 8, 8))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(folder)
        numba_s = cpu_s(["-c", "import numba"], folder)
        print(f"{'CPU-seconds':64} {'whole':>6} {'beyond':>7}")
        print(f"{'python -c ' + repr('import numba'):64} {numba_s:6.2f}")
        for command in COMMANDS:
            whole_s = cpu_s(["-m", "pilotlab", *command.split()], folder)
            shown = command.removesuffix(" --force")
            print(f"pilotlab {shown:55} {whole_s:6.2f} {whole_s - numba_s:+7.2f}")


if __name__ == "__main__":
    main()
