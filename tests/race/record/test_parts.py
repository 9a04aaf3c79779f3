"""A drive that is verified or exported part by part, against the same drive opened whole."""

import io
import re

import msgspec
import pytest
from msgspec.structs import asdict, replace

import pilotlab
from pilotlab.blackbox.reader import Recording
from pilotlab.blackbox.writer import write_recording
from pilotlab.race.record import recording, verify
from pilotlab.race.record.logs import SAMPLES, SUMMARY, Header
from pilotlab.race.record.recorder import record_bytes
from pilotlab.race.record.samples import SharingDecoder
from tests.race.record.examples import mcap_bytes, meadow, wanderer

PART = 4  # samples


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(recording, "_PART_SAMPLES", PART)


def rewritten(change=lambda index, sample: sample, *, cut=False):
    log, file = pilotlab.open(mcap_bytes()).log, io.BytesIO()
    header = Header(**{key: asdict(log)[key] for key in Header.__struct_fields__})
    with write_recording(
        file, world="race", rules_version=1, header=header, channels=[SAMPLES, SUMMARY]
    ) as writer:
        for index, sample in enumerate(log.frames):
            if changed := change(index, sample):
                writer.write(SAMPLES, index, changed)
        writer.flush()
        so_far = file.getvalue()
        writer.write(SUMMARY, index, log.summary)
    return so_far if cut else file.getvalue()


def as_recorded(payload=lambda text: text, **header):
    """The same messages, with their text or the header changed, and checksums that match."""
    file, recorded = io.BytesIO(), Recording(mcap_bytes())
    header = replace(recorded.header(Header), **header)
    with write_recording(
        file, world="race", rules_version=1, header=header, channels=[SAMPLES, SUMMARY]
    ) as writer:
        for topic, time_ns, text in recorded.payloads(SAMPLES, SUMMARY):
            for each in payload(text).splitlines():
                writer._append(topic, time_ns, each)
    return file.getvalue()


def outcome(source):
    try:
        return pilotlab.verify(source()).as_dict()
    except pilotlab.InputError as error:
        return str(error)


def at(indices, part, **values):
    def change(index, sample):
        return replace(
            sample, **{part: replace(getattr(sample, part), **values)} if index in indices else {}
        )

    return change


@pytest.mark.parametrize(
    ("change", "cut"),
    [
        (at([], "state"), False),
        (at([], "state"), True),
        (at([2 * PART, 2 * PART + 1], "state", x_m=0.0), False),
        (at(range(PART), "decision", activations=None), False),  # columns that begin late
        (at(range(PART, 99), "decision", rays=None), False),  # and ones that end early
    ],
)
def test_the_results_are_those_of_the_whole(tmp_path, change, cut):
    data = rewritten(change, cut=cut)
    whole = pilotlab.open(data)
    assert whole.samples > 3 * PART
    assert pilotlab.verify(data).as_dict() == pilotlab.verify(whole).as_dict()
    for out in (tmp_path / "a.csv", tmp_path / "a.json"):
        report, text = pilotlab.export(data, out), out.read_bytes()
        assert (pilotlab.export(whole, out, force=True), out.read_bytes()) == (report, text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (at([PART - 1], "state", contacts=999), f"frames[{PART}].state.contacts"),
        (lambda index, sample: index != PART and sample, f"frames[{PART}].tick: missing samples"),
        (lambda index, sample: index < 2 * PART and sample, f"but there are {2 * PART} up to"),
    ],
)
def test_a_fault_between_two_parts_is_refused_and_leaves_no_file(tmp_path, change, message):
    data = rewritten(change)
    for call in (
        pilotlab.open,
        pilotlab.verify,
        lambda it: pilotlab.export(it, tmp_path / "a.csv"),
    ):
        with pytest.raises(pilotlab.InputError, match=re.escape(message)):
            call(data)
    assert not list(tmp_path.iterdir())


def test_a_file_as_the_recorder_wrote_it_is_verified_without_decoding_it(monkeypatch):
    monkeypatch.delattr(verify, "_Rerun")
    assert pilotlab.verify(mcap_bytes()).identical


def in_last(old, new):
    return lambda text: text.replace(old, new, 1) if text.startswith(b'{"tick":300,') else text


@pytest.mark.parametrize(
    ("payload", "header", "expected"),
    [
        (in_last(b'"grip":', b'"grip": '), {}, "'identical': True"),
        (in_last(b'"laps":0', b'"laps":1'), {}, "'field': 'laps'"),
        (in_last(b'"laps":0', b'"laps":-1'), {}, "Expected `int` >= 0"),
        (in_last(b'{"tick"', b'{}\n{"tick"'), {}, "missing required field"),
        (lambda text: text.replace(b'"samples":51', b'"samples":50'), {}, "summary.samples"),
        (lambda text: b"" if b"state_hash" in text else text, {}, "'identical': True"),
        (lambda text: text + b"\n" + text if b"state_hash" in text else text, {}, "': True"),
        (bytes, {"hidden_layers": None}, "8 values for 0 hidden units"),
        (bytes, {"max_ticks": 294}, "'identical': True"),
        (bytes, {"max_ticks": 301}, "'identical': True"),
        (bytes, {"every": 3}, "tick 3 is due"),
    ],
)
def test_any_other_file_is_judged_by_its_values(payload, header, expected):
    data = as_recorded(payload, **header)
    assert outcome(lambda: data) == outcome(lambda: pilotlab.open(data))
    assert expected in str(outcome(lambda: data))


def test_held_decisions_are_shared_and_change_no_value_cell_or_message(tmp_path):
    data = record_bytes(meadow(), wanderer(3), seconds=0.5, every=1)
    samples = pilotlab.open(data).log.frames
    assert samples == tuple(Recording(data).read(SAMPLES))
    assert len({id(sample.decision) for sample in samples}) == len(samples) / 3

    pilotlab.export(data, tmp_path / "unshared.json")
    for source, out in ((data, "a.csv"), (tmp_path / "unshared.json", "b.csv")):
        pilotlab.export(source, tmp_path / out)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()

    text = msgspec.json.encode(samples[0])
    with pytest.raises(msgspec.ValidationError, match=re.escape("`$.decision.inputs[0]`")):
        SharingDecoder().decode(text.replace(b'"inputs":[', b'"inputs":[null,'))
