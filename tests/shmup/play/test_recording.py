import json
import random
import subprocess
import sys
from typing import Annotated

import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader

from pilotlab.core.errors import InputError, UnavailableError
from pilotlab.kernel.structs import Table, Wide, table
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.games import CampaignGame
from pilotlab.shmup.play.messages import COUNTERS, WorkCounts
from pilotlab.shmup.play.recording import open_shmup
from pilotlab.shmup.play.replay import analysis_config, game_at, replan
from pilotlab.shmup.play.tables import Codec, Field, encode, layout_of, pack, unpacker
from pilotlab.shmup.play.verify import verify_shmup
from tests.shmup.play.examples import (
    at_frame,
    recorded,
    replace,
    rewritten,
    saved,
    without_settings,
)


def as_bytes(observation):
    return [part.tobytes() for part in observation if part is not None]


def test_it_holds_what_the_game_and_the_planner_did():
    recording = open_shmup(recorded())
    game, planner = CampaignGame(recording.header.game), Planner()
    for message, observation, decision in recording.frames():
        seen = game.observe()
        assert as_bytes(observation) == as_bytes(seen)
        assert message.frame == seen.status[0].frame
        assert message.command == planner.decide(seen)
        assert decision.tobytes() == planner.decision.tobytes()
        assert [getattr(message.work, name) for name in COUNTERS] == list(planner.work.item())
        assert message.ship.x_px * 65536 == seen.status[0].ship.x
        events = game.step(message.command)
        assert [event.amount for event in message.events] == events["amount"].tolist()
    assert recording.summary.cleared
    assert recording.summary.state_hash == game.state_hash()
    assert {"tiles_broken", "level_end"} <= {event.what for _, event in recording.events}


def test_terrain_and_scripts_are_stored_only_where_they_change():
    recording = open_shmup(recorded())
    causes = {frame + 1 for frame, e in recording.events if e.what in ("tiles_broken", "level_end")}
    stored = {message.frame for message in recording.messages if message.terrain is not None}
    assert stored == {0} | causes - {recording.last_frame + 1}
    assert sum(message.scripts is not None for message in recording.messages) == 1


def test_seeking_gives_what_reading_in_turn_gives():
    recording = open_shmup(recorded())
    frames = list(recording.frames())
    for number in reversed(range(len(frames))):
        found = recording.frame(number)
        assert as_bytes(found.observation) == as_bytes(frames[number].observation)
        assert recording.level_at(number) == found.observation.status[0].run - 1
    with pytest.raises(InputError, match=f"no frame -1; it holds 0 to {len(frames) - 1}"):
        recording.frame(-1)


@pytest.mark.parametrize("reuse", [True, False])
def test_replanning_any_frame_in_either_mode_gives_the_recorded_decision(reuse):
    recording = open_shmup(recorded())
    for number in (299, 257, 256, 101, 100, 99, 0):
        planner = replan(recording, number, analysis_config(recording, reuse))
        assert planner.decision.tobytes() == recording.frame(number).decision.tobytes()
        assert planner.work.prediction_reuse == reuse
        seen = game_at(recording, number).observe()
        assert as_bytes(seen) == as_bytes(recording.frame(number).observation)


def test_the_mode_comes_from_the_settings_then_the_first_decisions_and_else_is_unknown():
    def counted_from(first):
        edit = lambda message: message if message.frame >= first else replace(message, work=None)  # noqa: E731
        return open_shmup(rewritten(data, header=without_settings, frames=edit))

    data = recorded(prediction_reuse=False)
    assert open_shmup(data).prediction_reuse is False
    assert analysis_config(counted_from(5)).prediction_reuse is False
    unknown = counted_from(200)
    assert (unknown.prediction_reuse, analysis_config(unknown).prediction_reuse) == (None, True)
    assert "no planner settings" in verify_shmup(unknown).notes[0]


def test_a_counter_that_was_not_recorded_is_not_zero():
    data = rewritten(recorded(), frames=at_frame(3, work=WorkCounts(formation_roots=0)))
    work = open_shmup(data).message(3).work
    assert (work.formation_roots, work.formation_tracks) == (0, None)


def test_a_table_of_an_older_layout_is_read_by_its_names():
    class Inner:
        b: int

    class Old:
        gone: int
        inner: Inner
        items: Annotated[Table[int], 2]
        a: int

    class New:
        a: Wide
        added: int
        items: Annotated[Table[int], 3]
        inner: Inner

    old = table(Old, 2)
    old[:] = [(1, (2,), [3, 4], -5), (6, (7,), [8, 9], 10)]
    codec = Codec(New, layout_of(Old))
    new = codec.decode(encode(old))
    assert new[["a", "added"]].tolist() == [(-5, 0), (10, 0)]
    assert (new["items"].tolist(), new["inner"]["b"].tolist()) == ([[3, 4, 0], [8, 9, 0]], [2, 7])
    other = new.copy()
    other["added"], other["items"][1] = 1, [8, 0, 1]
    assert list(codec.differences(new, other)) == [(1, "items[1]", 9, 0)]


def test_other_mcap_tools_can_plot_its_scalars(tmp_path):
    with saved(recorded(), tmp_path).open("rb") as file:
        schema, _, message = next(make_reader(file).iter_messages(topics=["/shmup/frames"]))
    fields, first = json.loads(schema.data)["properties"], json.loads(message.data)
    for group, name in [
        ("ship", "shield"),
        ("decision", "clearance_px"),
        ("work", "group_queries"),
    ]:
        assert fields[group]["properties"][name]["type"] in ("integer", "number")
        assert first[group][name] >= 0


def test_opening_loads_no_compiler(tmp_path):
    code = (
        "import sys; from pilotlab.shmup.play.recording import open_shmup;"
        "open_shmup(sys.argv[1]).frame(9); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, saved(recorded(), tmp_path)], check=True)


def test_a_cut_recording_holds_its_first_frames_and_verifies():
    data, lengths = recorded("reflex"), set()
    for size in range(0, len(data), len(data) // 9):
        try:
            recording = open_shmup(data[:size])
        except InputError:
            assert not lengths
            continue
        if len(recording.messages) not in lengths:
            result = verify_shmup(recording)
            assert (result.identical, result.cut) == (True, True)
            assert result.frames == len(recording.messages)
        lengths.add(len(recording.messages))
    assert lengths


def bomb():
    stream = zstandard.ZstdCompressor(level=1).compressobj()
    return b"".join(stream.compress(bytes(2**24)) for _ in range(16)) + stream.flush()


def with_body_layout(*fields):
    return lambda header: replace(header, layouts=replace(header.layouts, body=fields))


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"frames": at_frame(7, frame=8)}, "frame 7: its frames are not numbered"),
        ({"frames": at_frame(7, bodies=1025)}, "invalid message"),
        ({"frames": at_frame(7, command=-1)}, "invalid message"),
        ({"frames": at_frame(49, bodies=1000)}, "frame 49: its tables are too short"),
        ({"frames": at_frame(0, tables=b"nonsense")}, "frame 0: it cannot be unpacked"),
        ({"frames": at_frame(0, terrain=None)}, "lacks the terrain"),
        ({"frames": at_frame(7, terrain=pack(bytes(17)))}, "ends within a row"),
        ({"frames": at_frame(7, scripts=lambda _: bomb())}, "more than the limit"),
        ({"checkpoints": at_frame(50, game=lambda _: bomb())}, "more than the limit"),
        ({"checkpoints": at_frame(50, game=pack(b"\xc1"))}, "frame 50: the game's checkpoint"),
        ({"checkpoints": lambda _: None}, "no checkpoint"),
        ({"header": with_body_layout(Field("x", "<i8", 8000))}, "bad layout"),
        ({"header": with_body_layout(*[Field("x", "<i4")] * 2)}, "bad layout"),
    ],
)
def test_a_bad_recording_is_refused_with_its_place_and_cause(edits, cause):
    def use(recording):
        list(recording.frames())
        game_at(recording, 50)

    with pytest.raises(InputError, match=f"^bad.mcap: .*{cause}"):
        use(open_shmup(rewritten(recorded("idle"), **edits), name="bad.mcap"))


def with_noise(data, dice):
    words = np.frombuffer(data[: len(data) // 4 * 4], "<i4").copy()
    for _ in range(dice.choice([1, 3, 30]) if len(words) else 0):
        words[dice.randrange(len(words))] = dice.choice([-(2**31), -1, 0, 3, 70, 2000, 2**31 - 1])
    return words.tobytes() + data[words.nbytes :]


@pytest.mark.parametrize("seed", range(12))
def test_any_values_in_tables_and_checkpoints_are_refused_or_survived(seed):
    dice, recording = random.Random(seed), open_shmup(recorded())
    stream, frames = zstandard.ZstdCompressor().compressobj(), {}
    for message, seen, decision in recording.frames(100, 149):
        data = seen.status.tobytes() + encode(seen.bodies)
        data = (with_noise(data, dice) if message.frame > 102 else data) + decision.tobytes()
        packed = stream.compress(data) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        frames[message.frame] = replace(message, tables=packed)

    def noisy(packed):
        return pack(with_noise(unpacker(packed).read(), dice))

    edit = at_frame(100, pilot=noisy, game=noisy)
    damaged = open_shmup(
        rewritten(recorded(), frames=lambda each: frames.get(each.frame, each), checkpoints=edit)
    )
    for use in (lambda: replan(damaged, 149), lambda: game_at(damaged, 149)):
        try:
            use()
        except (InputError, UnavailableError) as error:
            assert "frame 1" in str(error)  # noqa: PT017
    assert not verify_shmup(damaged).identical
