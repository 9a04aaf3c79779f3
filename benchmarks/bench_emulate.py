"""The bundled Atari games' scores, as ALE counts them, beside a person's.

Each run is that of `shmup emulate` with its default settings, but is not recorded.
"""

import argparse
import statistics
import time

from pilotlab.shmup.emulate.game import EmulatedGame
from pilotlab.shmup.emulate.memory_map import load_map
from pilotlab.shmup.emulate.run import EPISODE_FRAMES
from pilotlab.shmup.pilot.planner import Planner
from pilotlab.shmup.play.attach.session import ATTACH_CONFIG
from pilotlab.shmup.play.loop import play_game

# A professional tester's means, as in DeepMind's dqn_zoo (atari_data.py).
HUMAN_SCORES = {"riverraid": 17_118, "demon_attack": 1971, "assault": 742}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("games", nargs="*", default=list(HUMAN_SCORES))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--frames", type=int, default=EPISODE_FRAMES)
    options = parser.parse_args()
    for game in options.games:
        scores, frames, start_s = [], 0, time.process_time()
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            emulated = EmulatedGame(load_map(game), seed)
            flight = play_game(emulated, Planner(ATTACH_CONFIG), frames=options.frames)
            print(f"{game}, seed {seed}: {flight.in_words()}", flush=True)
            scores.append(flight.score)
            frames += flight.frames
        median, frame_ms = statistics.median(scores), 1e3 * (time.process_time() - start_s) / frames
        print(
            f"{game}: median {median:,.0f}, from {min(scores):,} to {max(scores):,};"
            f" {median / HUMAN_SCORES[game]:.2f} times a person's; {frame_ms:.2f} CPU ms a frame"
        )


if __name__ == "__main__":
    main()
