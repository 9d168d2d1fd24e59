"""A verdict as JUnit XML, with a suite for each package."""

import re
from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement, tostring

from gatewright.core.secrets import mask
from gatewright.engines.report import Check, CheckOutcome
from gatewright.gates.execute import Done

_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(done: Done) -> bytes:
    verdict, stage = done.verdict, done.run.stage
    checks = list(verdict.checks)
    if verdict.exit_code and not any(check.bad for check in checks):  # a reader of the XML must see red too
        outcome: CheckOutcome = "failed" if verdict.outcome == "failed" else "error"
        checks.append(Check("", stage, outcome, verdict.reason or "", output=verdict.output))
    by_package = defaultdict(list)
    for check in checks:
        by_package[check.package or stage].append(check)
    root = Element("testsuites", _totals(checks), name=stage, time=f"{done.seconds:.3f}")
    for package, members in by_package.items():
        suite = SubElement(root, "testsuite", _totals(members), name=mask(package))
        suite.extend(_case(package, check) for check in members)
    return _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode", xml_declaration=True)).encode()


def _case(package: str, check: Check) -> Element:
    facts = {"classname": package, "name": check.id, "file": check.file, "line": check.line, "time": check.seconds}
    case = Element("testcase", {key: mask(str(value)) for key, value in facts.items() if value})
    if tag := _TAGS.get(check.outcome):
        message = check.reason or check.output.partition("\n")[0]
        SubElement(case, tag, message=mask(message)).text = mask(check.output)
    return case


def _totals(checks: list[Check]) -> dict[str, str]:
    seen = Counter(check.outcome for check in checks)
    totals = {"tests": len(checks), "failures": seen["failed"], "errors": seen["error"], "skipped": seen["skipped"]}
    return {key: str(value) for key, value in totals.items()}
