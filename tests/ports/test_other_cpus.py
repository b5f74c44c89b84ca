"""One build on CPUs that this machine is not, under qemu-user, inside the openssl command.

.ci/stages/older-x86 runs the x86 models. .ci/stages/aarch64 runs the Arm ones, and sets ARM64_BUILD and ARM64_ROOT.
QEMU raises SIGILL on an instruction that the model lacks. The machine's own OpenSSL checks every result.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, Montlane, program, run

ARM_BUILD, ARM_ROOT = Path(os.environ.get("ARM64_BUILD", "")), Path(os.environ.get("ARM64_ROOT", ""))

# Each of the Haswells lacks one thing that avx2 needs. Without XSAVE, the system does not save AVX's registers.
X86_MODELS = {
    "qemu64": "portable",
    "core2duo": "portable",
    "Penryn": "sse41",
    "SandyBridge": "sse41",
    "Haswell,-avx2": "sse41",
    "Haswell,-fma": "sse41",
    "Haswell,-bmi2": "sse41",
    "Haswell,-xsave": "sse41",
    "Haswell": "avx2",
}
NEXT_BACKEND = {"portable": "sse41", "sse41": "avx2", "avx2": "avx512", "neon": "avx2"}

KEYS = {
    "rsa": ["RSA", "-pkeyopt", "rsa_keygen_bits:2048"],
    "p256": ["EC", "-pkeyopt", "ec_paramgen_curve:P-256"],
    "p384": ["EC", "-pkeyopt", "ec_paramgen_curve:P-384"],
    "p521": ["EC", "-pkeyopt", "ec_paramgen_curve:P-521"],
    "x25519": ["X25519"],
    "dh": ["DH", "-pkeyopt", "group:ffdhe2048"],
}


@dataclass(frozen=True)
class Cpu:
    name: str
    backend: str
    emulator: list[str]
    openssl: Path
    build: Path

    def configure(self, folder, **settings):
        return Montlane(folder, module=str(self.build / "montlane.so"), **settings)

    def pkeyutl(self, montlane, *arguments):
        return run(*self.emulator, self.openssl, "pkeyutl", *arguments, env=montlane.env)


def x86(model):
    return Cpu(f"x86-{model}", X86_MODELS[model], ["qemu-x86_64", "-cpu", model], Path(program("openssl")), BUILD)


def arm(model):
    libraries = ["-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={ARM_ROOT}/usr/lib/aarch64-linux-gnu"]
    emulator = ["qemu-aarch64", "-cpu", model, *libraries]
    return Cpu(f"arm-{model}", "neon", emulator, ARM_ROOT / "usr/bin/openssl", ARM_BUILD)


def on(*cpus):
    return pytest.mark.parametrize("cpu", cpus, ids=lambda cpu: cpu.name)


on_every_cpu = on(*map(x86, X86_MODELS), arm("cortex-a53"), arm("neoverse-n1"))
on_the_least_cpu_of_each_backend = on(x86("qemu64"), x86("Penryn"), x86("Haswell"), arm("cortex-a53"))


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    (folder / "digest").write_bytes(bytes(range(32)))
    for name, options in KEYS.items():
        run("openssl", "genpkey", "-algorithm", *options, "-out", folder / name)
        run("openssl", "pkey", "-in", folder / name, "-pubout", "-out", folder / f"{name}.public")
    return folder


def sign(cpu, montlane, key):
    """Returns the options that verify the signature."""
    signature = montlane.config.with_name("signature")
    subject = ["-inkey", key, "-in", key.with_name("digest")]
    cpu.pkeyutl(montlane, "-sign", *subject, "-out", signature)
    verify = ["-verify", *subject, "-sigfile", signature]
    run("openssl", "pkeyutl", *verify)
    return verify


def derive(cpu, montlane, key):
    options = ["-derive", "-hexdump", "-inkey", key, "-peerkey", key.with_suffix(".public")]
    assert cpu.pkeyutl(montlane, *options) == run("openssl", "pkeyutl", *options)


def backends_of(montlane, op):
    return {row["backend"] for row in montlane.rows(op=op)}


@on_every_cpu
def test_the_best_backend_is_chosen(cpu, keys, tmp_path):
    montlane = cpu.configure(tmp_path)
    status = json.loads(run(*cpu.emulator, cpu.build / "montlane", "status", "--json", env=montlane.env))
    assert (status["active"], status["backend"]) == (True, cpu.backend)
    sign(cpu, montlane, keys / "p384")
    assert backends_of(montlane, "ecdsa_sign") == {"delegated" if cpu.backend == "portable" else cpu.backend}


@on_the_least_cpu_of_each_backend
def test_rsa_is_delegated_where_it_is_not_known_to_win(cpu, keys, tmp_path):
    montlane = cpu.configure(tmp_path)
    sign(cpu, montlane, keys / "rsa")
    assert backends_of(montlane, "rsa_private") == {"avx2" if cpu.backend == "avx2" else "delegated"}


@on_the_least_cpu_of_each_backend
def test_a_named_backend_serves_every_operation(cpu, keys, tmp_path):
    montlane = cpu.configure(tmp_path, backend=cpu.backend)
    for name in ("rsa", "p256"):
        cpu.pkeyutl(montlane, *sign(cpu, montlane, keys / name))
    for name in ("p521", "x25519", "dh"):
        derive(cpu, montlane, keys / name)
    run(*cpu.emulator, cpu.openssl, "genpkey", "-algorithm", *KEYS["p384"], "-out", tmp_path / "new", env=montlane.env)
    run("openssl", "pkey", "-check", "-in", tmp_path / "new")
    for op in ("rsa_private", "rsa_public", "ecdsa_sign", "ecdsa_verify", "ecdh", "ec_keygen", "x25519", "dh"):
        assert backends_of(montlane, op) == {cpu.backend}, op


@on_the_least_cpu_of_each_backend
def test_a_backend_that_the_cpu_lacks_never_runs(cpu, keys, tmp_path):
    montlane = cpu.configure(tmp_path, backend=NEXT_BACKEND[cpu.backend])
    sign(cpu, montlane, keys / "rsa")
    assert montlane.served("rsa_private") == 0
