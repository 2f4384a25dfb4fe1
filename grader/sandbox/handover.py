"""How a new worker gets its pipes: on a socket, once its parent is held still."""

import _socket
import os
import struct

DESCRIPTOR = 255
"""The worker's end: the last that it may have open, so that no other moves."""
_LONGEST_REQUEST = 1 << 18
_ROOM = _socket.CMSG_SPACE(4 * 4)


def receive() -> tuple[bytes, tuple[int, ...]]:
    """Returns a request and its descriptors, and closes the socket."""
    socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, DESCRIPTOR)
    request, attached, _, _ = socket.recvmsg(_LONGEST_REQUEST, _ROOM)
    socket.close()
    if not attached:
        os._exit(1)
    packed = attached[0][2]
    return request, struct.unpack(f"{len(packed) // 4}i", packed)


def move(descriptor: int, number: int, inheritable: bool = True) -> None:
    if descriptor != number:
        os.dup2(descriptor, number, inheritable)
        os.close(descriptor)
