"""Derives the worst cases of the curve kernels, and fails if one overflows.

Each formula of kernels/cpu/curve/ is run on intervals, one for the value and one for each limb, until its state stops
growing. The primes, radixes and window are read from the sources.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).parents[2] / "kernels" / "cpu" / "curve"
ORDERS = Path(__file__).parents[2] / "engine_src" / "ec" / "constants.c"

Interval = tuple[int, int]


def require(condition: bool, what: str) -> None:
    if not condition:
        raise SystemExit(f"bound broken: {what}")


def constant(file: str, name: str) -> int:
    return int(re.findall(rf"\b{name} (?:= )?(\d+)", (SOURCES / file).read_text())[0])


def size(a: Interval) -> int:
    return max(-a[0], a[1])


@dataclass(frozen=True)
class Element:
    """The intervals of the limbs, and last of the value."""

    parts: tuple[Interval, ...]

    def __add__(self, other: "Element") -> "Element":
        return Element(tuple((a[0] + b[0], a[1] + b[1]) for a, b in zip(self.parts, other.parts, strict=True)))

    def __sub__(self, other: "Element") -> "Element":
        return self + Element(tuple((-high, -low) for low, high in other.parts))

    def __rmul__(self, factor: int) -> "Element":
        return Element(tuple((factor * low, factor * high) for low, high in self.parts))

    def __or__(self, other: "Element") -> "Element":
        return Element(tuple((min(a[0], b[0]), max(a[1], b[1])) for a, b in zip(self.parts, other.parts, strict=True)))

    def widened(self) -> "Element":
        return Element(tuple((low - abs(low) // 4096, high + abs(high) // 4096) for low, high in self.parts))

    @property
    def value(self) -> Interval:
        return self.parts[-1]

    @property
    def limbs(self) -> tuple[Interval, ...]:
        return self.parts[:-1]


class Field:
    """What the forms share. `unit` is what one unit of offset adds, and `read` is any number from field_read()."""

    unit: Element
    read: Element

    def __init__(self, file: str, radix: int) -> None:
        self.name = f"{file}, radix {radix}"
        self.bits, self.radix = constant(file, "FIELD_BITS"), radix
        self.length = -(-self.bits // radix)
        self.top_bits = self.bits - radix * (self.length - 1)
        self.digits = [0] * self.length
        for sign, factor, exponent in re.findall(r"([-+(]) ?(?:(\d+) \* )?TERM\((\d+)", (SOURCES / file).read_text()):
            at = min(int(exponent) // radix, self.length - 1)
            self.digits[at] += (-1 if sign == "-" else 1) * int(factor or 1) << (int(exponent) - radix * at)
        self.p = sum(digit << (radix * i) for i, digit in enumerate(self.digits))
        require(self.p.bit_length() == self.bits, f"{self.name}: the prime was misread")
        self.zero = Element(((0, 0),) * (self.length + 1))
        self.fullest = 0.0

    def fits(self, magnitude: int, limit: int, what: str) -> None:
        require(magnitude < limit, f"{self.name}: {what}")
        self.fullest = max(self.fullest, magnitude / limit)

    def pairs(self, k: int) -> list[tuple[int, int]]:
        return [(i, k - i) for i in range(self.length) if 0 <= k - i < self.length]

    def mul(self, a: Element, b: Element) -> Element:
        raise NotImplementedError

    def square(self, a: Element) -> Element:
        return self.mul(a, a)

    def sub(self, a: Element, b: Element, units: int) -> Element:
        return a + units * self.unit - b

    def write(self, a: Element) -> None:
        """field_write() needs the first estimate of the quotient to be off by less than one."""
        require(((size(a.value) >> self.bits) + 2) * (2**self.bits - self.p) < self.p, f"{self.name}: field_write")


class Field52(Field):
    def __init__(self, file: str) -> None:
        super().__init__(file, 52)
        self.lift = 2 if self.bits in (192, 224) else 0
        self.unit = (1 << self.lift) * Element(tuple((d, d) for d in [*self.digits, self.p]))
        self.read = Element(((0, 2**52 - 1),) * self.length + ((0, self.p - 1),))

    def mul(self, a: Element, b: Element) -> Element:
        r = 2 ** (52 * self.length)
        for factor in a, b:
            require(factor.value[0] >= 0, f"{self.name}: a negative factor")
            self.fits(factor.value[1], r, "a factor's value")
            self.fits(max(map(size, factor.limbs)) + 2**11, 2**63, "a factor's limb")
        # Both halves of each limb product and of each digit's, then the carry and the lift.
        column = (2 * self.length + 2 * sum(map(bool, self.digits)) + 3) * 2**52
        if self.bits == 521:
            column *= 3  # twice a whole quotient
        self.fits(column, 2**59, "a column")
        # All but the last of the whole quotients may be as large as a column, of either sign.
        slack = (column << (52 * (self.length - 2) + 1)) * self.p // r + 1 if self.bits in (192, 224, 521) else 0
        low, high = (-self.p, 0) if self.digits[0] == 1 else (0, self.p)
        if min(self.digits[1:]) < 0 or self.digits[0] == 1:
            low -= slack
        value = (low + self.lift * self.p, high + slack + self.lift * self.p + a.value[1] * b.value[1] // r + 1)
        return Element(((-column, column),) * self.length + (value,))


class Folded52(Field):
    def __init__(self, file: str) -> None:
        super().__init__(file, 51)
        self.unit = 2**9 * Element(tuple((d, d) for d in [2**51 - 19, *[2**51 - 1] * 4, self.p]))
        self.read = Element(((0, 2**51 - 1),) * 5 + ((0, 2**255 - 1),))

    def mul(self, a: Element, b: Element) -> Element:
        for low, high in a.limbs + b.limbs:
            require(low >= 0, f"{self.name}: a negative limb")
            self.fits(high, 2**63, "a factor's limb")
        limb = 2**51 + 19 * 2**12
        columns = [len(self.pairs(k)) * 2**52 + len(self.pairs(k - 1)) * 2 * (limb**2 >> 52) for k in range(10)]
        limbs = [columns[k] + 19 * columns[k + 5] for k in range(5)]
        return Element(tuple((0, n) for n in [*limbs, sum(n << 51 * i for i, n in enumerate(limbs))]))


class Field32(Field):
    def __init__(self, file: str) -> None:
        super().__init__(file, constant(file, "RADIX_32"))
        self.unit = self.zero
        self.read = self.centred(2**self.bits)
        if self.bits != 255:
            require(all(abs(d) & (abs(d) - 1) == 0 for d in self.digits), f"{self.name}: a digit is no power of two")

    def centred(self, value: int, lowest_excess: int = 0) -> Element:
        half, top = 2 ** (self.radix - 1), (value >> self.radix * (self.length - 1)) + 2
        return Element(tuple((-n, n) for n in [half + lowest_excess, *[half] * (self.length - 2), top, value]))

    def square(self, a: Element) -> Element:
        self.fits(2 * max(map(size, a.limbs)), 2**31, "a doubled limb")
        return self.mul(a, a)

    def mul(self, a: Element, b: Element) -> Element:
        self.fits(max(map(size, a.limbs + b.limbs)), 2**31, "a factor's limb")
        columns = [sum(size(a.limbs[i]) * size(b.limbs[j]) for i, j in self.pairs(k)) for k in range(2 * self.length)]
        carry = 2 ** (63 - self.radix)
        if self.bits != 255:
            reduction = sum(map(abs, self.digits)) << self.radix
            self.fits(max(columns) + reduction + 2 * carry + 2**self.radix, 2**63, "a column")
            return self.centred((size(a.value) * size(b.value) >> self.radix * self.length) + self.p + 1)
        fold = 19 << (self.radix - self.top_bits)
        halves = (fold << 31) + (fold << 63 - self.radix)
        self.fits(max(columns) + halves + 2 * carry + 2**self.radix, 2**63, "a column")
        top = 2**31 + (fold << 32 - self.radix) * ((columns[-2] >> 32) + 1) + carry
        wrapped = 19 * ((top >> self.top_bits) + 1)
        return self.centred(2**255 + 2**232, wrapped)


class FieldFma(Field):
    def __init__(self, file: str) -> None:
        super().__init__(file, constant("limbs.h", "RADIX_FMA"))
        self.unit = self.zero
        self.read = self.centred([2**self.radix] * (self.length - 1) + [2**self.top_bits])

    def centred(self, sums: list[int]) -> Element:
        self.fits(max(sums), 2**53, "a sum")
        widths = [self.radix] * (self.length - 1) + [self.top_bits]
        limbs = [2 ** (width - 1) + (sums[i - 1] >> widths[i - 1]) + 1 for i, width in enumerate(widths)]
        return Element(tuple((-n, n) for n in [*limbs, sum(n << self.radix * i for i, n in enumerate(limbs))]))

    def mul(self, a: Element, b: Element) -> Element:
        columns = [sum(size(a.limbs[i]) * size(b.limbs[j]) for i, j in self.pairs(k)) for k in range(2 * self.length)]
        low = self.length << self.radix - 1
        self.fits(max(columns) + low, 2 ** (51 + self.radix), "a column")
        sums = [low * bool(column) + (columns[k - 1] + low >> self.radix) for k, column in enumerate(columns)]
        self.fits(max(sums), 2**53, "a sum")
        folded = max(2 ** (self.radix - 1), sums[-1] << self.radix - self.top_bits) + (max(sums) >> self.top_bits) + 1
        return self.centred([n + folded for n in sums[: self.length]])


State = Sequence[Element]


def settle(field: Field, state: State, step: Callable[[State], State]) -> State:
    """A state that holds the given one, and that a step cannot leave."""
    for _ in range(200):
        after = step(state)
        if all(old | new == old for old, new in zip(state, after, strict=True)):
            return state
        state = [old | new.widened() for old, new in zip(state, after, strict=True)]
    raise SystemExit(f"bound broken: {field.name}: a state keeps growing")


def follow_line(f: Field, first: State, rise: Element, run: Element, tangent: bool) -> State:
    x, y, z = first
    run_squared = f.square(run)
    run_cubed, first_x = f.mul(run_squared, run), f.mul(run_squared, x)
    new_x = f.mul(f.square(rise), z) - 2 * first_x - (f.zero if tangent else run_cubed)
    new_y = f.sub(f.mul(rise, f.sub(first_x, new_x, 2)), f.mul(run_cubed, y), 2)
    return [f.mul(run, new_x + 5 * f.unit), new_y, f.mul(run_cubed, z)]


def check_points(f: Field) -> None:
    """point.h, in any order that table.h and comb.h may call it."""
    x_units, y_units = constant("point.h", "X_UNITS"), constant("point.h", "Y_UNITS")

    def step(state: State) -> State:
        x, y, z, inverse = state
        entry_x, entry_y = f.mul(x, inverse) | f.zero, f.mul(y, inverse) | f.zero
        entry = [entry_x, entry_y | f.sub(f.zero, entry_y, 2), f.read]
        mixed = follow_line(
            f, [x, y, z], f.sub(f.mul(entry[1], z), y, y_units), f.sub(f.mul(entry_x, z), x, x_units), False
        )
        xz, yz = f.mul(x, z), f.mul(y, z)
        full = follow_line(f, [xz, yz, f.mul(z, z)], f.sub(yz, yz, 2), f.sub(xz, xz, 2), False)
        twice = follow_line(f, [x, y, z], f.mul(3 * x, x) + f.mul(f.mul(f.read, z), z), f.mul(2 * z, y), True)
        point = [a | b | c | d for a, b, c, d in zip(entry, mixed, full, twice, strict=True)]
        return [*point, f.mul(inverse, z | inverse) | f.square(inverse)]

    for coordinate in settle(f, [f.read] * 4, step):
        f.write(coordinate)


def check_ladder(f: Field) -> None:
    """ladder.h. The state is a, b - a, gap, yr - yq, yq and m."""
    x = y = one = f.read
    zz = f.square(2 * y)
    m = f.mul(f.sub(f.square(x), one, 1), 3 * one)
    b = f.sub(f.square(m), f.mul(3 * x, zz), 2)

    def step(state: State) -> State:
        a, d, gap, extra, yq, _ = state
        a_gap, yr = f.mul(a | a + d, gap), yq + extra
        f_, h = f.mul(yq, yr), f.square(yq | yr)
        w, u, t = f.mul(f.sub(a_gap, f_, 2), h), f.mul(f.sub(a_gap, f_, 2), a_gap), f.mul(f.sub(f_, a_gap, 2), f_)
        slope = f.sub(a_gap + f.sub(a_gap, f_, 2), h, 3)
        return [f.mul(h, f_), w + u, f.square(w + u), f.mul(w + u, slope), f.mul(f.sub(w, t, 2), h), slope]

    a, d, _, extra, yq, m = settle(f, [f.zero, b, f.square(b), f.mul(2 * m, b), f.square(zz), f.zero], step)
    a, yq, m = f.mul(a | a + d, one), f.mul(yq | yq + extra, one), f.mul(m, one)
    yp6 = f.mul(f.sub(yq, f.mul(m, a), 2), 6 * one)
    u = f.sub(f.square(m), f.mul(2 * a, 4 * one), 2)
    w = f.sub(f.square(u), f.mul(f.mul(m, yp6) + 2 * f.mul(f.mul(a, 6 * one), a), 4 * one), 2)
    f.write(f.square(yp6))
    f.write(f.mul(f.mul(f.mul(yq, y), 6 * one), yp6))
    f.write(f.mul(f.mul(a, f.square(y)), w) + f.mul(x, f.square(yp6)))


def check_ladder_25519(f: Field) -> None:
    def step(state: State) -> State:
        x, z = state
        first = f.square(x + z | f.sub(x, z, 1))
        e = f.sub(first, first, 1)
        second = f.square(first + first | e) | f.mul(first | e, first | f.read)
        return [second, f.mul(e, first + second) | f.mul(f.read, second)]

    for coordinate in settle(f, [f.read, f.read], step):
        f.write(coordinate)


def check_windows() -> None:
    """comb.h: no signed sum of a scalar's windows reaches the order."""
    window = constant("table.h", "WINDOW")
    orders = re.findall(r"\.order =\s*\{\d+,\s*\d+,\s*\w+,\s*\{([^}]*)\}", ORDERS.read_text())
    require(len(orders) == 6, "the orders were misread")
    for words in orders:
        n = sum(int(word, 16) << 64 * i for i, word in enumerate(words.split(",")))
        top = (n.bit_length() - 1) // window * window
        largest_digit = (n // 2 >> top) + 1
        lower = sum(2 ** (window - 1) << at for at in range(0, top, window))
        require(lower < 2**top and (largest_digit << top) + lower < n, f"the windows of a {n.bit_length()}-bit order")


def main() -> None:
    check_windows()
    for file in "p192.c", "p224.c", "p256.c", "p384.c", "p521.c", "curve25519.c":
        folds = file == "curve25519.c"
        fields: list[Field] = [Folded52(file) if folds else Field52(file), Field32(file)]
        if file == "p521.c":
            fields.append(FieldFma(file))
        for field in fields:
            check_points(field)
            (check_ladder_25519 if folds else check_ladder)(field)
            print(f"{field.name}: {field.length} limbs, at most {field.fullest:.0%} of a limit")


if __name__ == "__main__":
    main()
