"""A folder that stands for a machine with one server, where the commands of docs/operating.md are run as written."""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from harness import (
    BUILD,
    EXAMPLE_ADDRESS,
    PATIENCE,
    SOURCE,
    STOCK,
    Identity,
    adapt_example,
    free_port,
    request,
    run,
    wait_until,
)

PAGE = (SOURCE / "docs" / "operating.md").read_text()
POLICY_CIPHER = "TLS_CHACHA20_POLY1305_SHA256"
POLICY = f"openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\nCiphersuites = {POLICY_CIPHER}\n"

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
NEEDS_TO_LOOK_INTO_SERVERS = pytest.mark.skipif(
    os.geteuid() != 0 and YAMA.exists() and YAMA.read_text() != "0\n", reason="only root may look into a server here"
)


class Host:
    def __init__(self, root: Path, service: str, identity: Identity) -> None:
        self.root, self.service, self.port = root, service, free_port()
        self.client = ssl.create_default_context(cafile=identity.certificate)
        self.env = {
            **STOCK,
            "PATH": f"{root}/usr/bin:{Path(__file__).parent}/stand_ins:{STOCK['PATH']}:/usr/sbin",
            "OPENSSL_CONF": f"{root}/etc/ssl/openssl.cnf",
            "MONTLANE_BUILD": str(BUILD),
            "ROOT": str(root),
            "service": service,
        }
        (root / "run").mkdir()
        (root / "etc/ssl").mkdir(parents=True)
        (root / "etc/ssl/openssl.cnf").write_text(POLICY)
        shutil.copy(identity.certificate, root / "server.crt")
        shutil.copy(identity.key, root / "server.key")
        (root / "server.pem").write_bytes(identity.certificate.read_bytes() + identity.key.read_bytes())
        address = {EXAMPLE_ADDRESS: f"127.0.0.1:{self.port}"}
        as_a_service = {
            "daemon off;": "",
            "pid nginx.pid": "pid run/nginx.pid",
            "worker_processes auto": "worker_processes 2",
        }
        adapt_example("nginx.conf", root, address | as_a_service)
        adapt_example("haproxy.cfg", root, address)

    def shell(self, commands: str) -> str:
        return run("bash", "-e", "-c", commands, env=self.env, cwd=self.root)

    def follow(self, heading: str) -> str:
        """Runs the commands under a heading, with /etc, /run and /usr moved under the root."""
        section = re.search(rf"^#+ {heading}\n(.*?)^#", PAGE, re.MULTILINE | re.DOTALL | re.IGNORECASE)
        assert section, heading
        (commands,) = re.findall(r"```sh\n(.*?)```", section[1], re.DOTALL)
        return self.shell(re.sub(r"(?<![\w/])/(etc|run|usr)/", rf"{self.root}/\1/", commands))

    def master(self) -> str:
        return (self.root / "run" / f"{self.service}.pid").read_text().strip()

    def status(self) -> Any:
        """By the build's own command, which stays when the installed one is removed."""
        command = [str(BUILD / "montlane"), "status", "--json", "--pid", self.master()]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=PATIENCE, check=False).stdout)

    def reload(self) -> None:
        """Follows the page, and waits for the old processes to leave."""
        master = self.master()
        old = Path(f"/proc/{master}/task/{master}/children").read_text().split()
        assert old
        self.follow(f"Reload {self.service}")
        wait_until(lambda: not any(Path("/proc", worker).exists() for worker in old), "the old workers to exit")
        wait_until(lambda: not (self.root / "run/nginx.pid.oldbin").exists(), "the old master to exit")

    def handshake(self) -> None:
        """One request, which must succeed under the system's policy."""
        with (
            socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE) as plain,
            self.client.wrap_socket(plain, server_hostname="localhost") as connection,
        ):
            assert (connection.cipher() or "?")[0] == POLICY_CIPHER
            if request(connection) != b"hello\n":
                raise ConnectionError("the reply was cut short")

    def signatures_for(self, handshakes: int) -> int:
        """How many RSA signatures Montlane counts while there are so many handshakes."""

        def count() -> int:
            rows = self.status()["rows"]
            return sum(row["count"] for row in rows if row["op"] == "rsa_private")

        before = count()
        for _ in range(handshakes):
            self.handshake()
        return count() - before

    @contextmanager
    def under_load(self, *, restarting: bool = False) -> Iterator[None]:
        """No request may fail during the block, but for those that a restart refuses or cuts."""
        failures: list[Exception] = []
        served: list[None] = []
        done = threading.Event()

        def client() -> None:
            while not done.wait(0.002):
                try:
                    self.handshake()
                    served.append(None)
                except AssertionError as failure:
                    failures.append(failure)
                except OSError as failure:
                    if not restarting:
                        failures.append(failure)

        def let_some_pass() -> None:
            enough = len(served) + 5
            wait_until(lambda: failures or len(served) > enough, "requests")

        clients = [threading.Thread(target=client) for _ in range(2)]
        for thread in clients:
            thread.start()
        try:
            let_some_pass()
            yield
            let_some_pass()
        finally:
            done.set()
            for thread in clients:
                thread.join()
        assert not failures
        assert not re.search(r"signal (7|11)|Segmentation|Bus error", (self.root / "server.log").read_text())


@contextmanager
def running_host(root: Path, service: str, identity: Identity) -> Iterator[Host]:
    """The server runs on stock OpenSSL at first."""
    host = Host(root, service, identity)
    try:
        host.shell("systemctl daemon-reload; systemctl restart $service")
        yield host
    finally:
        host.shell("systemctl stop $service")
