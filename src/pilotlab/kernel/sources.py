"""Which source text a module depends on, as one hash."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# A pattern, because parsing every file would take longer than the rest of a warm start.
_IMPORT = re.compile(r"^ *(?:from|import) (pilotlab[\w.]*)(?: import (\([^)]*\)|.*))?", re.M)
# It only stores code, so an edit to it or to the helpers that it imports changes no kernel.
_IGNORED = "pilotlab.kernel.cache"


@cache
def source_hash(module: str) -> str:
    """A hash of a module and all that it imports from the package, directly or not."""
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        if (name := pending.pop()) not in sources and name != _IGNORED:
            sources[name], imports = _read_module(name)
            pending += imports
    return hashlib.sha256(
        "\0".join(map(sources.__getitem__, sorted(sources))).encode()
    ).hexdigest()[:16]


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    path = _ROOT.joinpath(*name.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if not path.is_file():
        return "", []
    source = path.read_text(encoding="utf-8")
    imports = []
    for parent, names in _IMPORT.findall(source):
        imports.append(parent)
        if _ROOT.joinpath(*parent.split(".")).is_dir():
            imports += [f"{parent}.{child}" for child in re.findall(r"\w+", names)]
    return source, imports
