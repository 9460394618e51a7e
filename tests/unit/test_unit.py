"""Runs each suite of the Criterion unit tests."""

import re
from pathlib import Path

import pytest

TEST = re.compile(r"^(?:Test\(|ParameterizedTest\([^,]*,\s*)(\w+),", re.MULTILINE)
SUITES = {suite for path in Path(__file__).parent.rglob("*.c") for suite in TEST.findall(path.read_text())}


@pytest.mark.parametrize("suite", sorted(SUITES))
def test_unit(tree, full, suite):
    result = tree.run(tree.build / "tests/unit/unit", "--verbose", "--filter", f"{suite}/*", timeout=600,
                      env={"TEST_FULL": 1 if full else None}, tidy=False)
    assert re.search(r"Passing: [1-9]", result.stderr), "is its file in unit_sources?"
