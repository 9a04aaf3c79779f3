"""A folder of numbered recordings, one for each episode of an outside agent."""

from pathlib import Path

from pilotlab.core.errors import InputError
from pilotlab.files import StrPath


def episode_folder(folder: StrPath, force: bool) -> Path:
    """The folder, free of earlier episodes: `force` deletes them."""
    folder = Path(folder)
    if folder.is_file():
        raise InputError("is a file; give the name of a folder", folder)
    for earlier in sorted(folder.glob("episode-[0-9]*.mcap")):
        if not force:
            raise InputError("holds earlier episodes; force=True deletes them", folder)
        earlier.unlink()
    return folder


def episode_path(folder: Path, number: int) -> Path:
    return folder / f"episode-{number:06}.mcap"
