"""The openssl commands that handle keys: each side reads what the other wrote, and prints the same."""

import pytest
from harness import STOCK, run

KEYS = {
    "RSA": (["-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048"], "rsa_private", "rsa_public"),
    "EC": (["-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256"], "ecdsa_sign", "ecdsa_verify"),
}
CA_CONFIG = """
[ca]
default_ca = here
[here]
database = index.txt
new_certs_dir = .
rand_serial = yes
default_md = sha256
default_days = 1
policy = anything
[anything]
commonName = supplied
"""


@pytest.fixture
def openssl(tmp_path, serving_montlane):
    class Commands:
        def ours(self, line, counted=None):
            """Runs with Montlane, which must serve the operation `counted`."""
            before = counted and serving_montlane.served(counted)
            said = run("openssl", *line.split(), env=serving_montlane.env, cwd=tmp_path)
            assert not counted or serving_montlane.served(counted) > before
            return said

        def stock(self, line):
            return run("openssl", *line.split(), env=STOCK, cwd=tmp_path)

        def both(self, line, counted=None):
            said = self.ours(line, counted)
            assert said == self.stock(line)
            return said

    return Commands()


@pytest.mark.parametrize("kind", KEYS)
def test_a_small_certificate_authority(kind, openssl, tmp_path, serving_montlane):
    options, sign, verify = KEYS[kind]
    (tmp_path / "ca.cnf").write_text(CA_CONFIG)
    (tmp_path / "index.txt").touch()
    (tmp_path / "letter").write_text("hello")

    openssl.ours(f"genpkey {' '.join(options)} -out key.pem", "ec_keygen" if kind == "EC" else None)
    assert "Key is valid" in openssl.both("pkey -in key.pem -check -text")
    openssl.both("pkey -in key.pem -pubout")

    openssl.ours("req -x509 -key key.pem -subj /CN=root -out root.crt", sign)
    openssl.ours("req -new -key key.pem -subj /CN=leaf -out leaf.csr", sign)
    openssl.both("req -in leaf.csr -verify -text", verify)
    openssl.ours("x509 -req -in leaf.csr -CA root.crt -CAkey key.pem -out first.crt", sign)
    openssl.ours("ca -config ca.cnf -batch -cert root.crt -keyfile key.pem -in leaf.csr -out leaf.crt", sign)
    openssl.both("x509 -in leaf.crt -text")
    assert openssl.both("verify -CAfile root.crt first.crt leaf.crt", verify).count(": OK") == 2

    openssl.ours("cms -sign -nodetach -in letter -signer leaf.crt -inkey key.pem -out signed", sign)
    assert openssl.both("cms -verify -in signed -CAfile root.crt", verify) == "hello"
    openssl.ours("cms -encrypt -aes256 -in letter -out sealed leaf.crt", "ecdh" if kind == "EC" else verify)
    assert openssl.both("cms -decrypt -in sealed -inkey key.pem", "ecdh" if kind == "EC" else sign) == "hello"

    openssl.ours("pkcs12 -export -in leaf.crt -inkey key.pem -passout pass:secret -out bundle.p12")
    assert (tmp_path / "key.pem").read_text() in openssl.both("pkcs12 -in bundle.p12 -passin pass:secret -noenc")
    assert not serving_montlane.rows(backend="delegated")


def test_x25519_keys(openssl):
    openssl.ours("genpkey -algorithm X25519 -out ours.pem", "x25519")
    openssl.stock("genpkey -algorithm X25519 -out theirs.pem")
    assert "Key is valid" in openssl.both("pkey -in ours.pem -check -text")
    openssl.ours("pkey -in ours.pem -pubout -out ours.pub")
    openssl.stock("pkey -in theirs.pem -pubout -out theirs.pub")
    secret = openssl.ours("pkeyutl -derive -inkey ours.pem -peerkey theirs.pub -hexdump", "x25519")
    assert secret == openssl.stock("pkeyutl -derive -inkey theirs.pem -peerkey ours.pub -hexdump")


@pytest.mark.parametrize("options", ["", "-param_enc explicit", "-conv_form compressed"])
def test_curve_parameters(options, openssl):
    openssl.both(f"ecparam -name prime256v1 -text -check {options}")
    openssl.ours(f"ecparam -name prime256v1 -genkey -out key.pem {options}", "ec_keygen")
    openssl.both("ec -in key.pem -text -check")
