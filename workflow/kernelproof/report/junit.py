"""`junit.xml`: a test suite for each cell, and a test case for each check."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from kernelproof.files import replacing
from kernelproof.rows import ERROR, FAIL, SKIP

TAGS = {FAIL: ("failure", "failures"), ERROR: ("error", "errors"), SKIP: ("skipped", "skipped")}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(path: Path, checks: pd.DataFrame) -> None:
    root = ElementTree.Element("testsuites", name="kernelproof")
    cells: dict[str, ElementTree.Element] = {}
    for row in checks.itertuples():
        name = _text(f"{row.suite}.{row.build}.w{row.workers}-r{row.ranks}")
        if name not in cells:
            cells[name] = ElementTree.SubElement(root, "testsuite", name=name)
        seconds = "0" if pd.isna(row.median_s) else f"{row.median_s:.6f}"
        case = ElementTree.SubElement(
            cells[name], "testcase", classname=name, name=_text(row.check), time=seconds
        )
        if row.status in TAGS:
            problem = ElementTree.SubElement(
                case, TAGS[row.status][0], message=_text(row.message.partition("\n")[0])
            )
            if row.status != SKIP:
                problem.text = _text(
                    f"{row.bad} of {row.rows} rows. Case {row.case}: {row.message}\n{row.replay}"
                )
    for element in (root, *cells.values()):
        for tag, total in [("testcase", "tests"), *TAGS.values()]:
            element.set(total, str(sum(1 for _ in element.iter(tag))))
    with replacing(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)


def _text(text: str) -> str:
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
