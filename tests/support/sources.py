"""Finds the lines of a test program that a report must name."""

from support.tree import SOURCE


def marked(source, mark):
    """ "file:line" for each line that ends in a comment which holds only the mark."""
    path = SOURCE / source
    lines = enumerate(path.read_text().splitlines(), 1)
    comments = f"/* {mark} */", f"! {mark}"
    found = {f"{path.name}:{number}" for number, line in lines if line.endswith(comments)}
    assert found, f"{source} marks no line with {mark}"
    return found
