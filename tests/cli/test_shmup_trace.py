import pytest

from tests.shmup.bulletml.samples import document, fire, repeat, wait


@pytest.fixture
def out(tmp_path):
    return tmp_path / "shots.csv"


@pytest.fixture
def pattern(tmp_path):
    path = tmp_path / "[red] boss 1.xml"
    path.write_text(document(repeat(9, fire("$rand * 90", "1 / $rank") + wait(4))))
    return path


def test_the_csv_and_the_result(run_cli, pattern, out):
    options = ("--frames", 6, "--rank", 0.25, "--rand", 0.5, "--json")
    result = run_cli("shmup", "trace", pattern, "--out", out, *options).json
    assert out.read_text().splitlines() == [
        "frame,direction,speed",
        "0,45.000000000,4.000000000",
        "4,45.000000000,4.000000000",
    ]
    assert (result["shots"], result["bullet_frames"], result["aim_frame"]) == (2, 12, None)
    assert result["cpu_s"] >= 0


def test_a_bundled_name_and_overwriting(run_cli, out):
    assert "first matters in frame 51" in run_cli("shmup", "trace", "pincer", "--out", out).stdout
    before = out.read_text()
    assert run_cli("shmup", "trace", "pincer", "--out", out, "--seed", 1).exit_code == 2
    assert out.read_text() == before
    assert run_cli("shmup", "trace", "pincer", "--out", out, "--seed", 1, "--force").exit_code == 0
    assert out.read_text() != before


def test_a_pattern_with_no_top_action_says_so(run_cli, pattern, out):
    pattern.write_text("<bulletml/>")
    assert "nothing ran" in run_cli("shmup", "trace", pattern, "--out", out).stdout
    assert out.read_text() == "frame,direction,speed\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--rank", 0), "[red] boss 1.xml: line 1: division by zero"),
        (("--rank", "nan"), "rank: must be from 0 to 1"),
        (("--rand", -1), "rand: must be from 0 to 1"),
        (("--frames", -1), "frames: must be from 0"),
        (("--seed", 2**70), "seed: must be from 0"),
    ],
)
def test_bad_input_writes_nothing(run_cli, pattern, out, options, message):
    result = run_cli("shmup", "trace", pattern, "--out", out, *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not out.exists()


def test_the_pattern_is_never_overwritten(run_cli, pattern):
    assert run_cli("shmup", "trace", pattern, "--out", pattern, "--force").exit_code == 2
    assert pattern.read_text().startswith("<bulletml")
