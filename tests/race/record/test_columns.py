"""The CSV export and the sampler, against their plain twins."""

import csv
import io

import numpy as np
import pytest
from msgspec.structs import replace

from pilotlab.kernel import exact, exact_arrays
from pilotlab.race.record.columns import log_arrays, log_columns, write_csv
from pilotlab.race.record.logs import FORMAT, PoseLog
from pilotlab.race.record.recorder import Recorder
from pilotlab.race.record.samples import TimedPose
from pilotlab.race.sim.drive import start_drive
from tests.race.record.examples import meadow, wanderer


def written(log):
    file = io.BytesIO()
    assert write_csv([log], file)
    return list(csv.DictReader(io.StringIO(file.getvalue().decode())))


def test_numbers_are_spelled_as_python_spells_them():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 4)) * 10.0 ** random.integers(-12, 20, (300, 4))
    values[:2] = [[1e-5, -0.0, 10.00001, 1e16], [1e-4, 5e-324, 1e15, -1.00000002e-5]]
    log = PoseLog(format=FORMAT, frames=tuple(TimedPose(*row) for row in values.tolist()))
    cells = [[row[name] for name in TimedPose.__struct_fields__] for row in written(log)]
    assert cells == [list(map(repr, row)) for row in values.tolist()]


def test_every_cell_is_its_columns_value():
    log = Recorder(meadow(), wanderer(3, command_delay_ticks=2), 2, every=1).record().log
    rows, spelled = written(log), {None: "", True: "1", False: "0"}
    for name, values in log_columns(log).items():
        cells = [spelled[v] if v is None or isinstance(v, bool) else str(v) for v in values]
        assert [row[name] for row in rows] == cells


def test_arrays_hold_the_plain_columns_also_where_some_samples_lack_a_part():
    log = Recorder(meadow(), wanderer(3, command_delay_ticks=2), 0.2, every=1).record().log
    *earlier, last = log.frames
    lacking = replace(last, rewards=None, decision=replace(last.decision, rays=None))
    for each in (log, replace(log, frames=(*earlier, lacking))):
        arrays = {name: array.tolist() for name, array in log_arrays(each).items()}
        assert list(arrays.items()) == [(k, list(v)) for k, v in log_columns(each).items()]


def test_batches_hold_what_the_gauges_read_at_each_tick():
    track, policy = meadow(), wanderer(3, sensor_noise=0.05, command_delay_ticks=2)
    drive, (east, north) = start_drive(track, policy), track.origin
    for sample in Recorder(track, policy, 5, every=1).record().log.frames:
        drive.advance(1)
        seen, state, decision = drive.decision(), sample.state, sample.decision
        assert (state.x_m, state.y_m) == (east + drive["x"], north + drive["y"])
        assert state.heading_rad == exact.atan2(drive["sin"], drive["cos"])
        assert (decision.tick, list(decision.inputs)) == (seen.tick, seen.inputs)
        assert list(decision.rays.y_m) == [north + y for *_, y in seen.ray_hits]
        assert [sample.raw.steering, sample.raw.throttle] == drive.commands().raw[:2]


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_angles_of_arrays_have_the_bits_of_single_ones():
    edges = [0.0, -0.0, 1.0, -1.0, 1e-45, -1e-45, 3e38, -3e38]
    pairs = [(y, x) for y in edges for x in edges]
    y, x = np.vstack([pairs, np.random.default_rng(0).normal(size=(2000, 2))]).T
    single = np.array(list(map(exact.atan2, y.tolist(), x.tolist())))
    assert exact_arrays.atan2(y, x).tobytes() == single.tobytes()
