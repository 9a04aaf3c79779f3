"""A game in an emulator, which the loop plays as it does any other.

Memory becomes the attach protocol's messages, and an AttachedGame makes observations of those.
"""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from msgspec.structs import asdict

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.reading import read_bytes
from pilotlab.shmup.emulate.atari import ATARI_BUTTONS, Atari
from pilotlab.shmup.emulate.emulator import BUTTON_BITS, Emulator
from pilotlab.shmup.emulate.libretro import Libretro, find_core
from pilotlab.shmup.emulate.memory_map import (
    MAPS,
    MAX_ROM_BYTES,
    Buttons,
    MemoryMap,
    load_map,
    map_names,
)
from pilotlab.shmup.emulate.translator import Message, Translator
from pilotlab.shmup.play.attach.game import AttachedGame
from pilotlab.shmup.play.attach.protocol import VERSION, as_text, parse
from pilotlab.shmup.play.messages import Emulated, Totals
from pilotlab.shmup.play.screens import Screen, earlier_commands
from pilotlab.shmup.rules.observation import Observation
from pilotlab.shmup.world.state import Outcome

_SEED_STRIDE = 7919  # a prime above any number of idle frames, so that seeds in a row all differ
_PROBES, _PROBE_BYTES, _PROBE_VARIETY = 512, 32, 12
_TAP_FRAMES = 8


class EmulatedGame:
    _attached: AttachedGame

    def __init__(self, found: MemoryMap, seed: int) -> None:
        self._map, self._frame, self._reload = found, 0, 0
        self._wiring = {key: _bits(names) for key, names in asdict(found.spec.buttons).items()}
        self._emulator = _switch_on(found)
        self.buttons = 0  # held in the last step
        try:
            self._begin(seed)
        except BaseException:
            self._emulator.close()
            raise

    @property
    def outcome(self) -> Outcome:
        return self._attached.outcome

    @property
    def notes(self) -> Sequence[str]:
        return self._attached.notes

    def observe(self) -> Observation:
        return self._attached.observe()

    def screen(self) -> Screen:
        return Screen(self._moment.picture, zlib.crc32(self._moment.ram))

    def step(self, command: int) -> Any:
        self.buttons = self._wired(command)
        self._attached.step(command)
        self._moment = self._emulator.step(self.buttons)
        self._frame += 1
        return self._take()

    def totals(self) -> Totals:
        return self._attached.totals()

    def snapshot(self) -> bytes | None:
        """The emulator's own save state, unless some of the ROM is in it."""
        state = self._emulator.save_state()
        return None if not state or any(probe in state for probe in self._probes) else state

    def state_hash(self) -> str:
        return hashlib.sha256(self._moment.ram + str(self.totals().score).encode()).hexdigest()

    def release(self) -> None:
        """Let go of every button, and switch the machine off."""
        try:
            self._emulator.step(0)
        finally:
            self._emulator.close()

    def close(self) -> None:
        self._emulator.close()

    def _begin(self, seed: int) -> None:
        found, emulator = self._map, self._emulator
        spec = found.spec
        self._translator, self._probes = Translator(found, emulator.rom), _probes(emulator.rom)
        idle_frames = seed * _SEED_STRIDE % (spec.start.idle_frames + 1)
        presses = [(_bits(press.buttons), press.frames) for press in spec.start.presses]
        opening = (*presses, (0, 1 + idle_frames))
        for buttons, frames in opening:
            for _ in range(frames):
                self._moment = emulator.step(buttons)
        name, machine = spec.name or found.path.stem[:200], emulator.machine()
        hello = {"version": VERSION, "name": name, "fps": machine.fps, **spec.hello}
        with self._blaming("hello"):
            self._attached = AttachedGame(_parsed(hello | {"pilotlab": "hello"}))
        self._take()
        if self.outcome:
            cause = "the game is over before its first frame; check `start` and `game.over`"
            raise InputError(cause, found.path)
        self.fps = self._attached.view.hello.fps
        self.info = Emulated(
            name=name,
            map=found.path.stem,
            map_sha256=found.sha256,
            emulator=machine.name[:200],
            rom_sha256=hashlib.sha256(emulator.rom).hexdigest(),
            seed=seed,
            aspect=min(max(machine.aspect, 0.1), 10.0),
            exact_states=machine.exact_states,
            px_per_unit=self._attached.view.scale,
            opening=opening,
        )

    def _take(self) -> Any:
        message = self._translator.message(self._moment)
        with self._blaming(f"frame {self._frame}"):
            parsed = _parsed(message)
            if ship := getattr(parsed, "ship", None):
                self._reload = ship.reload or 0
                if ship.lives == 0:  # the end counts the last life
                    ship.lives = 1
                if not self._translator.playing:
                    ship.grace = max(ship.grace, 1)
            return self._attached.take(parsed)

    def _wired(self, command: int) -> int:
        if not self._translator.playing:
            return self._wiring["waiting"] if self._frame // _TAP_FRAMES % 2 else 0
        attached = self._attached
        keys: dict[str, Any] = dict(attached.view.input(self._frame, attached.pressed(command)))
        keys["fire"] &= self._reload <= 1
        buttons = 0
        for key, bits in self._wiring.items():
            buttons |= bits if keys.get(key) else 0
        return buttons

    @contextmanager
    def _blaming(self, place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            within = ", ".join(filter(None, (place, error.place)))
            raise InputError(error.cause, self._map.path, within) from None


def reopen(info: Emulated, game: StrPath | None) -> EmulatedGame | None:
    """A recording's game at its first frame; None without the map that it was flown with.

    The map is the caller's own `game`, or one of ours. A recording never chooses code to run.
    """
    if game is None and info.map not in map_names():
        return None
    found = load_map(MAPS / f"{info.map}.toml" if game is None else game)
    if found.sha256 != info.map_sha256:
        if game is None:
            return None
        cause = "is not the map that the recording was flown with, or it or its hook has changed"
        raise InputError(cause, found.path)
    emulated = EmulatedGame(found, info.seed)
    if emulated.info.rom_sha256 != info.rom_sha256:
        emulated.close()
        cause = f"is not the recording's ROM, whose SHA-256 is {info.rom_sha256}"
        raise InputError(cause, found.path, "emulator.rom")
    # A save state from a stranger could corrupt the emulator, so the earlier inputs are replayed.
    for command in earlier_commands(info):
        if not emulated.outcome:
            emulated.step(command)
    return emulated


def _switch_on(found: MemoryMap) -> Emulator:
    spec, emulator = found.spec, found.spec.emulator
    try:
        if emulator.ale:
            _check_for_atari(found)
            atari = Atari(emulator.ale.lower())
            _check_rom(atari.rom, emulator.sha256, f"ale-py's {emulator.ale}")
            return atari
        path = found.beside(emulator.rom or "")
        core = find_core(emulator.core or "", found.path.parent)
        rom = read_bytes(path, MAX_ROM_BYTES)
        _check_rom(rom, emulator.sha256, path.name)
        system = found.beside(emulator.system) if emulator.system else None
        if system and not system.is_dir():
            raise InputError(f"there is no folder {system}", place="system")
        options, port = spec.emulator.options, emulator.port
        return Libretro(
            core, path.name, rom, system=system, options=options, port=port, state=found.state
        )
    except InputError as error:
        if error.file or not error.place:
            raise
        section = "start" if error.place == "state" else "emulator"
        raise InputError(error.cause, found.path, f"{section}.{error.place}") from None


def _check_for_atari(found: MemoryMap) -> None:
    spec = found.spec
    if found.state:
        raise InputError("is only for a libretro core", place="state")
    if spec.game.score is not None:
        raise InputError("ale-py keeps the score itself; leave it out", found.path, "game.score")
    wired = [*asdict(spec.buttons).values(), *(press.buttons for press in spec.start.presses)]
    if lacking := [name for names in wired for name in names if name not in ATARI_BUTTONS]:
        cause = f"an Atari has no button '{lacking[0]}', only {', '.join(ATARI_BUTTONS)}"
        raise InputError(cause, found.path)


def _check_rom(rom: bytes, expected: str | None, name: str) -> None:
    if expected and (actual := hashlib.sha256(rom).hexdigest()) != expected.lower():
        cause = f"{name} is not the ROM that this map was made for; its SHA-256 is {actual}"
        raise InputError(cause, place="sha256")


def _probes(rom: bytes) -> list[bytes]:
    """Pieces from all over a ROM, each too varied to turn up elsewhere by chance."""
    starts = np.unique(np.linspace(0, len(rom) // _PROBE_BYTES, _PROBES * 8, dtype=int))
    pieces = [rom[start : start + _PROBE_BYTES] for start in starts * _PROBE_BYTES]
    varied = [piece for piece in pieces if len(set(piece)) >= _PROBE_VARIETY]
    return varied[:: len(varied) // _PROBES + 1]


def _bits(buttons: Buttons) -> int:
    return sum(BUTTON_BITS[name] for name in set(buttons))


def _parsed(message: Message) -> Any:
    return parse(as_text(message))
