"""Rays per CPU-second beside SciPy, turbulence_tracing and Mitsuba, with each one's error.

Our times are of whole frames on one thread: the camera, the rays, shading and every array.
Neither side's preparation of the scene is timed.
"""

import time

import numpy as np

from benchmarks.film_peers import cpu_s, mitsuba_mesh, scipy_lens, turbulence_tracing
from benchmarks.rows import Row, print_rows
from pilotlab.film import Camera, Film, Grid, Luneburg, Mesh, Scene, Stage, Trace, render_frames


def ours(camera, size, **parts):
    stage = Stage(Scene(camera=camera, film=Film(width=size, height=size), **parts))
    seconds, frame = cpu_s(lambda: next(render_frames(stage, threads=1)), 6, time.process_time)
    return size * size / seconds, frame.arrays


def pixel_centres(height, size):
    across = ((np.arange(size) + 0.5) / size - 0.5) * height
    return np.meshgrid(across, -across)


def lens(trace):
    """The error is in the direction and the focus."""
    size, height = 400, 1.4  # so that every ray passes through the lens
    camera = Camera(position=(0, 0, 2), look_at=(0, 0, 0), ortho_height=height)
    rate, seen = ours(camera, size, fields=(Luneburg(),), trace=trace)
    x, y = pixel_centres(height, size)
    exact = np.dstack([-x, -y, -np.sqrt(1 - x * x - y * y)])
    aside = np.cross(seen.position - (0, 0, -1), seen.direction)
    error = max(np.abs(seen.direction - exact).max(), np.abs(aside).max())
    b = np.quantile(np.hypot(x, y), np.linspace(0, 1, 100))
    exact = np.column_stack([np.ones_like(b), 0 * b, np.sqrt(1 - b * b), -b])
    # The loosest tolerance that is as exact as ours.
    for tolerance in np.geomspace(1e-4, 1e-10, 49):
        peer = scipy_lens(b, tolerance)
        if (peer_error := np.abs(peer() - exact).max()) <= error:
            break
    work, note = (
        f"Luneburg lens, tolerance {trace.tolerance:g}",
        f"errors {error:.1e}, {peer_error:.1e}",
    )
    return Row(work, "rays", rate, "SciPy DOP853", len(b) / cpu_s(peer, 6)[0], note)


def blob():
    """The error is a share of the peak deflection."""
    size, half_m, sigma_m, amplitude = 200, 5e-3, 1e-3, 1e-4
    axis_m = np.linspace(-half_m, half_m, 101)
    bell = np.exp(-0.5 * (axis_m / sigma_m) ** 2)
    index = 1 + amplitude * np.einsum("i,j,k", bell, bell, bell)
    x, y = pixel_centres(6 * sigma_m, size)
    strength = np.sqrt(2 * np.pi) * amplitude
    exact = -strength * x / sigma_m * np.exp(-(x * x + y * y) / (2 * sigma_m**2))

    def error(deflection):
        return f"{np.abs(deflection.ravel() - exact.ravel()).max() / exact.max():.2%}"

    camera = Camera(position=(0, 0, 0.01), look_at=(0, 0, 0), ortho_height=6 * sigma_m)
    grid = Grid(values=index, bounds=((-half_m,) * 3, (half_m,) * 3))
    rate, seen = ours(camera, size, fields=(grid,))
    theirs, note = None, f"errors {error(seen.direction[..., 0])}"
    if trace := turbulence_tracing(axis_m, index, x.ravel(), y.ravel()):
        seconds, deflection = cpu_s(trace, 2)
        theirs, note = x.size / seconds, f"{note}, {error(deflection)}"
    return Row("Gaussian blob on a 101³ grid", "rays", rate, "turbulence_tracing", theirs, note)


def bumpy_ball(rings):
    """4 rings² triangles."""
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rings + 1), np.linspace(0, 2 * np.pi, 2 * rings + 1)
    )
    r = 1 + 0.08 * np.sin(9 * down) * np.sin(7 * around)
    way = [np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)]
    number = np.arange(r.size).reshape(r.shape)
    quads = np.dstack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]])
    return (r * way).reshape(3, -1).T, quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def mesh(rings, mode="LLVM"):
    size, camera = 700, Camera(position=(0.5, 1, 3), look_at=(0, 0, 0), fov_deg=40)
    vertices, faces = bumpy_ball(rings)
    rate, seen = ours(camera, size, objects=(Mesh(vertices=vertices, faces=faces),))
    theirs, note = None, f"{(seen.hit == 0).mean():.0%} hit"
    if trace := mitsuba_mesh(vertices, faces, camera, size, mode):
        seconds, depth = cpu_s(trace, 6, time.process_time)
        same = (np.abs(depth - np.where(seen.hit == 0, seen.depth, 0)) < 1e-4).mean()
        theirs, note = size**2 / seconds, f"{note}; same depth in {same:.2%}"
    work = f"Straight rays, {len(faces):,} triangles"
    return Row(work, "rays", rate, f"Mitsuba, {mode}", theirs, note)


def rows():
    return [lens(Trace()), blob(), mesh(158)]


if __name__ == "__main__":
    print_rows([*rows(), lens(Trace(tolerance=1e-5)), mesh(158, "scalar"), mesh(500)])
