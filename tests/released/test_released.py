"""A program that follows the manual of 0.2.0 keeps working."""

import re
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pytest

from pilotlab.race.record.recorder import record_drive
from pilotlab.race.sim.policy import load_policy
from pilotlab.race.track.load import load_track
from pilotlab.race.train.job import Request
from pilotlab.race.train.run import train
from pilotlab.shmup.play.campaign import play_levels
from tests.race.route.halls import write_hall

TEXT = Path(__file__).with_name("examples-0.2.0.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"## (.*?)\n\n```python\n(.*?)```", TEXT, re.DOTALL))

NAMED_IN_PROSE = """
core.errors.InputError runs.demo.run_demo inspector.server.serving race.track.load.survey_track
race.track.load.bundled_tracks race.sim.policy.bundled_policies race.sim.car.load_car
race.train.config.load_config race.lab.evaluate.evaluate race.sim.handicap.Handicap
race.lab.onnx_policy.export_policy race.train.gpu_check.check_gpu
race.train.track_options.saved_options race.record.exchange.exchange_schema
shmup.world.generate.generate_level shmup.world.load.save_level shmup.lab.compare.compare_recording
shmup.lab.profile.profile_recording shmup.play.attach.child.attach_game
film.record.recording.open_film
"""


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder, meadow = tmp_path_factory.mktemp("user"), load_track("meadow")
    write_hall(folder, seed=0, cones=0)
    train([meadow], folder / "runs/meadow", Request(ticks=300_000))
    record_drive(meadow, load_policy("gt"), folder / "lap.mcap", seconds=1.5)
    play_levels(["shallows"], folder / "flight.mcap", frames=710)
    return folder


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, users_files, tmp_path, monkeypatch):
    shutil.copytree(users_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    if "record_drive" in EXAMPLES[name]:
        Path("lap.mcap").unlink()
    exec(EXAMPLES[name], {"input": print})
    written = re.findall(r'"([\w-]+\.(?:mcap|csv|png|gif|mp4|toml))"', EXAMPLES[name])
    assert [file for file in written if not Path(file).is_file()] == []


@pytest.mark.parametrize("name", NAMED_IN_PROSE.split())
def test_a_name_is_where_it_was(name):
    assert resolve_name(f"pilotlab.{name}").__module__ == f"pilotlab.{name.rpartition('.')[0]}"
