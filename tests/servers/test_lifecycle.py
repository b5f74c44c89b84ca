"""Servers that fork, drop privileges, reload, replace themselves and sandbox their children."""

import concurrent.futures
import contextlib
import getpass
import os
import pwd
import shlex
import signal
import threading
from pathlib import Path

import pytest
from harness import haproxy, nginx, processes_in_group, program, run, status, wait_until

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user and enter a chroot")


@as_root
def test_nginx_workers_of_another_user_are_counted(tmp_path, identity, serving_montlane):
    with nginx(tmp_path, identity("rsa:2048"), serving_montlane.env, workers=2) as server:
        wait_until(lambda: all(status(pid, "Uid") != "0" for pid in server.workers()), "the workers to change user")
        assert [server.get() for _ in range(4)] == [b"hello\n"] * 4
    assert serving_montlane.served("rsa_private") == 4


@as_root
def test_haproxy_worker_in_a_chroot_is_counted(tmp_path, identity, serving_montlane):
    jail = tmp_path / "jail"
    jail.mkdir()
    lines = ["master-worker", "nbthread 2", f"chroot '{jail}'", "user nobody"]
    with haproxy(tmp_path, identity("rsa:2048"), serving_montlane.env, global_lines=lines) as server:
        assert [server.get() for _ in range(4)] == [b"hello\n"] * 4
        (worker,) = server.workers()
        assert int(status(worker, "Uid")) == pwd.getpwnam("nobody").pw_uid
        with contextlib.suppress(PermissionError):  # a container's root may not look into another user's process
            assert Path(f"/proc/{worker}/root").samefile(jail)
    assert serving_montlane.served("rsa_private") == 4


@contextlib.contextmanager
def steady_load(server):
    """Makes requests until the block ends, and fails if any does. Yields the list of replies."""
    replies, enough = [], threading.Event()
    context = server.client_context()

    def ask():
        while not enough.is_set():
            replies.append(server.get(context))

    with concurrent.futures.ThreadPoolExecutor() as pool:
        clients = [pool.submit(ask) for _ in range(2)]
        try:
            yield replies
        finally:
            enough.set()
        for client in clients:
            client.result()


def test_nginx_reloads_and_upgrades_under_load(tmp_path, identity, serving_montlane):
    with nginx(tmp_path, identity("rsa:2048"), serving_montlane.env, daemon=True) as server:
        master = server.pid

        def reload_and_measure(times):
            for _ in range(times):
                server.reload()
            return int(status(master, "RssAnon"))

        with steady_load(server) as replies:
            warm_kib = reload_and_measure(3)
            assert reload_and_measure(5) - warm_kib <= 128

            (old_worker,) = server.workers()
            os.kill(master, signal.SIGUSR2)
            wait_until(lambda: len(server.workers()) == 2, "the new master")
            (new_master,) = set(server.workers()) - {old_worker}
            wait_until(lambda: server.workers(new_master), "the new master's worker")
            os.kill(master, signal.SIGQUIT)
            wait_until(lambda: master not in processes_in_group(master), "the old master to exit")
            assert server.get() == b"hello\n"
        assert "exited on signal" not in server.log()
    assert set(replies) == {b"hello\n"}
    assert serving_montlane.served("rsa_private") == len(replies) + 1


@pytest.mark.parametrize(
    ("key", "exchange"), [("rsa", "diffie-hellman-group14-sha256"), ("ecdsa", "ecdh-sha2-nistp256")]
)
def test_ssh_login_through_the_sandbox(key, exchange, tmp_path, montlane):
    """sshd serves one connection over a pipe, so nothing listens."""
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)  # its chroot, which the service's unit would make
    secret, log = tmp_path / "key", tmp_path / "sshd.log"
    run("ssh-keygen", "-q", "-N", "", "-t", key, "-b", "2048" if key == "rsa" else "256", "-f", secret)
    settings = [f"AuthorizedKeysFile={secret}.pub", "StrictModes=no", "UsePAM=yes", "LogLevel=DEBUG3"]
    server = ["env", f"OPENSSL_CONF={montlane.config}", program("sshd"), "-i", "-f", os.devnull, "-h", str(secret)]
    server += ["-E", str(log), *(f"-o{setting}" for setting in settings)]
    options = [f"ProxyCommand={shlex.join(server)}", f"KexAlgorithms={exchange}", "BatchMode=yes", "IdentitiesOnly=yes"]
    options += ["IdentityAgent=none", "StrictHostKeyChecking=no", f"UserKnownHostsFile={tmp_path / 'known_hosts'}"]
    client = ["ssh", "-F", os.devnull, "-i", secret, *(f"-o{option}" for option in options)]
    assert run(*client, f"{getpass.getuser()}@localhost", "echo hello").endswith("hello\n")
    assert "attaching seccomp filter" in log.read_text()
    assert any("sshd" in path.name for path in montlane.stats_dir.iterdir()), "sshd did not load the provider"
