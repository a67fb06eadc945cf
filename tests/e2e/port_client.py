#!/usr/bin/env python3
"""The port's wire format, written from docs/design-notes.md, for tests on the sandbox's own agent.

port_client.py PORT COMMAND [ARGUMENT...]
"""
import os
import random
import resource
import socket
import struct
import subprocess
import sys
import time

QUERY, REPLY, MUNGED_QUERY, MUNGED_REPLY, KEEPALIVE = 32, 33, 34, 35, 36
ADDRESS = ("head", int(sys.argv[1]))


def header(kind, size, version=1):
    return b"ST" + struct.pack("!BBI", version, kind, size)


def frame(kind, payload, version=1):
    return header(kind, len(payload), version) + payload


def fields(*pairs):
    return b"".join(pair.encode() + b"\0" for pair in pairs)


def run(command, data):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def credential_encode(message, *options):
    return run(["munge", *options], message)


def credential_decode(credential):
    return run(["unmunge", "--metadata=/dev/null"], credential)


def decode(message):
    return dict(pair.split("=", 1) for pair in message.decode().split("\0") if pair)


def read_frame(stream):
    kind, size = struct.unpack("!3xBI", stream.read(8))
    return kind, stream.read(size)


def exchange(data):
    """Prints the final reply, and whether it had a credential. Fails if it is an error."""
    with socket.create_connection(ADDRESS, 60) as connection:
        connection.sendall(data)
        stream = connection.makefile("rb")
        while True:
            kind, payload = read_frame(stream)
            reply = decode(credential_decode(payload) if kind == MUNGED_REPLY else payload)
            if kind != KEEPALIVE and "wait" not in reply:
                break
    print("sealed" if kind == MUNGED_REPLY else "plain", *(f"{k}={v}" for k, v in reply.items()))
    sys.exit("error" in reply)


def query(*pairs):
    return fields("cluster=c1", "nonce=n1", *pairs)


def do_message(*pairs):
    sys.stdout.buffer.write(query(*pairs))


def do_ask(*pairs):
    exchange(frame(MUNGED_QUERY, credential_encode(query(*pairs))))


def do_send(kind, version="1"):
    """Standard input, as it is."""
    exchange(frame(int(kind), sys.stdin.buffer.read(), int(version)))


def do_announce(size):
    exchange(header(MUNGED_QUERY, int(size)))


def do_flood(ready_file):
    """Keeps 1,000 idle or slow connections, and sends garbage and oversized requests, until ended."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    chance = random.Random(1)
    lasting = [b"", b"S", header(MUNGED_QUERY, 65536) + b"x" * 60000]
    passing = [
        lambda: chance.randbytes(200),
        lambda: header(MUNGED_QUERY, 0xFFFFFFFF) + b"x" * 70000,
        lambda: frame(MUNGED_QUERY, b"MUNGE:" + chance.randbytes(100).hex().encode() + b":"),
    ]

    def send(connection, data):
        try:
            connection.send(data, socket.MSG_DONTWAIT)
        except OSError:
            pass

    def call(data):
        connection = socket.create_connection(ADDRESS)
        send(connection, data)
        return connection

    held = [call(lasting[i % 3]) for i in range(1000)]
    open(ready_file, "w").close()
    while True:
        for i in range(30):
            held.pop(0).close()
            held.append(call(lasting[i % 3]))
            send(chance.choice(held), b"T")
            call(passing[i % 3]()).close()
        time.sleep(0.1)


def do_pose(manner):
    """Stands in for the agent, for one client."""
    connection, _ = socket.create_server(("", ADDRESS[1])).accept()
    _, credential = read_frame(connection.makefile("rb"))
    opened = subprocess.run(["unmunge", "--metadata=/dev/null"], input=credential, capture_output=True)
    print("opened" if opened.returncode == 0 else "not opened", flush=True)
    nonce = decode(opened.stdout).get("nonce") if manner != "stale" else "0" * 32
    reply = fields("output=posed\n", f"reply_to={nonce}", "color=blue")
    if manner == "keepalives":
        try:
            while True:
                connection.sendall(frame(KEEPALIVE, b""))
                time.sleep(0.1)
        except OSError:
            os._exit(0)
    answer = frame(REPLY, reply) if manner == "plain" else frame(MUNGED_REPLY, credential_encode(reply))
    connection.sendall(frame(99, b"from a later release") + answer)


globals()["do_" + sys.argv[2]](*sys.argv[3:])
