"""A package's face: the names in its `__init__.pyi`, loaded when they are first used.

Its calls check each argument against its annotation, so that a wrong type names its parameter.
They also take NumPy's numbers, and a result in place of its part: a run for its policy, say.
"""

import inspect
import numbers
import os
import sys
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from types import NoneType, UnionType
from typing import Any

import lazy_loader

from pilotlab.core.errors import InputError, needs_extra

_PARTS = ("policy", "recording", "track", "folder")
_NOUNS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
    bytes: "bytes",
    NoneType: "None",
    Iterable: "a sequence",
    Mapping: "a mapping",
    Callable: "a function",
}


def attach(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], Any]:
    """The package's `__getattr__`, `__dir__` and `__all__`."""
    load, listing, names = lazy_loader.attach_stub(package, file)

    def member(name: str) -> Any:
        try:
            function = load(name)
        except ModuleNotFoundError as error:
            if error.name != "gymnasium":  # the other extras are imported only once they are used
                raise
            raise ModuleNotFoundError(needs_extra(name, "gym"), name=error.name) from None
        if not inspect.isfunction(function):
            return function
        signature = inspect.signature(function)

        @wraps(function)
        def call(*args: Any, **keywords: Any) -> Any:
            given = signature.bind(*args, **keywords)
            for key, value in given.arguments.items():
                parameter = signature.parameters[key]
                if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                    given.arguments[key] = _fitted(value, tuple(_kinds(parameter.annotation)), key)
            return function(*given.args, **given.kwargs)

        # Where pickle will look for it, as when a process pool is given the call.
        call.__module__, call.__name__, call.__qualname__ = package, name, name
        setattr(sys.modules[package], name, call)
        return call

    return member, listing, names


def _kinds(hint: Any) -> Iterator[Any]:
    """The classes that an annotation admits; `object` where it cannot be judged."""
    origin = typing.get_origin(hint) or hint
    if origin in (typing.Union, UnionType):
        for each in typing.get_args(hint):
            yield from _kinds(each)
    elif origin is typing.Literal:
        yield from map(type, typing.get_args(hint))
    elif origin is typing.Annotated:
        yield from _kinds(typing.get_args(hint)[0])
    elif origin is None or origin in _NOUNS:
        yield origin or NoneType
    elif not inspect.isclass(origin) or origin in (Any, inspect.Parameter.empty):
        yield object
    elif origin.__module__.startswith("pilotlab.") and typing.Protocol not in origin.__bases__:
        yield origin
    else:
        yield next((kind for kind in (Mapping, Iterable) if issubclass(origin, kind)), object)


def _fitted(value: Any, kinds: tuple[Any, ...], name: str) -> Any:
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, kinds):
        return value
    if isinstance(value, numbers.Real):
        if float in kinds:
            return value
        if int in kinds and float(value).is_integer():
            return int(float(value))
        if bool in kinds and value in (0, 1):
            return bool(value)
    for part in _PARTS:
        if (found := getattr(value, part, None)) is not None and isinstance(found, kinds):
            return found
    *others, last = dict.fromkeys(_NOUNS.get(kind) or f"a {kind.__name__}" for kind in kinds)
    wanted = f"{', '.join(others)} or {last}" if others else last
    is_brief = isinstance(value, str | numbers.Real | None)
    shown = f"{value!r:.60}" if is_brief else f"a {type(value).__name__}"
    raise InputError(f"must be {wanted}, not {shown}", place=name)
