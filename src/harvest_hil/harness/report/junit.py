"""JUnit XML: a suite for each scenario, and a case for each requirement of each run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from harvest_hil.harness.results import Group, Result, explain


def write_junit(path: Path, groups: Sequence[Group], failures: Sequence[str] = ()) -> None:
    """`failures` are those of the suite as a whole."""
    xml = JUnitXml("harvest-hil")
    for group in groups:
        suite = TestSuite(xml_text(f"{group.runs[0].scenario} [{group.runs[0].controller}]"))
        suite.add_testcases([case for run in group.runs for case in _cases(run, group, suite.name)])
        xml.append(suite)
    if failures:
        case, suite = TestCase("no regression", "baseline", 0), TestSuite("baseline")
        case.result = [Failure(xml_text("; ".join(failures)))]
        suite.add_testcase(case)
        xml.append(suite)
    xml.update_statistics()
    xml.write(str(path))


def _cases(run: Result, group: Group, suite: str) -> Iterator[TestCase]:
    seed = "" if run.seed is None else f"seed {run.seed}: "
    case = TestCase(f"{seed}runs to the end", suite, run.wall_s)
    if run.error:
        case.result = [Error(xml_text(run.error))]
    yield case
    for finding in run.requirements:
        case = TestCase(seed + finding.text, suite, 0)
        if finding.verdict == "fail" and group.verdict == "pass":
            case.result = [Skipped(f"allowed by --min-pass: {explain(finding)}")]
        elif finding.verdict != "pass":
            case.result = [Failure(explain(finding), finding.verdict)]
        yield case


def xml_text(text: str) -> str:
    """XML 1.0 has no way to write these characters, even escaped."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
