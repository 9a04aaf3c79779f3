"""Replays of our own making, in the form that AI Learns To Drive's recorder writes."""

import hashlib
import math

from tests.race.track.altd_files import save_track

# Four bends round the point (768, 768), entered at the top and driven clockwise on the screen.
RING = {(1, 0): (2, 2), (1, 1): (2, 0), (0, 1): (2, 1), (0, 0): (2, 3)}
RADIUS, LAP_S = 400, 8


def save_ring(path):
    return save_track(path, RING)


def frame(tick, version):
    turn_rate = math.tau / LAP_S
    angle = turn_rate * tick / 60 - 0.2
    fields = {
        "tick": tick,
        "x": 768 + RADIUS * math.sin(angle),
        "y": 768 - RADIUS * math.cos(angle),
        "rotation": math.pi / 2 + angle,  # 0 faces up the screen
        "vx": RADIUS * turn_rate * math.cos(angle),
        "vy": RADIUS * turn_rate * math.sin(angle),
        "active": tick < 600,
    }
    if version == 1:
        return fields
    controls = {"steering": 0.25, "acceleration": 0.75, "handbrake": 0, "brake": -0.5, "boost": -1}
    return fields | {
        "angular_velocity": turn_rate,
        "collision_count": 2 * (tick >= 120),
        "metrics": {"score": tick / 10, "=best, lap": None if tick < 498 else 8.0},
        "controls": controls,
        "applied_controls": controls | {"boost": 0},
        "decision": {"tick": tick, "inputs": [0.5, 0.125, 1]} if tick > 1 else None,
    }


def replay(track_path, version=2, ticks=602):
    document = {
        "schema": "ald.recorded-replay",
        "version": version,
        "kind": "fresh_cpu_evaluation",
        **{"physics_hz": 60, "control_hz": 60, "sample_interval_ticks": 6, "first_sample_tick": 1},
        "track_sha256": hashlib.sha256(track_path.read_bytes()).hexdigest(),
        "network_sha256": "ab" * 32,
        "vehicle_type": 1,
        "requested_ticks": ticks,
        "execution_backend": "cpu",
        "native_spawn": {"x": 768, "y": 384, "rotation": 1.5},
        "frames": [
            frame(tick, version)
            for tick in range(1, ticks + 1)
            if tick in (1, ticks) or tick % 6 == 0
        ],
    }
    sensors = [
        {"$type": "raycast", "Degrees": 30, "Length": 600},
        {"$type": "velocityFront"},
        {"$type": "grip", "PositionOffset": {"X": 0, "Y": -10}},
    ]
    telemetry = {"state_phase": "post_physics", "sensors": sensors, "output_ids": [0, 1, 3, 4]}
    return document | ({"telemetry": telemetry} if version == 2 else {})
