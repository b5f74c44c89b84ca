"""What the server benchmarks share: the tests' harness, and the client that makes the load."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "servers"))

import harness

__all__ = ["TLS13_CIPHER", "client_command", "harness"]

TLS13_CIPHER = "TLS_AES_256_GCM_SHA384"


def client_command(port: int, count: int, cipher: str, group: str, *options: str) -> list[str]:
    client = harness.BUILD / "bench_tls_load"
    return [str(client), "-p", str(port), "-n", str(count), "-c", cipher, "-g", group, *options]
