import json

import numpy as np
import pytest
from PIL import Image

from tests.film.scenes import bell


@pytest.fixture
def render(run_cli, tmp_path):
    return lambda *args: run_cli("film", "render", "curved_minimal", "--out", tmp_path / "o", *args)


def test_render_writes_the_promised_files_and_keys(render, tmp_path):
    run = render("--frames", 2, "--scheduler", "reorder", "--json")
    result, out = run.json, tmp_path / "o"
    assert (result["rays"], result["scheduler_result"], result["notes"]) == (1840, True, [])
    assert result["trace_cpu_s"] > 0
    assert [frame["execTop1Share"] for frame in result["frames"]] == [0, 16 / 30]
    assert result["frames"][1]["mode"] == "experimental_reorder_only"
    arrays = np.load(out / "frame-0001.npz")
    for name in ("hit", "status", "depth", "optical_path", "stale"):
        assert arrays[name].shape == (23, 40)
    for name in ("normal", "position", "direction"):
        assert arrays[name].shape == (23, 40, 3)
    assert ((arrays["hit"] == 0) == (arrays["status"] == 0)).all()
    assert Image.open(out / "frame-0001.png").size == (80, 45)
    lines = (out / "scheduler.log").read_text().splitlines()
    records = [json.loads(line) for line in (out / "scheduler.jsonl").read_text().splitlines()]
    assert len(lines) == len(records) == 18
    assert lines[-1] in run.stderr
    assert records[-1] == {"log": "ExecSummary"} | result["frames"][1]
    assert [pair.split("=")[0] for pair in lines[-1].split()[1:]] == list(result["frames"][1])


def test_a_run_that_only_seeds_says_that_it_is_no_result(render, tmp_path):
    assert "no scheduler result" in render("--scheduler", "priors").stderr
    assert "no scheduler result" in (tmp_path / "o" / "scheduler.log").read_text()
    assert "scheduler" not in render("--force").stderr


def test_priors_carry_over_to_the_next_run(render, tmp_path):
    args = ("--scheduler", "priors", "--priors", tmp_path / "p.json", "--json", "--force")
    phases = [render(*args).json["frames"][0]["framePhase"] for _ in range(2)]
    assert phases == ["cold_start_seed_only", "cold_start_prior_ranked"]


def test_a_film_without_its_recording_says_so(render, run_cli, tmp_path):
    render("--size", "16x8", "--no-record")
    run = run_cli("verify", tmp_path / "o")
    assert (run.exit_code, "film.mcap" in run.stderr, "--no-record" in run.stderr) == (
        2,
        True,
        True,
    )


def test_options_change_the_film(render, tmp_path):
    args = ("--size", "64x12", "--subtile-width", 4, "--budget", 0.25, "--frames", 2)
    run = render(*args, "--log", "--no-arrays", "--no-record", "--json")
    assert [frame["filledPixels"] + frame["rays"] for frame in run.json["frames"]] == [192] * 2
    assert run.json["rays"] < 192
    assert run.stderr.count("[ExecOrder]") == 4
    assert {path.suffix for path in (tmp_path / "o").glob("[!.]*")} == {
        ".png",
        ".mp4",
        ".log",
        ".jsonl",
    }


def test_earlier_results_need_force_and_then_go_but_other_files_stay(render, tmp_path):
    render("--frames", 3, "--scheduler", "observe")
    (tmp_path / "o" / "notes.txt").write_text("mine")
    assert "--force" in render().stderr
    assert render("--force").exit_code == 0
    names = sorted(path.name for path in (tmp_path / "o").glob("[!.]*"))
    assert names == ["film.mcap", "frame-0000.npz", "frame-0000.png", "notes.txt"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("--frames", 0), "--frames: must be from 1"),
        (("--budget", 1.5), "--budget: "),
        (("--budget", "nan"), "budget"),
        (("--budget", 0.5, "--scheduler", "off"), "a budget needs the scheduler"),
        (("--priors", "p.json", "--scheduler", "reorder"), "--priors: needs the scheduler priors"),
        (("--size", "big"), "--size: must be a width and a height"),
        (("--subtile-width", 0), "--subtile-width: "),
        (("--size", "99999x9"), "--size: expected `int` <= 8192"),
    ],
)
def test_bad_options_write_nothing(render, tmp_path, args, cause):
    run = render(*args)
    assert run.exit_code == 2
    assert cause in run.stderr
    assert not (tmp_path / "o").exists()


def test_schlieren_goes_from_a_volume_to_pictures(run_cli, tmp_path):
    np.save(tmp_path / "v.npy", 1.2 + 0.5 * bell(41, 0.25))
    args = ("film", "schlieren", tmp_path / "v.npy", "--out", tmp_path / "o", "--spacing")
    for bad in ("1,5", "0", "nan"):
        assert run_cli(*args, bad).exit_code == 2
    result = run_cli(*args, 0.001, "--quantity", "density", "--axis", "y", "--json").json
    assert result["peak_deflection_rad"] == pytest.approx(1.520347 * 0.5 * 2.26e-4, rel=0.01)
    assert {"deflection_x", "deflection_y", "opd"} < set(np.load(tmp_path / "o" / "frame-0000.npz"))
    assert Image.open(tmp_path / "o" / "shadowgraph-0000.png").size == (41, 41)
