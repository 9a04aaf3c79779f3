import ast
import json
import os
import shutil
import subprocess
import sys

import pytest

from pilotlab import race
from tests.files.kills import MARKS, assert_old_or_new_after_kills, visible
from tests.race.deploy.world import HOKUYO, ask, corridor, deployed, scan

pytestmark = MARKS

ON_THE_CAR = """
import json, sys
sys.path.insert(0, sys.argv[1])
from driver import Driver
print(json.dumps(Driver().drive(*json.load(sys.stdin))))
assert not {"pilotlab", "numba", "msgspec", "scipy"} & set(sys.modules)
"""


def test_a_moved_folder_drives_by_itself(tmp_path):
    """PILOTLAB_CAR_PYTHON names an older Python with NumPy, such as a car has."""
    ranges = scan(corridor(left=1.5, right=0.5))
    expected = ask(deployed("f1tenth", tmp_path / "made"), ranges)
    folder = shutil.move(tmp_path / "made", tmp_path / "on the car")
    given = json.dumps([ranges.tolist(), HOKUYO[0], HOKUYO[1] - HOKUYO[0], 2, 0, 0.025])
    command = [
        os.environ.get("PILOTLAB_CAR_PYTHON", sys.executable),
        "-I",
        "-c",
        ON_THE_CAR,
        folder,
    ]
    printed = subprocess.check_output(command, input=given, text=True, cwd=tmp_path)
    assert json.loads(printed) == pytest.approx(expected, abs=1e-6)
    assert expected[1] > 0


def test_every_source_parses_as_python_3_8_and_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = race.deploy_policy("gt").files
    for name in filter(lambda name: name.endswith(".py"), files):
        ast.parse(files[name], name, feature_version=(3, 8))
    assert files["driver.py"] == files["pilotlab_driver/pilotlab_driver/driver.py"]
    assert list(tmp_path.iterdir()) == []


def test_the_command_keeps_what_is_there(run_cli, tmp_path):
    command = ["race", "deploy", "f1tenth", "--out", tmp_path]
    (tmp_path / "driver.py").write_text("the user's own")
    assert "--force" in run_cli(*command).stderr
    assert visible(tmp_path) == {"driver.py": b"the user's own"}
    result = run_cli(*command, "--force", "--json").json
    policy = race.load_policy("f1tenth")
    assert result["policy_hash"] == policy.content_hash()
    assert result["half_view_deg"] == max(s.angle_deg or 0 for s in policy.layout.sensors)
    earlier = visible(tmp_path)
    assert {*result["files"], "driver.kept.py"} == set(earlier)
    assert "--force" in run_cli(*command).stderr
    assert run_cli("race", "deploy", "nobody", "--out", tmp_path, "--force").exit_code == 2
    assert visible(tmp_path) == earlier


def test_a_kill_leaves_the_old_driver_or_the_new(tmp_path):
    folder = tmp_path / "car"
    assert_old_or_new_after_kills(
        lambda: race.deploy_policy("gt", folder),
        lambda: race.deploy_policy("f1tenth", folder, force=True),
        folder,
    )
