"""Playtest the 366 Debian patterns at the defaults, and check the ranking against their games.

`python -m benchmarks.bench_playtest [N]` takes every Nth pattern. It needs the packages that
`.ci/run` installs. Noiz2sa and Parsec47 file their patterns by the size of the enemy that fires
them, and their authors wrote `$rank` to make a pattern harder: the figure has seen neither.
"""

import sys
import tempfile
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy import stats

from pilotlab.shmup import open_shmup, playtest_patterns
from pilotlab.shmup.lab.playtest.batch import warm_up
from pilotlab.shmup.lab.playtest.options import arena_rules
from pilotlab.shmup.lab.playtest.runner import ArenaRunner
from pilotlab.shmup.lab.playtest.sources import pattern_subject
from pilotlab.shmup.pilot.players import SKILLS
from pilotlab.shmup.play.verify import verify_shmup
from tests.naive.bulletml_oracle import MissingError, debian_patterns

CLASSES = {"noiz2sa": ("zako", "middle", "boss"), "parsec47": ("small", "middle", "large")}
VERIFIED_STRIDE, RANKED_STRIDE, RESEEDED_STRIDE = 20, 2, 6


def difficulty(file, preset=None, rank=0.5, seed=0):
    """The figure alone, without the flights; 0 if it fires nothing."""
    subject = pattern_subject(file, arena_rules(None, preset, {}), rank, seed)
    runner = ArenaRunner(replace(subject.arena, frames=subject.length.default_frames()))
    return runner.difficulty() if runner.peak_bullets else 0


def print_verdicts(playtest, firing):
    print(playtest.counts_text(), dict(Counter(each.ending for each in playtest.patterns)))
    for each in playtest.patterns:
        if each.verdict not in ("survivable", "no_threat") or each.found_by == "search":
            print(f"{each.name}: {each.verdict}. {each.detail}")
    for name in SKILLS:
        rate = np.mean([each.players[name].survival_rate for each in firing])
        print(f"{name} survives {rate:.1%} of its runs")
    print(f"{sum(each.emitter_speed > 0 for each in firing)} need a moving emitter")
    print(f"{sum(each.culled_with_script > 0 for each in firing)} lose bullets with script left")


def print_ranking(firing, total):
    """`firing` has the hardest first."""
    figures = Counter(each.difficulty for each in firing)
    tied = sum(count for count in figures.values() if count > 1)
    print(f"{tied} tie with another: {tied / total:.1%} of all, {tied / len(firing):.1%} of firing")
    print(f"{sum(not each.moments for each in firing)} that fire have no tightest moment")
    still = [place for place, each in enumerate(firing, 1) if each.safe_spots.at_start]
    print(f"A still ship survives {len(still)}, of which the hardest is number {min(still)}")
    print(
        "The hardest:", *(f"{each.name} {each.difficulty:.1f}" for each in firing[:8]), sep="\n  "
    )


def print_agreement(title, groups):
    """`groups` holds the figures of each class, the smallest enemies first."""
    pairs = [np.subtract.outer(big, small).ravel() for small, big in combinations(groups, 2)]
    ordered = np.mean((np.sign(np.concatenate(pairs)) + 1) / 2)
    classes = np.repeat(range(len(groups)), list(map(len, groups)))
    rho = stats.spearmanr(classes, np.concatenate(groups)).statistic
    medians = ", ".join(f"{np.median(group):.2f} ({len(group)})" for group in groups)
    print(f"{title}: medians {medians}; {ordered:.0%} of pairs in order; Spearman {rho:.2f}")


def print_classes(firing):
    for game, classes in CLASSES.items():
        groups = [
            [each for each in firing if Path(each.file).parts[-3:-1] == (game, name)]
            for name in classes
        ]
        if not all(groups):
            continue
        print_agreement(game, [[each.difficulty for each in group] for group in groups])
        moving = [[each.difficulty for each in group if each.difficulty >= 1] for group in groups]
        print_agreement("  those that hit a still ship", list(filter(None, moving)))
        widest = [[-each.tightness.largest_radius_px for each in group] for group in groups]
        print_agreement("  by the largest hit box instead", widest)
        in_game = [[difficulty(each.file, game) for each in group] for group in groups]
        print_agreement("  with its preset", in_game)


def print_ranks(firing):
    files = sorted(each.file for each in firing if b"$rank" in Path(each.file).read_bytes())
    low, high = np.array([[difficulty(f, rank=r) for f in files[::RANKED_STRIDE]] for r in (0, 1)])
    print(f"Of {len(low)} that use $rank, rank 1 is harder than 0 in {np.mean(high > low):.0%},")
    print(f"  and easier in {np.mean(high < low):.0%}; medians {np.median([low, high], axis=1)}")
    print(f"  {np.sum((high < 1) & (low >= 1))} are easier as a still ship survives only rank 1")


def print_noise(firing):
    """Without $rand, another seed changes only the blind ships' keys."""
    fixed = [each for each in firing if b"$rand" not in Path(each.file).read_bytes()]
    pairs = [(each.difficulty, difficulty(each.file, seed=1)) for each in fixed[::RESEEDED_STRIDE]]
    first, second = np.transpose(pairs)
    change, rho = np.median(abs(second / first - 1)), stats.spearmanr(first, second).statistic
    print(
        f"Another seed moves {len(pairs)} figures by a median of {change:.1%}; Spearman {rho:.3f}"
    )


def main(stride: int, out: str) -> None:
    try:
        paths = debian_patterns()[::stride]
    except MissingError as error:
        print(f"Skipped: {error}")
        return
    warm_up()
    began_s = time.perf_counter()
    playtest = playtest_patterns(paths, out)
    wall_s = time.perf_counter() - began_s
    print(f"{len(paths)} patterns: {playtest.cpu_s:.0f} CPU-s, {wall_s:.0f} s on the clock")
    firing = [each for each in playtest.by_difficulty() if each.difficulty is not None]
    for each in firing[::VERIFIED_STRIDE]:
        check = verify_shmup(open_shmup(each.recording))
        assert check.identical, each.file
        assert check.result.cleared or each.verdict != "survivable", each.file
    print_verdicts(playtest, firing)
    print_ranking(firing, len(paths))
    for part in (print_classes, print_ranks, print_noise):
        part(firing)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 1, folder)
