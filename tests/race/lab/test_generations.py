import random
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageColor

from pilotlab.core.errors import InputError
from pilotlab.race.lab.generations import age_colour, pick_generations, race_generations, standings
from pilotlab.race.run_files import TRACK_FILE, champion_file
from pilotlab.race.sim.drive import start_drive
from pilotlab.race.sim.policy import load_policy, save_policy
from pilotlab.race.sim.rules import Limits
from pilotlab.race.train.run import train
from tests.race.drivers import constant
from tests.race.lab.folders import write_run
from tests.race.record.examples import meadow
from tests.race.train.small import TRACKS, request


def test_each_champion_of_a_real_run_drives_as_it_would_alone(tmp_path):
    """With sensor noise, late commands, and more champions than one block holds."""
    result = train(TRACKS, tmp_path, request(1_200_000, population=32, episodes=1), threads=1)
    race = race_generations(tmp_path)
    assert race.track.content_hash() == TRACKS[0].content_hash()
    assert len(race.champions) == 50 < result.generations == race.champions[-1].generation
    (best,) = (one for one in race.champions if one.best)
    assert best.lap_s == result.tracks[0].clean_lap_s
    for column in (0, 31, 32, 49):
        champion = race.champions[column]
        policy = load_policy(tmp_path / champion_file(champion.generation))
        alone = start_drive(TRACKS[0], policy, Limits(laps=1, contacts=1))
        for sample, tick in enumerate(race.ticks.tolist()):
            alone.advance(tick - alone.tick)
            assert (race.x_m[sample, column], race.y_m[sample, column]) == (alone["x"], alone["y"])
        assert (champion.status, champion.ticks) == (alone.status, alone.tick)


def test_a_crash_is_out_and_a_crawler_is_not_waited_for(tmp_path):
    race = race_generations(write_run(tmp_path, (60, 3, 10, 13)))
    assert [one.status for one in race.champions] == ["crashed", "active", "finished", "finished"]
    assert race.ticks[-1] == pytest.approx(2 * race.champions[3].ticks, abs=12)
    assert standings(race, len(race.ticks) - 1) == [3, 2, 1, 0]
    assert standings(race, 30)[0] == 0  # it leads until it crashes


def test_the_picks_span_the_run_and_one_that_is_dropped_never_returns():
    assert pick_generations(range(1, 51)) == list(range(1, 51))
    dropped = set()
    for latest in (51, 90, 400, 3000, 100_000):
        picks = pick_generations(range(1, latest + 1), favourite=47)
        assert len(picks) == 50
        assert {1, 47, latest} <= set(picks)
        assert max(b - a for a, b in pairwise(picks)) <= latest / 3
        assert not dropped & set(picks)
        dropped = set(range(1, latest)) - set(picks)


def test_newer_is_brighter():
    colours = [ImageColor.getrgb(age_colour(rank / 9)) for rank in range(10)]
    greys = np.array(Image.fromarray(np.array([colours], np.uint8)).convert("L"), int)
    assert (np.diff(greys) > 0).all()


def test_it_races_only_what_the_history_covers_and_what_is_still_there(tmp_path):
    assert race_generations(write_run(tmp_path, ())).champions == []
    write_run(tmp_path)
    (tmp_path / champion_file(2)).rename(tmp_path / champion_file(5))
    (tmp_path / "champions" / "notes.txt").write_text("mine")
    assert [one.generation for one in race_generations(tmp_path).champions] == [1, 3, 4]


def test_a_faulty_folder_is_refused_with_the_file(tmp_path):
    save_policy(constant(), write_run(tmp_path) / champion_file(2), force=True)
    with pytest.raises(InputError, match=r"generation-000002\.json: has another car or layout"):
        race_generations(tmp_path)
    history = tmp_path / "history.csv"
    history.write_text(history.read_text().replace("120", "nan"))
    with pytest.raises(InputError, match=r"history\.csv: line 2"):
        race_generations(tmp_path)
    (write_run(tmp_path) / TRACK_FILE).unlink()
    with pytest.raises(InputError, match=f"it has no {TRACK_FILE}"):
        race_generations(tmp_path)


def test_a_damaged_track_is_refused_or_driven(tmp_path):
    path, dice = write_run(tmp_path, (60,)) / TRACK_FILE, random.Random(6)
    whole, refused = path.read_bytes(), 0
    for _ in range(12):
        at = dice.randrange(len(whole))
        path.write_bytes(whole[:at] + dice.choice([b"9", b"-", b"e9", b"]", b""]) + whole[at + 1 :])
        try:
            assert race_generations(tmp_path).track.name == meadow().name
        except InputError:
            refused += 1
    assert refused >= 6
