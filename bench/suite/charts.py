"""Bar charts of the cells' ratios, as plain SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape

from cells import Cell

WIDTH, LABELS, BARS, TOP, ROW = 790, 280, 300, 76, 24  # pixels
INK, FAINT, OURS, SLOWER, STOCK = "#1f2328", "#59636e", "#1b6ac9", "#cf222e", "#c3cad2"

HEADLINE = {
    "EVP RSA-2048 sign": "RSA-2048 sign",
    "EVP RSA-3072 sign": "RSA-3072 sign",
    "EVP RSA-4096 sign": "RSA-4096 sign",
    "EVP RSA-2048 verify": "RSA-2048 verify",
    "EVP P-256 sign": "ECDSA P-256 sign",
    "EVP P-256 verify": "ECDSA P-256 verify, key in use",
    "EVP P-256 derive": "ECDH P-256",
    "EVP X25519 derive": "X25519",
    "EVP ffdhe2048 derive": "DH ffdhe2048",
}


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{" " * bool(style)}{style}>{escape(words)}</text>'


def bar(y: float, start: float, end: float, height: int, colour: str) -> str:
    return f'<rect x="{LABELS + start:.1f}" y="{y:.0f}" width="{end - start:.1f}" height="{height}" fill="{colour}"/>'


def microseconds(time: float) -> str:
    return f"{time:,.0f}" if time >= 99.95 else f"{time:#.3g}"


def chart(title: str, caption: str, rows: Sequence[tuple[str, Cell]]) -> str:
    """Each bar is a speed over stock's, with a line across its spread. Past 12x the scale is logarithmic."""
    most = max(1, *(cell.ratio for _, cell in rows))
    scale = math.log1p if most > 12 else float

    def length(ratio: float) -> float:
        return BARS * scale(min(ratio, most * 1.02)) / scale(most)

    height = TOP + ROW * len(rows) + 10
    right = f'text-anchor="end" fill="{FAINT}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">',
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="white"/>',
        text(16, 26, title, 'font-size="16" font-weight="bold"'),
        text(16, 45, caption + (". Logarithmic scale" if scale is math.log1p else ""), f'fill="{FAINT}"'),
        text(LABELS + length(1), TOP - 7, "stock = 1", f'text-anchor="middle" fill="{FAINT}"'),
        text(WIDTH - 100, TOP - 7, "stock, µs", right),
        text(WIDTH - 16, TOP - 7, "Montlane", right),
    ]
    for index, (label, cell) in enumerate(rows):
        y = TOP + ROW * index
        low, high = map(length, cell.ratio_range)
        parts += [
            text(LABELS - 8, y + 16, label, 'text-anchor="end"'),
            bar(y + 3, length(1), length(max(1, cell.ratio)), 17, OURS),
            bar(y + 3, 0, length(min(1, cell.ratio)), 17, SLOWER if cell.is_too_slow else STOCK),
            bar(y + 11, low, high, 1, INK),
            text(LABELS + high + 6, y + 16, f"{cell.ratio:.{1 if cell.ratio > 1.5 else 2}f}x", 'font-weight="bold"'),
            text(WIDTH - 100, y + 16, microseconds(cell.stock.median), right),
            text(WIDTH - 16, y + 16, microseconds(cell.montlane.median), right),
        ]
    return "\n".join([*parts, "</svg>\n"])


def charts(cells: Sequence[Cell], version: str, caption: str) -> dict[str, str]:
    """One for each interface, and the README's, by name."""
    made = {}
    for interface in dict.fromkeys(cell.interface for cell in cells):
        rows = [(cell.name.split(maxsplit=1)[1], cell) for cell in cells if cell.interface == interface]
        made[interface] = chart(f"{interface}: speed over OpenSSL {version}", caption, rows)
    by_name = {cell.name: cell for cell in cells}
    if by_name.keys() >= HEADLINE.keys():
        rows = [(label, by_name[name]) for name, label in HEADLINE.items()]
        made["headline"] = chart(f"One operation at a time: Montlane's speed over OpenSSL {version}", caption, rows)
    return made
