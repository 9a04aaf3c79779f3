"""From an emulator's memory to the messages that a game would send, as its map says."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from msgspec import Struct

from pilotlab.core.errors import InputError, suggest
from pilotlab.files.documents import convert
from pilotlab.shmup.emulate.emulator import Moment
from pilotlab.shmup.emulate.expressions import Expression, Memory
from pilotlab.shmup.emulate.memory_map import MemoryMap, Slots, TerrainSpec
from pilotlab.shmup.play.attach.protocol import BodyNow, CameraNow, ShipNow

Message = dict[str, Any]

_WORD_KEYS = ("kind", "aim")  # their strings are not expressions
_LINK_KEYS = ("follows", "attached_to")
_ARITHMETIC_FAULTS = (ArithmeticError, IndexError, TypeError, ValueError, RecursionError)


class Translator:
    """It must see every frame of a run in turn, since `unwrap` and a hook may remember."""

    def __init__(self, found: MemoryMap, rom: bytes) -> None:
        spec, self._path, self._rom = found.spec, found.path, rom
        self._memory = memory = Memory(rom, spec.emulator.byte_order)
        for head, formula in spec.values.items():
            with self._at(f"values.{head}"):
                memory.define(head, str(formula))
        self._playing, self._score, self._over, self._cleared = (
            self._compiled(getattr(spec.game, key), f"game.{key}")
            for key in ("playing", "score", "over", "cleared")
        )
        self._ship = self._object(spec.ship, ShipNow, "ship")
        self._camera = spec.camera and self._object(spec.camera, CameraNow, "camera")
        self._terrain = spec.terrain and self._tiles(spec.terrain)
        self._tables = [self._table(number, table) for number, table in enumerate(spec.bodies)]
        self._hook = found.hook is not None and _Hook(
            found.hook, str(found.beside(spec.hook or ""))
        )
        self._sent_terrain: Any = None
        self.playing = True  # in the last frame, the ship answered its buttons

    def message(self, moment: Moment) -> Message:
        """A frame, or the end."""
        self._memory.ram = moment.ram
        self._memory.indices.update(i=0, row=0, column=0)
        score = self._score() if moment.score is None else moment.score
        if (cleared := self._cleared()) or moment.over or self._over():
            outcome = "cleared" if cleared else "game_over"
            return {"pilotlab": "end", "outcome": outcome, "score": score}
        self.playing = bool(self._playing())
        frame = {"pilotlab": "frame", "score": score, "ship": self._ship()}
        if self._camera:
            frame["camera"] = self._camera()
        if self._terrain:
            frame["terrain"] = self._terrain()
        frame["bodies"] = [body for table in self._tables for body in table()]
        if self._hook:
            self._hook(frame, moment.ram, self._rom)
        if moment.score is not None:
            frame["score"] = moment.score  # not even a hook overrules the emulator
        if (terrain := frame.pop("terrain", None)) not in (None, self._sent_terrain):
            frame["terrain"], self._sent_terrain = terrain, _copy(terrain)
        return frame

    @contextmanager
    def _at(self, place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            within = ".".join(filter(None, (place, error.place)))
            raise InputError(error.cause, self._path, within) from None

    def _compiled(self, value: Any, place: str) -> Expression:
        """Of a number, an expression, or a list or a table of them."""
        if isinstance(value, dict):
            fixed = {
                k: v for k, v in value.items() if k in _WORD_KEYS or isinstance(v, int | float)
            }
            live = [
                (k, self._compiled(v, f"{place}.{k}")) for k, v in value.items() if k not in fixed
            ]
            return lambda: fixed | {key: part() for key, part in live}
        if isinstance(value, list):
            items = [self._compiled(item, f"{place}[{n}]") for n, item in enumerate(value)]
            return lambda: [item() for item in items]
        if not isinstance(value, str):
            return lambda: value
        with self._at(place):
            expression = self._memory.compile(value)

        def evaluate() -> Any:
            try:
                return expression()
            except _ARITHMETIC_FAULTS as error:
                raise InputError(str(error), self._path, place) from None

        return evaluate

    def _object(self, table: Message, struct: type[Struct], place: str) -> Expression:
        for key in table:
            if key not in struct.__struct_fields__:
                known = (*struct.__struct_fields__, *Slots.__struct_fields__ * (struct is BodyNow))
                raise InputError(f"unknown key '{key}'; {suggest(key, known)}", self._path, place)
        return self._compiled(table, place)

    def _table(self, number: int, table: Message) -> Callable[[], Iterator[Message]]:
        place, indices = f"bodies[{number}]", self._memory.indices
        with self._at(place):
            slots = convert(table, Slots)
        own = {key: value for key, value in table.items() if key not in Slots.__struct_fields__}
        describe = self._object(own, BodyNow, place)
        exists = self._compiled(slots.when, f"{place}.when")
        name = self._compiled(slots.id, f"{place}.id")
        ids = [key for key in _LINK_KEYS if key in own]

        def bodies() -> Iterator[Message]:
            for indices["i"] in range(slots.count):
                if exists():
                    body = describe()
                    body["id"] = f"{number}:{name()}"
                    body.update({key: f"{number}:{body[key]}" for key in ids})
                    yield body

        return bodies

    def _tiles(self, spec: TerrainSpec) -> Expression:
        indices = self._memory.indices
        solid, breakable, left, top = (
            self._compiled(getattr(spec, key), f"terrain.{key}")
            for key in ("solid", "breakable", "left", "top")
        )

        def tile(row: int, column: int) -> str:
            indices["row"], indices["column"] = row, column
            return "+" if breakable() else "#" if solid() else "."

        def terrain() -> Message:
            rows = ["".join(tile(y, x) for x in range(spec.columns)) for y in range(spec.rows)]
            return {"rows": rows, "left": left(), "top": top()}

        return terrain


def _copy(terrain: Any) -> Any:
    """A hook may keep its rows, and change them in place."""
    if isinstance(terrain, dict) and isinstance(terrain.get("rows"), list):
        return terrain | {"rows": list(terrain["rows"])}
    return terrain


class _Hook:
    """Each run gets the hook's module afresh."""

    def __init__(self, source: str, file: str) -> None:
        self._file = file
        names: dict[str, Any] = {"__name__": "__hook__", "__file__": file}
        with self._reporting():
            exec(compile(source, file, "exec"), names)
        if not callable(names.get("describe")):
            raise InputError("must define a function `describe(frame, ram, rom)`", file)
        self._describe = names["describe"]

    def __call__(self, frame: Message, ram: bytes, rom: bytes) -> None:
        with self._reporting():
            self._describe(frame, ram, rom)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            with redirect_stdout(sys.stderr):  # the standard output is for the result
                yield
        except Exception as error:
            calls = traceback.extract_tb(error.__traceback__)
            lines = [call.lineno for call in calls if call.filename == self._file]
            place = f"line {lines[-1]}" if lines else None
            raise InputError(f"{type(error).__name__}: {error}", self._file, place) from error
