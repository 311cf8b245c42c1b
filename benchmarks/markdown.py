"""The results as Markdown."""

import os
import platform
import re
from itertools import repeat
from pathlib import Path
from statistics import median

from benchmarks.measure import Figure, Measurements, Scenario, Target
from benchmarks.process import CORES


def hardware(versions: dict[str, str]) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    software = ", ".join(f"{name} {version}" for name, version in versions.items())
    return (
        f"{model[1] if model else platform.machine()}, {CORES} cores, {memory:.0f} GiB, "
        f"{platform.system()} {platform.release()}, load {os.getloadavg()[0]:.1f} at the start. "
        f"Python {platform.python_version()}, {software}.\n"
    )


def section(scenario: Scenario, measured: Measurements) -> str:
    rows = [("Measured", "Median", "Range", "Runs"), ("---", "--:", "--:", "--:")]
    for (name, unit), values in measured.samples.items():
        rows.append((name, _amount(median(values), unit), _spread(values, unit), str(len(values))))
    rows += [(name, "**failed**", "", "") for name in measured.failures]
    tables = [rows]
    if scenario.targets:
        head = [("Compared", "Result", "Target", ""), ("---", "--:", "--:", "---")]
        tables.append(head + [_verdict(target, measured.samples) for target in scenario.targets])
    texts = ["".join(f"| {' | '.join(row)} |\n" for row in table) for table in tables]
    return "\n".join([f"## {scenario.title}\n", *texts])


def _verdict(target: Target, samples: dict[Figure, list[float]]) -> tuple[str, str, str, str]:
    name, kind, bound, baseline = target
    relation = "faster than" if kind == "faster" else "against"
    title = f"{name} {relation} {baseline}" if baseline else name
    figures = {figure.name: figure for figure in samples}
    if name not in figures or (baseline and baseline not in figures):
        return title, "", "", "**not measured**"
    values, unit = samples[figures[name]], figures[name].unit
    # Round by round, so that a machine's drift between rounds cancels out.
    pairs = zip(values, samples[figures[baseline]] if baseline else repeat(0.0), strict=False)
    if kind == "faster":
        values, unit = [theirs / ours for ours, theirs in pairs], "×"
    elif kind == "within":
        values, unit = [ours / theirs for ours, theirs in pairs], "×"
    else:
        values = [ours - theirs for ours, theirs in pairs]
    value = median(values)
    sign, met = ("≥", value >= bound) if kind == "faster" else ("≤", value <= bound)
    result = ("+" if kind == "adds" and value >= 0 else "") + _amount(value, unit)
    if spread := _spread(values, unit):
        result += f" ({spread})"
    return title, result, f"{sign} {_amount(bound, unit)}", "met" if met else "**missed**"


def _spread(values: list[float], unit: str) -> str:
    low, high = min(values), max(values)
    return f"{_amount(low, unit)} to {_amount(high, unit)}" if low < high else ""


def _amount(value: float, unit: str) -> str:
    if unit == "s" and abs(value) < 1:
        value, unit = value * 1000, "ms"
    digits = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return digits + ("" if unit == "×" else " ") + unit
