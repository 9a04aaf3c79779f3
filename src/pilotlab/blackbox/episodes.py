"""A folder of numbered recordings, one for each episode of an outside agent."""

import re
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from pilotlab.blackbox.reader import MCAP_START
from pilotlab.core.errors import InputError
from pilotlab.files import StrPath
from pilotlab.files.folder import ResultKind, holding_folder


def _recognise(folder: Path) -> Iterator[str]:
    for path in folder.glob("episode-*.mcap"):
        if re.fullmatch(r"episode-[0-9]{6,}", path.stem) and path.is_file():
            with path.open("rb") as file:
                if file.read(len(MCAP_START)) == MCAP_START:
                    yield path.name


EPISODES = ResultKind(
    "RecordEpisodes", _recognise, "holds earlier episodes; `force=True` replaces them"
)


_holders: "weakref.WeakValueDictionary[Path, EpisodeFolder]" = weakref.WeakValueDictionary()


class EpisodeFolder:
    """Held until it is closed. Earlier episodes stay until the first new one is whole."""

    def __init__(self, path: StrPath, force: bool) -> None:
        # A notebook's cell that runs again has not closed its earlier wrapper.
        if (holder := _holders.get(Path(path).resolve())) and (force or not holder.recordings):
            holder.close()
        self.recordings: list[Path] = []  # those that are complete
        held = ExitStack()
        self._folder = held.enter_context(holding_folder(path, EPISODES, force=force))
        self._folder.finished = False
        self._release = weakref.finalize(self, held.close)
        _holders[Path(path).resolve()] = self

    def path(self, number: int) -> Path:
        if not self._release.alive:
            cause = "was closed, or taken over by a later wrapper; give each wrapper its own folder"
            raise InputError(cause, self._folder.path)
        return self._folder.file(f"episode-{number:06}.mcap")

    def completed(self, path: Path) -> None:
        if not self._release.alive:
            return
        if not self.recordings:
            self._folder.publish()
            self._folder.finished = True
        self.recordings.append(self._folder.path / path.name)

    def close(self) -> None:
        self._release()
