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
Array = Any  # a NumPy array, or nested lists

ORIGIN = (0.0, 0.0, 0.0)
UP = (0.0, 1.0, 0.0)


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Keyframe(Part, frozen=True, kw_only=True):
    """The camera at one frame. What is left out stays as in the keyframe before."""

    frame: FrameNumber
    position: Vector | None = None
    look_at: Vector | None = None
    up: Vector | None = None
    fov_deg: FieldOfView | None = None
    ortho_height: Positive | None = None
    cut: bool = False  # jump here instead of gliding; the scheduler's history ends


class Camera(Part, frozen=True, kw_only=True):
    position: Vector
    look_at: Vector
    up: Vector = UP
    fov_deg: FieldOfView | None = None  # vertical; 70 unless the rays are parallel
    ortho_height: Positive | None = None
    orbit_deg: Number = 0.0  # each frame, about `up` through `look_at`
    keyframes: tuple[Keyframe, ...] = msgspec.field(default=(), name="keyframe")


class Film(Part, frozen=True, kw_only=True):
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


class Trace(Part, frozen=True, kw_only=True):
    tolerance: Annotated[float, Meta(ge=1e-13, le=1e-2)] = 2e-6
    max_steps: Annotated[int, Meta(ge=1, le=1_000_000)] = 4000
    bound: Positive | None = None  # rays end this far from the origin


class Sky(Part, frozen=True, kw_only=True):
    zenith: Color = "#3f74c4"
    horizon: Color = "#d5e3f0"
    nadir: Color = "#6d7785"
    stars: bool = False
    visibility: Positive | None = None  # over this distance, objects fade to the horizon's colour
    file: str | None = None  # an equirectangular picture, in place of the colours
    pixels: Array = None  # the same as bytes: rows, columns, and red, green and blue


class Light(Part, frozen=True, kw_only=True):
    towards: Vector = (0.4, 0.8, 0.6)  # the sun
    ambient: Share = 0.35
    shadows: bool = False


class Knife(Part, frozen=True, kw_only=True):
    """A schlieren knife edge, which shades each pixel by its ray's deflection."""

    full_scale_rad: Positive  # the deflection that adds half of the full brightness
    angle_deg: Number = 0.0  # of the deflection that brightens, anticlockwise from the right
    cutoff: Annotated[float, Meta(gt=0, le=1)] = 0.5


class Field(Part, frozen=True, tag_field="kind"):
    pass


class Luneburg(Field, frozen=True, kw_only=True, tag="luneburg"):
    """n² = 2 - (r / radius)²."""

    center: Vector = ORIGIN
    radius: Positive = 1.0


class FishEye(Field, frozen=True, kw_only=True, tag="fisheye"):
    """n = 2 / (1 + (r / radius)²), everywhere or out to `extent`."""

    center: Vector = ORIGIN
    radius: Positive = 1.0
    extent: Positive | None = None


class Rod(Field, frozen=True, kw_only=True, tag="rod"):
    """n² = index² (1 - gradient² r²) in a cylinder."""

    center: Vector = ORIGIN
    axis: Vector = (0.0, 0.0, 1.0)
    radius: Positive
    length: Positive
    index: Index
    gradient: Number


class Blob(Field, frozen=True, kw_only=True, tag="blob"):
    """n = 1 + amplitude exp(-r² / 2 sigma²)."""

    center: Vector = ORIGIN
    sigma: Positive
    amplitude: Annotated[float, Meta(ge=-1e3, le=1e3)]


class Radial(Field, frozen=True, kw_only=True, tag="radial"):
    """`index` at `radii` (or evenly spaced), or n = exp(amplitude (1 - r / radius)^exponent)."""

    center: Vector = ORIGIN
    radius: Positive
    index: Annotated[tuple[Index, ...], Meta(max_length=100_000)] = ()
    radii: tuple[Number, ...] = ()
    amplitude: Annotated[float, Meta(ge=-7, le=7)] | None = None
    exponent: Annotated[float, Meta(ge=1, le=32)] = 3.0


class Mirage(Field, frozen=True, kw_only=True, tag="mirage"):
    """n² = 1 + gradient (height - level) in a layer. `level` is `top` unless given."""

    gradient: Number
    bottom: Number = 0.0
    top: Number
    level: Number | None = None
    up: Vector = UP


class Haze(Field, frozen=True, kw_only=True, tag="haze"):
    """Hot air over the ground: n = 1 - strength exp(-(height - ground) / thickness), rippling."""

    strength: Number
    thickness: Positive
    ground: Number = 0.0
    shimmer: Share = 0.0  # the share by which the strength ripples
    ripple: Positive | None = None  # the ripples' length; 40 thicknesses unless given
    ripple_hz: Number = 1.5
    up: Vector = UP


class BlackHole(Field, frozen=True, kw_only=True, tag="black_hole"):
    """Schwarzschild's, in isotropic coordinates, with its mass as a length."""

    center: Vector = ORIGIN
    mass: Positive


class Grid(Field, frozen=True, kw_only=True, tag="grid"):
    """Samples [ix, iy, iz], of which the first and last lie on the bounds."""

    bounds: tuple[Vector, Vector]
    file: str | None = None
    array: str | None = None  # which one, in a file that holds several
    values: Array = None
    quantity: Quantity = "index"
    gladstone_dale: Positive = AIR_GLADSTONE_DALE_M3_PER_KG


class Plume(Field, frozen=True, kw_only=True, tag="plume"):
    """A made-up column of hot air that rises along y and turns turbulent."""

    base: Vector = ORIGIN
    height: Positive
    strength: Annotated[float, Meta(gt=0, le=0.5)] = 1e-4  # the drop of the index at its core
    seed: Annotated[int, Meta(ge=0)] = 0


class Object(Part, frozen=True, kw_only=True, tag_field="kind"):
    color: Color | None = None  # light grey, or a mesh's own colours
    checker: Positive | None = None  # the size of a check
    checker_color: Color = "#40464f"
    glow: bool = False  # shown in its own colour, whatever the light


class Sphere(Object, frozen=True, kw_only=True, tag="sphere"):
    center: Vector = ORIGIN
    radius: Positive


class Plane(Object, frozen=True, kw_only=True, tag="plane"):
    point: Vector = ORIGIN
    normal: Vector = UP


class Disc(Object, frozen=True, kw_only=True, tag="disc"):
    center: Vector = ORIGIN
    normal: Vector = UP
    radius: Positive
    inner_radius: Annotated[float, Meta(ge=0)] = 0.0
    rim_color: Color | None = None  # fades outwards through this to black, in rings


class Box(Object, frozen=True, kw_only=True, tag="box"):
    center: Vector = ORIGIN
    size: tuple[Positive, Positive, Positive]


class Placement(Part, frozen=True, kw_only=True):
    """A mesh at one frame. Angles glide as numbers, so a full turn goes on past 360."""

    frame: FrameNumber
    position: Vector = ORIGIN
    rotate_deg: Vector = ORIGIN


class Mesh(Object, frozen=True, kw_only=True, tag="mesh"):
    """Scaled, turned about x, y and z in that order, and moved; then placed by its keyframes."""

    file: str | None = None
    vertices: Array = None  # [vertex, xyz]
    faces: Array = None  # [triangle, corner]
    face_colors: Array = None  # [triangle, rgb], from 0 to 255
    scale: Positive = 1.0
    rotate_deg: Vector = ORIGIN
    position: Vector = ORIGIN
    keyframes: tuple[Placement, ...] = msgspec.field(default=(), name="keyframe")


AnyField = Luneburg | FishEye | Rod | Blob | Radial | Mirage | Haze | BlackHole | Grid | Plume
AnyObject = Sphere | Plane | Disc | Box | Mesh


class Scene(Part, frozen=True, kw_only=True):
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
