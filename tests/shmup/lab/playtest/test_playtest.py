"""Whole playtests, on patterns whose answers are known."""

import contextlib
import json
import re
from pathlib import Path

import lxml.html
import msgspec
import pytest
from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.shmup.lab.compare import compare_recording
from pilotlab.shmup.lab.playtest.batch import playtest_patterns
from pilotlab.shmup.lab.playtest.results import recordings_in
from pilotlab.shmup.pilot.config import PlannerConfig
from pilotlab.shmup.play.arena_info import ArenaRules
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.verify import verify_shmup
from tests.shmup.bulletml.samples import change, document, fire, repeat, wait
from tests.shmup.lab.playtest.walls import aimed_stream, wall, wall_log

FRAMES = 240
ODD_NAME = "[red] &amp; 'x'.xml"
FILES = {
    "closed.xml": wall(),
    "gap.xml": wall(gap=(244, 248, 252)),
    "deep/aimed.XML": aimed_stream(),
    "log.csv": wall_log(gap=(80, 88)),
    ODD_NAME: document(wait(5)),
    "broken.xml": "<bulletml><script/></bulletml>",
    "divides.xml": document(fire() + wait(9) + wait("1/($rank-0.5)")),
}


@pytest.fixture(scope="module")
def playtest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patterns")
    for name, text in {**FILES, "notes.txt": "", ".hidden.xml": ""}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return playtest_patterns(folder, folder / "out", frames=FRAMES, tries=3)


@pytest.fixture(scope="module")
def results(playtest):
    return {result.name: result for result in playtest.patterns}


@pytest.fixture
def one(tmp_path):
    def run(text, frames=FRAMES, **rules):
        (tmp_path / "one.xml").write_text(text)
        options = {"frames": frames, "tries": 1, "rules": ArenaRules(**rules), "force": True}
        return playtest_patterns(tmp_path / "one.xml", tmp_path / "out", **options).patterns[0]

    return run


def assert_confirmed(recording, frames=FRAMES):
    check = verify_shmup(open_shmup(recording))
    assert check.identical
    assert (check.result.cleared, check.result.frames, check.result.damage) == (True, frames, 0)


def test_a_folder_gets_a_verdict_for_each_file_whatever_the_others_do(results):
    assert {name: result.verdict for name, result in results.items()} == {
        "closed.xml": "impossible",
        "gap.xml": "survivable",
        "deep/aimed.XML": "survivable",
        "log.csv": "survivable",
        ODD_NAME: "no_threat",
        "broken.xml": "error",
        "divides.xml": "error",
    }
    assert "divides.xml: line 1: division by zero, in frame 9" in results["divides.xml"].detail


def test_every_survivor_has_recordings_that_verify(results):
    for result in results.values():
        if result.verdict == "survivable":
            assert_confirmed(result.recording)
            assert_confirmed(result.tightness.recording)
            rules = open_shmup(result.tightness.recording).header.game.rules
            assert rules.ship_radius_px == result.tightness.largest_radius_px


def test_a_closed_wall_ends_as_it_reaches_the_bottom(results):
    # It falls 2 pixels a frame from y = 100 in frame 21, and the ship stops at y = 476.
    result = results["closed.xml"]
    assert 21 + (476 - 5 - 100) // 2 <= result.best_frames <= result.proof.closes_frame <= 210
    assert (result.tightness, result.difficulty) == (None, 100)
    assert (result.moments[0].frame, result.moments[0].gap_px) == (result.autopilot_frames, 0)
    assert all(player.survival_rate == 0 for player in result.players.values())


def test_the_largest_hit_box_fills_the_gap(results):
    for name, centre, room in (("gap.xml", 248, 8 - 3), ("log.csv", 84, 12 - 4)):
        tightness = results[name].tightness
        assert room - 0.5 <= tightness.largest_radius_px <= room
        assert tightness.moments[0].x_px == pytest.approx(centre, abs=0.75)
        assert tightness.moments[0].gap_px == pytest.approx(room - 2, abs=0.5)


def test_safe_spots_are_where_no_bullet_goes(results):
    spots = results["closed.xml"].safe_spots
    assert spots.share == pytest.approx((95 - 4) / 472, abs=0.01)
    assert [y < 95 for _, y in spots.spots_px] == [True]
    assert [abs(x - 248) <= 3 for x, _ in results["gap.xml"].safe_spots.spots_px] == [False, True]


def test_an_aimed_stream_kills_a_ship_that_stands_anywhere(results):
    result = results["deep/aimed.XML"]
    assert (result.aim_frame, result.found_by) == (0, "autopilot")
    assert (result.safe_spots.share, result.safe_spots.at_start) == (0, False)


def test_reuse_changes_no_decision(results, tmp_path):
    comparison = compare_recording(results["gap.xml"].recording, tmp_path)
    assert comparison.decisions > 0
    assert (comparison.changed_actions, comparison.changed_validation) == (0, 0)


def test_the_report_is_sorted_and_whole_and_keeps_names_as_text(playtest):
    page = lxml.html.parse(playtest.report)
    names = page.xpath("//td/a/text()")
    assert names[:2] == ["closed.xml", "gap.xml"]
    assert ODD_NAME in names
    assert len(page.xpath("//figure[@class='tightest']")) == 4
    assert not page.xpath("//script | //link")
    assert all(link.startswith(("#", "data:")) for link in page.xpath("//@href | //@src"))
    assert len(page.xpath("//image")) == 4
    saved = Path(playtest.report).with_name("playtest.json").read_text()
    assert json.loads(saved) == json.loads(msgspec.json.encode(playtest))


def test_a_playtest_of_an_earlier_release_is_still_known_and_ordered(playtest, tmp_path):
    saved = json.loads(msgspec.json.encode(playtest))
    for each in saved["patterns"]:
        for key in ("difficulty", "moments", "ending", "emitter_speed", "culled_with_script"):
            del each[key]
    (tmp_path / "playtest.json").write_text(json.dumps(saved))
    assert recordings_in(tmp_path)[0].name == "recordings/closed-rank0.5.mcap"


def test_a_burst_is_pictured_once_it_has_spread(one, tmp_path):
    one(document(fire(170, 2) + fire(190, 2)), frames=30)
    assert "Frame 22, the busiest" in (tmp_path / "out" / "report.html").read_text()


def test_a_search_finds_what_cannot_be_seen_coming(one):
    hang_and_drop = wait(150) + change("speed", 40, 1)
    posts = (
        fire(90, x / 20 - 8, wait(20) + fire(180, 0, hang_and_drop) + "<vanish/>")
        for x in range(24, 321, 4)
    )
    result = one(document("".join(posts)), emitter_px=(160, 2))
    assert (result.verdict, result.found_by) == ("survivable", "search")
    assert result.autopilot_frames < FRAMES
    assert_confirmed(result.recording)


def test_a_wall_too_fast_to_be_seen_at_the_edge_still_hits(one):
    assert one(wall(speed=45), frames=60, ship_shape="box").verdict == "impossible"


def test_no_proof_is_claimed_after_an_aimed_shot(one, monkeypatch):
    monkeypatch.setattr("pilotlab.shmup.lab.playtest.verdict._ROUNDS", [(10**6, 160_000)])
    monkeypatch.setattr("pilotlab.shmup.lab.playtest.examine._TIGHTENING_WORK", 10**5)
    result = one(wall(speed=20, first=fire(0, 1, kind="aim")), frames=60)
    assert (result.verdict, result.proof) == ("unknown", None)
    assert "where the pattern aims" in result.detail
    assert "first 'sequence'" in result.detail


def test_labels_choose_sizes(one):
    harmless = document(repeat(10, fire(180, 9, label="spark") + wait(1)))
    assert not one(harmless, frames=60).safe_spots.at_start
    assert one(harmless, frames=60, label_radii_px={"spark": 0}).safe_spots.share == 1


def test_threads_and_reuse_change_no_result(tmp_path):
    def run(**options):
        common = {"ranks": (0, 1), "frames": 120, "tries": 2, "force": True}
        return playtest_patterns(["pincer"], tmp_path, **common, **options)

    first = run(threads=1)
    second = run(threads=2, config=PlannerConfig(prediction_reuse=False))
    assert replace(first, cpu_s=0) == replace(second, cpu_s=0)
    assert first.patterns[0].peak_bullets < first.patterns[1].peak_bullets


def test_earlier_results_stay_unless_forced(playtest):
    report = Path(playtest.report)
    before = report.read_bytes()
    with pytest.raises(InputError, match="`force=True`"):
        playtest_patterns("lotus", report.parent)
    assert report.read_bytes() == before


def test_the_manuals_example_runs(tmp_path, capsys):
    manual = (Path(__file__).parents[4] / "docs" / "playtest.md").read_text(encoding="utf-8")
    with contextlib.chdir(tmp_path):
        exec(re.findall("```python\n(.*?)```", manual, re.DOTALL)[0], {})
    assert "survivable" in capsys.readouterr().out
