"""The folder that goes onto the car."""

from pathlib import Path

import msgspec

from pilotlab.files import StrPath
from pilotlab.files.folder import ResultKind, output_folder
from pilotlab.race.deploy.description import describe
from pilotlab.race.sim.policy import Policy, load_policy

_ONBOARD = Path(__file__).with_name("onboard")
_DEPLOYMENT = ResultKind("race deploy", lambda folder: ())


class Deployment(msgspec.Struct, frozen=True):
    """The `files` of a deployed driver, by their names in the folder `out`."""

    out: Path | None
    policy_hash: str
    files: dict[str, bytes]


def deploy_policy(policy: Policy | StrPath, out: StrPath, *, force: bool = False) -> Deployment:
    """Make a driver for a real car."""
    with output_folder(out, _DEPLOYMENT, force=force) as folder:
        policy = load_policy(policy)
        files = {
            "driver.py": (_ONBOARD / "driver.py").read_bytes(),
            "weights.json": msgspec.json.encode(describe(policy)),
        }
        folder.check(*files)
        for name, data in files.items():
            folder.write(name, data)
    return Deployment(folder.path, policy.content_hash(), files)
