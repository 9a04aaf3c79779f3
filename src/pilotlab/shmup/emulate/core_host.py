"""A libretro core behind ctypes, in a process of its own.

A core keeps global state, may print, and may crash on a wrong ROM. Here none of that reaches the
run. Requests and answers are pickles on the standard streams.
"""

import ctypes as c
import os
import pickle
import signal
import sys
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from pilotlab.core.errors import InputError, suggest

MAX_STATE_BYTES = 256 * 2**10

_API_VERSION = 1
_JOYPAD, _SYSTEM_RAM = 1, 2
_READ_ONLY_REGION, _SYSTEM_RAM_REGION = 1, 4
_RAW_MODES = ("BGR;15", "BGRX", "BGR;16")  # Pillow's names for libretro's pixel formats
# The questions of a core that are answered. It has to do without the rest, a GPU among them.
_CAN_DUPE, _SYSTEM_FOLDER, _PIXEL_FORMAT, _GET_OPTION, _DECLARE_OPTIONS = 3, 9, 10, 15, 16
_LOG, _SAVE_FOLDER, _MEMORY_MAP = 27, 31, 0x10000 | 36


class Launch(NamedTuple):
    core: Path
    rom: Path
    system: Path  # the folder of a BIOS
    saves: Path
    options: dict[str, str]
    port: int
    state: bytes | None


def _struct(**fields: Any) -> Any:
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


_Text, _Size = c.c_char_p, c.c_size_t
_SystemInfo = _struct(name=_Text, version=_Text, suffixes=_Text, needs_path=c.c_bool, zip=c.c_bool)
_GameInfo = _struct(path=_Text, data=_Text, size=_Size, meta=_Text)
_Geometry = _struct(width=c.c_uint, height=c.c_uint, largest=c.c_uint * 2, aspect=c.c_float)
_AvInfo = _struct(geometry=_Geometry, fps=c.c_double, sample_rate=c.c_double)
_Option = _struct(key=_Text, value=_Text)
_Region = _struct(
    flags=c.c_uint64, data=c.c_void_p, offset=_Size, bus=_Size * 3, size=_Size, space=_Text
)
_Regions = _struct(regions=c.POINTER(_Region), count=c.c_uint)


def _at(address: int, kind: Any) -> Any:
    return c.cast(address, c.POINTER(kind))


class Core:
    def __init__(self, launch: Launch) -> None:
        self._launch, self._buttons, self._raw_mode = launch, 0, _RAW_MODES[0]
        self._folders = {_SYSTEM_FOLDER: bytes(launch.system), _SAVE_FOLDER: bytes(launch.saves)}
        self._options = {key.encode(): value.encode() for key, value in launch.options.items()}
        self._choices: dict[str, list[str]] = {}
        self._region: tuple[int, int] | None = None
        self._picture = 1, 1, bytes(3)
        self._log = c.CFUNCTYPE(None, c.c_int, _Text)(lambda level, text: None)
        self._library = library = _load(launch.core)
        info = _SystemInfo()
        library.retro_get_system_info(c.byref(info))
        self.name = b" ".join(filter(None, (info.name, info.version))).decode(errors="replace")
        self._connect()
        library.retro_init()
        self._insert((info.suffixes or b"").decode(errors="replace"))
        self._check_options()
        library.retro_set_controller_port_device(launch.port, _JOYPAD)
        if launch.state and not library.retro_unserialize(launch.state, _Size(len(launch.state))):
            raise InputError(f"is not a save state that {self.name} can load", place="state")

    def describe(self) -> tuple[str, float, float]:
        """Its name, its frames a second, and its picture's aspect."""
        av = _AvInfo()
        self._library.retro_get_system_av_info(c.byref(av))
        geometry = av.geometry
        aspect = geometry.aspect if geometry.aspect > 0 else geometry.width / geometry.height
        return self.name, av.fps, aspect

    def step(self, buttons: int) -> tuple[bytes, tuple[int, int, bytes]]:
        """The RAM, and the picture's width, height and RGB."""
        self._buttons, library = buttons, self._library
        library.retro_run()
        own = library.retro_get_memory_data(_SYSTEM_RAM), library.retro_get_memory_size(_SYSTEM_RAM)
        if not (found := own if all(own) else self._region):
            raise InputError(f"{self.name} does not let its memory be read", place="core")
        return c.string_at(*found), self._picture

    def save_state(self) -> bytes:
        size = self._library.retro_serialize_size()
        if not 0 < size <= MAX_STATE_BYTES:
            return b""
        state = c.create_string_buffer(size)
        return state.raw if self._library.retro_serialize(state, _Size(size)) else b""

    def _connect(self) -> None:
        uint, pointer = c.c_uint, c.c_void_p
        self._callbacks = {  # kept, since the core holds only their addresses
            "environment": c.CFUNCTYPE(c.c_bool, uint, pointer)(self._answer),
            "video_refresh": c.CFUNCTYPE(None, pointer, uint, uint, _Size)(self._show),
            "audio_sample": c.CFUNCTYPE(None, c.c_int16, c.c_int16)(lambda left, right: None),
            "audio_sample_batch": c.CFUNCTYPE(_Size, pointer, _Size)(lambda data, count: count),
            "input_poll": c.CFUNCTYPE(None)(lambda: None),
            "input_state": c.CFUNCTYPE(c.c_int16, uint, uint, uint, uint)(self._is_held),
        }
        for name, callback in self._callbacks.items():
            getattr(self._library, f"retro_set_{name}")(callback)

    def _insert(self, suffixes: str) -> None:
        path = self._launch.rom
        data = path.read_bytes()
        self._game = _GameInfo(bytes(path), data, len(data), None)
        if not self._library.retro_load_game(c.byref(self._game)):
            takes = ", ".join(f".{suffix}" for suffix in suffixes.split("|"))
            cause = f"{self.name} cannot load {path.name}; it takes {takes}, and may need a BIOS"
            raise InputError(cause, place="rom")

    def _check_options(self) -> None:
        for key, value in self._launch.options.items():
            if key not in self._choices:
                cause = f"{self.name} has no option '{key}'; {suggest(key, self._choices)}"
                raise InputError(cause, place="options")
            if len(choices := self._choices[key]) > 1 and value not in choices:
                raise InputError(suggest(value, choices), place=f"options.{key}")

    def _answer(self, question: int, data: int) -> bool:
        if question == _CAN_DUPE:
            _at(data, c.c_bool)[0] = True
        elif question in self._folders:
            _at(data, _Text)[0] = self._folders[question]
        elif question == _PIXEL_FORMAT and (number := _at(data, c.c_uint)[0]) < len(_RAW_MODES):
            self._raw_mode = _RAW_MODES[number]
        elif question == _DECLARE_OPTIONS:
            self._declare(_at(data, _Option))
        elif question == _GET_OPTION:
            option = _at(data, _Option)[0]
            option.value = self._options.get(option.key)
            return option.key in self._options
        elif question == _LOG:
            _at(data, c.c_void_p)[0] = c.cast(self._log, c.c_void_p)
        elif question == _MEMORY_MAP:
            self._find_ram(_at(data, _Regions)[0])
        else:
            return False
        return True

    def _declare(self, options: Any) -> None:
        """Each value reads `Title; default|other|another`."""
        for option in options:
            if not option.key:
                break
            choices = (option.value or b"").split(b"; ", 1)[-1].split(b"|")
            self._options.setdefault(option.key, choices[0])
            self._choices[option.key.decode()] = [each.decode(errors="replace") for each in choices]

    def _find_ram(self, memory: Any) -> None:
        regions = memory.regions[: memory.count]
        if usable := [each for each in regions if each.data and not each.flags & _READ_ONLY_REGION]:
            ram = max(usable, key=lambda each: each.flags & _SYSTEM_RAM_REGION)
            self._region = ram.data + ram.offset, ram.size

    def _show(self, data: int | None, width: int, height: int, pitch: int) -> None:
        if data and width and height:  # else the last picture stays
            last_row = width * (4 if self._raw_mode == "BGRX" else 2)
            raw = c.string_at(data, pitch * (height - 1) + last_row).ljust(pitch * height)
            picture = Image.frombytes("RGB", (width, height), raw, "raw", self._raw_mode, pitch)
            self._picture = width, height, picture.tobytes()

    def _is_held(self, port: int, device: int, index: int, button: int) -> int:
        return self._buttons >> button & 1 if (port, device) == (self._launch.port, _JOYPAD) else 0


def _load(path: Path) -> c.CDLL:
    try:
        library = c.CDLL(str(path))
        version = library.retro_api_version()
    except (OSError, AttributeError) as error:
        cause = f"{path.name} is not a libretro core for this computer ({error})"
        raise InputError(cause, place="core") from None
    if version != _API_VERSION:
        cause = f"{path.name} speaks libretro version {version}, not {_API_VERSION}"
        raise InputError(cause, place="core")
    for name in ("load_game", "serialize", "unserialize"):
        getattr(library, f"retro_{name}").restype = c.c_bool
    library.retro_get_memory_data.restype = c.c_void_p
    library.retro_get_memory_size.restype = library.retro_serialize_size.restype = _Size
    return library


def serve() -> None:
    """The first request is a Launch; each later one, the name of a method and its arguments."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run decides when to stop
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        core = Core(Launch(*pickle.load(requests)))
        method, arguments = "describe", ()
        while True:
            pickle.dump((None, getattr(core, method)(*arguments)), answers)
            answers.flush()
            method, arguments = pickle.load(requests)
    except InputError as error:
        pickle.dump((error.place, error.cause), answers)
        answers.flush()
    except (EOFError, BrokenPipeError):
        pass


if __name__ == "__main__":
    serve()
