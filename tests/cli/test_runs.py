import json

import av
import pytest

import pilotlab
from tests.files.kills import visible
from tests.race.record.examples import drive_document, edited, mcap_bytes, pose_document


@pytest.fixture
def run(tmp_path):
    (tmp_path / "run.mcap").write_bytes(mcap_bytes())
    return tmp_path / "run.mcap"


def saved(tmp_path, document):
    (tmp_path / "run.json").write_text(json.dumps(document))
    return tmp_path / "run.json"


def test_verify_confirms_a_recording(run_cli, run):
    result = run_cli("verify", run, "--json")
    assert result.exit_code == 0
    assert (result.json["identical"], result.json["first_difference"]) == (True, None)
    assert run_cli("verify", run).stdout.startswith("Identical: the re-run matches all 51 samples")


def test_verify_fails_on_a_difference_and_names_it(run_cli, tmp_path):
    true = drive_document()["frames"][2]["state"]["x_m"]
    file = saved(tmp_path, edited(drive_document(), "frames.2.state.x_m", 1.5))
    result = run_cli("verify", file, "--json")
    assert (result.exit_code, result.json["identical"]) == (1, False)
    difference = {"tick": 12, "field": "x_m", "recorded": 1.5, "rerun": true}
    assert result.json["first_difference"] == difference
    assert "Different at tick 12: x_m was recorded as 1.5" in run_cli("verify", file).stdout


def test_verify_is_unavailable_for_poses(run_cli, tmp_path):
    result = run_cli("verify", saved(tmp_path, pose_document()))
    assert result.exit_code == 1
    assert "holds poses only" in result.stderr


def test_export_writes_once_unless_forced(run_cli, run, tmp_path):
    out = tmp_path / "tables" / "run.csv"
    written = run_cli("export", run, "--out", out, "--json").json
    assert written == {"out": str(out), "samples": 51, "cut": False, "notes": []}
    assert run_cli("export", run, "--out", out).exit_code == 2
    assert run_cli("export", run, "--out", out, "--force").exit_code == 0


def test_export_names_the_formats_it_has(run_cli, run, tmp_path):
    result = run_cli("export", run, "--out", tmp_path / "run.xlsx")
    assert result.exit_code == 2
    assert "run.xlsx: an export's name must end in .csv, .json, .mcap, .mp4 or" in result.stderr


@pytest.mark.parametrize("command", ["verify", "export"])
def test_a_missing_or_damaged_recording_is_bad_input(run_cli, run, tmp_path, command):
    data = bytearray(mcap_bytes())
    data[len(data) // 2] ^= 1
    run.write_bytes(data)
    options = ["--out", tmp_path / "run.csv"] if command == "export" else []
    for file, message in ((run, "is damaged"), (tmp_path / "none.mcap", "cannot be read")):
        result = run_cli(command, file, *options)
        assert (result.exit_code, result.stdout) == (2, "")
        assert str(file) in result.stderr
        assert message in result.stderr
    assert list(tmp_path.iterdir()) == [run]


def test_export_draws_a_video_with_its_options(run_cli, run, tmp_path):
    command = ["export", run, "--out", tmp_path / "run.mp4", "--overlays", "--fps", 2]
    assert "--size: must be a width and a height" in run_cli(*command, "--size", "big").stderr
    written = run_cli(*command, "--size", "320x240", "--speed", 2, "--json").json
    assert (written["frames"], written["fps"], written["samples"]) == (6, 2, 51)
    with av.open(written["out"]) as file:
        assert [(frame.width, frame.height) for frame in file.decode()] == [(640, 240)] * 6


def test_export_never_writes_over_what_it_reads(run_cli, tmp_path):
    folder = pilotlab.race.evolve("meadow", ticks=50_000, out=tmp_path / "run").folder
    pilotlab.export(folder, tmp_path / "lap.json")
    before = visible(tmp_path)
    for source, out in [
        (folder, folder / "policy.json"),
        (folder, folder / "history.csv"),
        (tmp_path / "lap.json", folder / ".." / "lap.json"),
    ]:
        result = run_cli("export", source, "--out", out, "--force")
        assert (result.exit_code, "is an input" in result.stderr) == (2, True)
    with pytest.raises(pilotlab.InputError, match="is an input"):
        pilotlab.export(pilotlab.open(tmp_path / "lap.json"), tmp_path / "lap.json", force=True)
    assert visible(tmp_path) == before
    for _ in range(2):
        assert run_cli("export", folder, "--out", folder / "lap.csv", "--force").exit_code == 0


@pytest.mark.parametrize("name", ["frame-0001.png", "frame-0001.npz"])
def test_verify_finds_another_films_file_in_a_folder(run_cli, tmp_path, name):
    for scene in ("lens", "mirage"):
        run_cli("film", "render", scene, "--size", "16x9", "--frames", 2, "--out", tmp_path / scene)
    assert run_cli("verify", tmp_path / "lens").exit_code == 0
    for data in ((tmp_path / "mirage" / name).read_bytes(), b"x"):
        (tmp_path / "lens" / name).write_bytes(data)
        found = run_cli("verify", tmp_path / "lens", "--json").json["first_difference"]
        assert (found["frame"], found["field"]) == (1, name)
    assert "is not the folder of a finished" in run_cli("verify", tmp_path).stderr


def test_a_forced_recording_spares_a_whole_file_with_the_name_of_its_partial(run_cli, run):
    partial = run.with_name("run.partial.mcap")
    partial.write_bytes(mcap_bytes())
    command = ["race", "record", "meadow", "gt", "--seconds", 1, "--out", run, "--force"]
    assert run_cli(*command).exit_code == 0
    assert partial.read_bytes() == mcap_bytes() != run.read_bytes()
    assert len(list(run.parent.iterdir())) == 2
