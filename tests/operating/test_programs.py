"""Keeps the table "Who gains" in docs/operating.md true. .ci/stages/programs provides the programs."""

import os
import re
import socket
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import PATIENCE, STOCK, Montlane, free_port, haproxy, nginx, program, run, serving
from host import PAGE

UNPACKED = Path(os.environ.get("MONTLANE_PROGRAMS", "/"))
TABLE = dict(re.findall(r"^\| (.+?) \| (yes|no) \|", PAGE, re.MULTILINE))
USES: dict[str, Callable[..., None]] = {}


def use_of(name):
    return lambda function: USES.setdefault(name, function)


@use_of("nginx")
def use_nginx(folder, identity, env):
    with nginx(folder, identity, env) as server:
        assert server.get() == b"hello\n"


@use_of("HAProxy")
def use_haproxy(folder, identity, env):
    with haproxy(folder, identity, env) as server:
        assert server.get() == b"hello\n"


@use_of("Apache")
def use_apache(folder, identity, env):
    port = free_port()
    modules = [
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so"
        for name in ("mpm_event", "authz_core", "ssl")
    ]
    lines = [*modules, "ServerName localhost", f"Listen 127.0.0.1:{port}", "User nobody", "Group nogroup"]
    lines += ["PidFile httpd.pid", "DefaultRuntimeDir .", "ErrorLog server.log", "DocumentRoot .", "SSLEngine on"]
    lines += [f"SSLCertificateFile {identity.certificate}", f"SSLCertificateKeyFile {identity.key}"]
    (folder / "httpd.conf").write_text("\n".join(lines) + "\n")
    command = [program("apache2"), "-d", str(folder), "-f", "httpd.conf", "-DFOREGROUND"]
    with serving(command, port, folder, identity, env) as server:
        assert server.get()


@use_of("stunnel")
def use_stunnel(folder, identity, env):
    port = free_port()
    lines = ["foreground = yes", "syslog = no", "[hello]", f"accept = 127.0.0.1:{port}", "exec = /bin/cat"]
    lines += [f"cert = {identity.certificate}", f"key = {identity.key}"]
    (folder / "stunnel.conf").write_text("\n".join(lines) + "\n")
    command = [str(UNPACKED / "usr/bin/stunnel4"), "stunnel.conf"]
    with serving(command, port, folder, identity, env) as server, server.connect() as connection:
        connection.sendall(b"echo")
        assert connection.recv(4) == b"echo"


@use_of("PostgreSQL")
def use_postgresql(folder, identity, env):
    port = free_port()
    (programs,) = UNPACKED.glob("usr/lib/postgresql/*/bin")
    # It refuses to run as root.
    user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if os.geteuid() == 0 else []
    run(*user, programs / "initdb", "--no-sync", "--no-locale", "--auth=reject", "data", cwd=folder)
    for name, source in (("server.crt", identity.certificate), ("server.key", identity.key)):
        run(*user, "install", "-m", "600", "/dev/null", folder / "data" / name)
        (folder / "data" / name).write_bytes(source.read_bytes())
    command = [*user, str(programs / "postgres"), "-D", "data", "-l", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
    with serving(command, port, folder, identity, env) as server:
        with socket.create_connection(("127.0.0.1", port), timeout=PATIENCE) as plain:
            plain.sendall(struct.pack("!II", 8, 80877103))  # SSLRequest
            assert plain.recv(1) == b"S"
            server.client_context().wrap_socket(plain, server_hostname="localhost").close()
        server.process.terminate()  # so that it frees its shared memory
        server.process.wait(PATIENCE)


@use_of("curl")
def use_curl(folder, identity, env):
    with nginx(folder, identity) as server:
        url = f"https://127.0.0.1:{server.port}/"
        assert run("curl", "--silent", "--noproxy", "*", "--cacert", identity.certificate, url, env=env) == "hello\n"


@use_of("Python's `ssl`")
def use_python(folder, identity, env):
    with nginx(folder, identity) as server:
        script = f"import ssl; print(ssl.get_server_certificate(('127.0.0.1', {server.port})), end='')"
        assert run("/usr/bin/python3", "-c", script, env=env) == identity.certificate.read_text()


@use_of("BIND's `dnssec-signzone`")
def use_bind(folder, identity, env):
    (folder / "zone").write_text("$TTL 60\n@ SOA ns admin 1 60 60 60 60\n@ NS ns\nns A 127.0.0.1\n")
    run(program("dnssec-keygen"), "-a", "RSASHA256", "-b", "2048", "-f", "KSK", "example.test", cwd=folder)
    run(program("dnssec-signzone"), "-S", "-z", "-o", "example.test", "zone", cwd=folder, env=env)
    assert "RRSIG" in (folder / "zone.signed").read_text()


@use_of("Postfix's client")
def use_postfix(folder, identity, env):
    lines = ["compatibility_level = 3.6", "myhostname = mail.example.test", "inet_protocols = ipv4"]
    lines += ["mail_owner = daemon", "setgid_group = mail", f"meta_directory = {folder}"]
    lines += ["import_environment = MAIL_CONFIG OPENSSL_CONF"]
    (folder / "main.cf").write_text("\n".join(lines) + "\n")
    os.utime(folder / "main.cf", (0, 0))  # or it waits for the editor to finish
    env = {**env, "MAIL_CONFIG": str(folder), "LD_LIBRARY_PATH": str(UNPACKED / "usr/lib/postfix")}
    port = free_port()
    with serving(smtps_server(port, identity), port, folder, identity, STOCK):
        text = run(UNPACKED / "usr/sbin/posttls-finger", "-w", "-l", "encrypt", f"[127.0.0.1]:{port}", env=env)
    assert "TLS connection established" in text


def smtps_server(port, identity):
    """Greets, and agrees to every command."""
    script = f"""
import contextlib, socket, ssl
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain({str(identity.certificate)!r}, {str(identity.key)!r})
listener = socket.create_server(("127.0.0.1", {port}))
while True:
    with contextlib.suppress(OSError), context.wrap_socket(listener.accept()[0], server_side=True) as connection:
        connection.sendall(b"220 test\\r\\n")
        while connection.recv(999):
            connection.sendall(b"250 ok\\r\\n")
"""
    return ["/usr/bin/python3", "-c", script]


@use_of("Node.js")
def use_node(folder, identity, env, *options):
    script = "console.log(crypto.sign('sha256', Buffer.from('a'), fs.readFileSync(process.argv[1])).length)"
    assert run("node", *options, "-e", script, identity.key, env=env) == "256\n"


@use_of("Node.js with `--openssl-shared-config`")
def use_node_with_shared_config(folder, identity, env):
    use_node(folder, identity, env, "--openssl-shared-config")


@use_of("OpenSSH 9.2")
def use_openssh(folder, identity, env):
    run("ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", folder / "id")
    assert "SSH SIGNATURE" in run("ssh-keygen", "-Y", "sign", "-n", "test", "-f", folder / "id", env=env)


@use_of("Python's `cryptography` wheel")
def use_cryptography(folder, identity, env):
    script = f"""
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding
key = serialization.load_pem_private_key({identity.key.read_bytes()!r}, None)
print(len(key.sign(b"a", padding.PKCS1v15(), hashes.SHA256())))
"""
    assert run(UNPACKED / "venv/bin/python", "-c", script, env=env) == "256\n"


def test_every_row_is_tried():
    assert sorted(TABLE) == sorted(USES)


@pytest.mark.parametrize("name", TABLE)
def test_the_row_is_true(name, identity):
    # Open to all, as one server runs as another user, who must be able to load the module too.
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        montlane = Montlane(folder / "montlane")
        config = run(UNPACKED / "usr/bin/montlane", "config", "--set", f"stats_dir={montlane.stats_dir}")
        montlane.config.write_text(config)
        for path in (folder, montlane.stats_dir):
            path.chmod(0o1777)
        USES[name](folder, identity, montlane.env)
        served = montlane.served("rsa_private") + montlane.served("rsa_public")
        assert ("yes" if served else "no") == TABLE[name]
