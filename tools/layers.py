"""Holds includes to the order of the layers: a folder uses itself and the layers before its own."""

import re
from collections.abc import Iterator
from pathlib import PurePath

# Folders of one layer know nothing of each other.
LAYERS = [["base"], ["pmi"], ["shm", "verbs", "tcp"], ["core"], ["coll"], ["mpi"], ["bindings"]]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
INCLUDE = re.compile(r'\s*#\s*include\s*["<](([^/">]+)/[^">]*)[">]')


def allowed_folders(path: PurePath) -> set[str]:
    if path.parts[:2] == ("utils", "mpirun"):
        return {"base", "pmi"}
    if path.parts[0] != "src":
        return set(DEPTH)
    own = path.parts[1]
    return {own} | {folder for folder, depth in DEPTH.items() if depth < DEPTH.get(own, 0)}


def violations(path: PurePath, text: str) -> Iterator[str]:
    """What is wrong with the includes of the file at `path`, which is relative to the project's root."""
    forbidden = set(DEPTH) - allowed_folders(path)
    for number, line in enumerate(text.splitlines(), 1):
        match = INCLUDE.match(line)
        if match and match[2] in forbidden:
            yield f"{path}:{number}: {path.parent} may not include {match[1]}: see LAYERS in tools/layers.py"
        elif match and match[2] == ".." and path.parts[0] == "src":
            yield f"{path}:{number}: name {match[1]} from src, so that its layer shows"
