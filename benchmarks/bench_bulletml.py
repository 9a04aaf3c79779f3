"""The BulletML interpreter beside libbulletml, in bullet-frames a CPU-second.

`python -m benchmarks.bench_bulletml`. Both sides time only their frames, and every run's shots
are compared. The peer needs PILOTLAB_TEST_DATA and the packages that `.ci/run` installs.
"""

import tempfile
from contextlib import suppress
from itertools import product
from pathlib import Path

from benchmarks.rows import Row, print_rows
from pilotlab.shmup import load_pattern, trace_pattern
from tests.naive.bulletml_oracle import (
    MissingError,
    assert_same_shots,
    build_oracle,
    debian_patterns,
    run_oracle,
)
from tests.shmup.bulletml.samples import change, document, fire, repeat, wait

FRAMES = 1200
RAND = 0.5


def crowd(folder: Path, bullets: int, *, turning: bool) -> Path:
    """About this many live bullets: slow rings that fly straight or curve, and then vanish."""
    script = (change("direction", 1, 200, "sequence") if turning else "") + wait(200) + "<vanish/>"
    ring = repeat(bullets // 200, fire(7.3, 0.4, script, "sequence"))
    path = folder / "crowd.xml"
    path.write_text(document(repeat(FRAMES, ring + wait(1))))
    return path


def measure(name: str, paths: list[Path], oracle: Path | None, rank: float = 0.5) -> Row:
    bullet_frames, ours_s, peer_s = 0, 0.0, 0.0
    for path in paths:
        trace = trace_pattern(load_pattern(path), frames=FRAMES, rank=rank, rand=RAND)
        bullet_frames += trace.bullet_frames
        ours_s += trace.cpu_s
        if oracle:
            peer = run_oracle(oracle, path, FRAMES, rank, RAND)
            assert_same_shots(trace, peer.shots, path)
            peer_s += peer.cpu_s
    theirs = bullet_frames / peer_s if oracle else None
    return Row(f"BulletML: {name}", "bullet-frames", bullet_frames / ours_s, "libbulletml", theirs)


def rows(ranks=(0.5,), crowds=((2000, True),)):
    with tempfile.TemporaryDirectory() as scratch:
        oracle, corpus = None, []
        with suppress(MissingError):
            oracle = build_oracle(scratch)
            corpus = debian_patterns()
        for rank in ranks if corpus else ():
            yield measure(f"{len(corpus)} Debian patterns, rank {rank:g}", corpus, oracle, rank)
        for bullets, turning in crowds:
            name = f"{bullets:,} bullets, {'all turning' if turning else 'straight'}"
            yield measure(name, [crowd(Path(scratch), bullets, turning=turning)], oracle)


if __name__ == "__main__":
    print_rows(rows((0.5, 1.0), product((2000, 20_000), (False, True))))
