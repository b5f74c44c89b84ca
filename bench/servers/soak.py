#!/usr/bin/env python3
"""Many handshakes with nginx and HAProxy on loopback, with reloads and abandoned connections.

It fails if a handshake fails, a worker dies, the counters fall short, or memory or descriptors keep growing.
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from pathlib import Path

from load import TLS13_CIPHER, client_command, harness

ROUNDS = 20
ALLOWED_GROWTH_KIB = 1024  # over the second half
SERVERS = {
    "nginx": ("P-256", "ecdsa_sign", "ECDHE-ECDSA-AES128-GCM-SHA256"),
    "haproxy": ("rsa:2048", "rsa_private", "ECDHE-RSA-AES128-GCM-SHA256"),
}


def require(condition: bool, what: str) -> None:
    if not condition:
        raise SystemExit(f"failed: {what}")


def footprint(server: harness.Server) -> tuple[int, int]:
    """Private memory in KiB and open descriptors, over all the server's processes."""
    pids = harness.processes_in_group(server.pid)
    memory = sum(int(harness.status(pid, "RssAnon")) for pid in pids)
    return memory, sum(int(harness.status(pid, "FDSize")) for pid in pids)


def soak(name: str, handshakes: int, folder: Path) -> None:
    key, signing, tls12_cipher = SERVERS[name]
    kinds = [(TLS13_CIPHER, "x25519"), (TLS13_CIPHER, "secp256r1"), (tls12_cipher, "secp256r1")]
    montlane, client = harness.Montlane(folder / "settings"), harness.Montlane(folder / "client")
    start = harness.nginx if name == "nginx" else harness.haproxy
    each, footprints = -(-handshakes // ROUNDS), []
    with start(folder / name, harness.Identity.make(folder, key), montlane.env) as server:
        for number in range(ROUNDS):
            cipher, group = kinds[number % len(kinds)]
            command = client_command(server.port, each, cipher, group, "-j", "16", "-a", "20", "-u", "/")
            with subprocess.Popen(command, env=client.env, stdout=subprocess.DEVNULL) as load:
                # The last worker serves many rounds, so that a leak of its own shows too.
                if name == "nginx" and number < ROUNDS * 3 // 4:
                    server.reload()
            require(load.returncode == 0, "every handshake succeeds")
            footprints.append(footprint(server))
            print(f"{name}: {each * (number + 1):,} handshakes, {footprints[-1][0]:,} KiB", flush=True)
        require(server.process.poll() is None and "exited on signal" not in server.log(), "no process dies")

    (memory_before, descriptors_before), (memory, descriptors) = footprints[ROUNDS // 2], footprints[-1]
    require(memory - memory_before <= ALLOWED_GROWTH_KIB, "memory is flat")
    require(descriptors <= descriptors_before, "the descriptor table has stopped growing")
    require(montlane.served(signing) >= each * ROUNDS, "every handshake is counted")
    print(f"{name}: passed; memory changed by {memory - memory_before:+,} KiB over the second half")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--handshakes", type=int, default=500_000, help="in all: nginx takes 4/5, HAProxy the rest")
    arguments = parser.parse_args()
    for name, fifths in (("nginx", 4), ("haproxy", 1)):
        with tempfile.TemporaryDirectory() as folder:
            soak(name, arguments.handshakes * fifths // 5, Path(folder))


if __name__ == "__main__":
    main()
