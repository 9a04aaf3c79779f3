"""`pilotlab shmup playtest`."""

import pytest

from tests.shmup.lab.playtest.walls import aimed_stream, closed_wall, log_text, wall


@pytest.fixture
def playtest(run_cli, tmp_path):
    def run(*args):
        return run_cli("shmup", "playtest", "--out", tmp_path / "out", "--frames", 60, *args)

    return run


def test_json_states_the_settings_and_names_recordings_that_verify(playtest, run_cli, tmp_path):
    file = tmp_path / "aimed.xml"
    file.write_text(aimed_stream(8))
    options = "--field", "200X300", "--bullet-radius", "2", "--bullet-radius", "big=9"
    run = playtest(file, "--rank", 0, "--rank", 1, "--require", "survivable", *options, "--json")
    rules, patterns = run.json["rules"], run.json["patterns"]
    assert run.exit_code == 0
    assert (rules["start_px"], rules["bullet_radius_px"]) == ([100, 250], 2)
    assert [(each["file"], each["rank"]) for each in patterns] == [(str(file), 0), (str(file), 1)]
    assert "No pattern fires a bullet labelled 'big'" in run.stderr
    assert run_cli("verify", patterns[1]["recording"], "--json").json["identical"]


def test_require_fails_on_a_wall(playtest, tmp_path):
    (tmp_path / "[red]wall.xml").write_text(wall(speed=30))
    run = playtest(tmp_path, "--require", "survivable")
    assert run.exit_code == 1
    assert run.stdout.splitlines()[1].split()[:3] == ["[red]wall.xml", "0.5", "impossible"]


def test_a_log_that_does_not_fit_names_the_flag_that_mends_it(playtest, tmp_path):
    log = tmp_path / "wall.csv"
    log.write_text(log_text(closed_wall(place=lambda x, y: (x - 160, 240 - y))))
    refused = playtest(log, "--require", "survivable", "--json")
    assert refused.exit_code != 0
    assert "pass --log-origin 160,240" in refused.json["patterns"][0]["detail"]
    mended = playtest(log, "--log-origin", "center", "--y-up", "--force", "--json")
    assert mended.json["patterns"][0]["verdict"] == "impossible"


def test_columns_line_up_after_wide_characters(playtest, tmp_path):
    (tmp_path / "弾幕弾幕.xml").write_text("<bulletml/>")
    heading, row = playtest(tmp_path).stdout.splitlines()[:2]
    assert heading.index("Rank") == row.index("0.5") + 4


def test_a_bad_file_is_fatal_only_alone(playtest, tmp_path):
    (tmp_path / "bad.xml").write_text("<bulletml>")
    alone = playtest(tmp_path, "--json")
    assert (alone.exit_code, alone.json["patterns"][0]["verdict"]) == (2, "error")
    assert "bad.xml: line 1" in alone.stderr
    assert playtest(tmp_path, "lotus", "--force").exit_code == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["lotos"], "did you mean 'lotus'"),
        (["lotus", "--rank", "2"], "rank: must be from 0 to 1"),
        (["lotus", "--field", "big"], "--field: 'big' is not two numbers"),
        (["lotus", "--start", "500,10"], "must start in the field"),
        (["lotus", "--ship-speed", "nan"], "finite"),
        (["lotus", "--ship-shape", "boxy"], "did you mean 'box'"),
        (["lotus", "--bullet-radius", "0"], "--bullet-radius: "),
        (["lotus", "--bullet-radius", "big=-1"], "--bullet-radius: "),
        (["lotus", "--field", "320x9"], "--field: "),
        (["lotus", "--preset", "rootage"], "--preset: 'rootage' is no preset"),
        (["lotus", "--log-scale", "0"], "--log-scale: "),
        (["lotus", "--log-origin", "middle"], "--log-origin: "),
        (["lotus", "--emitter-direction", "400"], "--emitter-direction: "),
        (["lotus", "--require", "easy"], "--require"),
    ],
)
def test_bad_options_write_nothing(playtest, tmp_path, args, message):
    run = playtest(*args)
    assert (run.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in run.stderr
