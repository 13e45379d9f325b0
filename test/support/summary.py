"""Counts the results of a `meson test` run case by case, and names what failed or was skipped."""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple


class Result(NamedTuple):
    outcome: str
    text: str


def tap_results(program: str, report: Path) -> list[Result]:
    results = []
    for line in report.read_text(errors="replace").splitlines() if report.exists() else []:
        text = f"{program}: {line.partition(' - ')[2]}"
        if line.startswith("not ok"):
            results.append(Result("failed", text))
        elif line.startswith("ok"):
            results.append(Result("skipped" if "# SKIP" in line else "passed", text))
    return results


def program_results(run: dict[str, Any]) -> list[Result]:
    """A program counts as one case unless it wrote a report that explains its status."""
    results = []
    for word in run["command"]:
        if word.startswith("--tap="):
            results += tap_results(run["name"], Path(word.removeprefix("--tap=")))
    outcome = {"OK": "passed", "SKIP": "skipped"}.get(run["result"], "failed")
    explained = any(result.outcome == "failed" for result in results)
    if not results or (outcome == "failed" and not explained):
        reason = run["stdout"].strip().rpartition("\n")[2] if outcome == "skipped" else run["result"]
        results.append(Result(outcome, f"{run['name']}: {reason}"))
    return results


def main() -> int:
    log = Path(sys.argv[1])
    lines = log.read_text().splitlines() if log.exists() else []
    results = [result for line in lines for result in program_results(json.loads(line))]
    counts = dict.fromkeys(["passed", "failed", "skipped"], 0)
    for result in sorted(results, reverse=True):
        counts[result.outcome] += 1
        if result.outcome != "passed":
            print(f"{result.outcome}: {result.text}")
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    skips_fail = bool(os.environ.get("CI"))
    return 1 if not results or counts["failed"] or (skips_fail and counts["skipped"]) else 0


if __name__ == "__main__":
    sys.exit(main())
