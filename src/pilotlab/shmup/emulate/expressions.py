"""A map's expressions: Python's arithmetic over an emulator's memory, and no more of Python."""

import ast
import struct
from collections.abc import Callable, Collection
from typing import Any

from pilotlab.core.errors import InputError, suggest

MAX_EXPRESSION_LETTERS = 1000

Expression = Callable[..., Any]

_NUMBERS = {"u8": "B", "s8": "b", "u16": "H", "s16": "h", "u32": "I", "s32": "i"}
_OPERATIONS = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod),
    *(ast.BitAnd, ast.BitOr, ast.BitXor, ast.RShift),
    *(ast.UnaryOp, ast.USub, ast.UAdd, ast.Invert, ast.Not, ast.BoolOp, ast.And, ast.Or),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.IfExp),
)


class Memory:
    """Compiles expressions, which then read whatever `ram` and `indices` are at the time."""

    def __init__(self, rom: bytes, byte_order: str) -> None:
        self.ram, self._rom = b"", rom
        order = ">" if byte_order == "big" else "<"
        functions: dict[str, Any] = {
            **{name: self._reader(struct.Struct(order + code)) for name, code in _NUMBERS.items()},
            **{"bcd": self._bcd, "rom": self._rom_byte, "min": min, "max": max, "abs": abs},
            "unwrap": _Unwrap,
        }
        self._functions, self._values = set(functions), set[str]()
        # The globals of every expression. A table sets its `i`, `row` or `column` here.
        self.indices: dict[str, Any] = {"__builtins__": {}, **functions}
        self.indices.update(i=0, row=0, column=0)

    def define(self, head: str, text: str) -> None:
        """`head` is a name, or a name and its parameters, as in `column(byte)`."""
        match _parse(head):
            case ast.Name(name):
                parameters, known = [], self._values
            case ast.Call(ast.Name(name), given, []) if all(type(n) is ast.Name for n in given):
                parameters, known = [ast.unparse(node) for node in given], self._functions
            case _:
                raise InputError("must be a name, or a name and its parameters in brackets")
        names = [name, *parameters]
        for each in names:
            if each in self.indices or each.startswith("_") or names.count(each) > 1:
                raise InputError(f"the name '{each}' is taken")
        self.indices[name] = self.compile(text, parameters)
        known.add(name)

    def compile(self, text: str, parameters: Collection[str] = ()) -> Expression:
        try:
            body = ast.unparse(self._checked(_parse(text), parameters))
            function: Expression = eval(f"lambda {', '.join(parameters)}: {body}", self.indices)
        except (RecursionError, SyntaxError):
            raise InputError("is nested too deeply") from None
        return function

    def _checked(self, node: Any, parameters: Collection[str]) -> Any:
        """The tree with each named value turned into a call. All that is not listed is refused."""

        def each(nodes: list[Any]) -> list[Any]:
            return [self._checked(child, parameters) for child in nodes]

        match node:
            case ast.Constant(int() | float()):
                return node
            case ast.Name(name) if name in (*parameters, "i", "row", "column"):
                return node
            case ast.Name(name) if name in self._values:
                return ast.Call(node, [], [])
            case ast.Name(name):
                names = [*parameters, *sorted(self._values), "i"]
                raise InputError(f"unknown name '{name}'; {suggest(name, names)}")
            case ast.Call(ast.Name("unwrap"), given, []):
                self.indices[name := f"_unwrap{len(self.indices)}"] = _Unwrap()
                return ast.Call(ast.Name(name), each(given), [])
            case ast.Call(ast.Name(name) as function, given, []) if name in self._functions:
                return ast.Call(function, each(given), [])
            case ast.Call(ast.Name(name), _, []):
                hint = suggest(name, sorted(self._functions))
                raise InputError(f"unknown function '{name}'; {hint}")
            case ast.Subscript(ast.List(items), index):
                return ast.Subscript(ast.List(each(items)), *each([index]))
        if not isinstance(node, _OPERATIONS):
            shown = f"'{ast.unparse(node)}'" if isinstance(node, ast.expr) else "this operator"
            raise InputError(f"{shown} is not allowed in an expression; a hook can do it")
        for name, child in ast.iter_fields(node):
            setattr(node, name, each(child) if isinstance(child, list) else each([child])[0])
        return node

    def _reader(self, number: struct.Struct) -> Callable[[int], int]:
        def read(address: int) -> int:
            if not 0 <= address <= len(self.ram) - number.size:
                raise _outside(address, "RAM", self.ram)
            value: int = number.unpack_from(self.ram, address)[0]
            return value

        return read

    def _bcd(self, address: int, count: int = 1) -> int:
        if not 0 <= address <= len(self.ram) - count:
            raise _outside(address, "RAM", self.ram)
        total = 0
        for byte in self.ram[address : address + count]:
            total = 100 * total + 10 * (byte >> 4) + (byte & 15)
        return total

    def _rom_byte(self, address: int) -> int:
        if not 0 <= address < len(self._rom):
            raise _outside(address, "ROM", self._rom)
        return self._rom[address]


class _Unwrap:
    """A counter that wraps round, as if it did not. It must move by under half its period."""

    def __init__(self) -> None:
        self._total: float | None = None

    def __call__(self, value: float, period: float) -> float:
        turns = 0 if self._total is None else round((self._total - value) / period)
        self._total = value + turns * period
        return self._total


def _parse(text: str) -> ast.expr:
    if len(text) > MAX_EXPRESSION_LETTERS:
        raise InputError(f"is longer than the limit of {MAX_EXPRESSION_LETTERS:,} letters")
    try:
        return ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        hint = "; write a hexadecimal number as 0x1f" if "$" in text else ""
        raise InputError(f"'{text[:80]}' is not an expression{hint}") from None


def _outside(address: int, noun: str, data: bytes) -> IndexError:
    return IndexError(
        f"the address {address:#x} is outside the {noun}, which has {len(data):,} bytes"
    )
