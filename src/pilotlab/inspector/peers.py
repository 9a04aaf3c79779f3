"""Whose connection it is. Loopback is open to every user of a computer; Linux tells them apart."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path

Address = tuple[str, int]

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_MAPPED = f"{int.from_bytes(bytes([0, 0, 255, 255]), sys.byteorder):024X}"  # IPv4 within IPv6
_ROOT = "0"  # reads every file anyway, and runs the relays of containers and of WSL
_READS = 3  # a read may miss a row while other connections come and go


def is_another_user(client: Address, server: Address) -> bool:
    """Whether the two ends of a connection are known to have different owners."""
    ends = _spelled(client), _spelled(server)
    for _ in range(_READS):
        owners = {(local, remote): user for local, remote, user in _sockets()}
        if ends in owners:
            return owners[ends] not in (owners.get(ends[::-1]), _ROOT)
    return False


def _spelled(address: Address) -> str:
    host = int.from_bytes(IPv4Address(address[0]).packed, sys.byteorder)
    return f"{host:08X}:{address[1]:04X}"


def _sockets() -> Iterator[tuple[str, str, str]]:
    """The local address, remote address and user of each socket that speaks IPv4."""
    for table in _TABLES:
        with suppress(OSError):
            for row in table.read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, user, *_ = row.split()
                yield local.removeprefix(_MAPPED), remote.removeprefix(_MAPPED), user
