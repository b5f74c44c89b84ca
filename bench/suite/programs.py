"""Runs the programs that are timed. Each function yields the cells of its interfaces that the filter wants."""

from __future__ import annotations

import json
import resource
import subprocess
import time
from collections.abc import Iterator
from itertools import pairwise

from cells import Cell, Setup, Spread, handshakes, harness

SECONDS_A_CELL = 0.15
SECONDS_A_SERVER = 2
STARTS = 40
SPEED_ROUNDS = 3

SPEED_ALGORITHMS = {
    "RSA-2048 sign": "rsa2048",
    "RSA-3072 sign": "rsa3072",
    "RSA-4096 sign": "rsa4096",
    "P-256 sign": "ecdsap256",
    "P-256 derive": "ecdhp256",
    "X25519 derive": "ecdhx25519",
}

COMMANDS = {
    "no-key version": "version",
    "no-key digest": "dgst -sha256 openssl.cnf",
    "P-256 generate": "genpkey -algorithm EC -pkeyopt group:P-256",
    "P-521 generate": "genpkey -algorithm EC -pkeyopt group:P-521",
    "X25519 generate": "genpkey -algorithm X25519",
}
KEY_COMMANDS = {
    "sign": "dgst -sha256 -sign {key} openssl.cnf",
    "check a certificate": "verify -check_ss_sig -trusted {certificate} {certificate}",
}
COMMAND_KEYS = {"RSA-2048": "rsa:2048", "P-256": "P-256", "P-521": "P-521"}

SERVER_CASES = {
    "nginx RSA-2048 handshake": "rsa2048",
    "nginx RSA-4096 handshake": "rsa4096",
    "nginx P-256 handshake": "p256",
    "nginx P-384 handshake": "p384",
    "nginx RSA-2048 TLS 1.2 handshake": "tls12",
    "nginx P-256 TLS 1.2 resumption": "resumed12",
    "HAProxy RSA-2048 handshake x64": "haproxy",
}


def in_process(setup: Setup) -> Iterator[Cell]:
    """EVP, ASYNC jobs and the library."""
    seconds = str(SECONDS_A_CELL * setup.effort)
    command = [str(harness.BUILD / "bench_suite"), setup.montlane["OPENSSL_CONF"], setup.filter, seconds, setup.backend]
    with subprocess.Popen(command, env=setup.stock, stdout=subprocess.PIPE) as program:
        for line in program.stdout or ():
            sides = json.loads(line)
            yield Cell(sides.pop("name"), **{side: Spread(*times) for side, times in sides.items()})
    if program.returncode:
        raise RuntimeError(f"bench_suite exited with {program.returncode}")


def first_speed_result(setup: Setup, env: harness.Environment, *arguments: str) -> float:
    """Microseconds an operation. The command would go on to time others, so it is ended."""
    command = [setup.openssl, "speed", "-mr", "-elapsed", "-seconds", "1", *arguments]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as speed:
        result = next((line for line in speed.stderr or () if line.startswith("+R")), None)
        speed.kill()
    if not result:
        raise RuntimeError(f"{' '.join(command)} gave no result")
    _, count, *_, seconds = result.split(":")
    return 1e6 * float(seconds) / int(count)


def openssl_speed(setup: Setup) -> Iterator[Cell]:
    """Stock runs without jobs, which only cost it time."""
    for title, algorithm in SPEED_ALGORITHMS.items():
        variants = {f"speed {title}": [], f"speed {title} x16": ["-async_jobs", "16"]}
        ours: dict[str, list[float]] = {name: [] for name in variants if setup.wants(name)}
        stock = []
        for _ in range(max(2, round(SPEED_ROUNDS * setup.effort)) if ours else 0):
            stock.append(first_speed_result(setup, setup.stock, algorithm))
            for name, times in ours.items():
                times.append(first_speed_result(setup, setup.montlane, *variants[name], algorithm))
        yield from (Cell(name, Spread.of(stock), Spread.of(times)) for name, times in ours.items())


def children_cpu_microseconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e6 * (used.ru_utime + used.ru_stime)


def time_command(setup: Setup, name: str, arguments: str) -> Cell:
    readings = [children_cpu_microseconds()]
    for env in [setup.stock, setup.montlane] * max(2, round(STARTS * setup.effort)):
        command = [setup.openssl, *arguments.split()]
        subprocess.run(command, env=env, cwd=setup.folder, stdout=subprocess.DEVNULL, check=True)
        readings.append(children_cpu_microseconds())
    times = [after - before for before, after in pairwise(readings)]
    return Cell(name, Spread.of(times[::2]), Spread.of(times[1::2]))


def processes(setup: Setup) -> Iterator[Cell]:
    """The CPU time of a whole `openssl` command that does one thing."""
    commands = dict(COMMANDS)
    for title, kind in COMMAND_KEYS.items():
        identity = harness.Identity.make(setup.folder, kind)
        for operation, arguments in KEY_COMMANDS.items():
            files = {"key": identity.key.name, "certificate": identity.certificate.name}
            commands[f"{title} {operation}"] = arguments.format(**files)
    for title, arguments in commands.items():
        if setup.wants(name := f"process {title}"):
            yield time_command(setup, name, arguments)


def servers(setup: Setup) -> Iterator[Cell]:
    """A worker's CPU time for one connection, with no HelloRetryRequest."""
    for name in filter(setup.wants, SERVER_CASES):
        case = handshakes.CASES[SERVER_CASES[name]]
        folder = setup.folder / SERVER_CASES[name]
        montlane = harness.Montlane(folder, backend=setup.backend)
        identity = harness.Identity.make(folder, case.key)
        with (
            handshakes.start(case, folder / "stock", identity, setup.stock) as stock,
            handshakes.start(case, folder / "montlane", identity, {**montlane.env, **setup.loader}) as ours,
        ):
            deadline = time.monotonic() + SECONDS_A_SERVER * setup.effort
            while time.monotonic() < deadline or len(ours.cpu) < 3:
                for contender in (stock, ours):
                    contender.take_turn(case, ["-j", str(case.at_once)], setup.montlane)
        if not montlane.rows():
            raise RuntimeError(f"{name}: Montlane counted nothing")
        yield Cell(name, Spread.of(stock.cpu), Spread.of(ours.cpu))


PROGRAMS = (in_process, processes, openssl_speed, servers)
