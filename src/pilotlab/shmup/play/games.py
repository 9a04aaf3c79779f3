"""What the loop asks of a game, and the games that a recording's header can describe."""

from typing import Any, Protocol

import msgspec

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.shmup.play.arena_info import Arena
from pilotlab.shmup.play.messages import Attached, Campaign, Emulated, GameInfo, Totals
from pilotlab.shmup.play.screens import Screen
from pilotlab.shmup.rules.observation import Observation
from pilotlab.shmup.world.compile import compile_level
from pilotlab.shmup.world.game import Game, GameSnapshot
from pilotlab.shmup.world.state import Outcome


class Playable(Protocol):
    @property
    def outcome(self) -> Outcome: ...

    def observe(self) -> Observation: ...

    def step(self, command: int) -> Any:
        """Play a frame, and return its table of Events."""

    def totals(self) -> Totals: ...

    def snapshot(self) -> bytes | None:
        """None for a game that cannot be saved."""

    def state_hash(self) -> str: ...


class Rerunnable(Playable, Protocol):
    def restore(self, snapshot: bytes) -> None:
        """Raises InputError for bytes that do not fit."""


class Watched(Playable, Protocol):
    """A game in an emulator."""

    info: Emulated
    buttons: int  # held in the last step

    def screen(self) -> Screen: ...


class CampaignGame:
    def __init__(self, campaign: Campaign) -> None:
        self._game = Game([compile_level(level) for level in campaign.levels], campaign.seed)

    @property
    def outcome(self) -> Outcome:
        return self._game.outcome

    def observe(self) -> Observation:
        return self._game.observe()

    def step(self, command: int) -> Any:
        return self._game.step(command)

    def totals(self) -> Totals:
        progress, ship = self._game.progress, self._game.status.ship
        counts = progress.lives_lost, progress.damage, progress.pickups, ship.score
        return Totals(*map(int, counts))

    def snapshot(self) -> bytes:
        return msgspec.msgpack.encode(self._game.snapshot())

    def restore(self, snapshot: bytes) -> None:
        try:
            decoded = msgspec.msgpack.decode(snapshot, type=GameSnapshot)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise InputError("the game's checkpoint is damaged") from None
        self._game.restore(decoded)

    def state_hash(self) -> str:
        return self._game.state_hash()


def open_game(info: GameInfo) -> Rerunnable | None:
    """The game at its start; None for one that its description alone cannot run again."""
    match info:
        case Campaign():
            return CampaignGame(info)
        case Arena():
            from pilotlab.shmup.play.arena import ArenaGame

            return ArenaGame(info)
        case Attached() | Emulated():
            return None


def open_emulated(info: GameInfo, game: StrPath | None) -> Watched | None:
    """An emulated game at its recording's first frame, if `game` or a bundled map is its map."""
    if isinstance(info, Emulated):
        from pilotlab.shmup.emulate.game import reopen

        return reopen(info, game)
    if game is not None:
        raise InputError("is only for the recording of a game in an emulator", place="game")
    return None


def needs_its_map(info: Emulated) -> str:
    return (
        f"To run its game again, give the memory map {info.map!r} that it was flown with as"
        " `game=`. A map can run code, so give only one that you trust."
    )
