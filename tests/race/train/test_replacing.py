"""A run that replaces another: nothing is lost, whenever it stops."""

import shutil
from functools import partial

import pytest

from pilotlab import InputError, race
from pilotlab.files.folder import output_folder
from pilotlab.inspector.library import Library
from pilotlab.race.run_files import TRAINING
from tests.cli.faults import SAMPLES
from tests.files.kills import MARKS, assert_old_or_new_after_kills, run_killed, visible
from tests.race.train.small import results_in

CONFIG = race.TrainConfig(population=32, episode_s=2.0)


def evolve(out, seed, ticks=30_000, **options):
    return race.evolve("meadow", ticks=ticks, seed=seed, config=CONFIG, out=out, **options)


def interrupt(tally, _):
    if tally.generation == 2:
        raise KeyboardInterrupt


@pytest.fixture
def quick_curve(monkeypatch):
    """Drawing it takes longer than all the rest of such a run."""
    monkeypatch.setattr(race.TrainingRun, "curve_png", lambda run: run.policy_hash.encode())


def test_an_interrupted_run_waits_beside_the_earlier_one_until_it_is_resumed(tmp_path):
    folder = tmp_path / "run"
    evolve(folder, 1, ticks=60_000)
    earlier = visible(folder)
    stopped = evolve(folder, 2, reverse=True, force=True, on_progress=interrupt)
    assert (stopped.interrupted, stopped.folder) == (True, folder / "unfinished")
    assert visible(folder) == earlier
    assert race.load_policy(stopped.folder) == stopped.policy
    assert race.open_race(stopped.folder).log == stopped.recording.log

    assert [e.label for e in Library([folder]).scan() if e.kind == "training"] == [
        "run",
        "run/unfinished",
    ]
    watcher = Library([stopped.folder])
    key = watcher.scan()[0].key
    assert race.evolve("meadow", out=folder, resume=True).folder == folder
    assert watcher.entry(key, "training").path == folder
    assert not stopped.folder.exists()
    assert results_in(folder) == results_in(evolve(tmp_path / "whole", 2, reverse=True).folder)
    assert race.saved_options(folder).reverse


def test_the_command_says_where_an_interrupted_run_is(run_cli, tmp_path, monkeypatch):
    evolve(tmp_path, 1)
    monkeypatch.setattr("pilotlab.race.train.run._Run._evolve", lambda *_: signal_interrupt())
    result = run_cli("race", "train", "meadow", "--out", tmp_path, "--force")
    assert result.exit_code == 130
    assert f"This run is in {tmp_path / 'unfinished'};" in result.stdout


def signal_interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("source", ["", "policy.json", "champions/generation-000001.json"])
def test_a_run_cannot_replace_the_one_that_it_starts_from(run_cli, tmp_path, source, quick_curve):
    evolve(tmp_path, 1)
    earlier, train = visible(tmp_path), ["race", "train", "meadow", "--ticks", 1, "--force"]
    result = run_cli(*train, "--from", tmp_path / source, "--out", tmp_path)
    assert (result.exit_code, "is an input" in result.stderr) == (2, True)
    with pytest.raises(InputError, match="is an input"):
        race.drive("meadow", tmp_path, out=tmp_path / "best.mcap", force=True)
    assert visible(tmp_path) == earlier


def test_a_folder_without_a_list_is_recognised(tmp_path, quick_curve):
    folder = shutil.copytree(SAMPLES / "training", tmp_path / "run")
    (folder / "champions/generation-000900.json").write_text("{}")
    (folder / "champions/generation-best.json").write_text("the user's own")
    with pytest.raises(InputError, match="holds an earlier run"):
        evolve(folder, 1)
    evolve(folder, 1, force=True)
    fresh = visible(evolve(tmp_path / "fresh", 1).folder)
    assert visible(folder).keys() == {*fresh, "champions/generation-best.json"}


def test_a_caller_can_add_its_own_files_to_a_run(tmp_path, quick_curve):
    evolve(tmp_path, 1)
    earlier = visible(tmp_path)
    with output_folder(tmp_path, TRAINING, force=True) as folder:
        run = evolve(folder, 2)
        folder.write("extra.txt", b"more")
        assert visible(tmp_path) == earlier
    assert (race.load_policy(run.folder), visible(tmp_path)["extra.txt"]) == (run.policy, b"more")


class TestKills:
    pytestmark = MARKS

    def test_the_whole_old_run_or_the_whole_new_one_is_left(self, run_cli, tmp_path, quick_curve):
        folder = tmp_path / "run"

        def train(*options):
            assert run_cli("race", "train", "meadow", "--out", folder, *options).exit_code == 0

        assert_old_or_new_after_kills(
            lambda: train("--seed", 1, "--ticks", "6e5", "--reverse"),
            lambda: train("--seed", 2, "--ticks", "3e5", "--force"),
            folder,
            timed=["checkpoint.json"],
        )

    @pytest.mark.parametrize("force", [False, True])
    def test_a_run_that_is_killed_as_it_begins_resumes(self, tmp_path, quick_curve, force):
        whole = results_in(evolve(tmp_path / "whole", 2, ticks=1, reverse=True).folder)
        for moment in range(0, 60, 3):
            folder = tmp_path / str(moment)
            if force:
                shutil.copytree(tmp_path / "whole", folder)
            options = {"seed": 2, "ticks": 1, "reverse": True, "force": force}
            run_killed(partial(evolve, folder, **options), moment)
            evolve(folder, **options, resume=True)
            assert results_in(folder) == whole, moment
