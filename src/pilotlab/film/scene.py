"""What a scene is made of. A scene file holds the same tables under the same names.

Lengths are in any one unit. Where a struct names a `file`, Python may give the array instead.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 2160
MAX_FRAMES = 100_000
MAX_FIELDS = 60
MAX_OBJECTS = 10_000
MAX_TRIANGLES = 4_000_000
MAX_SAMPLES = 512**3
MAX_SKY_PIXELS = 8192 * 4096
MAX_TEXTURE_PIXELS = 16 * 4096**2
AIR_GLADSTONE_DALE_M3_PER_KG = 2.26e-4

Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
Positive = Annotated[float, Meta(ge=1e-12, le=1e12)]
Index = Annotated[float, Meta(gt=0, le=1e3)]
Share = Annotated[float, Meta(ge=0, le=1)]
FrameNumber = Annotated[int, Meta(ge=0, lt=MAX_FRAMES)]
FieldOfView = Annotated[float, Meta(gt=0, lt=180)]
Vector = tuple[Number, Number, Number]
Color = str | tuple[Share, Share, Share]  # "#rrggbb", a CSS name, or red, green and blue
Quantity = Literal["index", "density"]
Wrap = Literal["repeat", "clamp", "mirror"]
Array = Any  # a NumPy array, or nested lists

ORIGIN = (0.0, 0.0, 0.0)
UP = (0.0, 1.0, 0.0)


class SceneTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Keyframe(SceneTable, frozen=True, kw_only=True):
    """The camera at one frame. What is left out stays as in the keyframe before."""

    frame: FrameNumber
    position: Vector | None = None
    look_at: Vector | None = None
    up: Vector | None = None
    fov_deg: FieldOfView | None = None
    ortho_height: Positive | None = None
    cut: bool = False  # jump here instead of gliding; the scheduler's history ends


class Camera(SceneTable, frozen=True, kw_only=True):
    """Where the film is seen from. With `ortho_height` in place of `fov_deg`, rays are parallel."""

    position: Vector
    look_at: Vector
    up: Vector = UP
    fov_deg: FieldOfView | None = None  # vertical; 70 unless the rays are parallel
    ortho_height: Positive | None = None
    orbit_deg: Number = 0.0  # each frame, about `up` through `look_at`
    keyframes: tuple[Keyframe, ...] = msgspec.field(default=(), name="keyframe")


class Film(SceneTable, frozen=True, kw_only=True):
    """The pictures' size, smoothing, number and rate, and how they are cut into subtiles."""

    width: Annotated[int, Meta(ge=1, le=MAX_SIDE_PX)] = 640
    height: Annotated[int, Meta(ge=1, le=MAX_SIDE_PX)] = 360
    stride: Annotated[int, Meta(ge=1, le=MAX_SIDE_PX)] = 1
    band_height: Annotated[int, Meta(ge=1, le=MAX_SIDE_PX)] = 8
    subtile_width: Annotated[int, Meta(ge=1, le=MAX_SIDE_PX)] = 8
    antialias: Annotated[int, Meta(ge=1, le=4)] = 1  # N adds N x N rays to each pixel's colour
    # Above 0, only pixels that differ from a neighbour by this many levels get those rays.
    edge_contrast: Annotated[int, Meta(ge=0, le=255)] = 0
    frames: Annotated[int, Meta(ge=1, le=MAX_FRAMES)] | None = None  # or up to the last keyframe
    fps: Annotated[float, Meta(ge=0.1, le=240)] = 24.0


class Trace(SceneTable, frozen=True, kw_only=True):
    """How exactly rays are followed, and how far."""

    tolerance: Annotated[float, Meta(ge=1e-13, le=1e-2)] = 2e-6
    max_steps: Annotated[int, Meta(ge=1, le=1_000_000)] = 4000
    bound: Positive | None = None  # rays end this far from the origin


class Sky(SceneTable, frozen=True, kw_only=True):
    """What a ray sees when it meets nothing: three colours and stars, or a picture."""

    zenith: Color = "#3f74c4"
    horizon: Color = "#d5e3f0"
    nadir: Color = "#6d7785"
    stars: bool = False
    visibility: Positive | None = None  # over this distance, objects fade to the horizon's colour
    file: str | None = None  # an equirectangular picture, in place of the colours
    pixels: Array = None  # the same as bytes: rows, columns, and red, green and blue


class Light(SceneTable, frozen=True, kw_only=True):
    """The sun, whose light travels straight, and the share of light that comes from all round."""

    towards: Vector = (0.4, 0.8, 0.6)  # the sun
    ambient: Share = 0.35
    shadows: bool = False


class Knife(SceneTable, frozen=True, kw_only=True):
    """A schlieren knife edge, which shades each pixel by its ray's deflection."""

    full_scale_rad: Positive  # the deflection that adds half of the full brightness
    angle_deg: Number = 0.0  # of the deflection that brightens, anticlockwise from the right
    cutoff: Annotated[float, Meta(gt=0, le=1)] = 0.5


class IndexField(SceneTable, frozen=True, tag_field="kind"):
    pass


class Luneburg(IndexField, frozen=True, kw_only=True, tag="luneburg"):
    """A Luneburg lens, which focuses parallel light on its far side: n² = 2 - (r / radius)²."""

    center: Vector = ORIGIN
    radius: Positive = 1.0


class FishEye(IndexField, frozen=True, kw_only=True, tag="fisheye"):
    """Maxwell's fish-eye: n = 2 / (1 + (r / radius)²), everywhere or out to `extent`."""

    center: Vector = ORIGIN
    radius: Positive = 1.0
    extent: Positive | None = None


class Rod(IndexField, frozen=True, kw_only=True, tag="rod"):
    """A graded-index rod: n² = index² (1 - gradient² r²) in a cylinder."""

    center: Vector = ORIGIN
    axis: Vector = (0.0, 0.0, 1.0)
    radius: Positive
    length: Positive
    index: Index
    gradient: Number


class Blob(IndexField, frozen=True, kw_only=True, tag="blob"):
    """A Gaussian blob: n = 1 + amplitude exp(-r² / 2 sigma²)."""

    center: Vector = ORIGIN
    sigma: Positive
    amplitude: Annotated[float, Meta(ge=-1e3, le=1e3)]


class Radial(IndexField, frozen=True, kw_only=True, tag="radial"):
    """A ball whose index depends on the distance r from its centre.

    Give `index` at `radii` (or evenly spaced), or n = exp(amplitude (1 - r / radius)^exponent).
    """

    center: Vector = ORIGIN
    radius: Positive
    index: Annotated[tuple[Index, ...], Meta(max_length=100_000)] = ()
    radii: tuple[Number, ...] = ()
    amplitude: Annotated[float, Meta(ge=-7, le=7)] | None = None
    exponent: Annotated[float, Meta(ge=1, le=32)] = 3.0


class Mirage(IndexField, frozen=True, kw_only=True, tag="mirage"):
    """A layer in which n² = 1 + gradient (height - level). `level` is `top` unless given."""

    gradient: Number
    bottom: Number = 0.0
    top: Number
    level: Number | None = None
    up: Vector = UP


class Haze(IndexField, frozen=True, kw_only=True, tag="haze"):
    """Hot air over the ground: n = 1 - strength exp(-(height - ground) / thickness), rippling."""

    strength: Number
    thickness: Positive
    ground: Number = 0.0
    shimmer: Share = 0.0  # the share by which the strength ripples
    ripple: Positive | None = None  # the ripples' length; 40 thicknesses unless given
    ripple_hz: Number = 1.5
    up: Vector = UP


class BlackHole(IndexField, frozen=True, kw_only=True, tag="black_hole"):
    """A Schwarzschild black hole, in isotropic coordinates, with its mass as a length."""

    center: Vector = ORIGIN
    mass: Positive


class Grid(IndexField, frozen=True, kw_only=True, tag="grid"):
    """A volume of `values` [ix, iy, iz], of which the first and last lie on the bounds."""

    bounds: tuple[Vector, Vector]
    file: str | None = None
    array: str | None = None  # which one, in a file that holds several
    values: Array = None
    quantity: Quantity = "index"
    gladstone_dale: Positive = AIR_GLADSTONE_DALE_M3_PER_KG


class Plume(IndexField, frozen=True, kw_only=True, tag="plume"):
    """A made-up column of hot air that rises along y and turns turbulent."""

    base: Vector = ORIGIN
    height: Positive
    strength: Annotated[float, Meta(gt=0, le=0.5)] = 1e-4  # the drop of the index at its core
    seed: Annotated[int, Meta(ge=0)] = 0


class Object(SceneTable, frozen=True, kw_only=True, tag_field="kind"):
    color: Color | None = None  # light grey, or a mesh's own colours
    checker: Positive | None = None  # the size of a check
    checker_color: Color = "#40464f"
    glow: bool = False  # shown in its own colour, whatever the light


class Sphere(Object, frozen=True, kw_only=True, tag="sphere"):
    """An opaque ball."""

    center: Vector = ORIGIN
    radius: Positive


class Plane(Object, frozen=True, kw_only=True, tag="plane"):
    """An endless opaque plane through `point`."""

    point: Vector = ORIGIN
    normal: Vector = UP


class Disc(Object, frozen=True, kw_only=True, tag="disc"):
    """A flat opaque disc, or with `inner_radius` a ring."""

    center: Vector = ORIGIN
    normal: Vector = UP
    radius: Positive
    inner_radius: Annotated[float, Meta(ge=0)] = 0.0
    rim_color: Color | None = None  # fades outwards through this to black, in rings


class Box(Object, frozen=True, kw_only=True, tag="box"):
    """An opaque box whose edges run along x, y and z."""

    center: Vector = ORIGIN
    size: tuple[Positive, Positive, Positive]


class Placement(SceneTable, frozen=True, kw_only=True):
    """A mesh at one frame. Angles glide as numbers, so a full turn goes on past 360."""

    frame: FrameNumber
    position: Vector = ORIGIN
    rotate_deg: Vector = ORIGIN


class Texture(SceneTable, frozen=True, kw_only=True):
    """A picture on a mesh, from a `file` or as `pixels`. Its bottom left corner is at uv (0, 0)."""

    file: str | None = None
    pixels: Array = None  # rows, columns, and red, green and blue
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")  # past its edges, along u and along v
    smooth: bool = True  # blend between its pixels


class Mesh(Object, frozen=True, kw_only=True, tag="mesh"):
    """Opaque triangles, from a `file` or as `vertices` and `faces`.

    They are scaled, turned about x, y and z in that order, and moved; then placed by `keyframes`.
    The colours of faces, of vertices and of `textures` multiply.
    """

    file: str | None = None
    vertices: Array = None  # [vertex, xyz]
    faces: Array = None  # [triangle, corner]
    face_colors: Array = None  # [triangle, rgb], from 0 to 255
    vertex_colors: Array = None  # [vertex, rgb], from 0 to 255
    uv: Array = None  # [vertex, uv]: its place in a texture
    textures: tuple[Texture, ...] = msgspec.field(default=(), name="texture")
    face_textures: Array = None  # [triangle]: which texture, or -1; the first unless given
    scale: Positive = 1.0
    rotate_deg: Vector = ORIGIN
    position: Vector = ORIGIN
    keyframes: tuple[Placement, ...] = msgspec.field(default=(), name="keyframe")


AnyField = Luneburg | FishEye | Rod | Blob | Radial | Mirage | Haze | BlackHole | Grid | Plume
AnyObject = Sphere | Plane | Disc | Box | Mesh


class Scene(SceneTable, frozen=True, kw_only=True):
    """A camera, the `fields` that bend light, and the `objects` that stop it."""

    name: Annotated[str, Meta(max_length=200)] = "scene"
    camera: Camera
    film: Film = Film()
    trace: Trace = Trace()
    sky: Sky = Sky()
    light: Light = Light()
    knife: Knife | None = None
    ambient_index: Index | None = None  # the first grid's boundary value, or 1, unless given
    fields: Annotated[tuple[AnyField, ...], Meta(max_length=MAX_FIELDS)] = msgspec.field(
        default=(), name="field"
    )
    objects: Annotated[tuple[AnyObject, ...], Meta(max_length=MAX_OBJECTS)] = msgspec.field(
        default=(), name="object"
    )
    # `load_scene` fills in these two, and a recording leaves them out.
    sources: tuple[str, ...] = ()  # the files that it was read from, which no result may replace
    notes: tuple[str, ...] = ()  # on what could not be read

    def __repr__(self) -> str:
        parts = f"fields: {len(self.fields)}, objects: {len(self.objects):,}"
        return f"<Scene {self.name!r}: {self.film.width} x {self.film.height}, {parts}>"
