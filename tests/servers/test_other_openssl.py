"""Under an OpenSSL that it was not built for, Montlane works, or stands aside and says why.

MONTLANE_OTHER_OPENSSL names the prefix of another installation.
"""

import os
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, free_port, run, serving


def assert_stands_aside(montlane, pid):
    found = montlane.status("--pid", str(pid))
    assert not found["active"]
    assert "libcrypto" in " ".join(found["problems"])
    assert not montlane.rows()


def test_a_host_with_its_own_libcrypto(montlane):
    host = BUILD / "own_libcrypto"
    if not host.exists():
        pytest.skip("there is no static libcrypto to link with")
    with subprocess.Popen(
        [host], env=montlane.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout
        assert process.stdout.readline() == "default\n"
        assert_stands_aside(montlane, process.pid)
    assert process.returncode == 0


@pytest.mark.parametrize(("key", "op"), [("rsa:2048", "rsa_private"), ("P-256", "ecdsa_sign")])
def test_openssl_upgraded_under_the_module(key, op, tmp_path, identity, serving_montlane):
    if "MONTLANE_OTHER_OPENSSL" not in os.environ:
        pytest.skip("MONTLANE_OTHER_OPENSSL is not set")
    openssl = str(Path(os.environ["MONTLANE_OTHER_OPENSSL"]) / "bin" / "openssl")
    port, ours = free_port(), identity(key)
    address, group = f"127.0.0.1:{port}", ["-groups", "X25519MLKEM768"]
    command = [openssl, "s_server", "-www", "-accept", address, "-cert", ours.certificate, "-key", ours.key, *group]
    with serving(command, port, tmp_path, ours, serving_montlane.env) as server:
        checks = ["-CAfile", ours.certificate, "-verify_return_error"]
        assert "X25519MLKEM768" in run(openssl, "s_client", "-connect", address, *checks, *group)
        if run(openssl, "version").startswith("OpenSSL 3."):
            assert (serving_montlane.served(op), serving_montlane.served("x25519")) == (1, 2)
        else:
            assert_stands_aside(serving_montlane, server.process.pid)
