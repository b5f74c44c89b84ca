"""What the suite measures against, and what it finds."""

from __future__ import annotations

import json
import re
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "servers"))

import handshakes
from load import harness

__all__ = ["Cell", "Setup", "Spread", "handshakes", "harness"]

SLOWEST_RATIO = 0.95
MOST_ADDED_TO_A_START = 1000  # microseconds


class Spread(NamedTuple):
    """The quartiles of the time for one operation, in microseconds."""

    lower: float
    median: float
    upper: float

    @staticmethod
    def of(times: Sequence[float]) -> Spread:
        return Spread(*statistics.quantiles(times, method="inclusive"))

    def __str__(self) -> str:
        return f"{self.median:,.2f} ±{50 * (self.upper - self.lower) / self.median:2.0f}%"


@dataclass(frozen=True)
class Cell:
    name: str  # the interface, the key, then the operation
    stock: Spread
    montlane: Spread
    gmp: Spread | None = None

    @property
    def interface(self) -> str:
        return self.name.split()[0]

    @property
    def ratio(self) -> float:
        return self.stock.median / self.montlane.median

    @property
    def ratio_range(self) -> tuple[float, float]:
        """From each side's quartiles, taken at their least and most favourable."""
        return self.stock.lower / self.montlane.upper, self.stock.upper / self.montlane.lower

    @property
    def is_too_slow(self) -> bool:
        if self.interface == "process" and self.montlane.median - self.stock.median <= MOST_ADDED_TO_A_START:
            return False
        return self.ratio < SLOWEST_RATIO

    def __str__(self) -> str:
        line = f"{self.name:<52} {self.stock!s:>16} {self.montlane!s:>16} {self.ratio:7.2f}x"
        return line + (f"   GMP {self.gmp.median / self.montlane.median:.2f}x" if self.gmp else "")


@dataclass(frozen=True)
class Setup:
    """One OpenSSL, and how to time it. The same build serves under each: only the dynamic loader is redirected."""

    prefix: Path | None  # None for the system's
    backend: str
    filter: str
    effort: float
    folder: Path

    @property
    def openssl(self) -> str:
        return str(self.prefix / "bin/openssl") if self.prefix else harness.program("openssl")

    @property
    def loader(self) -> harness.Environment:
        return {"LD_LIBRARY_PATH": f"{self.prefix}/lib64:{self.prefix}/lib"} if self.prefix else {}

    @property
    def stock(self) -> harness.Environment:
        return {**harness.STOCK, **self.loader}

    @property
    def montlane(self) -> harness.Environment:
        return {**self.stock, "OPENSSL_CONF": str(self.folder / "openssl.cnf")}

    def activate(self) -> dict[str, str]:
        """Writes Montlane's configuration, and returns the OpenSSL version and the backend that it then finds."""
        include = harness.quoted(harness.BUILD / "openssl.cnf")
        (self.folder / "openssl.cnf").write_text(f".include {include}\n[montlane_sect]\nbackend = {self.backend}\n")
        status = json.loads(harness.run(harness.BUILD / "montlane", "status", "--json", env=self.montlane))
        if (version := harness.run(self.openssl, "version", env=self.stock).split()[1]) != status["openssl"]:
            raise RuntimeError(f"{self.openssl} is {version}, but other programs get libcrypto {status['openssl']}")
        return {"openssl": version, "backend": status["backend"]}

    def wants(self, name: str) -> bool:
        return re.search(self.filter, name, re.IGNORECASE) is not None
