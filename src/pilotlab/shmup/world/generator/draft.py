"""A level in the making: sections are laid from the bottom up, and then manned."""

from collections.abc import Sequence

from pilotlab.kernel.dice import Dice
from pilotlab.shmup.world.chart import CASH, FREE, POWER, REPAIR, SOLID
from pilotlab.shmup.world.generator import bestiary, flights, sections
from pilotlab.shmup.world.generator.flights import Flight, Path
from pilotlab.shmup.world.generator.sections import COLUMNS, Section
from pilotlab.shmup.world.level import Level, Wave

LIGHT_ATTACKS = ("swarm", "chain", "rank", "pounce", "gunners")
HEAVY_ATTACKS = ("launcher", "bomber", "carrier", "flail")

_SWARM_FLIGHTS = (flights.weave, flights.hook, flights.loop, flights.spiral, flights.eight)
_CHAIN_FLIGHTS = (*_SWARM_FLIGHTS, flights.sweep, flights.skim)
_CIRCLING_FLIGHTS = (flights.sweep, flights.eight, flights.loop, flights.hook)
_VARIANTS = "abc"  # of each family of paths, in one level
_CROSSING_ROWS = 4  # between sections: time to get from one side to the other
_SHIP_BEHIND_ROWS = 7  # a wave meets the ship about this far below the row that starts it


class Draft:
    def __init__(self, dice: Dice, heat: float, attacks: Sequence[str]) -> None:
        self.dice, self.heat, self.attacks = dice, heat, attacks
        self._deck = ["rank", "swarm"]  # the attacks to come, the next one last
        self.rows = sections.landing()
        self.waves: list[Wave] = []
        self.paths: dict[str, Path] = {}
        self.enemies = bestiary.regulars(dice, heat) | bestiary.boss(dice, heat)

    def add(self, section: Section) -> None:
        start = len(self.rows)
        self.rows += section(self.dice, self.heat) + sections.hall(_CROSSING_ROWS)
        self._man_walls(range(start, len(self.rows) - _CROSSING_ROWS))
        self._leave(self.dice.pick([CASH, CASH, REPAIR]))
        row, end = start + _SHIP_BEHIND_ROWS, len(self.rows) + _SHIP_BEHIND_ROWS - 2
        while row < end:
            if section is sections.corridor:
                self._formation(row)
                row += 1 if self.dice.share() < 0.3 + 0.6 * self.heat else 2
            else:
                row += self._attack(row) + (self.dice.share() > self.heat)

    def add_depot(self) -> None:
        self.waves = [
            wave for wave in self.waves if wave.row <= len(self.rows)
        ]  # a calm to shop in
        self._leave(POWER, rows_back=1)
        self.rows += sections.depot(self.dice)

    def finish(self, name: str) -> Level:
        self.rows += sections.arena()
        self.paths["prowl"] = flights.prowl(self.dice, bestiary.BOSS_REACH_PX)
        self.waves.append(Wave(len(self.rows), "core", "prowl", speed=2))
        lines = [
            "".join(row) + (f" {number}" if number % 5 == 0 else "")
            for number, row in enumerate(self.rows)
        ]
        return Level(
            format=1,
            name=name,
            map="\n".join(reversed(lines)) + "\n",
            waves=tuple(self.waves),
            enemies=self.enemies,
            paths=dict(sorted(self.paths.items())),
        )

    def _attack(self, row: int) -> int:
        """Returns how many rows it should have to itself."""
        dice, heat = self.dice, self.heat
        self._deck = self._deck or dice.shuffled(self.attacks)
        kind = self._deck.pop()
        mirror, speed = dice.share() < 0.5, dice.whole(3, 4 + round(heat))
        fire_rate = dice.whole(2, 3 + round(2 * heat)) if dice.share() < 0.5 + 0.5 * heat else None
        if kind == "swarm":
            path, count = self._path(_SWARM_FLIGHTS), dice.whole(5, 7 + round(3 * heat))
            wave = Wave(row, "drone", path, count, speed, 20 // speed, 0, fire_rate, mirror=mirror)
        elif kind == "chain":
            path, count = self._path(_CHAIN_FLIGHTS), dice.whole(8, 11)
            rides = path.startswith("weave")
            wave = Wave(row, "link", path, count, speed + 1, 2, 0, None, True, mirror, rides)
        elif kind == "rank":
            path, count = self._path([flights.dive]), dice.whole(4, 6)
            delay, spread = dice.pick([0, 3, 6]), (dice.whole(34, 42), 0)
            wave = Wave(
                row, "drone", path, count, 3, delay, 0, fire_rate, False, mirror, spread=spread
            )
        elif kind == "pounce":
            path, count = self._path([flights.pounce]), dice.whole(3, 5)
            wave = Wave(row, "drone", path, count, 4, 10, mirror=mirror, spread=(40, 0))
        elif kind == "gunners":
            path, count = self._path([flights.hook, flights.sweep]), dice.whole(2, 3 + round(heat))
            wave = Wave(row, "gunner", path, count, 3, 14, mirror=mirror)
        else:
            path = self._path([flights.descent if kind == "flail" else flights.patrol])
            wave = Wave(row, kind, path, speed=2, mirror=mirror)
        self.waves.append(wave)
        return dice.whole(2, 3) - (kind in HEAVY_ATTACKS)  # a heavy one has an escort

    def _formation(self, row: int) -> None:
        dice = self.dice
        mirror = len(self.waves) % 2 == 1
        if dice.share() < 0.7:
            path = self._path([*_CIRCLING_FLIGHTS, flights.sweep, flights.weave, flights.skim])
            count, speed = dice.whole(12, 16 + round(8 * self.heat)), dice.whole(5, 6)
            self.waves.append(Wave(row, "link", path, count, speed, chain=True, mirror=mirror))
        else:
            path, count = self._path(_CIRCLING_FLIGHTS), dice.whole(8, 12)
            fire_rate = 2 if dice.share() < self.heat else 1
            self.waves.append(Wave(row, "drone", path, count, 4, 4, 0, fire_rate, mirror=mirror))

    def _path(self, families: Sequence[Flight]) -> str:
        flight = self.dice.pick(families)
        name = f"{flight.__name__}-{self.dice.pick(_VARIANTS)}"
        if name not in self.paths:
            self.paths[name] = flight(self.dice)
        return name

    def _man_walls(self, rows: range) -> None:
        dice, row = self.dice, rows.start + self.dice.whole(0, 2)
        while row < rows.stop:
            posts = [
                (column, facing)
                for column in range(1, COLUMNS - 1)
                for facing in (-1, 1)
                if self._is_post(row, column, facing)
            ]
            if posts:
                column, facing = dice.pick(posts)
                heavy = dice.share() < 0.12 + 0.28 * self.heat
                self.rows[row][column] = dice.pick("HM" if heavy else ">)" if facing > 0 else "<(")
            row += dice.whole(3, round(6 - 3 * self.heat)) if posts else 1

    def _is_post(self, row: int, column: int, facing: int) -> bool:
        """Beside a wall, open to bolts from below, and with three tiles left to pass by."""
        if self.rows[row][column - facing] != SOLID or not 0 < column + 3 * facing < COLUMNS - 1:
            return False
        below = [self.rows[row - down][column] for down in range(4)]
        beside = [self.rows[row + up][column + n * facing] for up in (-1, 0, 1) for n in (1, 2, 3)]
        return set(below + beside) == {FREE}

    def _leave(self, pickup: str, rows_back: int = 3) -> None:
        self.rows[-rows_back][self.dice.whole(4, COLUMNS - 5)] = pickup
