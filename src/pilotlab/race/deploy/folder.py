"""The folder that goes onto the car."""

from pathlib import Path

import msgspec

from pilotlab.files import StrPath
from pilotlab.files.folder import ResultKind, output_folder
from pilotlab.race.deploy.description import describe
from pilotlab.race.sim.policy import Policy, load_policy

PACKAGE = "pilotlab_driver"
_HERE = Path(__file__).parent
_DEPLOYMENT = ResultKind("race deploy", lambda folder: ())  # none was ever written without a list


class Deployment(msgspec.Struct, frozen=True):
    """A driver for a real car: the content of its `files`, by their names in the folder `out`.

    The car's lidar must see `half_view_deg` to either side of straight ahead.
    """

    out: Path | None
    policy_hash: str
    half_view_deg: float
    files: dict[str, bytes]

    def __repr__(self) -> str:
        return f"<Deployment of policy {self.policy_hash[:8]}: {len(self.files)} files>"


def deploy_policy(
    policy: Policy | StrPath, out: StrPath | None = None, *, force: bool = False
) -> Deployment:
    """Make a driver for a real car: `driver.py`, which needs only NumPy, and a ROS 2 package.

    `out` is the folder to write them to.
    """
    if out is None:
        return _deployment(load_policy(policy), None)
    with output_folder(out, _DEPLOYMENT, force=force) as folder:
        result = _deployment(load_policy(policy), folder.path)
        folder.check(*result.files)
        for name, data in result.files.items():
            folder.write(name, data, durable=True)
    return result


def _deployment(policy: Policy, out: Path | None) -> Deployment:
    # The weights come first, so that no driver is ever without them.
    driver = {
        "weights.json": msgspec.json.encode(describe(policy)),
        "driver.py": (_HERE / "driver.py").read_bytes(),
    }
    modules = driver | {"__init__.py": b"", "node.py": (_HERE / "ros/node.py").read_bytes()}
    # The package has its own copy of the driver, since it goes into a workspace by itself.
    package = {f"{PACKAGE}/{name}": data for name, data in modules.items()}
    package[f"resource/{PACKAGE}"] = b""
    for name in ("setup.cfg", "setup.py", "package.xml"):
        package[name] = (_HERE / "ros" / name).read_bytes()
    files = driver | {f"{PACKAGE}/{name}": data for name, data in package.items()}
    angles = [abs(((sensor.angle_deg or 0) + 180) % 360 - 180) for sensor in policy.layout.sensors]
    return Deployment(out, policy.content_hash(), max(angles), files)
