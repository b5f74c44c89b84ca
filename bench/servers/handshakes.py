#!/usr/bin/env python3
"""Server CPU time per handshake: one stock worker and one with Montlane, loaded in alternating turns on loopback."""

from __future__ import annotations

import argparse
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from load import TLS13_CIPHER, client_command, harness

BULK_BYTES = 16 << 20


@dataclass(frozen=True)
class Case:
    title: str
    key: str
    group: str
    cipher: str = TLS13_CIPHER
    server: str = "nginx"
    turn: int = 160  # connections in one turn
    at_once: int = 16
    options: tuple[str, ...] = ()


CASES = {
    "rsa2048": Case("nginx, TLS 1.3, RSA-2048, X25519", "rsa:2048", "x25519"),
    "rsa4096": Case("nginx, TLS 1.3, RSA-4096, X25519", "rsa:4096", "x25519", turn=48),
    "p256": Case("nginx, TLS 1.3, ECDSA P-256, P-256", "P-256", "secp256r1"),
    "x25519": Case("nginx, TLS 1.3, ECDSA P-256, X25519", "P-256", "x25519"),
    "p384": Case("nginx, TLS 1.3, ECDSA P-384, P-384", "P-384", "secp384r1", turn=48),
    "tls12": Case("nginx, TLS 1.2, ECDHE-RSA-2048, P-256", "rsa:2048", "secp256r1", "ECDHE-RSA-AES256-GCM-SHA384"),
    "haproxy": Case(
        "HAProxy async, TLS 1.3, RSA-2048, 64 at once",
        "rsa:2048",
        "x25519",
        server="haproxy",
        turn=384,
        at_once=64,
    ),
    "resumed": Case("nginx, TLS 1.3 resumed, X25519", "P-256", "x25519", options=("-r",)),
    "resumed12": Case(
        "nginx, TLS 1.2 resumed", "P-256", "secp256r1", "ECDHE-ECDSA-AES256-GCM-SHA384", turn=480, options=("-r",)
    ),
    "latency": Case("nginx, TLS 1.3, ECDSA P-256, X25519, one client", "P-256", "x25519", at_once=1),
    "bulk": Case("nginx, TLS 1.3, 16 MiB a connection", "P-256", "x25519", turn=4, at_once=1, options=("-u", "/bulk")),
}


@dataclass
class Contender:
    server: harness.Server
    pid: int  # the process that serves
    cpu: list[float] = field(default_factory=list)  # microseconds a connection, turn by turn
    latency: list[float] = field(default_factory=list)

    def cpu_microseconds(self) -> float:
        tasks = Path(f"/proc/{self.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1000

    def take_turn(self, case: Case, options: list[str], client_env: harness.Environment) -> None:
        before = self.cpu_microseconds()
        command = client_command(self.server.port, case.turn, case.cipher, case.group, *case.options, *options)
        self.latency.append(float(harness.run(*command, env=client_env)))
        self.cpu.append((self.cpu_microseconds() - before) / case.turn)


@contextmanager
def start(case: Case, folder: Path, identity: harness.Identity, env: harness.Environment) -> Iterator[Contender]:
    curve = {"x25519": "X25519", "secp256r1": "prime256v1"}.get(case.group, case.group)
    if case.server == "haproxy":
        with harness.haproxy(folder, identity, env, bind_options=f"curves {curve}") as server:
            yield Contender(server, server.pid)
        return
    with harness.nginx(folder, identity, env, directives=f"ssl_ecdh_curve {curve}; root .;") as server:
        with (folder / "bulk").open("wb") as bulk:
            bulk.truncate(BULK_BYTES)
        yield Contender(server, server.workers()[0])


@contextmanager
def profiling(pid: int, data: Path) -> Iterator[None]:
    """Prints where the process spent its time in the block, by library."""
    with subprocess.Popen(["perf", "record", "-q", "-e", "cpu-clock", "-p", str(pid), "-o", data]) as perf:
        try:
            yield
        finally:
            perf.send_signal(signal.SIGINT)
    report = harness.run("perf", "report", "-q", "-i", data, "--sort", "dso", "--percent-limit", "1")
    print("where Montlane's server spent its time:", *report.split(), file=sys.stderr)


def paired_ratio(stock: list[float], ours: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(stock, ours, strict=True))


def measure(case: Case, folder: Path, arguments: argparse.Namespace) -> str:
    identity = harness.Identity.make(folder, case.key)
    montlane = harness.Montlane(folder / "settings", **dict(setting.split("=", 1) for setting in arguments.set))
    client_env = harness.Montlane(folder / "client").env  # the same for both; it leaves more of the machine idle
    options = ["-j", str(arguments.at_once or case.at_once)]
    options += [] if arguments.no_retry or case.group == "secp384r1" else ["-f", "secp384r1"]
    with (
        start(case, folder / "stock", identity, harness.STOCK) as stock,
        start(case, folder / "montlane", identity, montlane.env) as ours,
        profiling(ours.pid, folder / "perf.data") if arguments.profile else nullcontext(),
    ):
        deadline = time.monotonic() + arguments.seconds
        while time.monotonic() < deadline or len(ours.cpu) < 3:
            for contender in (stock, ours):
                contender.take_turn(case, options, client_env)
    backends = ", ".join(sorted({row["backend"] for row in montlane.rows()}))
    if not backends:
        raise SystemExit(f"{case.title}: Montlane counted nothing")
    cpu = " | ".join(f"{statistics.median(contender.cpu):,.0f}" for contender in (stock, ours))
    ratios = f"{paired_ratio(stock.cpu, ours.cpu):.2f}x | {paired_ratio(stock.latency, ours.latency):.2f}x"
    return f"| {case.title} | {cpu} | {ratios} | {backends} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default: all")
    parser.add_argument("--seconds", type=float, default=4, help="for each case")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of Montlane's")
    parser.add_argument("--at-once", type=int, help="connections; default: 16, or as the case says")
    parser.add_argument("--no-retry", action="store_true", help="send the right key share first: no HelloRetryRequest")
    parser.add_argument("--profile", action="store_true", help="sample Montlane's server with perf, which slows it")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    print("| Case | Stock, CPU us | Montlane, CPU us | Per CPU second | Handshake latency | Served by |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")
    for name in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o711)  # nginx's workers read the bulk file as another user
            print(measure(CASES[name], Path(folder), arguments), flush=True)


if __name__ == "__main__":
    main()
