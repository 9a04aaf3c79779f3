"""No shmup call loses an input, a user's file or an earlier result."""

import shutil
import sys

import pytest

from pilotlab import shmup
from pilotlab.core.errors import InputError
from pilotlab.files.folder import holding_folder
from pilotlab.files.writing import claiming
from pilotlab.shmup.lab import compare, compare_report
from pilotlab.shmup.lab.compare_report import COMPARISON, FILES
from pilotlab.shmup.lab.playtest import batch
from pilotlab.shmup.lab.playtest.results import PLAYTEST
from tests.files.kills import MARKS, assert_old_or_new_after_kills, visible
from tests.shmup.play.examples import recorded, saved


def playtest(patterns, out, **options):
    return shmup.playtest_patterns(patterns, out, frames=30, tries=1, threads=1, **options)


def forget_the_list(folder):
    """As 0.2.0 left it."""
    (listed,) = folder.glob(".pilotlab-*.files")
    listed.unlink()


def marked(test):
    for mark in MARKS:
        test = mark(test)
    return test


@pytest.fixture
def quick_sides(monkeypatch):
    """Each side's process runs once for a range of frames; it writes nothing in the result."""
    run, done = compare._run, {}

    def remembered(recording, folder, *job):
        if job not in done:
            side = run(recording, folder, *job)
            done[job] = side, side.decisions.read_bytes()
        side, decisions = done[job]
        (copy := folder.with_suffix(".bin")).write_bytes(decisions)
        return side._replace(decisions=copy)

    monkeypatch.setattr(compare, "_run", remembered)


@marked
def test_a_killed_playtest_leaves_the_old_result_or_the_new(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "draw_figures", lambda *_: "")  # most of the time, and no file
    out = tmp_path / "out"
    assert_old_or_new_after_kills(
        lambda: playtest(["lotus", "river"], out),
        lambda: playtest(["lotus", "pincer"], out, seed=1, force=True),
        out,
        timed=[
            "playtest.json",
            "recordings/lotus-rank0.5.mcap",
            "recordings/lotus-rank0.5.widest.mcap",
            "recordings/pincer-rank0.5.mcap",
            "recordings/pincer-rank0.5.widest.mcap",
        ],
    )


@marked
def test_a_killed_comparison_leaves_the_old_result_or_the_new(tmp_path, quick_sides, monkeypatch):
    monkeypatch.setattr(compare_report, "_plot", lambda result: bytes(result.decisions))  # slow
    path, out = saved(recorded(), tmp_path), tmp_path / "out"
    assert_old_or_new_after_kills(
        lambda: shmup.compare_recording(path, out, to_frame=5),
        lambda: shmup.compare_recording(path, out, to_frame=9, force=True),
        out,
        timed=FILES,
    )


@pytest.mark.parametrize("listed", [True, False])
def test_a_forced_playtest_removes_its_own_recordings_and_no_others(tmp_path, listed):
    playtest(["lotus", "river"], tmp_path / "first")
    out = (tmp_path / "first").rename(tmp_path / "moved")
    if not listed:
        forget_the_list(out)
    mine = ["recordings/mine.mcap", "recordings/unfinished/mine.txt", "notes.txt"]
    for name in mine:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text("mine")
    with pytest.raises(InputError, match="`force=True`"):
        playtest("pincer", out)
    playtest("pincer", out, force=True)
    new = ["recordings/pincer-rank0.5.mcap", "recordings/pincer-rank0.5.widest.mcap"]
    assert set(visible(out)) == {*mine, *new, "report.html", "playtest.json"}
    assert not (out / "unfinished").exists()


def test_a_comparison_is_known_by_its_report(tmp_path, quick_sides):
    path, out = saved(recorded(), tmp_path), tmp_path / "out"
    shmup.compare_recording(path, out, to_frame=5)
    forget_the_list(out)
    assert set(COMPARISON.recognise(out)) == set(visible(out))
    assert shmup.compare_recording(path, out, to_frame=5, force=True).identical
    (out / "report.json").write_text('{"mine": 1}')
    assert not COMPARISON.recognise(out)


def test_no_call_writes_over_its_input(tmp_path, run_cli):
    run, level, pattern, game = (tmp_path / name for name in ("f.mcap", "l.toml", "p.xml", "g.py"))
    flight = shmup.fly("shallows", out=run, frames=60)
    pattern.write_text(shmup.load_pattern("lotus").text)
    shmup.generate_level(1, out=level)
    level.write_text(level.read_text() + '\n[enemies.mine]\npattern = "p.xml"\n')
    game.write_text("pass")
    shutil.copy(run, tmp_path / "timings.png")
    shutil.copy(pattern, tmp_path / "report.html")
    before = visible(tmp_path)
    for call in [
        lambda: shmup.fly(from_recording=run, out=run, force=True),
        lambda: shmup.fly(from_recording=flight, out=run, force=True),
        lambda: shmup.fly(from_recording=shmup.open_shmup(run), out=run, force=True),
        lambda: shmup.fly(level, out=level, force=True),
        lambda: shmup.fly(level, out=pattern, force=True),
        lambda: shmup.trace_pattern(pattern, out=pattern, force=True),
        lambda: shmup.attach_game([sys.executable, game], game, force=True),
        lambda: shmup.compare_recording(tmp_path / "timings.png", tmp_path, force=True),
        lambda: playtest(tmp_path / "report.html", tmp_path, force=True),
    ]:
        with pytest.raises(InputError, match="is an input"):
            call()
    assert "is an input" in run_cli("shmup", "play", "--from", run, "--out", run, "--force").stderr
    assert visible(tmp_path) == before


def test_a_second_writer_is_refused_before_it_reads_anything(tmp_path):
    out = tmp_path / "out"
    for held, call in [
        (claiming(out), lambda: shmup.fly("no such level", out=out)),
        (claiming(out), lambda: shmup.generate_level(out=out)),
        (claiming(out), lambda: shmup.trace_pattern("no such pattern", out=out)),
        (claiming(out), lambda: shmup.attach_game(["no such game"], out)),
        (holding_folder(out, PLAYTEST, force=False), lambda: playtest("no such pattern", out)),
        (holding_folder(out, PLAYTEST, force=False), lambda: shmup.compare_recording("no", out)),
    ]:
        with held, pytest.raises(InputError, match="in use by another run"):
            call()
    with shmup.Autopilot(out), pytest.raises(InputError, match="in use by another run"):
        shmup.Autopilot(out)
    assert list(tmp_path.iterdir()) == []
