"""Schlieren beside turbulence_tracing on 101³ turbulence, and a whole command on a 512³ file.

The peer runs at its defaults. Errors are root mean squares, as a share of the deflections' own.
The truth is SciPy's tight integration of the smooth field that the samples are taken from, so it
favours neither side's interpolation.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nrrd
import numpy as np
import psutil
from scipy.integrate import solve_ivp
from scipy.ndimage import map_coordinates, spline_filter

import pilotlab
from benchmarks.film_peers import cpu_s, turbulence_tracing
from benchmarks.rows import Row, print_rows

WAVELENGTH_M, CRITICAL_PER_M3 = 1053e-9, 1.114854e15 / 1053e-9**2


def turbulence(size, shortest=6, seed=1):
    """The spectrum of Kolmogorov's law, down to waves of so many cells, with a deviation of 1."""
    waves = np.meshgrid(*[np.fft.fftfreq(size)] * 3, indexing="ij", sparse=True)
    k = np.sqrt(sum(wave**2 for wave in waves))
    k[0, 0, 0] = np.inf
    noise = np.random.default_rng(seed).normal(size=k.shape)
    spectrum = np.fft.fftn(noise) * k ** (-11 / 6) * (k < 1 / shortest)
    return spectrum / np.fft.ifftn(spectrum).real.std(), waves


def true_deflections(spectrum, waves, swing, starts):
    """In x, from the exact gradient of n², with lengths in cells and z as the variable."""
    fields = [spectrum, *(2j * np.pi * wave * spectrum for wave in waves[:2])]
    splines = [spline_filter(np.fft.ifftn(each).real, 5, mode="grid-wrap") for each in fields]

    def motion(z, state):
        x, y, p, q = state.reshape(4, -1)
        at, settings = [x, y, 0 * x + z], {"order": 5, "mode": "grid-wrap", "prefilter": False}
        value, by_x, by_y = (map_coordinates(each, at, **settings) for each in splines)
        onward = np.sqrt(1 - (1e25 + swing * value) / CRITICAL_PER_M3 - p * p - q * q)
        pull = -0.5 * swing / CRITICAL_PER_M3
        return (np.array([p, q, pull * by_x, pull * by_y]) / onward).ravel()

    first = np.concatenate([*starts, *np.zeros_like(starts)])
    ended = solve_ivp(motion, (0, len(spectrum) - 1), first, rtol=1e-7, atol=1e-10, max_step=1)
    _, _, p, q = ended.y[:, -1].reshape(4, -1)
    return np.arctan(p / np.sqrt(1 - p * p - q * q))


def plasma(swing=2e24, shortest=6):
    """We time the whole call, on one thread. The peer's set-up is left out."""
    size, cell_m = 101, 1e-4
    spectrum, waves = turbulence(size, shortest)
    electrons = np.ascontiguousarray(1e25 + swing * np.fft.ifftn(spectrum).real)
    options = {"quantity": "electron_density", "wavelength": WAVELENGTH_M, "threads": 1}
    seconds, view = cpu_s(
        lambda: pilotlab.film.trace_volume(electrons, spacing=cell_m, **options), 20
    )
    judged = np.random.default_rng(2).integers(10, size - 10, (2, 200))
    truth = true_deflections(spectrum, waves, swing, judged.astype(float))

    def error(deflections):
        return np.sqrt(np.mean((deflections[tuple(judged)] - truth) ** 2) / np.mean(truth**2))

    ours, theirs = error(view.deflection_x[::-1].T), None
    note, axis_m = f"errors {ours:.2%}", cell_m * (np.arange(size) - size // 2)
    x_m, y_m = (each.ravel() for each in np.meshgrid(axis_m, axis_m, indexing="ij"))
    index = np.sqrt(1 - electrons / CRITICAL_PER_M3)
    if trace := turbulence_tracing(axis_m, index, x_m, y_m):
        peer_s, deflections = cpu_s(trace, 3)
        theirs, note = size**2 / peer_s, f"{note}, {error(deflections.reshape(size, size)):.2%}"
    work = f"101³ turbulent plasma, waves of {shortest} cells or more"
    return Row(work, "rays", size**2 / seconds, "turbulence_tracing", theirs, note)


def whole_command(*words):
    """CPU seconds and peak memory, with the reader's process. The memory is sampled."""
    before, peak = sum(psutil.Process().cpu_times()[2:4]), 0
    command = [sys.executable, "-m", "pilotlab", "film", "schlieren", *map(str, words)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = process, *process.children(recursive=True)
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.02)
    assert process.returncode == 0
    return sum(psutil.Process().cpu_times()[2:4]) - before, peak


def large_file(views):
    """Turbulent air in float32, with every core at work. `views` are suffixes and axes."""
    tile = np.fft.ifftn(turbulence(128)[0]).real
    density = np.ascontiguousarray(np.tile((1.2 + 0.02 * tile).astype(np.float32), (4, 4, 4)))
    with tempfile.TemporaryDirectory() as folder:
        options = "--spacing", 2e-4, "--quantity", "density", "--out", Path(folder, "o"), "--force"
        np.save(small := Path(folder, "small.npy"), density[:9, :9, :9])
        whole_command(small, *options)  # compiles
        for suffix, axis in views:
            if not (file := Path(folder, f"large{suffix}")).exists():
                _WRITERS[suffix](file, density)
            sum_s = cpu_s(lambda axis=axis: density.sum("xyz".index(axis)))[0]
            seconds, peak = whole_command(file, *options, "--axis", axis)
            note = f"{seconds:.2f} s, {seconds / sum_s:.0f} times the sum's"
            note += f"; {peak / file.stat().st_size:.2f} times the file in memory"
            work = f"film schlieren, 512³ {suffix} along {axis}"
            yield Row(work, "files", 1 / seconds, "NumPy's sum", 1 / sum_s, note)


def _write_nrrd(file, values):
    nrrd.write(str(file), values, {"encoding": "raw"})


def _write_vti(file, values):
    import pyvista
    from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

    image = pyvista.ImageData(dimensions=values.shape)
    image["density"] = values.ravel("F")
    writer = vtkXMLImageDataWriter()
    writer.SetCompressorTypeToNone()
    writer.EncodeAppendedDataOff()
    writer.SetFileName(str(file))
    writer.SetInputData(image)
    writer.Write()


_WRITERS = {".npy": np.save, ".nrrd": _write_nrrd, ".vti": _write_vti}


def rows():
    return [plasma(), *large_file([(".npy", "z")])]


if __name__ == "__main__":
    others = [(".npy", "x"), (".npy", "y"), (".nrrd", "z"), (".vti", "z")]
    print_rows(
        [plasma(), plasma(shortest=20), plasma(shortest=2), *large_file([(".npy", "z"), *others])]
    )
