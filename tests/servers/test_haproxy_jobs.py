"""HAProxy in ssl-mode-async: batches, clients that leave, generated certificates and a shortage of descriptors."""

import json
import os
import re
import resource
import signal
import socket
import ssl
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE, Montlane, haproxy, request, run, status, wait_until

CLIENTS = 24


@pytest.fixture
def montlane(tmp_path, request):
    """The backend is named, so that it serves on any machine."""
    best = json.loads(run(BUILD / "montlane", "status", "--json", env=Montlane(tmp_path / "probe").env))["backend"]
    backend = getattr(request, "param", "portable" if best == "delegated" else best)
    return Montlane(tmp_path / "montlane", backend=backend)


@pytest.fixture
def env(montlane, tmp_path):
    """A module built with AddressSanitizer needs its runtime loaded first. Any report fails the test."""
    runtime = re.search(r"=> (\S*libasan\S*)", run("ldd", BUILD / "montlane.so"))
    options = f"detect_leaks=0:log_path={tmp_path / 'sanitizer'}"
    yield {**montlane.env, "LD_PRELOAD": runtime[1], "ASAN_OPTIONS": options} if runtime else montlane.env
    for report in tmp_path.glob("sanitizer.*"):
        assert "ERROR" not in report.read_text()


@contextmanager
def stopped(server):
    """Whatever clients do meanwhile reaches one turn of the server's event loop."""
    os.kill(server.process.pid, signal.SIGSTOP)
    wait_until(lambda: status(server.process.pid, "State") == "T", "HAProxy to stop")
    try:
        yield
    finally:
        os.kill(server.process.pid, signal.SIGCONT)


def say_hello(server, context, name="localhost"):
    plain = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
    connection = context.wrap_socket(plain, server_hostname=name, do_handshake_on_connect=False)
    connection.setblocking(False)
    with pytest.raises(ssl.SSLWantReadError):
        connection.do_handshake()
    connection.settimeout(PATIENCE)
    return connection


def finish(connection):
    with connection:
        connection.do_handshake()
        assert request(connection) == b"hello\n"


def crowd(server, context, names=("localhost",) * CLIENTS):
    with stopped(server):
        connections = [say_hello(server, context, name) for name in names]
    for connection in connections:
        finish(connection)


def descriptors(server):
    return list(Path(f"/proc/{server.process.pid}/fd").iterdir())


def abandoned_jobs(montlane):
    programs = json.loads(run(BUILD / "montlane", "stats", montlane.stats_dir, "--json"))["programs"]
    return sum(program["job_abandoned"] for program in programs)


@pytest.mark.parametrize(("kind", "op"), [("rsa:2048", "rsa_private"), ("P-256", "ecdsa_sign")])
def test_handshakes_that_arrive_together_are_batched(tmp_path, identity, montlane, env, kind, op):
    with haproxy(tmp_path / "haproxy", identity(kind), env) as server:
        assert server.get() == b"hello\n"
        assert montlane.served(op, mode="single") == 1
        crowd(server, server.client_context())
    assert montlane.served(op) == 1 + CLIENTS
    assert montlane.served(op, mode="batch") >= CLIENTS // 2
    assert montlane.served("x25519", mode="batch") + montlane.served("ecdh", mode="batch") >= CLIENTS // 2


def test_threads_share_a_long_key(tmp_path, identity, montlane, env):
    with haproxy(tmp_path / "haproxy", identity("rsa:4096"), env, global_lines=["nbthread 3"]) as server:
        context = server.client_context()
        with ThreadPoolExecutor(6) as clients:
            assert set(clients.map(server.get, [context] * CLIENTS)) == {b"hello\n"}
    assert montlane.served("rsa_private") == CLIENTS


@pytest.mark.parametrize("montlane", ["portable"], indirect=True)
def test_clients_leave_while_their_jobs_are_paused(tmp_path, identity, montlane, env):
    """HAProxy drops a job only if the reset arrives between two of its pauses, so the slowest backend serves."""
    with haproxy(tmp_path / "haproxy", identity("rsa:2048"), env) as server:
        context = server.client_context()

        def some_jobs_were_dropped():
            with stopped(server):
                connections = [say_hello(server, context) for _ in range(CLIENTS)]
            for connection in connections[::2]:
                time.sleep(0.002)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                connection.close()
            for connection in connections[1::2]:
                finish(connection)
            return abandoned_jobs(montlane) >= 3

        assert server.get() == b"hello\n"
        idle = len(descriptors(server))
        wait_until(some_jobs_were_dropped, "HAProxy to drop paused jobs")
        wait_until(lambda: len(descriptors(server)) <= idle, "their descriptors to be closed")
        assert server.get() == b"hello\n"


@pytest.mark.parametrize("authority", ["rsa:2048", "P-256"])
def test_certificates_are_generated_without_a_deadlock(tmp_path, identity, montlane, env, authority):
    signer, bundle = identity(authority), tmp_path / "authority.pem"
    bundle.write_bytes(signer.certificate.read_bytes() + signer.key.read_bytes())
    lines = ["nbthread 2", "tune.ssl.default-dh-param 2048"]  # HAProxy 2.6 fails on its default of 1024
    options = f"generate-certificates ca-sign-file '{bundle}'"
    with haproxy(tmp_path / "haproxy", identity("rsa:2048"), env, bind_options=options, global_lines=lines) as server:
        context = ssl.create_default_context(cafile=signer.certificate)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        crowd(server, context, [f"site{i}.test" for i in range(CLIENTS)])
    assert montlane.served("rsa_private") + montlane.served("ecdsa_sign") == 2 * CLIENTS


def accepted(server, client):
    """Whether the server holds the other end of the client's connection."""
    ends = f":{server.port:04X} 0100007F:{client.getsockname()[1]:04X} "
    lines = Path(f"/proc/{server.process.pid}/net/tcp").read_text().splitlines()
    return any(ends in line and line.split()[9] != "0" for line in lines)


def test_a_handshake_completes_with_no_descriptor_to_pause_on(tmp_path, identity, montlane, env):
    with haproxy(tmp_path / "haproxy", identity("rsa:2048"), env) as server, socket.socket() as plain:
        plain.settimeout(PATIENCE)
        plain.connect(("127.0.0.1", server.port))
        wait_until(lambda: accepted(server, plain), "HAProxy to accept")
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (0, limits[1]))
        finish(server.client_context().wrap_socket(plain, server_hostname="localhost"))
    assert montlane.served("rsa_private", mode="single") == 1
