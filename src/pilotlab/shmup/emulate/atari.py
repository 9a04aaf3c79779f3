"""The Atari 2600 games that come with ale-py."""

from pilotlab.core.errors import InputError, UnavailableError, needs_extra, suggest
from pilotlab.shmup.emulate.emulator import BUTTON_BITS, Machine, Moment

# In the order in which ALE's actions name them.
_WORDS = {"up": "UP", "down": "DOWN", "left": "LEFT", "right": "RIGHT", "b": "FIRE"}
ATARI_BUTTONS = tuple(_WORDS)


class Atari:
    def __init__(self, game: str) -> None:
        try:
            import ale_py
            from ale_py import roms
        except ModuleNotFoundError:
            raise UnavailableError(needs_extra("An Atari game", "emulate")) from None
        if game not in (known := roms.get_all_rom_ids()):
            raise InputError(f"ale-py has no game '{game}'; {suggest(game, known)}", place="ale")
        path = roms.get_rom_path(game)
        # ALE ends the whole process when it is given one of its games for two players.
        if path is None or not ale_py.ALEInterface.isSupportedROM(path):
            raise InputError(f"ale-py cannot play '{game}'", place="ale")
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.rom = path.read_bytes()
        self._name = f"ale-py {ale_py.__version__}"
        self._actions, self._score = ale_py.Action, 0
        self._ale = ale = ale_py.ALEInterface()
        ale.setInt("random_seed", 1)
        ale.setFloat("repeat_action_probability", 0.0)
        ale.loadROM(path)
        ale.reset_game()

    def machine(self) -> Machine:
        return Machine(self._name, 60.0, 4 / 3, exact_states=True)

    def step(self, buttons: int) -> Moment:
        ale = self._ale
        name = "".join(word for button, word in _WORDS.items() if buttons & BUTTON_BITS[button])
        action = getattr(
            self._actions, name.replace("UPDOWN", "").replace("LEFTRIGHT", "") or "NOOP"
        )
        self._score += int(ale.act(action))
        return Moment(ale.getRAM().tobytes(), ale.getScreenRGB(), self._score, ale.game_over())

    def save_state(self) -> bytes:
        return self._ale.cloneState().serialize()

    def close(self) -> None:
        """It holds nothing but memory."""
