"""Hadoop IPC by hand, for what no client of the tests would send."""

import struct

CLIENT_PROTOCOL = "org.apache.hadoop.hdfs.protocol.ClientProtocol"


def delimited(message):
    assert len(message) < 128
    return bytes([len(message)]) + message


def ipc_call(protocol, method, request, protocol_version=1, more_header=b""):
    """Hadoop's preamble, a context for the user root, and one call."""

    def frame(call_id, *messages):
        header = b"\x08\x02\x10\x00\x18" + call_id + b"\x22" + delimited(bytes(16)) + more_header
        body = b"".join(map(delimited, (header, *messages)))
        return struct.pack(">I", len(body)) + body

    name = delimited(protocol.encode())
    context = b"\x12" + delimited(b"\x0a" + delimited(b"root")) + b"\x1a" + name
    call = b"\x0a" + delimited(method.encode()) + b"\x12" + name + bytes([0x18, protocol_version])
    return b"hrpc\x09\x00\x00" + frame(b"\x05", context) + frame(b"\x00", call, request)
