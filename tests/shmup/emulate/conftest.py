import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pilotlab.core.errors import InputError
from pilotlab.shmup.emulate.libretro import find_core

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="session")
def rocks_rom(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rom")
    shutil.copy(EXAMPLES / "nes_rocks.s", folder)
    try:
        find_core("nestopia", folder)
        subprocess.run(["cl65", "-t", "nes", "-o", "rom", "nes_rocks.s"], cwd=folder, check=True)
    except (InputError, FileNotFoundError) as error:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"needs Debian's cc65 and libretro-nestopia: {error}")
    return (folder / "rom").read_bytes()


@pytest.fixture
def rocks(rocks_rom, tmp_path):
    """Writes the example's map beside its ROM, after replacing each `old` text by its `new`."""
    (tmp_path / "nes_rocks.nes").write_bytes(rocks_rom)

    def write(*old_and_new, hook=None):
        text = (EXAMPLES / "nes_rocks.toml").read_text()
        for old, new in zip(old_and_new[::2], old_and_new[1::2], strict=True):
            assert old in text
            text = text.replace(old, new, 1)
        if hook:
            (tmp_path / "hook.py").write_text(hook)
            text = f'hook = "hook.py"\n{text}'
        (tmp_path / "rocks.toml").write_text(text)
        return tmp_path / "rocks.toml"

    return write
