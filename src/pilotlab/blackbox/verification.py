"""What verifying a recording of any world gives, and how its first difference is found."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

Rerun = TypeVar("Rerun", bound=msgspec.Struct, covariant=True)

Found = Iterator[tuple[str, Any, Any]]  # fields that differ, as recorded and as re-run


class Difference(msgspec.Struct, frozen=True, omit_defaults=True):
    """The first value of a recording that its re-run does not give again."""

    field: str  # such as `x_m`, `bodies[3].path.phase`, `picture[3][7]` or `summary.score`
    recorded: Any
    rerun: Any
    tick: int | None = None  # in a race
    frame: int | None = None  # in a shooter or a film

    def __str__(self) -> str:
        when = f"frame {self.frame}" if self.tick is None else f"tick {self.tick}"
        values = f"was recorded as {self.recorded}, and the re-run gives {self.rerun}"
        return f"Different at {when}: {self.field} {values}."


class Verification(msgspec.Struct, Generic[Rerun], frozen=True, kw_only=True):
    """Whether a re-run matches a recording. The fields of `rerun` can be read here too."""

    first_difference: Difference | None
    rerun: Rerun  # what the re-run came to, never the file's own claims
    cut: bool
    rules_version: int
    recorded_rules_version: int | None
    remarks: tuple[str | None, ...] = ()  # the world's own; None is left out of `notes`

    @property
    def identical(self) -> bool:
        return self.first_difference is None

    @property
    def notes(self) -> tuple[str, ...]:
        notes = tuple(filter(None, self.remarks))
        if self.recorded_rules_version in (None, self.rules_version):
            return notes
        return (
            *notes,
            f"It was recorded under rules version {self.recorded_rules_version} and re-run under"
            f" rules version {self.rules_version}, which may give other results.",
        )

    def as_dict(self) -> dict[str, Any]:
        """The keys that `pilotlab verify --json` prints."""
        fields = msgspec.to_builtins(self)
        del fields["remarks"]
        rerun = fields.pop("rerun")
        return {"identical": self.identical, **fields, **rerun, "notes": list(self.notes)}

    def __getattr__(self, name: str) -> Any:
        if name == "rerun":
            raise AttributeError(name)
        return getattr(self.rerun, name)


def first_difference(
    found: Found, *, tick: int | None = None, frame: int | None = None
) -> Difference | None:
    return next((Difference(*each, tick=tick, frame=frame) for each in found), None)


def differences(name: str, recorded: Any, rerun: Any) -> Found:
    """The innermost values that differ, within structs, mappings, arrays and bytes."""
    if isinstance(recorded, np.ndarray):
        for index in np.argwhere(recorded != rerun)[:1, :2]:  # a pixel's colours count as one
            place, at = "".join(f"[{part}]" for part in index), tuple(index)
            yield name + place, recorded[at].tolist(), rerun[at].tolist()
    elif recorded == rerun:
        return
    elif isinstance(recorded, bytes) and len(recorded) != len(rerun):
        yield f"{name}.length", len(recorded), len(rerun)
    elif isinstance(recorded, bytes):
        both = (np.frombuffer(data, np.uint8) for data in (recorded, rerun))
        yield from differences(f"{name}.byte", *both)
    elif (claims := _fields(recorded)) and (truth := _fields(rerun)):
        for key in truth | claims:
            yield from differences(f"{name}.{key}", claims.get(key), truth.get(key))
    else:
        yield name, msgspec.to_builtins(recorded), msgspec.to_builtins(rerun)


def _fields(value: Any) -> dict[str, Any] | None:
    """Under the names that the file has for them."""
    if isinstance(value, msgspec.Struct):
        return {f.encode_name: getattr(value, f.name) for f in msgspec.structs.fields(value)}
    return dict(value) if isinstance(value, Mapping) else None
