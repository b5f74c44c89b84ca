#!/usr/bin/env python3
"""Estimates cycles on Neoverse N1 and V2, for the NEON backend and for OpenSSL's own AArch64 code.

QEMU lists the instructions that one operation executes, and llvm-mca schedules an even sample of them. It assumes
that every branch is predicted, every load hits the first-level cache, and no load waits for a store.
"""

import argparse
import functools
import re
import subprocess
import tempfile
from pathlib import Path

# OpenSSL chooses its RSA code by the CPU's name. QEMU has no V2, so a name that gets the same code stands in.
CORES = {"neoverse-n1": "neoverse-n1", "neoverse-v2": "cortex-a76"}
WINDOWS, WINDOW = 61, 1500
CASES = ["rsa2048:sign", "rsa2048:verify", "P-192:derive", "P-256:sign", "P-256:derive", "P-384:sign", "P-384:derive"]
CASES += ["X25519:derive"]


def output_of(*command: str, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def make_key(name: str) -> str:
    options = ["X25519"] if name == "X25519" else ["EC", "-pkeyopt", f"ec_paramgen_curve:{name}"]
    if name.startswith("rsa"):
        options = ["RSA", "-pkeyopt", f"rsa_keygen_bits:{name[3:]}"]
    return output_of("openssl", "genpkey", "-quiet", "-algorithm", *options)


@functools.cache
def trace(build: Path, root: Path, cpu: str, config: str, key: str, action: str) -> list[bytes]:
    """The encodings of the instructions between the two marks, in order."""
    command = ["qemu-aarch64", "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu", "-d", "in_asm,exec,nochain"]
    command += ["-E", f"LD_LIBRARY_PATH={root}/usr/lib/aarch64-linux-gnu", "-E", f"OPENSSL_CONF={config}"]
    with tempfile.NamedTemporaryFile(dir=build) as file:
        output_of(*command, "-D", file.name, str(build / "bench_one_operation"), action, stdin=key)
        log = file.read()
    blocks = {
        int(block[: block.index(b":")], 16): re.findall(rb"^0x\w+: +(\w+)", block, re.MULTILINE)
        for block in re.findall(rb"IN: .*\n((?:0x.*\n)+)", log)
    }
    between = log[log.index(b"] trace_mark\n") : log.rindex(b"] trace_mark\n")]
    return [word for address in re.findall(rb"Trace .*?/(\w+)/", between) for word in blocks[int(address, 16)]]


def cycles(executed: list[bytes], core: str, llvm: str) -> float:
    step = max(WINDOW, len(executed) // WINDOWS)
    sample = [word for start in range(0, len(executed), step) for word in executed[start : start + WINDOW]]
    encoded = "\n".join(" ".join(map(hex, int(word, 16).to_bytes(4, "little"))) for word in sample)
    text = output_of(f"llvm-mc{llvm}", "--disassemble", "-triple=aarch64", "-mattr=+all", stdin=encoded)
    text = re.sub(r"\tbl(r?)\t", r"\tb\1\t", text)  # llvm-mca would charge a call for a body that it cannot see
    options = [
        "-mtriple=aarch64",
        f"-mcpu={core}",
        "-mattr=+crypto",
        "-iterations=1",
        "-all-views=false",
        "-summary-view",
    ]
    options += ["-skip-unsupported-instructions=lack-sched"]  # a few atomics, on N1; it warns of each
    report = output_of(f"llvm-mca{llvm}", *options, stdin=re.sub(r"\tret\n", "\tbr\tx30\n", text))
    return int(re.findall(r"Total Cycles:\s*(\d+)", report)[0]) * len(executed) / len(sample)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="an AArch64 build, with montlane.so and bench_one_operation")
    parser.add_argument("root", type=Path, help="its ARM64_ROOT")
    parser.add_argument("cases", nargs="*", default=CASES, metavar="KEY:ACTION")
    parser.add_argument("--llvm", default="-19", help="the suffix of llvm-mc and llvm-mca, of version 19 or later")
    parser.add_argument("--alone", action="store_true", help="leave OpenSSL out")
    given = parser.parse_args()
    print("estimated thousands of cycles")
    with tempfile.NamedTemporaryFile("w") as config:
        config.write(f'.include "{given.build.resolve()}/openssl.cnf"\n[montlane_sect]\nbackend = neon\n')
        config.flush()
        for case in given.cases:
            name, action = case.split(":")
            key = make_key(name)
            ours = trace(given.build, given.root, "neoverse-n1", config.name, key, action)
            line = f"{case:16}"
            for core, cpu in CORES.items():
                neon = cycles(ours, core, given.llvm)
                line += f" | {core}: neon {neon / 1e3:7.0f}"
                if not given.alone:
                    model = cpu if name.startswith("rsa") else "neoverse-n1"
                    stock = cycles(trace(given.build, given.root, model, "/dev/null", key, action), core, given.llvm)
                    line += f", OpenSSL {stock / 1e3:7.0f} {stock / neon:5.2f}x"
            print(line, flush=True)


if __name__ == "__main__":
    main()
