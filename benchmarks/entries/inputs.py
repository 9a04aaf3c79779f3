"""The inputs, small and large. They come from a seed, so a new seed gives some never tuned to."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

_PATTERN = """<bulletml><action label="top"><repeat><times>100000</times><action>
  <repeat><times>{ring}</times><action><fire>
    <direction type="sequence">{turn:.2f}</direction><speed>{speed:.2f}</speed>
    <bullet><action><changeDirection><direction type="sequence">0.3</direction><term>90</term>
    </changeDirection></action></bullet>
  </fire></action></repeat><wait>6</wait>
</action></repeat></action></bulletml>"""
_VIEW = """
[camera]
position = [0, 0, 4]
look_at = [0, 0, 0]
fov_deg = 40
[film]
width = {width}
height = {height}
"""
_LENS = """
[[field]]
kind = "luneburg"
center = [{x:.2f}, 0, 0]
radius = 1
[[object]]
kind = "sphere"
center = [0, {y:.2f}, -3]
radius = 1
"""
_GRID = """
[[field]]
kind = "grid"
file = "volume.npy"
bounds = [[-1, -1, -1], [1, 1, 1]]
"""
_MESH = """
[[object]]
kind = "mesh"
file = "hills.obj"
rotate_deg = [-50, 0, 0]
"""


class Inputs:
    """Each file is written into `folder` when it is first wanted."""

    def __init__(self, folder: Path, is_large: bool, seed: int) -> None:
        self.folder, self.is_large, self.seed = folder, is_large, seed
        folder.mkdir(parents=True, exist_ok=True)

    def pick(self, small, large):
        return large if self.is_large else small

    @cached_property
    def circuit(self) -> Path:
        """2 km or 20 km, for the car `gt`."""
        return self._centre_line("circuit.csv", self.pick(2000, 20_000), 250, 6.0)

    @cached_property
    def model_circuit(self) -> Path:
        """60 m or 600 m, for the car `f1tenth`."""
        return self._centre_line("model.csv", self.pick(60, 600), 12, 1.0)

    @cached_property
    def map(self) -> Path:
        """The model circuit as a lidar maps it, with a ragged edge."""
        points = np.loadtxt(self.model_circuit, delimiter=",")[:, :2] / 0.05
        points += 60 - points.min(axis=0)
        picture = Image.new("L", tuple(points.max(axis=0).astype(int) + 60), 205)
        for radius, grey in ((24, 0), (20, 254)):
            for middle in points + self._random().normal(0, 0.5, points.shape):
                ImageDraw.Draw(picture).circle(middle.tolist(), radius, grey)
        picture.save(self.folder / "map.png")
        keys = "resolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
        keys += "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
        return self._write("map.yaml", f"image: map.png\n{keys}")

    @cached_property
    def road(self) -> Path:
        """Two thirds of the model circuit, as an open road."""
        lines = self.model_circuit.read_text().splitlines(keepends=True)
        return self._write("road.csv", "".join(lines[: 2 * len(lines) // 3]))

    @cached_property
    def game_track(self) -> Path:
        """A ring of 16 or 160 tiles of AI Learns To Drive."""
        from tests.race.track.altd_files import ring, save_track

        return save_track(self.folder / "ring.track", ring(self.pick(8, 80), 2))

    @cached_property
    def game_replay(self) -> Path:
        """1.5 s on that track, or the 15 s that a replay may have."""
        from tests.race.record.altd_replays import replay

        table = replay(self.game_track, ticks=self.pick(90, 900))
        return self._write("replay.json", json.dumps(table))

    @cached_property
    def pattern(self) -> Path:
        """About 100 or 1,000 bullets at once."""
        turn, speed = self._random().uniform((20, 1.8), (140, 2.2))
        text = _PATTERN.format(ring=self.pick(4, 40), turn=turn, speed=speed)
        return self._write("pattern.xml", text)

    @cached_property
    def scene(self) -> Path:
        """A ball behind a lens, at 640 x 360 or 1920 x 1080."""
        x, y = self._random().random(2) / 2
        return self._scene("scene.toml", self.pick(360, 1080), _LENS.format(x=x, y=y))

    @cached_property
    def grid_scene(self) -> Path:
        """The volume, at 320 x 180 or 640 x 360."""
        return self._scene(self.volume.with_suffix(".toml").name, self.pick(180, 360), _GRID)

    @cached_property
    def mesh_scene(self) -> Path:
        """Hills of 5,000 or 500,000 triangles, at 640 x 360 or 1920 x 1080."""
        side = self.pick(51, 501)
        x, y = np.meshgrid(*[np.linspace(-2, 2, side)] * 2)
        a, b = self._random().uniform(2, 6, 2)
        number = 1 + np.arange(side**2).reshape(side, side)
        quads = np.dstack([number[:-1, :-1], number[:-1, 1:], number[1:, 1:], number[1:, :-1]])
        with (self.folder / "hills.obj").open("w") as file:
            points = np.dstack([x, y, 0.2 * np.sin(a * x) * np.sin(b * y)])
            np.savetxt(file, points.reshape(-1, 3), "v %.5f %.5f %.5f")
            np.savetxt(file, quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3), "f %d %d %d")
        return self._scene("hills.toml", self.pick(360, 1080), _MESH)

    @cached_property
    def volume(self) -> Path:
        """The index of wavy air, 64 or 192 samples a side."""
        places = np.ix_(*[np.linspace(0, 1, self.pick(64, 192), dtype=np.float32)] * 3)
        waves = self._random().uniform(5, 25, (2, 3)).tolist()
        swing = sum(
            np.sin(a * places[0]) * np.sin(b * places[1] + c * places[2]) for a, b, c in waves
        )
        np.save(self.folder / "volume.npy", 1.0003 + 1e-5 * swing.astype(float))
        return self.folder / "volume.npy"

    def _scene(self, name: str, height: int, parts: str) -> Path:
        return self._write(name, _VIEW.format(width=height * 16 // 9, height=height) + parts)

    def _centre_line(self, name: str, length_m: float, bend_m: float, half_width_m: float) -> Path:
        angle = np.linspace(0, 2 * np.pi, int(50 * length_m / bend_m), endpoint=False)
        radius = np.full_like(angle, 0.94 * length_m / (2 * np.pi))
        for share, phase in self._random().uniform((0.25, 0), (0.7, 6), (3, 2)):
            radius += 0.05 * bend_m * np.sin(round(share * length_m / bend_m) * angle + phase)
        widths = np.full_like(angle, half_width_m)
        rows = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), widths, widths])
        header = "x_m,y_m,w_tr_right_m,w_tr_left_m"
        np.savetxt(self.folder / name, rows, "%.4f", ",", header=header)
        return self.folder / name

    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def _write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name
