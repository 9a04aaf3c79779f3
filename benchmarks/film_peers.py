"""Other tracers, for the film benchmarks to run beside ours. None but SciPy is a dependency.

Each function returns a call that traces the rays, or None if the peer cannot be imported.
turbulence_tracing is no package: put its `particle_tracking` folder on PYTHONPATH.
"""

import contextlib
import io
import time

import numpy as np
from scipy.integrate import solve_ivp


def cpu_s(call, repeats=3, clock=time.thread_time):
    """The least CPU time of a call, and its result. BLAS's idle threads are not held against it."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = call()
        times.append(clock() - start)
    return min(times), result


def scipy_lens(heights, tolerance):
    """DOP853 in two dimensions, from each ray's entry to the event of its leaving the lens."""

    def motion(_, state):
        return (state[2], state[3], -state[0], -state[1])

    def leaves(_, state):
        return state[0] ** 2 + state[1] ** 2 - 1

    leaves.terminal, leaves.direction = True, 1

    def trace():
        starts = [(-np.sqrt(1 - b * b), b, 1, 0) for b in heights]
        settings = {"events": leaves, "rtol": tolerance, "atol": tolerance}
        return np.array(
            [solve_ivp(motion, (0, 4), s, "DOP853", **settings).y[:, -1] for s in starts]
        )

    return trace


def turbulence_tracing(axis_m, index, x_m, y_m):
    """Its own solver, on the plasma that has this index. The call gives deflections in x."""
    try:
        import particle_tracker
    except ImportError:
        return None
    light_mps, wavelength_m = particle_tracker.c, 1053e-9
    critical_per_m3 = 3.14207787e-4 * (2 * np.pi * light_mps / wavelength_m) ** 2
    cube = particle_tracker.ElectronCube(axis_m, axis_m, axis_m)
    cube.external_ne((1 - index**2) * critical_per_m3)
    cube.calc_dndr(wavelength_m)
    cube.init_beam(len(x_m), beam_size=0, divergence=0)
    cube.s0[0], cube.s0[1] = x_m, y_m

    def trace():
        with contextlib.redirect_stdout(io.StringIO()):
            return cube.solve()[1]

    return trace


def mitsuba_mesh(vertices, faces, camera, size, mode):
    """Its depth integrator, one ray a pixel on one thread. The call gives depths.

    `mode` is "scalar" or "LLVM", which traces packets and needs LLVM's shared library.
    """
    try:
        import drjit
        import mitsuba

        mitsuba.set_variant({"scalar": "scalar_rgb", "LLVM": "llvm_ad_rgb"}[mode])
    except ImportError:
        return None
    drjit.set_thread_count(1)
    mesh = mitsuba.Mesh("mesh", len(vertices), len(faces))
    buffers = mitsuba.traverse(mesh)
    buffers["vertex_positions"] = vertices.astype(np.float32).ravel()
    buffers["faces"] = faces.astype(np.uint32).ravel()
    buffers.update()
    to_world = mitsuba.ScalarTransform4f().look_at(camera.position, camera.look_at, camera.up)
    sensor = {
        "type": "perspective",
        "fov": camera.fov_deg,
        "fov_axis": "y",
        "near_clip": 1e-6,
        "to_world": to_world,
        "film": {"type": "hdrfilm", "width": size, "height": size, "rfilter": {"type": "box"}},
        "sampler": {"type": "stratified", "sample_count": 1, "jitter": False},
    }
    parts = {"type": "scene", "integrator": {"type": "depth"}, "sensor": sensor, "mesh": mesh}
    scene = mitsuba.load_dict(parts)
    return lambda: np.asarray(mitsuba.render(scene))[..., 0]
