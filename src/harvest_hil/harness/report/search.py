"""What the reports of `sweep` and `falsify` share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

from harvest_hil.harness.report.html import render
from harvest_hil.harness.report.junit import xml_text
from harvest_hil.harness.results import explain
from harvest_hil.harness.search.campaign import Campaign
from harvest_hil.harness.search.space import describe_point, spell


@dataclass
class Tally:
    """One requirement, over the runs that did not break."""

    text: str
    verdicts: Counter[str] = field(default_factory=Counter)
    least_margin: float | None = None
    problem: str | None = None
    """The first run that failed it or, if none did, the first that did not exercise it."""

    @property
    def judged(self) -> int:
        return self.verdicts["pass"] + self.verdicts["fail"]

    @property
    def never_exercised(self) -> bool:
        return bool(self.verdicts["not_exercised"]) and not self.judged


def tally(campaign: Campaign) -> tuple[list[Tally], str | None]:
    """One for each requirement; and the first run that broke, if any did."""
    tallies, broken = [Tally(each.text) for each in campaign.space.base.require], None
    for _, point, result in campaign:
        if result.error:
            broken = broken or f"{result.error}; with {describe_point(point)}"
            continue
        for each, finding in zip(tallies, result.requirements, strict=True):
            each.verdicts[finding.verdict] += 1
            if finding.margin is not None and (
                each.least_margin is None or finding.margin < each.least_margin
            ):
                each.least_margin = finding.margin
            first_failure = finding.verdict == "fail" and each.verdicts["fail"] == 1
            if first_failure or (finding.verdict != "pass" and not each.problem):
                each.problem = f"{explain(finding)}; with {describe_point(point)}"
    return tallies, broken


def write_junit(campaign: Campaign, failures: Mapping[str, str | None], broken: str | None) -> None:
    """`failures` has a case's name, and its message if it failed."""
    base = campaign.space.base
    suite = TestSuite(xml_text(f"{base.name} [{base.controller_label}]"))
    cases = [("every run reaches its end", broken, Error), *((*each, Failure) for each in failures.items())]
    for name, message, outcome in cases:
        case = TestCase(name, suite.name, 0)
        case.result = [outcome(xml_text(message))] if message else []
        suite.add_testcase(case)
    xml = JUnitXml("harvest-hil")
    xml.append(suite)
    xml.update_statistics()
    xml.write(str(campaign.out.claim("junit.xml")))


def write_page(campaign: Campaign, template: str, **values: Any) -> None:
    page = render(template, campaign=campaign, base=campaign.space.base, spell=spell, **values)
    campaign.out.claim("report.html").write_text(page, encoding="utf-8", errors="replace")
