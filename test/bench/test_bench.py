#!/usr/bin/env python3
"""Runs the quick benchmark on our library alone, and checks how the driver judges. It asserts
nothing about speed."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import chart
import report
from experiments import Entrant, Experiment, Role
from machine import BENCH, Failure, Site
from results import Effort, Record, Result, judge, run_experiment
from rows import HEADLINE, AtMost, Better, Growth, NearFloor, Row, Target, Tier, all_rows, typical

BUILD = Path(os.environ["BUILD_DIR"])


def record(name: str, role: Role, *times: float, failure: Failure | None = None) -> Record:
    return Record(Entrant(name, role, []), [{"t": [time]} for time in times], failure=failure)


def result(target: Target | None, *records: Record, **earlier: Result) -> Result:
    return judge(Row("r", "a <row>", Experiment(), typical("t"), target), list(records), earlier)


class Running(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.site = Site(BUILD, Path(folder.name), 1)

    def test_quick_run_gives_a_figure_for_every_quick_row(self) -> None:
        options = ["--quick", "--only-ours", "--patience", "20"]
        options += ["--build", str(BUILD), "--output", str(self.site.scratch)]
        command = [str(BENCH / "run"), *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        rows = json.loads((self.site.scratch / "performance.json").read_text())["rows"]
        measured = [row["name"] for row in rows if row["entrants"][0]["samples"]]
        self.assertEqual(measured, [row.name for row in all_rows() if row.tier is Tier.QUICK])

    def test_bad_entrants_are_left_out_and_the_rest_go_on(self) -> None:
        ours = self.site.ours.file

        class Mixed(Experiment):
            def entrants(self, site: Site) -> list[Entrant]:
                def peer(script: str, **checks: Any) -> Entrant:
                    return Entrant(script, Role.PEER, ["sh", "-c", script], **checks)

                return [
                    peer(f"echo t 1; echo library {ours}", library=ours, witnesses=1),
                    peer("echo t 1; echo library /bin/sh", library=ours, witnesses=1),
                    peer("echo t 1", library=ours, witnesses=1),
                    peer("echo rank 0; echo size 1; echo rank 0; echo size 1", ranks=2),
                    peer("echo t 1; exit 3"),
                    peer("echo t 1", needs=["/no/such/peer"]),
                ]

        records = run_experiment(Mixed(), [], self.site, Effort(2, 1000), False, lambda _: None)
        outcomes = [r.failure.outcome if r.failure else len(r.runs) for r in records]
        self.assertEqual(outcomes, [2, "failed", "failed", "failed", "failed", "absent"])

    def test_a_hang_is_timed_out(self) -> None:
        with self.assertRaises(Failure) as caught:
            Entrant("stuck", Role.PEER, ["sleep", "1000"]).run(self.site, 0.05)
        self.assertEqual(caught.exception.outcome, "timed out")


class Judging(unittest.TestCase):
    ours = record("ours", Role.OURS, 1, 2, 90)
    slow = record("slow", Role.PEER, 100)
    floor = record("floor", Role.FLOOR, 0.5)

    def test_the_ratio_is_of_medians_and_to_the_best_peer(self) -> None:
        records = self.ours, self.slow, record("fast", Role.PEER, 6), self.floor
        self.assertEqual(result(None, *records).ratio, 3)
        self.assertEqual(result(Better(3), *records).verdict, "pass")
        self.assertEqual(result(Better(3.1), *records).verdict, "short")

    def test_a_peer_keeps_its_runs_after_a_hang_but_not_after_a_wrong_value(self) -> None:
        hung = record("hung", Role.PEER, 4, failure=Failure("timed out", ""))
        wrong = record("wrong", Role.PEER, 1, failure=Failure("failed", ""))
        self.assertEqual(result(None, self.ours, self.slow, hung, wrong).ratio, 2)

    def test_nothing_passes_without_a_peer_or_after_our_own_hang(self) -> None:
        self.assertEqual(result(Better(1), self.ours, self.floor).verdict, "")
        hung = record("ours", Role.OURS, 1, failure=Failure("timed out", ""))
        self.assertEqual(result(Better(1), hung, self.slow).verdict, "FAILED")

    def test_the_peer_with_the_best_figure_is_run_again(self) -> None:
        best, other = record("best", Role.PEER, 3), record("other", Role.PEER, 4)
        best.spent, other.spent = 9, 1
        self.assertEqual(Effort(15, 0.5).due([other, best], [typical("t")]), [best])

    def test_upper_limits(self) -> None:
        base = result(None, record("ours", Role.OURS, 0.25))
        cases: list[tuple[Target, str]] = [
            (NearFloor(4), "pass"),
            (NearFloor(3.9), "short"),
            (Growth(8, "base"), "pass"),
            (Growth(7.9, "base"), "short"),
            (AtMost(2), "pass"),
            (AtMost(1.9), "short"),
        ]
        for target, verdict in cases:
            judged = result(target, self.ours, self.floor, base=base)
            self.assertEqual(judged.verdict, verdict, target)

    def test_the_chart_and_the_table_show_the_row(self) -> None:
        judged = [result(Better(3), self.ours, self.slow)]
        texts = list(ElementTree.fromstring(chart.draw(judged)).itertext())
        self.assertIn("a <row>", texts)
        self.assertIn("50", texts)
        last_line = report.table(judged).splitlines()[-1]
        self.assertRegex(last_line, r"^r +2 s .* 100 s \(slow\) +50 +≥ 3 +pass$")

    def test_names_are_unique_and_a_base_comes_before_its_row(self) -> None:
        seen: set[str] = set()
        for row in all_rows():
            self.assertNotIn(row.name, seen)
            if isinstance(row.target, Growth):
                self.assertIn(row.target.base, seen)
            seen.add(row.name)
        self.assertLessEqual(set(HEADLINE), seen)


if __name__ == "__main__":
    unittest.main()
