import os
import re
import subprocess
import sys

from pilotlab.race.sim import state
from pilotlab.race.sim.rules import CONTROLS


def test_mypy_sees_the_cars_fields(tmp_path, pytestconfig):
    (tmp_path / "use.py").write_text(
        "from pilotlab.race.sim.state import Block\n"
        "def use(block: Block) -> None:\n"
        "    block.cars.yaw_rate[0] = block.cars.vx[0]\n"
        "    block.cars.yaw_rat[0] = block.cars.vx[0]\n"
        "    block.cars.laps[0] = block.cars.vx[0]\n"
    )
    # Only what declares the fields: the package's face would bring in all of it.
    names = "race/sim/state", "kernel/float32", "kernel/streams", "kernel/structs"
    sources = [pytestconfig.rootpath / f"src/pilotlab/{name}.py" for name in names]
    options = "--follow-imports=skip", f"--cache-dir={os.devnull}"
    command = [sys.executable, "-m", "mypy", *sources, tmp_path / "use.py", *options]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    assert re.findall(r"use.py:(\d): error.*\[(.*)\]", report) == [
        ("4", "attr-defined"),
        ("5", "assignment"),
    ]


def test_the_declared_fields_are_those_in_memory():
    assert set(CONTROLS) < set(state.CARS.names)
    assert state.PACK.names == tuple(state.PackRow.__annotations__)
