"""Training while Windows refuses to replace the files that others read."""

import pytest

from pilotlab.race.run_files import CHECKPOINT_FILE, HISTORY_FILE, POLICY_FILE
from pilotlab.race.train import run
from tests.files.windows import Windows
from tests.race.train.small import TRACKS, request, results_in

TICKS = 250_000


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    run.train(TRACKS, folder, request(TICKS), threads=1)
    return results_in(folder)


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(run, "_CHECKPOINT_EVERY_S", 0)
    return Windows(monkeypatch)


def test_a_watcher_that_reads_after_every_generation_changes_nothing(
    windows, undisturbed, tmp_path
):
    def watch(tally, _):
        for name in HISTORY_FILE, POLICY_FILE, CHECKPOINT_FILE:
            windows.hold(tmp_path / name, (0.05, 4)[tally.generation % 2])

    run.train(TRACKS, tmp_path, request(TICKS), threads=1, on_progress=watch)
    assert windows.refusals > 10
    assert results_in(tmp_path) == undisturbed
    assert not list(tmp_path.glob(".*.part.*"))


def test_a_spreadsheet_that_never_lets_go_costs_nothing(windows, undisturbed, tmp_path):
    windows.hold(tmp_path / HISTORY_FILE)
    with pytest.raises(PermissionError, match=r"kept as history\.new\.csv"):
        run.train(TRACKS, tmp_path, request(TICKS), threads=1)
    kept = {HISTORY_FILE: (tmp_path / "history.new.csv").read_bytes()}
    assert results_in(tmp_path) | kept == undisturbed
    assert (tmp_path / "best.mcap").is_file()
    windows.hold(tmp_path / HISTORY_FILE, 0)
    run.train(TRACKS, tmp_path, request(TICKS), threads=1, resume=True)
    assert results_in(tmp_path) == undisturbed
