import pytest

from pilotlab import InputError, race


def test_too_many_tracks_are_refused_before_any_is_read(tmp_path):
    with pytest.raises(InputError, match="from 1 to 1,000 tracks, not 1,001"):
        race.evolve([tmp_path / "missing.csv"] * 1001, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())
