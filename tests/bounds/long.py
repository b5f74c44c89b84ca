"""Derives the worst case of every sum in kernels/cpu/long/, and of the value of a residue in engine_src/multipartite/.

The sizes are read from the headers, so every form of lane is covered whatever this machine builds. All sums grow
with the length, so the longest modulus stands for the others.
"""

import re
import sys
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# In the order of the branches in sizes.h, each with the most lanes that it serves.
FORMS = [("ifma", 8), ("fma", 8), ("fma", 4), ("mul32", 8)]
# The fewest limbs in a block, which is the worst case for what a truncated product leaves out.
GUARD = 4


def constant(header: str, name: str) -> list[int]:
    return [int(text) for text in re.findall(rf"\b{name} = (\d+)", (ROOT / header).read_text())]


@dataclass(frozen=True)
class Sizes:
    form: str
    lanes: int
    radix: int
    rows: int
    karatsuba: int
    longest: int
    headroom: int
    offset: int
    quotients: int

    @property
    def base(self) -> int:
        return 1 << self.radix

    @property
    def length(self) -> int:
        return (self.longest + self.headroom) // self.radix + max(self.lanes, GUARD)

    @property
    def relaxed(self) -> int:
        """A column after one carry."""
        return self.base + (1 << 63 - self.radix)

    @property
    def limb(self) -> int:
        """A settled limb: the rest of any 64-bit column, and the carry from below."""
        if self.form == "ifma":
            return self.base + (1 << 64 - self.radix)
        return self.base // 2 + (self.relaxed if self.form == "mul32" else 1 << 63) // self.base + 1

    @property
    def term(self) -> int:
        """What one limb product adds to a column: its own low part, and the high part of the one below."""
        if self.form == "mul32":
            return self.limb**2
        return (1 << 52 if self.form == "ifma" else self.base // 2) + self.limb**2 // self.base + 1


def column_faults(s: Sizes) -> list[str]:
    """A doubled product counts as two terms, and the products that are doubled are half of a square's."""
    strip = s.rows * s.lanes
    # A level adds a relaxed column, or a top column that its value bounds, perhaps doubled.
    from_karatsuba = 2 * max(s.relaxed, 2 * s.limb**2 // s.base)
    inside_karatsuba = 4 * max(s.karatsuba * s.lanes * s.term, from_karatsuba) + 3 * s.term
    # The product has `length` terms in a column, and the two quotients together have as many.
    squares = 4 * s.length // s.karatsuba
    column = 2 * s.length * s.term + squares * from_karatsuba + s.quotients * s.relaxed + 2 * s.base
    holds = {
        "a doubled limb fits the multiplier": 2 * s.limb < 1 << {"ifma": 52, "fma": 53, "mul32": 31}[s.form],
        "a strip's high part keeps its exponent": s.form != "fma"
        or strip * (2 * s.limb**2 + s.base) < 1 << 51 + s.radix,
        "a strip's low part keeps its exponent": s.form != "fma" or strip * s.base // 2 < 1 << 51,
        "Karatsuba's columns fit": inside_karatsuba < 1 << 63,
        "columns fit": column < 1 << 63,
    }
    return [what for what, true in holds.items() if not true]


def value_faults(s: Sizes) -> list[str]:
    """An induction on the size of a residue, in units of M. R^length is 2^headroom to 2^(headroom + 1) of those."""
    residue = 2 << s.offset
    top = Fraction(1 << s.headroom)
    # All the columns below a guard block, or the products left out there, against the column above it.
    ignored = Fraction(max(1 << 64, 4 * s.length * s.limb**2 // s.base), s.base**GUARD)
    montgomery = Fraction(s.limb, s.base - 1) * (1 + Fraction(1, s.base)) + Fraction(1, s.base)
    # Rounding; the cut reciprocal; the products left out of the estimate; the columns left out of the dividend.
    barrett = Fraction(1, 2) + 2 * residue**2 / top**2 + ignored + ignored * 2 * top
    product = residue**2 / top
    error = s.quotients * (montgomery + barrett) + product
    holds = {
        "rounding finds Montgomery's carry": s.quotients * ignored + Fraction(2, s.base) < Fraction(1, 2),
        "Barrett's quotient fits its limbs": 2 * product < Fraction(1, 2),
        "a residue does not grow": (1 << s.offset) + error <= residue,
        "a residue is large enough to be settled": (1 << s.offset) - error >= 2 * 2 * top / s.base,
        "a residue fits signed limbs": residue / top < Fraction(1, 4),
    }
    return [what for what, true in holds.items() if not true]


def faults(s: Sizes) -> list[str]:
    return column_faults(s) + value_faults(s)


def main() -> int:
    per_form = [constant("kernels/cpu/long/sizes.h", name) for name in ("RADIX", "ROWS", "KARATSUBA")]
    shared = constant("kernels/long.h", "ML_LONGEST_MODULUS")
    for name in ("HEADROOM", "OFFSET", "MOST_QUOTIENTS"):
        shared += constant("engine_src/multipartite/long_ring.h", f"ML_LONG_{name}")
    failed = False
    for (form, lanes), *own in zip(FORMS, *per_form, strict=True):
        sizes = Sizes(form, lanes, *own, *shared)
        found = faults(sizes)
        # The proof must be able to fail.
        for wrong in (replace(sizes, radix=sizes.radix + 2), replace(sizes, headroom=sizes.headroom - 2)):
            if not faults(wrong):
                found.append(f"the proof rejects {wrong}")
        print(f"{form}, {lanes} lanes, radix {sizes.radix}:", "; ".join(f"NOT: {what}" for what in found) or "proved")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
