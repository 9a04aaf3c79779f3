"""Compiled kernels on disk. Whatever happens to the folder, the worst result is a new compilation.

Numba's own cache watches only the kernel's file, numbers its entries in an index that two
processes can race for, raises on a damaged file, and loads its whole compiler to read one.
This one leans on the parts of Numba that `internals` lists.
"""

import hashlib
import itertools
import os
import pickle
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import bytecode, caching, compiler, config, serialize, types
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from pilotlab.core.errors import InputError
from pilotlab.files.writing import write_bytes
from pilotlab.kernel.sources import source_hash
from pilotlab.kernel.turns import take_turn

LIMIT_BYTES = 256 * 2**20

_SUFFIX = ".kernel"
_CHECKSUM_BYTES = 32
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")

# Numba's symbols number functions and structs in the order in which a process meets them. Two
# processes could thus store different code under one name, and a third would run the wrong one.
bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))
# Numba spells out every argument, with all its fields, before each pass over each function.
types.Record.__repr__ = cache(types.Record.__repr__)


def cache_root() -> Path:
    return Path(os.environ.get("PILOTLAB_CACHE_DIR") or user_cache_path("pilotlab"))


def keep_on_disk(dispatcher: Any) -> Any:
    """Cache a kernel at the top level of one of our modules: no other's sources are all known."""
    ours = dispatcher.__module__.startswith("pilotlab.") and "." not in dispatcher.__qualname__
    if ours and not config.DISABLE_JIT:
        dispatcher._cache = _KernelCache(dispatcher.py_func, dispatcher.compile)
        dispatcher.compile = dispatcher._cache.compile
    return dispatcher


class Entries:
    """One function's files, each whole or ignored, and named by all that shaped its code."""

    def __init__(
        self, function: Callable[..., object], dumps: Callable[[Any], bytes] = serialize.dumps
    ) -> None:
        self._name = f"{function.__module__}.{function.__name__}".removeprefix("pilotlab.")
        # Now, so that it describes the code that was imported even if the files change later.
        self._sources = source_hash(function.__module__)
        self._dumps = dumps

    def load(self, key: tuple[Any, ...]) -> Any:
        path = self._path(key)
        try:
            data = path.read_bytes()
        except OSError:
            return None
        checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if hashlib.sha256(body).digest() != checksum:
            return None
        with suppress(OSError):
            os.utime(path)  # marks it as in use
        return pickle.loads(body)

    def load_or_reserve(self, key: tuple[Any, ...], turn: ExitStack) -> Any:
        """Wait for a process that is making this entry. If none does, others wait for `turn`."""
        if (value := self.load(key)) is not None:
            return value
        take_turn(self._path(key), turn)
        return self.load(key)

    def save(self, key: tuple[Any, ...], value: Any) -> None:
        path, body = self._path(key), self._dumps(value)
        with suppress(OSError, InputError):
            write_bytes(path, hashlib.sha256(body).digest() + body, durable=False)
        _drop_least_used(path.parent)

    def _path(self, key: tuple[Any, ...]) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        settings = [getattr(config, name, None) for name in _SETTINGS]
        facts = self._sources, versions, np.__version__, settings, _spelled_out(key)
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()
        return cache_root() / f"{self._name}-{digest[:20]}{_SUFFIX}"


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, function: Callable[..., object], compile: Callable[[Any], Any]) -> None:
        self._entries = Entries(function)
        self._compile = compile
        self._thread = threading.local()

    def compile(self, signature: Any) -> Any:
        with ExitStack() as self._thread.turn:
            return self._compile(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        key = signature, context.codegen().magic_tuple()
        parts = self._entries.load_or_reserve(key, self._thread.turn)
        if parts is None:
            return None
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        # Such code holds addresses that are good in this process only.
        if not result.library.has_dynamic_globals:
            self._entries.save((signature, result.codegen.magic_tuple()), result._reduce())


def _spelled_out(key: Any) -> object:
    """Numba's name for a struct gives its layout, but that for a named tuple omits the fields."""
    if isinstance(key, types.BaseNamedTuple):
        kind = key.instance_class
        return kind.__module__, kind.__qualname__, key.fields, _spelled_out(tuple(key))
    if isinstance(key, tuple | types.BaseTuple):
        return [_spelled_out(item) for item in key]
    return str(key)


def _drop_least_used(folder: Path) -> None:
    """The pattern also finds what a killed writer left, and nothing that is not ours."""
    with suppress(OSError):
        files = [(path.stat(), path) for path in folder.glob(f"*{_SUFFIX}")]
        total_bytes = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            total_bytes += status.st_size
            if total_bytes > LIMIT_BYTES:
                path.unlink(missing_ok=True)
