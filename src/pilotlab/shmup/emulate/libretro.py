"""Any libretro core, with the user's own ROM or disk."""

import pickle
import subprocess
import sys
import tempfile
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from pilotlab.core.errors import InputError, UnavailableError, suggest
from pilotlab.files.inputs import note_inputs
from pilotlab.shmup.emulate import core_host
from pilotlab.shmup.emulate.emulator import Machine, Moment
from pilotlab.shmup.play.messages import MAX_PICTURE_SIDE

_LAST_WORDS = 300  # letters of what a core printed before it died


def find_core(name: str, folder: Path) -> Path:
    """A file, from `folder`, or else an installed core by its short name."""
    if (path := folder / Path(name).expanduser()).is_file():
        return path
    if path.suffix or len(Path(name).parts) > 1:
        raise InputError(f"there is no file {path}", place="core")
    places = (
        platformdirs.user_config_path("retroarch", False, roaming=True) / "cores",
        *(Path("/usr", each, "libretro") for each in ("local/lib", "lib", "lib64")),
        *sorted(Path("/usr/lib").glob("*/libretro")),
    )
    installed = {
        core.stem.removesuffix("_libretro"): core
        for place in reversed(places)
        for core in sorted(place.glob("*_libretro.*"))
        if core.suffix in (".so", ".dll", ".dylib")
    }
    if name.lower() not in installed:
        hint = suggest(name, installed) if installed else "give the path of its library"
        raise InputError(f"no core called '{name}' is installed; {hint}", place="core")
    return installed[name.lower()]


class Libretro:
    """The core gets a copy of the ROM and an empty folder for its saves.

    So it cannot change the user's disk, and every run begins alike.
    """

    def __init__(
        self,
        core: Path,
        rom_name: str,
        rom: bytes,
        *,
        system: Path | None,
        options: dict[str, str],
        port: int,
        state: bytes | None,
    ) -> None:
        note_inputs(core)
        self.rom, self._core_name, held = rom, core.name, ExitStack()
        self._finalizer = weakref.finalize(self, held.close)
        try:
            folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="pilotlab-")))
            (saves := folder / "saves").mkdir()
            (copy := folder / f"game{Path(rom_name).suffix}").write_bytes(rom)
            self._log = folder / "log"
            with self._log.open("wb") as log:
                self._child = subprocess.Popen(
                    [sys.executable, "-P", "-m", core_host.__name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                )
            held.callback(_end, self._child)
            system = system.absolute() if system else saves
            launch = core_host.Launch(core.absolute(), copy, system, saves, options, port, state)
            self._ask(*launch)
        except BaseException as error:
            self.close()
            if isinstance(error, UnavailableError):
                cause = f"is it a game for this core? While loading it, {error}"
                raise InputError(cause, place="rom") from None
            if isinstance(error, InputError):
                raise InputError(
                    error.cause.replace(copy.name, rom_name), place=error.place
                ) from None
            raise

    def machine(self) -> Machine:
        name, fps, aspect = self._ask("describe", ())
        return Machine(name, fps, aspect, exact_states=False)

    def step(self, buttons: int) -> Moment:
        ram, (width, height, pixels) = self._ask("step", (buttons,))
        if max(width, height) > MAX_PICTURE_SIDE:
            raise InputError(f"the core's picture has more than {MAX_PICTURE_SIDE:,} pixels a side")
        return Moment(ram, np.frombuffer(pixels, np.uint8).reshape(height, width, 3))

    def save_state(self) -> bytes:
        return bytes(self._ask("save_state", ()))

    def close(self) -> None:
        self._finalizer()

    def _ask(self, *request: Any) -> Any:
        child = self._child
        assert child.stdin
        assert child.stdout
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            fault_place, answer = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = child.wait()
            said = self._log.read_text(errors="replace").strip()[-_LAST_WORDS:]
            cause = f"the core {self._core_name} crashed (exit status {status})"
            raise UnavailableError(f"{cause}, after saying: {said}" if said else cause) from None
        if fault_place:
            raise InputError(answer, place=fault_place)
        return answer


def _end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()
