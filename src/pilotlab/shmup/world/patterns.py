"""A level's BulletML patterns: from their files into the level, and from there into a program."""

from pathlib import Path

from msgspec.structs import replace

from pilotlab.core.errors import InputError
from pilotlab.shmup.bulletml.compiler import compile_patterns
from pilotlab.shmup.bulletml.parser import bundled_patterns, load_pattern, parse_pattern
from pilotlab.shmup.rules.fixed import to_fixed
from pilotlab.shmup.world.level import MAX_FILE_BYTES, Level
from pilotlab.shmup.world.state import BarrageTerms, Patterns


def with_patterns(level: Level, file: Path) -> Level:
    """Take in those that enemies name and the level lacks: files beside it, or bundled ones."""
    patterns = dict(level.patterns)
    for key, enemy in level.enemies.items():
        if (name := enemy.pattern) is None or name in patterns:
            continue
        path, place = file.parent / name, f"enemies.{key}.pattern"
        bundled = name.lower() in bundled_patterns() and not path.is_file()
        try:
            patterns[name] = load_pattern(name if bundled else path).text
        except InputError as error:
            raise InputError(str(error), file, place) from None
        _check_size(patterns, file)
    return replace(level, patterns=patterns)


def compile_level_patterns(level: Level) -> Patterns | None:
    if not level.patterns:
        return None
    _check_size(level.patterns, None)
    try:
        compiled = compile_patterns(
            parse_pattern(text, f"pattern '{name}'")
            for name, text in sorted(level.patterns.items())
        )
    except InputError as error:
        raise InputError(error.cause, place=f"{error.file}, {error.place}") from None
    barrage = level.barrage
    scale, half = float(barrage.speed_scale), to_fixed(barrage.bullet_size / 2)
    terms = BarrageTerms(float(barrage.rank), scale, half, barrage.damage, barrage.rest)
    return Patterns(compiled, terms)


def _check_size(patterns: dict[str, str], file: Path | None) -> None:
    if sum(map(len, patterns.values())) > MAX_FILE_BYTES:
        raise InputError("together they are larger than the limit of 1 MiB", file, "patterns")
