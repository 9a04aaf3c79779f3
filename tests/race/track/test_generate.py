import subprocess
import sys
from typing import get_args

import pytest

from pilotlab.core.errors import InputError
from pilotlab.race.track.generate import generate_track, random_layout, random_track
from pilotlab.race.track.layout import Kind
from pilotlab.race.track.load import load_track
from pilotlab.race.track.model import SURFACE_GRIP
from tests.race.track.invariants import assert_sound, narrowest_gap_m


@pytest.mark.parametrize("seed", range(20))
def test_generated_tracks_are_sound_and_roomy(seed):
    track = random_track(seed)
    assert_sound(track)
    assert narrowest_gap_m(track) >= 5


def test_generated_tracks_differ_and_use_everything():
    layouts = [random_layout(seed).tiles for seed in range(200)]
    assert len({frozenset(tile.at for tile in tiles) for tiles in layouts}) == 200
    for tiles in layouts:
        assert {tile.kind for tile in tiles} == set(get_args(Kind))
        assert {tile.surface for tile in tiles} == set(SURFACE_GRIP)
        (ice,) = (index for index, tile in enumerate(tiles) if tile.surface == "ice")
        assert tiles[ice - 1].kind == "curve"


@pytest.mark.golden
def test_a_seed_gives_the_same_bits_everywhere():
    assert random_track(1).content_hash()[:16] == "ae1a777e19baaa5a"


def test_the_file_holds_the_track_and_is_not_overwritten(tmp_path):
    path = tmp_path / "new" / "track.toml"
    assert generate_track(4, path) == load_track(path) == random_track(4)
    with pytest.raises(InputError, match="force=True"):
        generate_track(5, path)
    assert load_track(path) == random_track(4)
    assert generate_track(5, path, force=True) == load_track(path) != random_track(4)


@pytest.mark.parametrize(
    ("seed", "out", "message"),
    [
        (-1, "a.toml", "seed"),
        (1, "a.png", "must end in"),
        (1, "file/a.toml", "where a folder is needed"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, seed, out, message):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        generate_track(seed, tmp_path / out)


def test_tracks_do_not_load_numba():
    code = "import sys, pilotlab.race.track.load, pilotlab.race.track.generate; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numba" not in modules
