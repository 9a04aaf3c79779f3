"""`pilotlab.shmup`, as a newcomer calls it."""

import io
import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace
from PIL import Image

from pilotlab import shmup
from pilotlab.core.errors import InputError
from pilotlab.shmup.play.campaign import play_levels


def test_every_name_is_there_and_explains_itself():
    assert [name for name in shmup.__all__ if not getattr(shmup, name).__doc__] == []


def test_no_call_writes_without_out_and_each_result_is_short(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flight = shmup.fly("shallows")
    assert flight.cleared
    assert flight.state_hash == play_levels("shallows").state_hash
    assert flight.recording.summary == flight.summary
    level, trace = shmup.generate_level(3), shmup.trace_pattern("lotus", frames=200)
    comparison = shmup.compare_recording(flight, to_frame=40)
    playtest = shmup.playtest_patterns("lotus", frames=40, tries=1)
    drawn = flight, flight.recording, level, trace, comparison
    others = playtest, playtest.patterns, shmup.profile_recording(flight, to_frame=5)
    assert max(len(repr(each)) for each in (*drawn, *others, shmup.compile_level(level))) < 200
    for each in drawn:
        picture = Image.open(io.BytesIO(each._repr_png_()))
        assert picture.width > 200
        assert len(set(picture.tobytes())) > 10
    assert "Closest calls" in playtest._repr_html_()
    assert len(comparison.measures["reference"]["frame"]) == 41
    assert list(tmp_path.iterdir()) == []


def test_a_flight_in_memory_plays_on_to_the_same_end():
    whole = shmup.fly("shallows", frames=200)
    rest = shmup.fly(from_recording=whole, from_frame=77, frames=123, without="tapes, bounds")
    assert rest.state_hash == whole.state_hash
    assert rest.recording.header.pilot.planner.without == ("tapes", "bounds")


def test_a_playtest_finds_the_same_with_and_without_a_folder(tmp_path):
    options = {"frames": 100, "tries": 1, "ranks": 1}
    rules = shmup.ArenaRules(field_px=(200, 300), ship_radius_px=3, label_radii_px={"a": 5})
    written = shmup.playtest_patterns("pincer", tmp_path, rules=rules, **options)
    arena = {"field": (200, 300), "ship_radius": 3, "bullet_radius": {"a": 5}}
    kept = shmup.playtest_patterns("pincer", **arena, **options)
    one = written.patterns[0]
    unnamed = replace(one, recording=None, tightness=replace(one.tightness, recording=None))
    assert (kept.rules, kept.patterns) == (replace(rules, bullet_margin_px=128), (unnamed,))


@pytest.mark.parametrize(
    ("call", "options", "command", "python", "flags"),
    [
        (
            "fly",
            {"from_frame": 3},
            "play shallows --from-frame 3",
            "from_frame: needs `from_recording=`",
            "--from-frame: needs --from",
        ),
        (
            "fly",
            {"without": "tape"},
            "play shallows --without tape",
            "without: 'tape'",
            "--without: 'tape'",
        ),
        (
            "playtest_patterns",
            {"ranks": 2},
            "playtest lotus --rank 2",
            "ranks: must",
            "--rank: must",
        ),
        (
            "playtest_patterns",
            {"ship_speed": 99},
            "playtest lotus --ship-speed 99",
            "ship_speed: ",
            "--ship-speed: ",
        ),
        ("trace_pattern", {"rand": 2}, "trace lotus --rand 2", "rand: must", "--rand: must"),
    ],
)
def test_python_names_the_parameter_and_the_command_its_flag(
    call, options, command, python, flags, run_cli, tmp_path
):
    with pytest.raises(InputError, match=f"^{python}"):
        getattr(shmup, call)(command.split()[1], **options)
    assert flags in run_cli("shmup", *command.split(), "--out", tmp_path / "out").stderr


def test_a_long_log_asks_for_frames_in_both_spellings(run_cli, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("frame,id,x,y,radius\n0,a,160,100,1\n40000,b,160,100,1\n")
    assert shmup.playtest_patterns(log).patterns[0].detail.endswith("pass `frames=`")
    assert "pass --frames" in run_cli("shmup", "playtest", log, "--out", tmp_path / "out").stderr


def test_the_library_spells_no_flag():
    files = Path(shmup.__file__).parent.rglob("*.py")
    flagged = [file.name for file in files if re.search(r"\W--[a-z]", file.read_text("utf-8"))]
    assert flagged == []


def test_the_face_and_the_kinds_of_result_load_no_compiler():
    code = (
        "import sys; from pilotlab.shmup import Level, open_shmup;"
        "from pilotlab.shmup.lab.compare_report import COMPARISON;"
        "from pilotlab.shmup.lab.playtest.results import PLAYTEST;"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
