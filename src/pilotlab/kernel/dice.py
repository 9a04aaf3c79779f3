"""The generators' random draws."""

import operator
import random
from collections.abc import Sequence
from typing import TypeVar

from pilotlab.core.errors import InputError

T = TypeVar("T")


class Dice:
    """Draws made from `Random.random` alone, the one method that Python keeps unchanged."""

    def __init__(self, seed: int) -> None:
        if not 0 <= seed < 2**64:
            raise InputError("must be from 0 to 2^64 - 1", place="seed")
        self.share = random.Random(operator.index(seed)).random

    def between(self, low: float, high: float) -> float:
        return low + self.share() * (high - low)

    def whole(self, low: int, high: int) -> int:
        return low + int(self.share() * (high - low + 1))

    def pick(self, items: Sequence[T]) -> T:
        return items[self.whole(0, len(items) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.share())
