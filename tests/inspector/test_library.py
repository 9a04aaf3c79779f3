import pytest

from pilotlab.core.errors import InputError
from pilotlab.inspector.library import MAX_DEPTH, Library
from pilotlab.inspector.server import serving
from pilotlab.race.run_files import OPTIONS_FILE
from pilotlab.race.track.load import load_track
from pilotlab.race.track.options import MapOptions
from tests.inspector.examples import call, write_ring
from tests.race.lab.folders import save_options, write_run
from tests.race.track import halls


def listing(*paths):
    return {entry.label: entry.kind for entry in Library(paths).scan()}


def test_a_training_folder_lists_no_champions(folder):
    assert listing(folder / "run") == {
        "run": "training",
        "run/best.mcap": "recording",
        "run/policy.json": "policy",
    }


def test_files_are_known_by_their_content(tmp_path):
    top = tmp_path / "top"
    deep = top.joinpath(*"d" * (MAX_DEPTH + 1))
    deep.mkdir(parents=True)
    write_ring(top / "Ring.CSV")
    for name, text in {
        "route.csv": "x_m,y_m\n0,0\n1,0\n1,1\n",
        "tiles.toml": '\ufeff[[Tiles]]\nkind = "straight"',
        "car.toml": 'base = "gt"',
        "late.json": '{"frames": [' + " " * 9000 + '], "format": "pilotlab-race"}',
        "hall.YML": "Image: hall.png\nresolution: 0.05\n",
        "compose.yaml": "services:\n  web:\n    image: nginx\n",
        "other.json": "{}",
        "saved.json": '{"format": "pilotlab-checkpoint", "best": {"format": "pilotlab-policy"}}',
        "by-hand.json": '{"layers": [{"biases": [0]}]}',
        ".hidden.mcap": "",
        deep / "deep.mcap": "",
    }.items():
        (top / name).write_text(text, encoding="utf-8")
    assert listing(top) == {
        "top/Ring.CSV": "track",
        "top/by-hand.json": "policy",
        "top/hall.YML": "track",
        "top/late.json": "recording",
        "top/tiles.toml": "track",
    }
    assert listing(top / "route.csv") == {"route.csv": "track"}  # to be refused with its cause


def test_folders_of_one_name_stay_apart(tmp_path):
    folders = [tmp_path / parent / "run" for parent in "ab"]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "best.mcap").touch()
    assert list(listing(*folders)) == [(folder / "best.mcap").as_posix() for folder in folders]


def test_what_cannot_be_shown_is_refused_at_once(tmp_path):
    (tmp_path / "notes.md").touch()
    with pytest.raises(InputError, match="no such file or folder"):
        Library([tmp_path / "gone"])
    with pytest.raises(InputError, match="is not a recording, a track, a policy or a folder"):
        Library([tmp_path / "notes.md"])


def test_links_do_not_lead_out(tmp_path, folder):
    top = tmp_path / "top"
    (top / "run").mkdir(parents=True)
    (top / "own.mcap").touch()
    (top / "inside.mcap").symlink_to(top / "own.mcap")
    (top / "outside.mcap").symlink_to(folder / "crash.mcap")
    (top / "linked").symlink_to(folder / "run")
    (top / "loop.mcap").symlink_to(top / "loop.mcap")
    (top / "run" / "history.csv").symlink_to(folder / "run" / "history.csv")
    with serving([top], port=0) as address:
        keys = {entry["label"]: entry["key"] for entry in call(address, "library")[0]["found"]}
        assert set(keys) == {"top/own.mcap", "top/inside.mcap", "top/run"}
        assert "is not below the paths" in call(address, "race/training", {"key": keys["top/run"]})
        (top / "own.mcap").unlink()
        (top / "own.mcap").symlink_to(folder / "crash.mcap")
        assert "is not below the paths" in call(address, "open", {"key": keys["top/own.mcap"]})


def test_a_map_opens_only_with_a_picture_that_the_server_may_read(tmp_path):
    def opened(given):
        with serving([given], port=0) as address:
            (entry,) = call(address, "library")[0]["found"]
            return call(address, "race/track", {"key": entry["key"]})

    top = tmp_path / "top"
    top.mkdir()
    hall = halls.save(top, halls.drawn())
    assert opened(hall)[0]["name"] == "hall"
    (top / "hall.pgm").rename(tmp_path / "hall.pgm")
    hall.write_text(hall.read_text().replace("hall.pgm", "../hall.pgm"))
    for given in (top, hall):
        assert "hall.pgm: is not below the paths" in opened(given)


def test_a_track_is_read_as_the_given_folders_trained_on_it(tmp_path):
    def opened(name="meadow"):
        with serving([tmp_path], port=0) as address:
            header, _ = call(address, "race/track", {"key": f"bundled:{name}"})
        return header["hash"], header["note"]

    backwards, plain = MapOptions(reverse=True), load_track("meadow").content_hash()
    save_options(write_run(tmp_path / "back", ended=False), backwards)
    found, note = opened()
    assert found == load_track("meadow", backwards).content_hash() != plain
    assert "back trained on it with `reverse=True`, so" in note
    assert opened("pretzel") == (load_track("pretzel").content_hash(), None)

    write_run(tmp_path / "forth", ended=False)
    found, note = opened()
    assert found == plain
    assert "`reverse=True`; " in note
    assert "forth trained on it with none" in note

    (tmp_path / "back" / OPTIONS_FILE).write_text("{")
    assert OPTIONS_FILE in opened()[1]
