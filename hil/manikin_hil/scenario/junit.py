"""Results as JUnit XML, which CI servers read."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from manikin_hil.scenario.runner import Result


def junit_xml(results: Sequence[Result]) -> bytes:
    statuses = [result.status for result in results]
    counts = {
        "tests": len(results),
        "failures": statuses.count("failed"),
        "skipped": statuses.count("skipped"),
        "errors": statuses.count("error"),
    }
    totals = {key: str(count) for key, count in counts.items()} | {"time": f"{sum(one.seconds for one in results):.2f}"}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="manikin hil")
    for result in results:
        case = ElementTree.SubElement(suite, "testcase", classname="hil", name=result.name, time=str(result.seconds))
        if result.status != "passed":
            lines = [re.sub(r"[\x00-\x1f]", " ", line) for line in result.reasons]  # XML cannot hold these
            note = ElementTree.SubElement(
                case, "failure" if result.status == "failed" else result.status, message=lines[0]
            )
            note.text = "\n".join(lines + [f"trace: {result.trace}"] * bool(result.trace))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
