"""Runs the montlane command and the openssl program of the same OpenSSL."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from harness import BUILD, PATIENCE, STOCK, quoted

MONTLANE = BUILD / "montlane"
OPENSSL = os.environ.get("OPENSSL", "openssl")
AWKWARD = "a b$c#d\"e'f\\g"

# A system file, and what show_tls_policy prints under it.
SHOWN_POLICY = "0x304 TLS_CHACHA20_POLY1305_SHA256\n"
POLICY = """\
openssl_conf = init
[init]
ssl_conf = ssl
[ssl]
system_default = tls
[tls]
MinProtocol = TLSv1.3
Ciphersuites = TLS_CHACHA20_POLY1305_SHA256
Groups = P-256
"""

# Written by hand, without the system's policy.
BY_HAND = f"""\
openssl_conf = init
[init]
providers = providers
alg_section = algorithms
[algorithms]
default_properties = ?montlane.accel=yes
[providers]
default = default_sect
montlane = montlane_sect
[default_sect]
activate = 1
[montlane_sect]
module = {quoted(BUILD / "montlane.so")}
activate = 1
"""


def attempt(*command: str | Path, config: str | Path | None = None, **more: str) -> subprocess.CompletedProcess[str]:
    env = {**STOCK, **more, **({} if config is None else {"OPENSSL_CONF": str(config)})}
    return subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=PATIENCE, check=False)


def output(*command: str | Path, config: str | Path | None = None, **more: str) -> str:
    done = attempt(*command, config=config, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, newline="")
    return path


def append(path: Path, text: str) -> None:
    write(path, path.read_text() + text)


def generate(base: Path, *options: str) -> Path:
    file = base.with_name("service.cnf")
    output(MONTLANE, "config", "--base", base, "--output", file, *options)
    return file


def status(config: str | Path | None, *options: str) -> Any:
    done = attempt(MONTLANE, "status", "--json", *options, config=config)
    found = json.loads(done.stdout)
    assert done.returncode == (0 if found["active"] else 1)
    return found


def keeps_policy(config: Path) -> bool:
    return output(BUILD / "show_tls_policy", config=config) == SHOWN_POLICY


def use_rsa(key: Path) -> list[str | Path]:
    """A command that makes one signature."""
    return [BUILD / "sign_and_wait", key]


def signatures(folder: Path) -> int:
    rows = json.loads(output(MONTLANE, "stats", folder, "--json"))["rows"]
    return sum(row["count"] for row in rows if row["op"] == "rsa_private")
