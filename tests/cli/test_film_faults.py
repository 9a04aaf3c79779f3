"""The film commands that write, killed and on a full disk."""

import subprocess
import sys

import pytest

from tests.cli.faults import MARKS, SAMPLES, assert_survives_faults

pytestmark = MARKS

COMMANDS = {
    "render": "film render @scene.toml --scheduler reorder --frames 1 --out >film",
    "schlieren": "film schlieren @volume.npy --spacing 0.01 --out >shots",
    "gif": "export @film.mcap --out >film.gif",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_earlier_results_stay_whole(run_cli, tmp_path, name):
    assert_survives_faults(run_cli, COMMANDS[name], tmp_path)


def test_a_full_disk_under_a_video_is_told_plainly(tmp_path):
    """In a new process, since the encoder's threads do not survive a fork."""
    out = tmp_path / "film.mp4"
    out.write_bytes(b"earlier")
    code = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (500, 500))"
    code += "; from pilotlab.cli.main import main; main()"
    command = [sys.executable, "-B", "-c", code, "export", SAMPLES / "film.mcap", "--out", out]
    result = subprocess.run([*command, "--force"], capture_output=True, text=True, timeout=60)
    assert result.returncode == 2
    assert "".join(result.stderr.split()) == f"error:{out}:Filetoolarge"
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {out: b"earlier"}
