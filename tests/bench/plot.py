"""Draws a known user's sbatch times as a small SVG, on a logarithmic scale."""

import math
from pathlib import Path

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 300, 60, 620, 40, 255
LEVELS = {"1 ms": 0.001, "10 ms": 0.01, "0.1 s": 0.1, "1 s": 1, "10 s": 10}
LOWEST, HIGHEST = 0.001, 30
COLORS = ("#d55e00", "#0072b2")


def height_of(seconds: float) -> float:
    share = math.log(min(max(seconds, LOWEST), HIGHEST) / LOWEST) / math.log(HIGHEST / LOWEST)
    return BOTTOM - share * (BOTTOM - TOP)


def text(x: float, y: float, words: str, anchor: str = "middle", color: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">{words}</text>'


def draw(path: Path, series: dict[str, list[tuple[float, float]]]) -> None:
    """Each sample is a bar from when the sbatch began to when it ended, at the height of its time."""
    span = math.ceil(max(at + took for samples in series.values() for at, took in samples) / 5) * 5
    step = (RIGHT - LEFT) / span
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
             'font-family="sans-serif" font-size="12">', '<rect width="100%" height="100%" fill="#fff"/>',
             text(LEFT, 22, "A known user's sbatch time during a burst of first jobs", "start"),
             text((LEFT + RIGHT) / 2, HEIGHT - 10, "seconds since the burst began")]
    for label, seconds in LEVELS.items():
        parts += [f'<path d="M{LEFT} {height_of(seconds):.0f}H{RIGHT}" stroke="#ddd"/>',
                  text(LEFT - 6, height_of(seconds) + 4, label, "end")]
    parts += [text(LEFT + second * step, BOTTOM + 16, str(second)) for second in range(0, span + 1, 5)]
    for place, (name, samples) in enumerate(series.items()):
        bars = "".join(f"M{LEFT + max(at, 0) * step:.1f} {height_of(took):.0f}h{took * step:.1f}"
                       for at, took in samples)
        parts += [f'<path d="{bars}" stroke="{COLORS[place]}" stroke-width="4" stroke-linecap="round"/>',
                  text(RIGHT - 80 * place, 22, name, "end", COLORS[place])]
    path.write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")
