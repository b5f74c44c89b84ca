"""Every kind of handshake works as on stock OpenSSL, and the counters match what was served."""

import ssl
from collections import Counter

import pytest
from harness import STOCK, haproxy, nginx, request, run

RSA, ECDSA = "rsa:2048", "P-256"
HANDSHAKES = 3


def counts(montlane):
    """Served operations by (op, bits). Nothing may have been delegated."""
    assert not montlane.rows(backend="delegated")
    totals: Counter[tuple[str, int]] = Counter()
    for row in montlane.rows():
        if row["op"] != "dh":  # HAProxy makes DH keys as it starts
            totals[row["op"], row["bits"]] += row["count"]
    return totals


def s_client(server, *options, env=STOCK):
    address = f"127.0.0.1:{server.port}"
    checks = ["-CAfile", server.identity.certificate, "-verify_return_error", "-ign_eof"]
    return run("openssl", "s_client", "-connect", address, *checks, *options, env=env, stdin="GET / HTTP/1.0\r\n\r\n")


@pytest.mark.parametrize("start", [nginx, haproxy])
@pytest.mark.parametrize(
    ("key", "group", "signature", "exchange"),
    [
        (RSA, "X25519", ("rsa_private", 2048), {("x25519", 253): 2}),
        (ECDSA, "P-256", ("ecdsa_sign", 256), {("ec_keygen", 256): 1, ("ecdh", 256): 1}),
        ("P-384", "P-521", ("ecdsa_sign", 384), {("ec_keygen", 521): 1, ("ecdh", 521): 1}),
    ],
)
def test_counters_match_the_handshakes(start, key, group, signature, exchange, tmp_path, identity, serving_montlane):
    with start(tmp_path, identity(key), serving_montlane.env) as server:
        for _ in range(HANDSHAKES):
            assert "hello" in s_client(server, "-tls1_3", "-groups", group)
    assert counts(serving_montlane) == {what: HANDSHAKES * each for what, each in {signature: 1, **exchange}.items()}
    assert {row["program"] for row in serving_montlane.rows()} == {start.__name__}


def test_default_settings_serve_nginx(tmp_path, identity, montlane, best_backend):
    if best_backend == "portable":
        pytest.skip("without a vector backend, OpenSSL's own code is faster")
    with nginx(tmp_path, identity(RSA), montlane.env) as server:
        assert server.get() == b"hello\n"
    assert montlane.served("rsa_private", bits=2048, backend=best_backend) == 1


def test_tls12_with_a_pkcs1_signature(tmp_path, identity, serving_montlane):
    with nginx(tmp_path, identity(RSA), serving_montlane.env) as server:
        said = s_client(server, "-tls1_2", "-sigalgs", "RSA+SHA256", "-groups", "P-256")
    assert "Peer signature type: RSA\n" in said or "rsa_pkcs1_sha256" in said
    assert counts(serving_montlane) == {("rsa_private", 2048): 1, ("ec_keygen", 256): 1, ("ecdh", 256): 1}


@pytest.mark.parametrize("cipher", ["AES256-GCM-SHA384", "DHE-RSA-AES256-GCM-SHA384"])
def test_tls12_with_rsa_or_dhe_key_exchange(cipher, tmp_path, identity, serving_montlane):
    if cipher not in run("openssl", "ciphers", "-s", "-tls1_2").strip().split(":"):
        pytest.skip(f"this machine's TLS policy forbids {cipher}")
    parameters = tmp_path / "dh.pem"
    run("openssl", "genpkey", "-genparam", "-algorithm", "DH", "-pkeyopt", "group:ffdhe2048", "-out", parameters)
    with nginx(tmp_path, identity(RSA), serving_montlane.env, directives="ssl_dhparam dh.pem;") as server:
        said = s_client(server, "-tls1_2", "-cipher", cipher)
    assert f"Cipher is {cipher}" in said
    assert "hello" in said
    assert serving_montlane.served("rsa_private") == 1
    assert (serving_montlane.served("dh") > 0) == cipher.startswith("DHE")


@pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
@pytest.mark.parametrize(("key", "op"), [(RSA, "rsa_public"), (ECDSA, "ecdsa_verify")])
def test_client_certificates(version, key, op, tmp_path, identity, serving_montlane):
    client = identity(key)
    directives = f'ssl_verify_client on; ssl_client_certificate "{client.certificate}";'
    with nginx(tmp_path, identity("P-384"), serving_montlane.env, directives=directives) as server:
        assert "hello" in s_client(server, version, "-cert", client.certificate, "-key", client.key)
    assert serving_montlane.served(op) == 1


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_resumption_signs_nothing(version, tmp_path, identity, serving_montlane):
    with nginx(tmp_path, identity(ECDSA), serving_montlane.env) as server:
        context = server.client_context()
        context.maximum_version = version
        session = None
        for expected in (False, True, True):
            with server.connect(context, session) as connection:
                assert connection.session_reused == expected
                assert request(connection) == b"hello\n"
                session = connection.session
    assert serving_montlane.served("ecdsa_sign") == 1


def python_client(server, env):
    script = (
        "import http.client, ssl, sys\n"
        "context = ssl.create_default_context(cafile=sys.argv[2])\n"
        "connection = http.client.HTTPSConnection('127.0.0.1', int(sys.argv[1]), context=context)\n"
        "connection.request('GET', '/')\n"
        "print(connection.getresponse().read().decode())"
    )
    return run("/usr/bin/python3", "-c", script, str(server.port), server.identity.certificate, env=env)


def curl(server, env):
    url = f"https://127.0.0.1:{server.port}/"
    return run("curl", "-sS", "--noproxy", "*", "--cacert", server.identity.certificate, url, env=env)


def gnutls_cli(server, env):
    options = ["--x509cafile", server.identity.certificate, "-p", str(server.port), "127.0.0.1"]
    return run("gnutls-cli", *options, env=env, stdin="GET / HTTP/1.0\r\n\r\n")


def openssl_client(server, env):
    return s_client(server, env=env)


@pytest.mark.parametrize(
    ("key", "sign", "verify"), [(RSA, "rsa_private", "rsa_public"), (ECDSA, "ecdsa_sign", "ecdsa_verify")]
)
def test_clients_with_and_without_montlane(key, sign, verify, tmp_path, identity, serving_montlane):
    with nginx(tmp_path, identity(key), serving_montlane.env) as server:
        for client in (openssl_client, curl, python_client, gnutls_cli):
            assert "hello" in client(server, STOCK)
        assert serving_montlane.served(sign) == 4
    with nginx(tmp_path, identity(key)) as server:
        for done, client in enumerate((openssl_client, curl, python_client), 1):
            assert "hello" in client(server, serving_montlane.env)
            assert serving_montlane.served(verify) == done
