"""What the tests of backtraces and hang reports share."""

import re

from support.tree import SOURCE

FOLDER = SOURCE / "tests/stacks"


def faults(tree, *flags):
    return tree.compile(FOLDER / "faults.c", *flags)


def line(name, source="faults.c"):
    """FILE:LINE of the line that ends in a comment with that name."""
    lines = (FOLDER / source).read_text().splitlines()
    [number] = [n for n, text in enumerate(lines, 1) if text.endswith((f"/* {name} */", f"! {name}"))]
    return f"{source}:{number}"


def frames(text, source="faults.c"):
    """FILE:LINE of each frame in the source, in the order printed."""
    return re.findall(rf"^      (?:at|from) ({re.escape(source)}:\d+)", text, re.M)


def lines(*names, source="faults.c"):
    return [line(name, source) for name in names]


def section(report, heading):
    """The indented lines under "stack of HEADING"."""
    found = re.search(rf"^  stack of {heading}\n((?:      .*\n)+)", report, re.M)
    assert found, report
    return found[1]
