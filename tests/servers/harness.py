"""Keys, certificates and real servers on loopback, with or without Montlane. Tests and benchmarks share it."""

from __future__ import annotations

import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MONTLANE_BUILD", SOURCE / "build")).resolve()
PATIENCE = 60  # seconds
EXAMPLE_ADDRESS = "127.0.0.1:8443"

Environment = Mapping[str, str]
STOCK: Environment = {name: value for name, value in os.environ.items() if name != "OPENSSL_CONF"}


def program(name: str) -> str:
    """The path of a program. Debian keeps servers in /usr/sbin, which is not on every user's PATH."""
    return shutil.which(name) or f"/usr/sbin/{name}"


def run(*command: str | Path, env: Environment = STOCK, cwd: Path | None = None, stdin: str = "") -> str:
    """Runs a command that must succeed, and returns its output."""
    done = subprocess.run(
        command, env=env, cwd=cwd, input=stdin, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.02)


def quoted(text: str | Path) -> str:
    """A value for openssl.cnf."""
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


class Montlane:
    """The build's configuration with counters of its own in `folder`, and any other settings."""

    def __init__(self, folder: Path, **settings: str) -> None:
        self.stats_dir = folder / "stats"
        self.stats_dir.mkdir(parents=True)
        self.config = folder / "openssl.cnf"
        lines = [f".include {quoted(BUILD / 'openssl.cnf')}", "[montlane_sect]"]
        lines += [f"{key} = {quoted(value)}" for key, value in {"stats_dir": str(self.stats_dir), **settings}.items()]
        self.config.write_text("\n".join(lines) + "\n")
        self.env: Environment = {**STOCK, "OPENSSL_CONF": str(self.config)}

    def status(self, *options: str) -> dict[str, Any]:
        """What `montlane status` finds, active or not."""
        command = [str(BUILD / "montlane"), "status", "--json", *options]
        return dict(json.loads(subprocess.run(command, env=self.env, capture_output=True, check=False).stdout))

    def rows(self, **where: object) -> list[dict[str, Any]]:
        """The counters whose fields match, as in rows(op="ecdh", bits=256)."""
        rows = json.loads(run(BUILD / "montlane", "stats", self.stats_dir, "--json"))["rows"]
        return [row for row in rows if all(row[field] == value for field, value in where.items())]

    def served(self, op: str, **where: object) -> int:
        return sum(row["count"] for row in self.rows(op=op, **where) if row["backend"] != "delegated")

    def delegated(self, op: str, **where: object) -> int:
        return sum(row["count"] for row in self.rows(op=op, backend="delegated", **where))


@dataclass(frozen=True)
class Identity:
    """A self-signed certificate for localhost, and its key."""

    certificate: Path
    key: Path

    @staticmethod
    def make(folder: Path, kind: str) -> Identity:
        """`kind` is a curve such as P-256, or rsa:BITS."""
        stem = kind.replace(":", "")
        made = Identity(folder / f"{stem}.crt", folder / f"{stem}.key")
        key = [kind] if kind.startswith("rsa") else ["ec", "-pkeyopt", f"ec_paramgen_curve:{kind}"]
        names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
        run("openssl", "req", "-x509", "-noenc", "-newkey", *key, *names, "-keyout", made.key, "-out", made.certificate)
        return made


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    pid: int  # of the master process, which leads the server's process group
    port: int
    folder: Path
    identity: Identity

    def log(self) -> str:
        return (self.folder / "server.log").read_text()

    def workers(self, master: int | None = None) -> list[int]:
        """The children of the master process."""
        return [pid for pid in processes_in_group(self.pid) if status(pid, "PPid") == str(master or self.pid)]

    def reload(self) -> None:
        """Has a master with one worker read its configuration again, and waits for the old worker to exit."""
        old = self.workers()
        os.kill(self.pid, signal.SIGHUP)
        wait_until(lambda: len(now := self.workers()) == 1 and now != old, "the old worker to exit")

    def client_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.identity.certificate)

    def connect(self, context: ssl.SSLContext | None = None, session: ssl.SSLSession | None = None) -> ssl.SSLSocket:
        plain = socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)
        return (context or self.client_context()).wrap_socket(plain, server_hostname="localhost", session=session)

    def get(self, context: ssl.SSLContext | None = None) -> bytes:
        """One full handshake and one request. Returns the body."""
        with self.connect(context) as connection:
            return request(connection)


def request(connection: ssl.SSLSocket) -> bytes:
    connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
    with connection.makefile("rb") as reply:
        return reply.read().partition(b"\r\n\r\n")[2]


def status(pid: int, field: str) -> str:
    """The first word of a field of /proc/PID/status, or nothing if the process is gone."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(f"{field}:"):
                return line.split()[1]
    return ""


def processes_in_group(leader: int) -> list[int]:
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(int(entry.name)) == leader and status(int(entry.name), "State") not in ("", "Z"):
                found.append(int(entry.name))
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: Sequence[str], port: int, folder: Path, identity: Identity, env: Environment) -> Iterator[Server]:
    """Runs a server in a process group of its own, from when it listens on `port` to the end of the block."""
    with (folder / "server.log").open("wb") as log:
        process = subprocess.Popen(
            command, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    server = Server(process, process.pid, port, folder, identity)

    def listening() -> bool:
        if process.poll():
            raise RuntimeError(f"{command[0]} exited with {process.returncode}:\n{server.log()}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(listening, f"{command[0]} to listen")
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        process.wait()


def adapt_example(name: str, folder: Path, edits: Mapping[str, str]) -> None:
    """Copies an example from config/ to `folder`. Each edit must find its text."""
    text = (SOURCE / "config" / name).read_text()
    for old, new in edits.items():
        if old not in text:
            raise ValueError(f"config/{name} lacks {old!r}")
        text = text.replace(old, new)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


@contextmanager
def nginx(
    folder: Path,
    identity: Identity,
    env: Environment = STOCK,
    *,
    directives: str = "",
    workers: int = 1,
    daemon: bool = False,
) -> Iterator[Server]:
    """config/nginx.conf, with `directives` added to its server block. Only a daemon can upgrade its binary."""
    port = free_port()
    edits = {
        f"{EXAMPLE_ADDRESS} ssl;": f"127.0.0.1:{port} ssl; {directives}",
        "worker_processes auto": f"worker_processes {workers}",
        "daemon off": "daemon on" if daemon else "daemon off",
    }
    adapt_example("nginx.conf", folder, edits)
    shutil.copy(identity.certificate, folder / "server.crt")
    shutil.copy(identity.key, folder / "server.key")
    with serving([program("nginx"), "-p", str(folder), "-c", "nginx.conf"], port, folder, identity, env) as server:
        if daemon:
            pid_file = folder / "nginx.pid"
            wait_until(lambda: pid_file.exists() and pid_file.read_text(), "nginx's pid file")
            server.pid = int(pid_file.read_text())
        wait_until(lambda: len(server.workers()) == workers, "nginx's workers")
        yield server


@contextmanager
def haproxy(
    folder: Path,
    identity: Identity,
    env: Environment = STOCK,
    *,
    bind_options: str = "",
    global_lines: Sequence[str] = ("nbthread 1",),
    asynchronous: bool = True,
) -> Iterator[Server]:
    """config/haproxy.cfg, with `bind_options` added to its bind line and `global_lines` to its global section."""
    port = free_port()
    edits = {
        f"{EXAMPLE_ADDRESS} ssl crt server.pem": f"127.0.0.1:{port} ssl crt server.pem {bind_options}",
        "ssl-mode-async": "\n    ".join([*global_lines, "ssl-mode-async" if asynchronous else ""]),
    }
    adapt_example("haproxy.cfg", folder, edits)
    (folder / "server.pem").write_bytes(identity.certificate.read_bytes() + identity.key.read_bytes())
    with serving([program("haproxy"), "-f", "haproxy.cfg"], port, folder, identity, env) as server:
        yield server
