"""An SVG chart: how many times better we are than the best peer, on a logarithmic scale."""

import math
from html import escape

from report import number
from results import Result
from rows import Better

LABELS, PLOT, MARGIN, TOP, STEP = 440, 460, 60, 70, 20  # pixels
COLOURS = {"pass": "#2166ac", "short": "#d6604d", "": "#999999"}


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _legend() -> list[str]:
    parts = [_text(10, 20, "Times better than the best peer")]
    for index, (verdict, colour) in enumerate(COLOURS.items()):
        x = LABELS + 100 * index
        parts += [_box(x, 10, 12, 12, colour), _text(x + 17, 20, verdict or "no target")]
    return [*parts, _line(LABELS + 310, 8, 24, "black", 2), _text(LABELS + 317, 20, "target")]


def draw(results: list[Result]) -> str:
    bars = [(result, ratio) for result in results if (ratio := result.ratio) and ratio > 0]
    targets = {r.row.name: r.row.target.times for r, _ in bars if isinstance(r.row.target, Better)}
    values = [1, 10, *targets.values(), *(ratio for _, ratio in bars)]
    low, high = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
    width, bottom = LABELS + PLOT + MARGIN, TOP + STEP * len(bars)

    def place(value: float) -> float:
        return LABELS + PLOT * (math.log10(value) - low) / (high - low)

    parts = [_box(0, 0, width, bottom + 10, "white"), *_legend()]
    for power in range(low, high + 1):
        x = place(10**power)
        parts += [
            _line(x, TOP - 8, bottom, "#ddd"),
            _text(x, TOP - 14, number(10**power), "middle"),
        ]
    for index, (result, ratio) in enumerate(bars):
        y = TOP + STEP * index
        left, right = sorted((place(1), place(ratio)))
        target = targets.get(result.row.name)
        parts.append(_text(LABELS - 10, y + 11, result.row.title, "end"))
        parts.append(
            _box(left, y, right - left, 14, COLOURS.get(result.verdict if target else "", ""))
        )
        if target:
            parts.append(_line(place(target), y - 2, y + 16, "black", 2))
        parts.append(_text(max(right, place(target or 1)) + 6, y + 11, number(ratio)))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}"'
        f' width="{width}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
