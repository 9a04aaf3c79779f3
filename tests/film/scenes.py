"""Small scenes for the film's tests."""

import numpy as np
from msgspec.structs import replace

from pilotlab.film.scene import Camera, Film, Keyframe, Luneburg, Scene, Sphere
from pilotlab.film.scene_file import load_scene
from pilotlab.film.stage import Stage

CAMERA = Camera(position=(0, 0, 5), look_at=(0, 0, 0))


def stage(*fields, camera=CAMERA, **parts):
    return Stage(Scene(camera=camera, fields=fields, **parts))


def small(name, width=64, height=36):
    scene = load_scene(name)
    return replace(scene, film=replace(scene.film, width=width, height=height))


def moving(**film):
    """Spheres that drift across the film, with a cut at frame 4."""
    keyframes = (
        Keyframe(frame=3, position=(1, 0, 5), look_at=(1, 0, 0)),
        Keyframe(frame=4, position=(-2, 1, 5), look_at=(-2, 0, 0), cut=True),
        Keyframe(frame=7, position=(-1, 0, 5), look_at=(-1, 0, 0)),
    )
    return Scene(
        camera=replace(CAMERA, keyframes=keyframes),
        film=Film(width=125, height=45, band_height=6, **film),
        fields=(Luneburg(center=(0.5, 0, 2), radius=0.6),),
        objects=(Sphere(radius=1.2), Sphere(center=(-3, 1.5, -1), radius=0.7, color="teal")),
    )


def rows(*columns):
    return np.stack(np.broadcast_arrays(*columns), axis=-1).astype(float)


def bell(count, sigma, half=1.0):
    """A Gaussian of peak 1, sampled from -half to half on every axis."""
    line = np.exp(-0.5 * (np.linspace(-half, half, count) / sigma) ** 2)
    return np.einsum("i,j,k", line, line, line)
