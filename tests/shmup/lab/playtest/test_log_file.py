"""CSV logs of bullets."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilotlab.core.errors import InputError
from pilotlab.shmup.lab.playtest.log_file import read_log
from pilotlab.shmup.play.arena_log import unpack_log
from pilotlab.shmup.rules.fixed import ONE

HEADER = "frame,id,x,y,radius\n"
CLEAN = HEADER + "2,a,10,20.5,3\n3,a,12,22.5,3\n3,b,-5,0,1.5\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.csv"

    def read_text(text):
        path.write_bytes(text.encode(errors="replace"))
        return read_log(path)

    return read_text


def moves(log):
    """For each frame: (id, x, how far along x it came)."""
    shots, starts = unpack_log(log.packed, log.frames)
    rows = [(shot.id, shot.x / ONE, (shot.x - shot.before_x) / ONE) for shot in shots]
    return [rows[starts[frame] : starts[frame + 1]] for frame in range(log.frames)]


def test_rows_become_moves(read):
    assert moves(read(CLEAN)) == [[], [], [(1, 10, 0)], [(1, 12, 2), (2, -5, 0)]]


def test_an_id_that_jumps_or_pauses_is_a_new_bullet(read):
    log = read(HEADER + "0,7,0,0,1\n1,7,5,0,1\n2,7,300,0,1\n4,7,301,0,1\n")
    assert moves(log) == [[(1, 0, 0)], [(1, 5, 5)], [(2, 300, 0)], [], [(3, 301, 0)]]


def test_a_late_log_counts_from_its_first_row(read):
    log = read(HEADER + "90000,1,0,0,1\n90001,1,1,0,1\n")
    assert (log.first_frame, log.frames) == (90000, 2)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        "Boss 1\n\n" + CLEAN.replace(",", "\t").replace("\n", "\n\n"),
        CLEAN.replace(HEADER, '"Frame", ID, X (px), y_px, Radius\n') + ",,,,\n# done\n",
        "id,radius,kind,y,x,frame\nb,1.5,z,0,-5,3\na,3,z,22.5,12,3\na,3,z,20.5,10,2\n",
    ],
)
def test_a_file_as_people_save_it_is_the_same_log(read, text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "frame,direction,speed\n0,1,2\n",
            "no header; it needs the columns frame, id, x, y, radius",
        ),
        (HEADER, "no rows"),
        ("frame;id;x;y;radius\n0;a;1,001;2;3\n", "line 2: x is '1,001', which could mean 1001"),
        (CLEAN + "4,a,1,2\n", "line 5: radius is missing"),
        (CLEAN + "4,a,1,5,2,3\n", "line 5: has 6 cells"),
        (CLEAN + "4,a,left,2,3\n", "line 5: x is 'left', which is not a number"),
        (CLEAN + "4,a,nan,2,3\n", "line 5: x is nan; it must be from"),
        (CLEAN + "4,a,1,2,-3\n", "line 5: radius is -3; it must be from 0"),
        (CLEAN + "4.5,a,1,2,3\n", "line 5: frame is 4.5; it must be a whole number"),
        (CLEAN + "3,a,1,2,3\n", "line 5: repeats an id"),
        (HEADER + "0,a,1,2,3\n2,a,1,2,3\n", "log every frame"),
    ],
)
def test_a_bad_log_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(st.integers(0, len(CLEAN)), st.text('019.,;-e\n"#a\0', max_size=6), st.binary(max_size=30))
def test_damage_is_refused_or_read(read, at, noise, junk):
    with contextlib.suppress(InputError):
        log = read(CLEAN[:at] + noise + CLEAN[at + 1 :])
        assert unpack_log(log.packed, 5)[1][-1] <= 4
    with contextlib.suppress(InputError):
        assert len(unpack_log(read(CLEAN).packed[:at] + junk, 5)[1]) == 6
