"""The results as Markdown."""

import os
import platform
import re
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
        spread = f"{_amount(min(values), unit)} to {_amount(max(values), unit)}"
        rows.append((name, _amount(median(values), unit), spread, str(len(values))))
    rows += [(name, "**failed**", "", "") for name in measured.failures]
    tables = [rows]
    if scenario.targets:
        medians = {figure: median(values) for figure, values in measured.samples.items()}
        head = [("Compared", "Result", "Target", ""), ("---", "--:", "--:", "---")]
        tables.append(head + [_verdict(target, medians) for target in scenario.targets])
    texts = ["".join(f"| {' | '.join(row)} |\n" for row in table) for table in tables]
    return "\n".join([f"## {scenario.title}\n", *texts])


def _verdict(target: Target, medians: dict[Figure, float]) -> tuple[str, str, str, str]:
    name, kind, bound, baseline = target
    title = f"{name} against {baseline}" if baseline else name
    found = {figure.name: (value, figure.unit) for figure, value in medians.items()}
    if name not in found or (baseline and baseline not in found):
        return title, "", "", "**not measured**"
    value, unit = found[name]
    other = found[baseline][0] if baseline else 0
    if kind == "faster":
        value, unit = other / value, "× faster"
    elif kind == "within":
        value, unit = value / other, "× the time"
    else:
        value -= other
    sign, met = ("≥", value >= bound) if kind == "faster" else ("≤", value <= bound)
    result = ("+" if kind == "adds" and value >= 0 else "") + _amount(value, unit)
    return title, result, f"{sign} {_amount(bound, unit)}", "met" if met else "**missed**"


def _amount(value: float, unit: str) -> str:
    if unit == "s" and abs(value) < 1:
        value, unit = value * 1000, "ms"
    digits = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return digits + ("" if unit.startswith("×") else " ") + unit
