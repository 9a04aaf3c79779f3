"""A simulated race as ROS messages, read back by the bag reader of `rosbags`."""

from collections import defaultdict

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

import pilotlab
from pilotlab import InputError, race
from tests.formats.test_samples import V1


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    recording, out = pilotlab.open(V1 / "race.mcap"), tmp_path_factory.mktemp("ros") / "race.mcap"
    pilotlab.export(recording, out)
    found, standard = defaultdict(list), get_typestore(Stores.ROS2_HUMBLE)
    with AnyReader([out]) as reader:
        for connection, _, data in reader.messages():
            kind = connection.msgtype
            assert reader.typestore.hash_rihs01(kind) == standard.hash_rihs01(kind)
            found[connection.topic].append(reader.deserialize(data, kind))
    return recording, found, out


def test_pose_and_path_are_the_recorded_ones(exported):
    recording, found, _ = exported
    expected = np.column_stack([recording.columns[key] for key in ("x_m", "y_m", "heading_rad")])
    for stamped in (found["/pose"], found["/path"][0].poses, [m.pose for m in found["/odom"]]):
        poses = [each.pose for each in stamped]
        seen = [
            (p.position.x, p.position.y, 2 * np.arctan2(p.orientation.z, p.orientation.w))
            for p in poses
        ]
        assert seen == pytest.approx(expected)


def test_the_car_is_on_the_maps_road_and_the_scans_end_at_its_walls(exported):
    recording, found, _ = exported
    (grid,) = found["/map"]
    cells, corner = grid.data.reshape(grid.info.height, grid.info.width), grid.info.origin.position

    def under(points):
        index = (np.asarray(points) - complex(corner.x, corner.y)) / grid.info.resolution
        return cells[index.imag.astype(int), index.real.astype(int)]

    assert not under(recording.columns["x_m"] + 1j * recording.columns["y_m"]).any()
    mounts = [
        t.transform for m in found["/tf"] for t in m.transforms if t.child_frame_id == "laser"
    ]
    for mount, scan in zip(mounts, found["/scan"], strict=True):
        (beams,) = np.nonzero(np.isfinite(scan.ranges))
        angles = scan.angle_min + beams * scan.angle_increment
        ways = np.exp(1j * angles) * complex(mount.rotation.w, mount.rotation.z) ** 2
        ends = complex(mount.translation.x, mount.translation.y) + scan.ranges[beams] * ways
        assert len(ends)
        assert under(ends + 1.5 * grid.info.resolution * ways).max() == 100
        assert not under(ends - 0.2 * scan.ranges[beams] * ways).any()


def test_it_imports_again_as_the_same_drive(exported):
    recording, _, out = exported
    again = race.import_bag(out, car=recording.log.policy.car).recording.columns
    for key in ("x_m", "y_m", "vx_mps", "vy_mps"):
        assert again[key] == pytest.approx(recording.columns[key], abs=1e-4)


def test_other_worlds_have_no_such_export(tmp_path):
    with pytest.raises(InputError, match="only a race"):
        pilotlab.export(V1 / "film.mcap", tmp_path / "film.mcap")


def test_traffic_is_a_marker_for_each_body_at_each_sample(tmp_path):
    source, out = V1.with_name("v2") / "race-traffic.mcap", tmp_path / "ros.mcap"
    pilotlab.export(source, out)
    with AnyReader([out], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        found = [each for each in reader.messages() if each[0].topic == "/traffic"]
        sent = [reader.deserialize(data, topic.msgtype).markers for topic, _, data in found]
    columns = pilotlab.open(source).columns
    for number, name in enumerate(["opponent_0", "opponent_1", "obstacle_0"]):
        own = [markers[number] for markers in sent]
        assert [each.pose.position.x for each in own] == list(columns[f"{name}_x_m"])
        assert [each.action == each.ADD for each in own] == list(columns[f"{name}_present"])
        assert (own[0].ns, own[0].scale.y) == (name[:-2], columns[f"{name}_width_m"][0])
