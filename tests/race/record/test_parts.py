"""A drive that is verified or exported part by part, against the same drive opened whole."""

import io
import re

import pytest
from msgspec.structs import asdict, replace

import pilotlab
from pilotlab.blackbox.writer import write_recording
from pilotlab.race.record import recording
from pilotlab.race.record.logs import SAMPLES, SUMMARY, Header
from tests.race.record.examples import mcap_bytes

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
