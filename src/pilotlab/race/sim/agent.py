"""An outside agent's actions, repeated through the ordinary tick."""

from collections.abc import Sequence

import msgspec
import numpy as np

from pilotlab.race.sim.car import Car
from pilotlab.race.sim.drive import Drive
from pilotlab.race.sim.layout import Layout
from pilotlab.race.sim.policy import Policy, make_policy


def stand_in(car: Car, layout: Layout) -> Policy:
    """A policy with no hidden layer and no weights, whose outputs are therefore its biases."""
    layout = msgspec.structs.replace(layout, hidden_layers=())
    return make_policy(car, layout, np.zeros(layout.weight_count, np.float32))


def dictate(drive: Drive, outputs: Sequence[float]) -> None:
    """Make these the outputs of a stand-in's decisions from now on."""
    drive.fleet.weights["value"][0, :: len(drive.model.brain.sensors) + 1, 0] = outputs
