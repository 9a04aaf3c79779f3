"""Playtest the 366 Debian patterns at the defaults, and verify every survivor's recording.

`python -m benchmarks.bench_playtest [N]` takes every Nth pattern. It needs the packages that
`.ci/run` installs. The baselines fly the same arenas, to show how much bare survival says.
"""

import sys
import tempfile
import time

from pilotlab.shmup import open_shmup, playtest_patterns
from pilotlab.shmup.lab.playtest.batch import warm_up
from pilotlab.shmup.pilot.baselines import Idle, Reflex
from pilotlab.shmup.pilot.players import SKILLS
from pilotlab.shmup.play.arena import ArenaGame
from pilotlab.shmup.play.loop import play_game
from pilotlab.shmup.play.verify import verify_shmup
from tests.naive.bulletml_oracle import MissingError, debian_patterns


def main(stride: int) -> None:
    try:
        paths = debian_patterns()[::stride]
    except MissingError as error:
        print(f"Skipped: {error}")
        return
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        began_s = time.perf_counter()
        playtest = playtest_patterns(paths, folder)
        wall_s = time.perf_counter() - began_s
        survivors = [each for each in playtest.patterns if each.verdict == "survivable"]
        cleared = {"idle": 0, "reflex": 0}
        for each in survivors:
            recording = open_shmup(each.recording)
            check = verify_shmup(recording)
            assert check.identical, each.file
            assert check.result.cleared, each.file
            for name, pilot in (("idle", Idle), ("reflex", Reflex)):
                cleared[name] += play_game(ArenaGame(recording.header.game), pilot()).cleared

    print(f"{len(paths)} patterns: {playtest.cpu_s:.0f} CPU-s, {wall_s:.0f} s on the clock")
    print(", ".join(f"{count} {verdict}" for verdict, count in playtest.counts.items()))
    for each in playtest.patterns:
        if each.verdict not in ("survivable", "no_threat") or each.found_by == "search":
            print(f"{each.name}: {each.verdict}. {each.detail}")
    for name in SKILLS:
        rate = sum(each.players[name].survival_rate for each in survivors) / len(survivors)
        print(f"{name} survives {rate:.1%} of its runs")
    ours = sum(each.found_by == "autopilot" for each in survivors)
    print(f"Of {len(survivors)} survivable, the autopilot alone survives {ours}")
    for name, count in cleared.items():
        print(f"The {name} pilot survives {count}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
