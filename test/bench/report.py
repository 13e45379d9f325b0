"""Results as text for the terminal, as a Markdown table, and as JSON."""

from dataclasses import asdict

from experiments import Role
from results import Cell, Result
from rows import HEADLINE, AtMost, Better, Growth, NearFloor

UNITS = {
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "B": ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")),
}
HEADINGS = ["Row", "uvpmix", "Best peer", "Floor", "Times better", "Target", "Verdict"]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    scale, name = next((step for step in UNITS[unit] if abs(value) >= step[0]), UNITS[unit][-1])
    return f"{number(value / scale)} {name}"


def figure(cell: Cell | None, unit: str) -> str:
    if cell is None:
        return ""
    if cell.failure and not cell.samples:
        return cell.failure.outcome
    return quantity(cell.median, unit) + ("" if cell.spread is None else f" ±{cell.spread:.0%}")


def target_text(result: Result) -> str:
    achieved = "" if result.achieved is None else f" (is {number(result.achieved)})"
    match result.row.target:
        case Better(times):
            return f"≥ {times:g}"
        case NearFloor(times):
            return f"≤ {times:g} × floor{achieved}"
        case Growth(times, base):
            return f"≤ {times:g} × {base}{achieved}"
        case AtMost(limit):
            return f"≤ {quantity(limit, result.row.unit)}"
    return ""


def _columns(result: Result, label: str) -> list[str]:
    unit, peer = result.row.unit, result.best(Role.PEER)
    ours = next(cell for cell in result.cells if cell.role is Role.OURS)
    return [
        label,
        figure(ours, unit),
        f"{figure(peer, unit)} ({peer.name})" if peer else "",
        figure(result.best(Role.FLOOR), unit),
        "" if result.ratio is None else number(result.ratio),
        target_text(result),
        result.verdict,
    ]


def details(result: Result) -> str:
    """Every entrant of one row."""
    lines = [f"{result.row.name}: {result.row.title}"]
    for cell in result.cells:
        runs = f"{len(cell.samples)} run{'s' * (len(cell.samples) > 1)}" if cell.samples else ""
        note = ", then ".join(filter(None, [runs, str(cell.failure or "")]))
        lines.append(f"    {cell.name:20}{figure(cell, result.row.unit):18}{note}")
    return "\n".join(lines)


def table(results: list[Result]) -> str:
    lines = [HEADINGS, *(_columns(result, result.row.name) for result in results)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def headline(results: list[Result]) -> list[Result]:
    by_name = {result.row.name: result for result in results}
    return [by_name[name] for name in HEADLINE if name in by_name]


def _markdown_table(results: list[Result]) -> list[str]:
    if not results:
        return []
    lines = [HEADINGS, ["---"] * len(HEADINGS)]
    lines += [_columns(result, f"{result.row.title} (`{result.row.name}`)") for result in results]
    return ["", *("| " + " | ".join(line) + " |" for line in lines)]


def markdown(results: list[Result], machine: dict[str, str]) -> str:
    left_out: dict[str, list[str]] = {}
    for result in {result.row.experiment: result for result in reversed(results)}.values():
        for cell in result.cells:
            if cell.failure and cell.role is Role.PEER:
                what = f"{cell.name} {cell.failure.outcome}"
                left_out.setdefault(what, []).insert(0, f"`{result.row.name}`")
    notes = [f"- {what}: {', '.join(names)}" for what, names in sorted(left_out.items())]
    return "\n".join(
        ["Measured on {processor}, {cores} cores, {memory}, {kernel}.".format(**machine)]
        + _markdown_table(headline(results))
        + _markdown_table([result for result in results if result.row.name not in HEADLINE])
        + (["", "Peers that did not finish every run:", "", *notes] if notes else [])
    )


def _cell_data(cell: Cell) -> dict[str, object]:
    data: dict[str, object] = {"name": cell.name, "role": cell.role.value}
    if cell.failure:
        data |= {"outcome": cell.failure.outcome, "detail": str(cell.failure)}
    if cell.samples:
        data |= {"median": cell.median, "spread": cell.spread, "samples": cell.samples}
    return data


def as_data(results: list[Result], machine: dict[str, str]) -> dict[str, object]:
    rows = [
        {
            "name": result.row.name,
            "title": result.row.title,
            "unit": result.row.unit,
            "target": (target := result.row.target) and {type(target).__name__: asdict(target)},
            "ratio": result.ratio,
            "achieved": result.achieved,
            "verdict": result.verdict,
            "entrants": [_cell_data(cell) for cell in result.cells],
        }
        for result in results
    ]
    return {"version": 1, "machine": machine, "rows": rows}
