"""A client that sends a bad key share or signature gets the alert that stock OpenSSL sends."""

import contextlib
import socket
import ssl

import pytest
from harness import PATIENCE, STOCK, nginx

ALERT, HANDSHAKE = 21, 22
CLIENT_HELLO, CERTIFICATE_VERIFY, CLIENT_KEY_EXCHANGE = 1, 15, 16
SECP256R1, X25519 = 23, 29
FATAL, DECRYPT_ERROR = 2, 51


def vector(length_bytes, content):
    return len(content).to_bytes(length_bytes, "big") + content


def record(message_type, body):
    return bytes([HANDSHAKE, 3, 3]) + vector(2, bytes([message_type]) + vector(3, body))


def split_records(data):
    while data:
        end = 5 + int.from_bytes(data[3:5], "big")
        yield data[:end]
        data = data[end:]


def fatal_alert(connection):
    with connection.makefile("rb") as replies:
        while True:
            head = replies.read(5)
            body = replies.read(int.from_bytes(head[3:], "big"))
            if head[0] == ALERT:
                assert body[0] == FATAL
                return body[1]


def tls13_hello(group, share):
    named = group.to_bytes(2, "big")
    extensions = {
        10: vector(2, named),  # supported_groups
        13: vector(2, b"\x04\x03"),  # signature_algorithms: ecdsa_secp256r1_sha256
        43: vector(1, b"\x03\x04"),  # supported_versions
        51: vector(2, named + vector(2, share)),  # key_share
    }
    listed = b"".join(number.to_bytes(2, "big") + vector(2, body) for number, body in extensions.items())
    suites, compression = vector(2, b"\x13\x02"), vector(1, b"\0")
    return record(CLIENT_HELLO, b"\x03\x03" + bytes(32) + vector(1, b"") + suites + compression + vector(2, listed))


def tls13_alert(server, group, share):
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        connection.sendall(tls13_hello(group, share))
        return fatal_alert(connection)


def tls12_alert(server, message_type, spoil, client=None):
    """Runs a TLS 1.2 handshake in which `spoil` rewrites the body of one message of the client's second flight."""
    context = server.client_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    if client:
        context.load_cert_chain(client.certificate, client.key)
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = context.wrap_bio(incoming, outgoing, server_hostname="localhost")
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        while True:
            with contextlib.suppress(ssl.SSLWantReadError):
                session.do_handshake()
            for sent in split_records(outgoing.read()):
                if (sent[0], sent[5]) == (HANDSHAKE, message_type):
                    connection.sendall(record(message_type, spoil(sent[9:])))
                    return fatal_alert(connection)
                connection.sendall(sent)
            received = connection.recv(1 << 16)
            assert received
            incoming.write(received)


@pytest.fixture
def same_alerts(tmp_path, identity, serving_montlane):
    def compare(provoke, directives=""):
        alerts = []
        for env in (STOCK, serving_montlane.env):
            with nginx(tmp_path, identity("P-256"), env, directives=directives) as server:
                alerts.append(provoke(server))
                assert "exited on signal" not in server.log()
        assert alerts[0] == alerts[1]
        return alerts[1]

    return compare


BAD_SHARES = {
    SECP256R1: [b"\x04" + bytes(64), b"\x04" + b"\xff" * 64, b"\x04" + b"\x01" * 63, b"\x00", b"\x02" + b"\xff" * 32],
    X25519: [bytes(32), b"\x01" + bytes(31), b"\x09" * 31],
}


@pytest.mark.parametrize(("group", "curve"), [(SECP256R1, "prime256v1"), (X25519, "X25519:prime256v1")])
def test_bad_key_shares(group, curve, same_alerts, serving_montlane):
    def provoke(server):
        newer = [tls13_alert(server, group, share) for share in BAD_SHARES[group]]
        older = [
            tls12_alert(server, CLIENT_KEY_EXCHANGE, lambda _, s=share: vector(1, s)) for share in BAD_SHARES[group]
        ]
        return newer + older

    same_alerts(provoke, f"ssl_ecdh_curve {curve}; ssl_prefer_server_ciphers on;")
    assert serving_montlane.served("ec_keygen" if group == SECP256R1 else "x25519") >= len(BAD_SHARES[group])
    assert serving_montlane.served("ecdh") == 0


def last_bit_flipped(body):
    return body[:-1] + bytes([body[-1] ^ 1])


def all_ones(body):
    return body[:4] + b"\xff" * (len(body) - 4)


@pytest.mark.parametrize(("key", "op"), [("rsa:2048", "rsa_public"), ("P-256", "ecdsa_verify")])
def test_bad_signatures(key, op, identity, same_alerts, serving_montlane):
    client = identity(key)

    def provoke(server):
        return [tls12_alert(server, CERTIFICATE_VERIFY, spoil, client) for spoil in (last_bit_flipped, all_ones)]

    alerts = same_alerts(provoke, f'ssl_verify_client on; ssl_client_certificate "{client.certificate}";')
    assert alerts == [DECRYPT_ERROR] * 2
    assert (serving_montlane.served(op), serving_montlane.delegated(op)) == (1, 1)
