#!/usr/bin/env python3
"""Times every operation through every interface, on stock OpenSSL and on Montlane in turns.

It exits with 1 if a cell is below 0.95 of stock's speed, or a process takes over 1 ms more."""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from cells import Cell, Setup, harness
from charts import charts
from programs import PROGRAMS

FORMAT_VERSION = 1


def cpu_name() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def as_json(cell: Cell) -> dict[str, object]:
    sides = {"stock": cell.stock, "montlane": cell.montlane, "gmp": cell.gmp}
    times = {f"{side}_us": spread._asdict() for side, spread in sides.items() if spread}
    return {"name": cell.name, "ratio": round(cell.ratio, 3), "too_slow": cell.is_too_slow, **times}


def measure(setup: Setup, output: Path, cpu: str) -> list[Cell]:
    """Prints the cells as they come, then writes them to a folder named for the OpenSSL and the backend."""
    found = setup.activate()
    heading = f"OpenSSL {found['openssl']}, backend {found['backend']}"
    print(f"\n{heading:<52} {'stock, us':>16} {'Montlane, us':>16}    speed", flush=True)
    cells = []
    for program in PROGRAMS:
        for cell in program(setup):
            print(cell, flush=True)
            cells.append(cell)
    if not cells:
        raise RuntimeError(f"no cell's name matches {setup.filter}")

    folder = output / f"{found['openssl']}-{found['backend']}"
    folder.mkdir(parents=True, exist_ok=True)
    machine = {"cpu": cpu, "OPENSSL_ia32cap": os.environ.get("OPENSSL_ia32cap")}  # noqa: SIM112
    report = {"format": FORMAT_VERSION, **machine, **found, "cells": [as_json(cell) for cell in cells]}
    (folder / "results.json").write_text(json.dumps(report, indent=1) + "\n")
    for name, svg in charts(cells, found["openssl"], f"{cpu}, backend {found['backend']}").items():
        (folder / f"{name}.svg").write_text(svg, encoding="utf-8")
    print(f"Wrote results.json and the charts to {folder}")
    return cells


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add("filter", nargs="?", default=".", help="a regular expression for the cells' names, such as '^EVP RSA-2048 '")
    add("--openssl", action="append", default=[], type=Path, metavar="PREFIX", help="one more, with bin/ and lib/")
    add("--no-system", action="store_true", help="leave out the system's OpenSSL")
    add("--backend", default="auto")
    add("--effort", type=float, default=1, help="multiplies the time spent on each cell")
    add("--cpu", default=cpu_name(), help="its name in the results, where a virtual machine hides the model")
    add("--output", type=Path, default=harness.BUILD / "results", metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.no_system and not arguments.openssl:
        parser.error("--no-system needs --openssl")
    for prefix in arguments.openssl:
        if not (prefix / "bin/openssl").is_file():
            parser.error(f"{prefix} has no bin/openssl")
    try:
        re.compile(arguments.filter)
    except re.error as error:
        parser.error(f"the filter: {error}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if (load := os.getloadavg()[0]) > len(os.sched_getaffinity(0)):
        print(f"The machine is busy (load {load:.1f}), so the cells timed by the wall clock are unreliable.")
    too_slow = []
    for prefix in [None] * (not arguments.no_system) + [prefix.resolve() for prefix in arguments.openssl]:
        with tempfile.TemporaryDirectory() as folder:
            setup = Setup(prefix, arguments.backend, arguments.filter, arguments.effort, Path(folder))
            cells = measure(setup, arguments.output, arguments.cpu)
        slow = sorted((cell for cell in cells if cell.is_too_slow), key=lambda cell: cell.ratio)
        print(f"Too slow: {len(slow)} of {len(cells)}", *slow, sep="\n")
        too_slow += slow
    return 1 if too_slow else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RuntimeError as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(2)
