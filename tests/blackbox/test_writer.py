import json
import math
import subprocess
import sys

import msgspec
import pytest
from mcap.reader import NonSeekingReader, SeekingReader

from pilotlab import __version__
from pilotlab.blackbox.layout import Limits
from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.writer import FLUSH_MESSAGES, partial_path
from pilotlab.core.errors import InputError
from tests.blackbox.example import (
    HEADER,
    NOTES,
    SAMPLES,
    Header,
    Note,
    Pose,
    Sample,
    record,
    recording_to,
    sample,
    samples,
    write_samples,
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.mcap"


@pytest.fixture
def start_python(pytestconfig):
    def start(code, *args):
        command = [sys.executable, "-c", f"from tests.blackbox.example import *\n{code}", *args]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=pytestconfig.rootpath, stdin=pipe, stdout=pipe)

    return start


@pytest.mark.parametrize("mcap_reader", [SeekingReader, NonSeekingReader])
def test_the_mcap_library_reads_what_was_written(out, mcap_reader):
    with record(out, 600).open("rb") as file:
        found = list(mcap_reader(file, validate_crcs=True).iter_messages())
    topics = [channel.topic for _, channel, _ in found]
    assert topics == ["/provenance", "/header", *[SAMPLES.topic] * 600, "/end"]
    assert {(s.encoding, c.message_encoding) for s, c, _ in found} == {("jsonschema", "json")}
    body = [message for _, _, message in found[2:-1]]
    assert [json.loads(m.data) for m in body] == msgspec.to_builtins(samples(600))
    assert [m.log_time for m in body] == [round(tick * 1e9 / 60) for tick in range(600)]


def test_chunks_are_packed_indexed_and_short(out):
    with record(out, 600).open("rb") as file:
        summary = SeekingReader(file).get_summary()
    assert summary.statistics.message_count == 603
    assert [chunk.compression for chunk in summary.chunk_indexes] == ["zstd"] * 5


def test_provenance_names_world_and_software(out):
    made = Recording(record(out, 1)).provenance
    assert (made.format_version, made.world, made.rules_version) == (1, "test", 3)
    assert made.pilotlab == __version__
    assert made.python == sys.version.split()[0]
    assert made.numpy == pytest.importorskip("numpy").__version__


def test_the_same_run_gives_the_same_file(tmp_path):
    first, second = record(tmp_path / "a.mcap", 20), record(tmp_path / "new" / "b.mcap", 20)
    assert first.read_bytes() == second.read_bytes()


def test_the_header_and_each_flush_are_on_disk_at_once(out):
    with recording_to(out) as writer:
        assert Recording(out).header(Header) == HEADER
        write_samples(writer, 3)
        assert Recording(out).read(SAMPLES) == []
        writer.flush()
        assert Recording(out).read(SAMPLES) == samples(3)
        assert Recording(out).cut
    assert not Recording(out).cut


@pytest.mark.parametrize("bad", [math.nan, -math.nan, math.inf, -math.inf])
@pytest.mark.parametrize(
    ("place", "build"),
    [
        ("pose.y_m", lambda bad: Sample(1, Pose(0.0, bad), [])),
        ("inputs[1]", lambda bad: Sample(1, Pose(0.0, 0.0), [1.0, bad])),
        ("lap_s", lambda bad: Sample(1, Pose(0.0, 0.0), [], bad)),
    ],
)
def test_a_non_finite_value_is_refused_by_place(out, place, build, bad):
    with recording_to(out) as writer, pytest.raises(InputError) as refusal:
        writer.write(SAMPLES, 0.5, build(bad))
    assert refusal.value.place == f"/test/samples at 0.5 s, {place}"
    assert Recording(out).read(SAMPLES) == []


def test_values_that_only_look_non_finite_are_kept(out):
    lookalike = Sample(0xCB7FF0, Pose(sys.float_info.max, -sys.float_info.max), [], None)
    with recording_to(out) as writer:
        writer.write(SAMPLES, 0, lookalike)
    assert Recording(out).read(SAMPLES) == [lookalike]


def test_a_bad_header_creates_no_file(out):
    with pytest.raises(InputError, match="gravity"):
        record(out, 1, header=Header("a", gravity=math.nan))
    assert not out.exists()


@pytest.mark.parametrize("time_s", [-1.0, math.nan, math.inf])
def test_an_impossible_time_is_refused(out, time_s):
    with recording_to(out) as writer, pytest.raises(InputError, match="time"):
        writer.write(SAMPLES, time_s, sample(0))


def test_a_message_of_another_channel_is_refused(out):
    with recording_to(out) as writer, pytest.raises(TypeError, match="Sample"):
        writer.write(SAMPLES, 0, Note("x"))


def test_only_force_replaces_a_file(out):
    record(out, 2)
    with pytest.raises(InputError, match="force=True"):
        record(out, 5)
    assert Recording(out).read(SAMPLES) == samples(2)
    record(out, 5, force=True)
    assert Recording(out).read(SAMPLES) == samples(5)
    assert list(out.parent.iterdir()) == [out]


def test_an_interrupted_run_keeps_both_its_data_and_the_earlier_file(out):
    def interrupted():
        with recording_to(out, force=True) as writer:
            write_samples(writer, 7)
            raise KeyboardInterrupt

    earlier = record(out, 2).read_bytes()
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert out.read_bytes() == earlier
    partial = Recording(out.with_name("run.partial.mcap"))
    assert (partial.read(SAMPLES), partial.cut) == (samples(7), True)


@pytest.mark.parametrize("replacing", [False, True])
def test_a_killed_run_opens_up_to_its_last_flush(out, start_python, replacing):
    if replacing:
        record(out, 2)
    code = """
import sys
with recording_to(sys.argv[1], force=True) as writer:
    write_samples(writer, 600)
    print(flush=True)
    input()
"""
    with start_python(code, out) as child:
        assert child.stdout.readline()
        child.kill()
    killed = Recording(partial_path(out) if replacing else out)
    assert (killed.read(SAMPLES), killed.cut) == (samples(2 * FLUSH_MESSAGES), True)
    if replacing:
        assert Recording(out).read(SAMPLES) == samples(2)


def test_a_failed_write_names_the_file_and_leaves_a_cut_not_damage(out, start_python):
    pytest.importorskip("resource")
    code = """
import resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
try:
    record(sys.argv[1], 10_000)
except OSError as error:
    print(error.filename)
"""
    with start_python(code, out) as child:
        assert child.stdout.read().decode().strip() == str(out)
    saved = Recording(out).read(SAMPLES)
    assert len(saved) >= FLUSH_MESSAGES
    assert (saved, Recording(out).cut) == (samples(len(saved)), True)


@pytest.mark.parametrize("limits", [Limits(messages=50), Limits(unpacked_bytes=8000)])
def test_the_writer_stops_where_the_reader_would_refuse(out, limits):
    with pytest.raises(InputError, match="limit"):
        record(out, 100, limits=limits)
    assert Recording(out, limits=limits).read(SAMPLES)[:40] == samples(40)


def test_large_messages_get_chunks_of_their_own(out):
    limits = Limits(chunk_bytes=10_000)
    with recording_to(out, limits=limits) as writer:
        for _ in range(3):
            writer.write(NOTES, 0, Note("x" * 9000))
        with pytest.raises(InputError, match="for one message"):
            writer.write(NOTES, 0, Note("x" * 10_000))
    assert len(Recording(out, limits=limits).read(NOTES)) == 3


def test_a_second_forced_run_cannot_disturb_the_first(out):
    record(out, 2)
    with recording_to(out, force=True) as writer:
        write_samples(writer, 7)
        with pytest.raises(InputError, match="in use by another run"):
            record(out, 5, force=True)
    assert Recording(out).read(SAMPLES) == samples(7)
