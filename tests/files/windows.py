"""How Windows treats a file that another program has open, with a clock that costs no time."""

import errno
import os
from pathlib import Path
from types import SimpleNamespace

from pilotlab.files import handover, sharing


class Windows:
    def __init__(self, monkeypatch):
        self.now_s, self.refusals = 0.0, 0
        self._held, self._locked = {}, {}
        monkeypatch.setattr(sharing, "_REFUSALS_PASS", True)
        monkeypatch.setattr(sharing, "time", SimpleNamespace(sleep=self._sleep))
        monkeypatch.setattr(handover, "_CAN_EXCHANGE", False)
        for name in "replace", "rename", "unlink":
            monkeypatch.setattr(os, name, self._refusing(getattr(os, name), self._held))
        monkeypatch.setattr(Path, "open", self._refusing(Path.open, self._locked))

    def hold(self, path, seconds=float("inf")):
        """As a reader does: the file can be neither replaced, moved nor removed."""
        self._held[str(path)] = self.now_s + seconds

    def lock(self, path, seconds):
        """As while it is being replaced: it cannot be opened."""
        self._locked[str(path)] = self.now_s + seconds

    def _sleep(self, seconds):
        self.now_s += seconds

    def _refusing(self, call, until_s):
        def refusing(*arguments, **keywords):
            for path in map(str, arguments):
                if until_s.get(path, 0) > self.now_s and os.path.lexists(path):
                    self.refusals += 1
                    raise PermissionError(errno.EACCES, "Access is denied", path)
            return call(*arguments, **keywords)

        return refusing
