import pytest

from pilotlab.inspector import launch
from tests.inspector.examples import call

TRAIN = ["race", "train", "meadow", "--ticks", "3e5", "--watch"]


@pytest.fixture
def looks(monkeypatch):
    """The run's state and its count of champions, when the browser opens and at Ctrl-C."""
    seen, addresses = [], []

    def look(*opened):
        addresses.extend(opened)
        folder = call(addresses[0], "library")[0]["found"][0]
        assert (folder["view"], folder["given"]) == ("generations", True)
        news = call(addresses[0], "race/generations", {"key": folder["key"]})[0]
        seen.append((news["state"], min(1, len(news["champions"]))))

    monkeypatch.setattr(launch, "open_browser", look)
    monkeypatch.setattr(launch, "wait_for_interrupt", look)
    monkeypatch.setattr(launch, "can_show", lambda: True)
    monkeypatch.setattr("pilotlab.runs.demo._TICKS", 300_000)
    monkeypatch.setattr("pilotlab.inspector.race.generations.QUIET_S", 3600)  # it may compile
    return seen


@pytest.mark.parametrize("command", [TRAIN, ["demo"]])
def test_the_page_opens_as_the_run_begins_and_outlasts_it(run_cli, tmp_path, looks, command):
    result = run_cli(*command, "--out", tmp_path / "run")
    assert (result.exit_code, looks) == (0, [("training", 0), ("ended", 1)])
    assert "The inspector is at http://127.0.0.1:" in result.stderr
    assert run_cli(*command, "--out", tmp_path / "run").exit_code == 2
    assert len(looks) == 2  # a refused run opens nothing


def test_with_json_it_ends_with_the_run_and_the_policy_is_the_same(run_cli, tmp_path, looks):
    watched = run_cli(*TRAIN, "--out", tmp_path / "a", "--json").json
    unwatched = run_cli(*TRAIN[:-1], "--out", tmp_path / "b", "--json").json
    assert (looks, watched["policy_hash"]) == ([("training", 0)], unwatched["policy_hash"])


def test_the_page_follows_a_run_that_replaces_another_into_its_folder(run_cli, tmp_path, looks):
    run_cli(*TRAIN[:-1], "--out", tmp_path / "run")
    result = run_cli(*TRAIN, "--out", tmp_path / "run", "--seed", 1, "--force")
    assert (result.exit_code, looks) == (0, [("training", 0), ("ended", 1)])
