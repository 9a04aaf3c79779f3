"""The ROS message types that are read and written, by way of `rosbags`."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

# The standard stores lack these, and older ROS 2 bags do not describe their types.
_MORE_TYPES = {
    "ackermann_msgs/msg/AckermannDrive": "float32 steering_angle\nfloat32 steering_angle_velocity\n"
    "float32 speed\nfloat32 acceleration\nfloat32 jerk",
    "ackermann_msgs/msg/AckermannDriveStamped": "std_msgs/Header header\n"
    "ackermann_msgs/AckermannDrive drive",
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "tf/msg/tfMessage": "geometry_msgs/TransformStamped[] transforms",
}


def full_name(kind: str) -> str:
    """ROS 1 leaves out the `msg` of `nav_msgs/msg/Odometry`."""
    return kind.replace("/", "/msg/") if kind.count("/") == 1 else kind


@cache
def standard_types(encoding: str = "cdr") -> "Typestore":
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if encoding == "ros1" else Stores.ROS2_HUMBLE)
    for name, text in _MORE_TYPES.items():
        if name not in store.fielddefs:
            store.register(get_types_from_msg(text, name))
    return store


@lru_cache(64)
def decoder(kind: str, definition: str, encoding: str) -> Callable[[bytes], Any]:
    """By the bag's own definition of the type, or else by the standard one."""
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

    store = None
    with suppress(TypesysError, KeyError):
        if definition:
            own = get_typestore(Stores.EMPTY)
            own.register(get_types_from_msg(definition, kind))
            own.get_msgdef(kind)  # fails if a type within it is not defined
            store = own
    store = store or standard_types(encoding)
    read = store.deserialize_ros1 if encoding == "ros1" else store.deserialize_cdr

    def decode(data: bytes) -> Any:
        try:
            return read(data, kind)
        except SerdeError as error:
            raise ValueError(error) from None

    return decode
