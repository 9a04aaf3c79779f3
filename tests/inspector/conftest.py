import pytest

from pilotlab.inspector.server import serving
from tests.inspector.examples import write_library


@pytest.fixture(scope="module", autouse=True)
def patience():
    """On busy cores too, a server has stopped when its block ends, and a new run counts as live."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pilotlab.inspector.server._STOP_S", 120)
        patch.setattr("pilotlab.inspector.race.generations.QUIET_S", 3600)
        yield


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspector") / "files"
    write_library(folder)
    return folder


@pytest.fixture(scope="session")
def address(folder):
    """Of a server that was given that folder. With two runs in it, the page opens neither."""
    with serving([folder], port=0) as address:
        yield address
