import io
import struct
import tracemalloc
import zlib

import mcap.writer
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from mcap.data_stream import RecordBuilder
from mcap.reader import SeekingReader
from mcap.records import Chunk

from pilotlab.blackbox.layout import MIB, Channel, Limits
from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.records import DamagedError
from pilotlab.core.errors import InputError
from tests.blackbox.example import (
    HEADER,
    NOTES,
    SAMPLES,
    Header,
    Note,
    record,
    recording_to,
    sample,
    samples,
)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Chunks: provenance, header, three of two samples each, and the end mark."""
    path = tmp_path_factory.mktemp("whole") / "run.mcap"
    with recording_to(path) as writer:
        for tick in range(6):
            writer.write(SAMPLES, tick / 60, sample(tick))
            if tick % 2:
                writer.flush()
    return path.read_bytes()


@pytest.fixture(scope="module")
def chunk_ends(whole):
    index = SeekingReader(io.BytesIO(whole)).get_summary().chunk_indexes
    return [chunk.chunk_start_offset + chunk.chunk_length for chunk in index]


@pytest.fixture(scope="module")
def opening(whole, chunk_ends):
    return whole[: chunk_ends[1]]


def chunk_record(packed, claimed_size, crc=0):
    builder = RecordBuilder()
    Chunk("zstd", packed, 0, 0, crc, claimed_size).write(builder)
    return builder.end()


def honest_chunk(data):
    return chunk_record(zstandard.compress(data), len(data), zlib.crc32(data))


def mcap_file(messages, profile="pilotlab"):
    file = io.BytesIO()
    writer = mcap.writer.Writer(file, enable_data_crcs=True)
    writer.start(profile)
    for topic, payload in messages:
        writer.add_message(writer.register_channel(topic, "json", 0), 0, payload, 0)
    writer.finish()
    return file.getvalue()


def messages_of(data):
    found = SeekingReader(io.BytesIO(data)).iter_messages()
    return [(channel.topic, message.data) for _, channel, message in found]


def test_channels_come_back_in_the_order_written(tmp_path):
    with recording_to(tmp_path / "run.mcap") as writer:
        writer.write(SAMPLES, 0.25, sample(0))
        writer.write(NOTES, 0.125, Note("contact"))
        writer.write(SAMPLES, 0.5, sample(1))
    recording = Recording(str(tmp_path / "run.mcap"), world="test")
    assert recording.header(Header) == HEADER
    assert list(recording.messages(SAMPLES, NOTES)) == [
        (SAMPLES.topic, 0.25, sample(0)),
        (NOTES.topic, 0.125, Note("contact")),
        (SAMPLES.topic, 0.5, sample(1)),
    ]
    assert not recording.cut


def test_a_file_cut_at_any_byte_opens_up_to_its_last_whole_chunk(whole, chunk_ends):
    for size in range(chunk_ends[1], len(whole)):
        recording = Recording(whole[:size])
        expected = samples(2 * sum(end <= size for end in chunk_ends[2:5]))
        assert (recording.read(SAMPLES), recording.cut) == (expected, True), size


def test_a_file_cut_inside_its_header_says_so(whole, chunk_ends):
    for size in range(1, chunk_ends[1]):
        with pytest.raises(InputError, match="cut before the end of its header"):
            Recording(whole[:size]).header(Header)


def test_a_change_to_any_byte_is_refused_and_never_taken_for_a_cut(whole):
    first_chunk = whole.index(b"zstd") - 41
    for place in range(len(whole)):
        changed = bytearray(whole)
        changed[place] ^= 1 << place % 8
        with pytest.raises(InputError) as refusal:
            Recording(bytes(changed)).read(SAMPLES)
        if place >= first_chunk:
            assert isinstance(refusal.value, DamagedError) or "limit" in refusal.value.cause, place


def test_damage_is_found_in_a_cut_file_before_its_chunk_is_used(whole, chunk_ends):
    changed = bytearray(whole[: chunk_ends[4]])
    changed[chunk_ends[3] - 5] ^= 0x10
    stream = Recording(bytes(changed), name="upload.mcap").messages(SAMPLES)
    assert [next(stream).value, next(stream).value] == samples(2)
    with pytest.raises(DamagedError, match=r"upload\.mcap: byte \d+: is damaged"):
        next(stream)


def test_a_repaired_footer_does_not_hide_a_cut(whole):
    assert not Recording(mcap_file(messages_of(whole))).cut
    assert Recording(mcap_file(messages_of(whole)[:-2])).cut


def test_missing_messages_are_damage(whole):
    messages = messages_of(whole)
    del messages[4]
    with pytest.raises(DamagedError, match="7 of its 8 messages"):
        Recording(mcap_file(messages)).read(SAMPLES)


def test_the_world_is_known_from_the_first_chunk_alone(whole, chunk_ends):
    start = whole[: chunk_ends[0]] + b"not read" * 10
    assert Recording(start).provenance.world == "test"
    with pytest.raises(InputError, match="is a test recording, not a race recording"):
        Recording(start, world="race")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not a recording"),
        (b"tick,x_m\n1,2\n", "is not a recording"),
        (mcap_file([("/imu", b"{}")], profile="ros2"), "not a pilotlab recording"),
        (mcap_file([("/imu", b"{}")]), "does not begin with a /provenance"),
        (mcap_file([]), "does not begin with a /provenance"),
        (mcap_file([("/provenance", b"[")]), "invalid message"),
        (
            mcap_file([("/provenance", b'{"format_version":2,"pilotlab":"9.1","world":[]}')]),
            "format version 2, from pilotlab 9.1",
        ),
    ],
    ids=["empty", "csv", "foreign", "no provenance", "no messages", "bad json", "newer"],
)
def test_other_files_are_refused_by_name_and_cause(tmp_path, content, cause):
    path = tmp_path / "other.mcap"
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause) as refusal:
        Recording(path)
    assert refusal.value.file == path


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "none.mcap", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            Recording(path)


def test_a_message_of_the_wrong_shape_is_refused_by_place(whole):
    with pytest.raises(InputError, match=r"/test/samples at 0 s: .*`text`"):
        Recording(whole).read(Channel(SAMPLES.topic, Note))


@pytest.mark.parametrize(
    "limit",
    [
        {"file_bytes": 5000},
        {"unpacked_bytes": 20_000},
        {"chunk_bytes": 10_000},
        {"messages": 299},
        {"channels": 4},
        {"records": 10},
    ],
    ids=str,
)
def test_each_limit_is_enforced(tmp_path, limit):
    path = record(tmp_path / "run.mcap", 300)
    with pytest.raises(InputError, match="the limit of"):
        Recording(path, limits=Limits(**limit)).read(SAMPLES)


def test_bombs_and_lying_lengths_are_refused_in_little_memory(opening):
    packer = zstandard.ZstdCompressor(level=1).compressobj(size=60 * MIB)
    bomb = b"".join(packer.compress(bytes(MIB)) for _ in range(60)) + packer.flush()
    tails = [
        (chunk_record(bomb, 100), "not the size that it claims"),
        (chunk_record(bomb, 2**40), "for one chunk"),
        (chunk_record(bomb, 60 * MIB) * 40, "limit of 2048 MiB"),
        (struct.pack("<BQ", 6, 2**62), "impossible type or length"),
        (honest_chunk(struct.pack("<BQ", 5, 2**62)), "past the end of its chunk"),
        (honest_chunk(struct.pack("<BQ", 3, 0) * 1000), "256 channels"),
    ]
    tracemalloc.start()
    try:
        for tail, cause in tails:
            with pytest.raises(InputError, match=cause):
                Recording(opening + tail).read(SAMPLES)
        assert tracemalloc.get_traced_memory()[1] < 2 * MIB
    finally:
        tracemalloc.stop()


@given(
    records=st.lists(st.tuples(st.integers(1, 15), st.binary(max_size=60)), max_size=4),
    in_chunk=st.booleans(),
)
def test_any_records_give_a_cut_recording_or_a_clear_refusal(opening, records, in_chunk):
    tail = b"".join(struct.pack("<BQ", opcode, len(body)) + body for opcode, body in records)
    try:
        assert Recording(opening + (honest_chunk(tail) if in_chunk else tail)).cut
    except DamagedError:
        assert records
