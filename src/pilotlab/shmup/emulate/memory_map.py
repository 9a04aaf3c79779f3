"""A memory map: the TOML file that says which game to run, and where it keeps its state."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from pilotlab.files import StrPath
from pilotlab.files.documents import content_hash, convert, read_typed_table
from pilotlab.files.reading import bundled_names, locate, read_bytes, read_text
from pilotlab.shmup.emulate.emulator import Button

MAPS = Path(__file__).with_name("maps")
MAX_MAP_BYTES = 2**20  # also of a hook
MAX_ROM_BYTES = 64 * 2**20  # also of a save state
MAX_START_FRAMES = 36_000
MAX_IDLE_FRAMES = 3600
MAX_SLOTS = 4096
MAX_TILES = 16_384

Formula = str | bool | int | float  # a string is an expression
Buttons = tuple[Button, ...]
FileName = Annotated[str, Meta(pattern=r"^[^\x00]{1,1000}$")]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Defaults are left out of a map's hash, so that it outlasts the adding of a key."""


class EmulatorSpec(Section, frozen=True):
    ale: str | None = None
    core: FileName | None = None
    rom: FileName | None = None
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    byte_order: Literal["little", "big"] = "little"
    options: dict[str, str] = {}
    port: Annotated[int, Meta(ge=0, le=7)] = 0
    system: FileName | None = None

    def __post_init__(self) -> None:
        for_a_core = self.core or self.rom or self.options or self.port or self.system
        if for_a_core if self.ale else not (self.core and self.rom):
            raise ValueError("give either `ale`, or a `core` with its `rom` and other settings")


class Press(Section, frozen=True):
    buttons: Buttons = ()
    frames: Annotated[int, Meta(ge=1)] = 1


class Start(Section, frozen=True):
    state: FileName | None = None
    presses: tuple[Press, ...] = ()
    idle_frames: Annotated[int, Meta(ge=0, le=MAX_IDLE_FRAMES)] = 30

    def __post_init__(self) -> None:
        if sum(press.frames for press in self.presses) > MAX_START_FRAMES:
            raise ValueError(f"the presses last longer than {MAX_START_FRAMES:,} frames")


class Wiring(Section, frozen=True):
    """The buttons that each of the pilot's keys holds down."""

    left: Buttons = ("left",)
    right: Buttons = ("right",)
    up: Buttons = ("up",)
    down: Buttons = ("down",)
    fire: Buttons = ("b",)
    focus: Buttons = ()
    bomb: Buttons = ()
    waiting: Buttons = ()


class Progress(Section, frozen=True):
    playing: Formula = True
    score: Formula | None = None
    over: Formula | None = None
    cleared: Formula = False


class TerrainSpec(Section, frozen=True, kw_only=True):
    rows: Annotated[int, Meta(ge=1)]
    columns: Annotated[int, Meta(ge=1)]
    solid: Formula
    breakable: Formula = False
    left: Formula = 0
    top: Formula = 0

    def __post_init__(self) -> None:
        if self.rows * self.columns > MAX_TILES:
            raise ValueError(f"has more than the limit of {MAX_TILES:,} tiles")


class Slots(Struct, frozen=True):
    """The keys of a table of bodies that are not those of a body."""

    count: Annotated[int, Meta(ge=1, le=MAX_SLOTS)] = 1
    when: Formula = True
    id: Formula = "i"


class MapSpec(Section, frozen=True, kw_only=True):
    name: Annotated[str, Meta(max_length=200)] | None = None
    hook: FileName | None = None
    emulator: EmulatorSpec
    start: Start = Start()
    buttons: Wiring = Wiring()
    hello: dict[str, Any]
    values: dict[str, Formula] = {}
    game: Progress = Progress()
    ship: dict[str, Any] = {}
    camera: dict[str, Any] | None = None
    terrain: TerrainSpec | None = None
    bodies: Annotated[tuple[dict[str, Any], ...], Meta(max_length=256)] = ()


class MemoryMap(NamedTuple):
    path: Path
    spec: MapSpec
    hook: str | None  # its source
    state: bytes | None

    def beside(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()

    @property
    def sha256(self) -> str:
        """Of all that decides a run, wherever its files are kept. The ROM has its own."""
        spec, state = self.spec, hashlib.sha256(self.state or b"").hexdigest()
        emulator = replace(spec.emulator, system=None, sha256=None)
        if not emulator.ale:
            emulator = replace(emulator, core="its core", rom="its ROM")
        return content_hash(
            replace(spec, hook=self.hook, emulator=emulator, start=replace(spec.start, state=state))
        )


def map_names() -> list[str]:
    return bundled_names(MAPS)


def load_map(game: StrPath) -> MemoryMap:
    """A file or a bundled name. This reads the hook, and does not run it."""
    path = locate(game, MAPS, "memory map")
    spec = convert(read_typed_table(path, MAX_MAP_BYTES, "memory map"), MapSpec, path)
    found = MemoryMap(path, spec, None, None)
    if spec.hook:
        source = read_text(found.beside(spec.hook), MAX_MAP_BYTES)
        found = found._replace(hook=source.replace("\r\n", "\n"))
    if spec.start.state:
        found = found._replace(state=read_bytes(found.beside(spec.start.state), MAX_ROM_BYTES))
    return found
