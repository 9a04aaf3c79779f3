"""Build the wheel, install it with the base dependencies alone, and use it in an empty folder."""

import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
IMPORT_EVERYTHING = """
import importlib, pkgutil, pilotlab
for module in pkgutil.walk_packages(pilotlab.__path__, "pilotlab."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        if not error.name.startswith(("gymnasium", "numba.cuda", "pyvista", "stable_baselines3")):
            raise
"""
NEED_AN_EXTRA = {
    "onnx": "race export-policy gt --out gt.onnx",
    "cuda": "race train meadow --out on-gpu --device cuda",
    "cluster": "race train meadow --out on-cluster --ray local",
    "emulate": "shmup emulate riverraid --out river.mcap",
    "ros": "race import run.bag --out run.mcap",
    "vtk": "film schlieren air.vti --out air",
}


def run(*command, cwd=ROOT):
    return subprocess.check_output(command, cwd=cwd, text=True)


def check_contents(wheel):
    tracked = run("git", "ls-files", "-z", cwd=ROOT / "src").split("\0")[:-1]
    with zipfile.ZipFile(wheel) as archive:
        if missing := set(tracked) - set(archive.namelist()):
            sys.exit(f"The wheel lacks {', '.join(sorted(missing))}")


def install(uv, wheel, environment):
    """At the locked versions, so that it finds the kernels that the tests compiled."""
    locked = wheel.with_name("locked.txt")
    locked.write_text(run(uv, "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes"))
    run(uv, "venv", "--quiet", "--python", sys.executable, environment)
    run(uv, "pip", "install", "--quiet", "--python", environment, "--constraints", locked, wheel)


def check_use(programs, folder):
    demo = json.loads(run(programs / "pilotlab", "demo", "--no-view", "--json", cwd=folder))
    if not demo["lap_s"]:
        sys.exit("The demo's driver completed no lap")
    run(programs / "python", "-c", IMPORT_EVERYTHING, cwd=folder)
    (folder / "air.vti").touch()
    (folder / "run.bag").write_bytes(b"#ROSBAG V2.0\n")
    for extra, words in NEED_AN_EXTRA.items():
        command = [programs / "pilotlab", *words.split()]
        said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
        if f"[{extra}]" not in said or "Traceback" in said:
            sys.exit(f"Without the extra '{extra}', `pilotlab {words}` says:\n{said}")


def main(uv):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(uv, "build", "--quiet", "--out-dir", scratch)  # by way of the source archive
        (wheel,) = scratch.glob("*.whl")
        check_contents(wheel)
        install(uv, wheel, scratch / "environment")
        (scratch / "empty").mkdir()
        check_use(scratch / "environment" / "bin", scratch / "empty")
        print(f"{wheel.name} is whole and runs the demo")


if __name__ == "__main__":
    main(sys.argv[1])
