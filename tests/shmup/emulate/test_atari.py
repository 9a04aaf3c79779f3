"""The bundled maps, held to ALE's own score and to the games' pictures."""

import sys
from functools import cache
from io import BytesIO

import av
import numpy as np
import pytest
from msgspec.structs import replace

import pilotlab
from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.writer import write_recording
from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.shmup import emulate_game, fly
from pilotlab.shmup.emulate.memory_map import MAPS, map_names
from pilotlab.shmup.play.messages import CHECKPOINTS, FRAMES, SCREENS, SUMMARY, Header
from pilotlab.shmup.play.picture.scene import ONE, boxes
from pilotlab.shmup.play.tables import pack
from pilotlab.shmup.rules.observation import Kind

ale_py = pytest.importorskip("ale_py")
roms = pytest.importorskip("ale_py.roms")

WATER = (45, 50, 184)


@cache
def flown(game, frames=900):
    return emulate_game(game, seed=3, frames=frames)


def plain_ale(game):
    ale = ale_py.ALEInterface()
    ale.setFloat("repeat_action_probability", 0)
    ale.loadROM(roms.get_rom_path(game))
    ale.reset_game()
    return ale


def action_of(buttons):
    words = {4: "UP", 5: "DOWN", 6: "LEFT", 7: "RIGHT", 0: "FIRE"}
    name = "".join(word for bit, word in words.items() if buttons >> bit & 1)
    return getattr(ale_py.Action, name or "NOOP")


def with_changes(flight, channel, frame, **changes):
    file, out = Recording(flight.source), BytesIO()
    channels = {each.topic: each for each in (FRAMES, CHECKPOINTS, SCREENS, SUMMARY)}
    opening = {"world": "shmup", "rules_version": 1, "header": file.header(Header)}
    with write_recording(out, **opening, channels=[*channels.values()]) as writer:
        for topic, time_s, value in file.messages(*channels.values()):
            is_it = topic == channel.topic and value.frame == frame
            writer.write(channels[topic], time_s, replace(value, **changes) if is_it else value)
    return out.getvalue()


@pytest.mark.parametrize("game", map_names())
def test_its_buttons_alone_earn_its_score_in_a_plain_ale(game):
    flight, ale = flown(game), plain_ale(game)
    recording = flight.recording
    held = [buttons for buttons, count in recording.header.game.opening for _ in range(count)]
    held += map(recording.screens.buttons, range(flight.frames))
    assert sum(ale.act(action_of(buttons)) for buttons in held) == flight.score > 0
    assert flight.lives_lost == 0


@pytest.mark.parametrize("game", ["riverraid", "assault"])
def test_an_idle_ship_loses_every_life_and_each_counts_once(game):
    flight = emulate_game(game, pilot="idle", frames=9000)
    assert flight.outcome == "game_over"
    assert flight.lives_lost == 4


@pytest.mark.parametrize("game", map_names())
def test_no_checkpoint_holds_any_of_the_rom(game):
    recording, rom = flown(game).recording, roms.get_rom_path(game).read_bytes()
    state = recording.checkpoint(850).game
    pieces = [rom[at : at + 12] for at in range(len(rom) - 12) if len(set(rom[at : at + 12])) > 6]
    # ALE stores each byte in a word of four.
    for packed in (state, *(state[shift::4] for shift in range(4))):
        assert not any(piece in packed for piece in pieces)
    ale = plain_ale(game)
    ale.restoreState(ale_py.ALEState(state))
    ale.act(action_of(recording.screens.buttons(850)))
    assert np.array_equal(ale.getScreenRGB(), recording.game_picture(851))


def test_river_raids_banks_and_objects_are_where_its_picture_has_them():
    recording = flown("riverraid").recording
    for frame in range(100, 899, 57):
        seen, picture = recording.frame(frame).observation, recording.game_picture(frame)
        is_water = (picture[2:162] == WATER).all(axis=2)
        if not is_water.any():  # a bridge's flash
            continue
        rows = (np.arange(160) + int(np.ceil(seen.status["camera"]["y"].item() / ONE))) // 4
        is_free = seen.terrain["blocked"][rows, None] >> np.arange(160) // 4 & 1 == 0
        assert (is_water & ~is_free).mean() < 0.01  # a sloping bank is rounded up to whole tiles
        for _, _, x, y, across, down, *_ in boxes(seen):
            left, top = max(round(x - across) - 1, 0), max(round(y - down) - 2, 0)
            is_free[top : max(round(y + down) + 2, 0), left : max(round(x + across) + 1, 0)] = False
        unexplained = picture[2:162][is_free & ~is_water]
        assert len(unexplained) < 40, frame  # sparks, and the shot, which is drawn a frame late


@pytest.mark.parametrize("game", ["demon_attack", "assault"])
def test_the_ship_and_the_enemies_are_in_the_columns_that_the_picture_has_them_in(game):
    recording = flown(game).recording
    for frame in range(200, 899, 97):
        rows = boxes(recording.frame(frame).observation)
        is_lit = recording.game_picture(frame + 1).any(axis=2)
        _, _, x, _, across, *_ = rows[0]
        columns = np.flatnonzero(is_lit[183])
        assert set(columns) & {round(x - across), round(x - across) + 1}
        for _, _, x, _, across, *_ in rows[1:][rows[1:, 1] == Kind.ENEMY]:
            assert is_lit[30:170, max(round(x - across), 0) : round(x + across)].sum() > 8


def test_seeds_vary_the_start_and_one_seed_repeats():
    hashes = [emulate_game("riverraid", seed=seed, frames=3).state_hash for seed in (*range(10), 0)]
    assert (len(set(hashes)), hashes[0]) == (10, hashes[-1])


def test_a_bundled_game_verifies_and_resumes_twice_by_itself():
    flight = flown("riverraid", 260)
    rest = fly(from_recording=flight, from_frame=123, frames=100)
    last = fly(from_recording=rest, frames=60)
    assert (last.state_hash, last.score) == (flight.state_hash, flight.score)
    for each in (flight, last):
        result = pilotlab.verify(each.recording)
        assert (result.identical, result.game_rerun, result.pilot_rerun) == (True, True, True)


@pytest.mark.parametrize(
    ("channel", "changes", "field"),
    [
        (SCREENS, {"buttons": 255}, "buttons"),
        (SCREENS, {"ram_crc32": 1}, "ram_crc32"),
        (SCREENS, {"width": 80}, "picture.shape"),
        (CHECKPOINTS, {"game": pack(b"forged")}, "checkpoint.game.length"),
        (FRAMES, {"command": 15}, "command"),
    ],
)
def test_verify_finds_a_forgery(channel, changes, field):
    forged = with_changes(flown("riverraid", 260), channel, 50, **changes)
    difference = pilotlab.verify(forged).first_difference
    assert (difference.frame, difference.field) == (50, field)


def test_a_damaged_picture_is_refused():
    forged = with_changes(flown("riverraid", 260), SCREENS, 50, picture=b"not zstd")
    with pytest.raises(InputError, match="frame 50: the game's picture cannot be unpacked"):
        pilotlab.open(forged).game_picture(60)


def test_a_video_has_the_games_picture_left_of_the_field(tmp_path):
    out = tmp_path / "river.mp4"
    pilotlab.export(flown("riverraid", 260).recording, out, size=(640, 360), speed=50)
    with av.open(out) as video:
        picture = next(video.decode(video=0)).to_ndarray(format="rgb24").astype(int)
    columns = np.nonzero(np.abs(picture - WATER).max(axis=2) < 12)[1]
    assert len(columns) > 10_000
    assert np.percentile(columns, 99) < 340


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"assault"', '"asault"', "emulator.ale: ale-py has no game 'asault'; did you mean"),
        ('"assault"', '"combat"', "emulator.ale: ale-py cannot play 'combat'"),
        ('fire = ["up"]', 'fire = ["start"]', "an Atari has no button 'start'"),
        ("[game]", "[game]\nscore = 9", "game.score: ale-py keeps the score itself"),
    ],
)
def test_a_wrong_atari_map_is_named(old, new, said, tmp_path):
    (tmp_path / "map.toml").write_text((MAPS / "assault.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=said):
        emulate_game(tmp_path / "map.toml")


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    with pytest.raises(UnavailableError, match=r"\[emulate\]"):
        emulate_game("riverraid")
