"""Checks the layout of the C sources: the order of the layers, cycles among folders, tags that are defined
twice, and the size of folders. docs/internals/testing.md gives the rules."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath

# The text of each file, by its path from the project's root. Generated files are among them.
Files = Mapping[PurePath, str]

# A folder may include itself and the layers before its own. Folders of one layer know nothing of each other.
LAYERS = [
    ["include"],
    ["src/base"],
    ["src/pmi"],
    ["src/transport"],
    ["src/shm", "src/tcp", "src/verbs"],
    ["src/datatype"],
    ["src/op"],
    ["src/core"],
    ["src/coll"],
    ["src/mpi"],
    ["src/bindings"],
]
DEPTH = {PurePath(folder): depth for depth, layer in enumerate(LAYERS) for folder in layer}

# The launcher links none of the library above this layer.
LAUNCHER, LAUNCHER_TOP = PurePath("utils/mpirun"), PurePath("src/pmi")

ABIS = PurePath("src/bindings/abi")

SOURCE_ROOTS = ("include", "src", "utils")
FOLDER_LIMIT = 40

INCLUDE = re.compile(r'\s*#\s*include\s*(?:["<]([^">]+)[">]|VB_ABI_HEADER\((.+?)\))')
COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', re.DOTALL)
TAG = re.compile(r"\b(?:struct|union|enum)\s+(?:(?:__attribute__\s*\(\(.*?\)\)|[A-Z_]+)\s+)*(vb_\w+)\s*\{")


@dataclass(frozen=True)
class Include:
    source: PurePath
    line: int
    name: str
    target: PurePath
    of_selected_abi: bool

    def __str__(self) -> str:
        return f"{self.source}:{self.line} includes {self.name}"


def c_files(files: Files) -> dict[PurePath, str]:
    return {path: text for path, text in sorted(files.items())
            if path.parts[0] in SOURCE_ROOTS and path.suffix in (".c", ".h", ".def")}


def includes(path: PurePath, files: Files) -> Iterator[Include]:
    """Those that name a file of the project. A header of the selected ABI counts as that of every ABI."""
    for number, line in enumerate(files[path].splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        if match[2]:
            targets = [other for other in files if other.match(f"{ABIS}/*/{match[2]}")]
        else:
            roots = path.parent, *SOURCE_ROOTS
            paths = (PurePath(os.path.normpath(f"{root}/{match[1]}")) for root in roots)
            targets = [other for other in paths if other in files][:1]
        yield from (Include(path, number, match[1] or match[2], target, bool(match[2])) for target in targets)


def layer_of(path: PurePath) -> PurePath | None:
    return next((folder for folder in path.parents if folder in DEPTH), None)


def is_allowed(include: Include) -> bool:
    own, other = layer_of(include.source), layer_of(include.target)
    if own:
        return other is not None and (other == own or DEPTH[other] < DEPTH[own])
    return not (other and LAUNCHER in include.source.parents and DEPTH[other] > DEPTH[LAUNCHER_TOP])


def layer_violations(graph: Mapping[PurePath, list[Include]]) -> Iterator[str]:
    for path, found in graph.items():
        if path.parts[0] == "src" and not layer_of(path):
            yield f"{path}: its folder is in no layer: see LAYERS in tools/layers.py"
            continue
        for include in found:
            if not is_allowed(include):
                yield f"{include}, which its layer may not use: see LAYERS in tools/layers.py"
            elif ".." in include.name and path.parts[0] == "src":
                yield f"{include}: name it from src, so that its layer shows"


def subfolder_of(folder: PurePath, path: PurePath) -> PurePath | None:
    """The subfolder of `folder` that holds the file, at any depth."""
    return next((parent for parent in path.parents if parent.parent == folder), None)


def subfolder_graph(folder: PurePath, graph: Mapping[PurePath, list[Include]]
                    ) -> dict[PurePath, dict[PurePath, list[Include]]]:
    """Which subfolders each subfolder uses, with a chain of includes that shows it. The folder's own files
    are not nodes: they may use any subfolder, and any subfolder may use them. But a subfolder that includes
    one of them thereby uses whatever that one includes."""
    uses: dict[PurePath, dict[PurePath, list[Include]]] = defaultdict(dict)
    for path, found in graph.items():
        if not (user := subfolder_of(folder, path)):
            continue
        chains, seen = [[include] for include in found], set()
        for chain in chains:
            target = chain[-1].target
            if target.parent == folder and target not in seen:
                seen.add(target)
                chains += [[*chain, include] for include in graph.get(target, [])]
            elif chain[-1].of_selected_abi and folder == ABIS:
                continue  # An ABI's own files are compiled with that ABI selected.
            elif (used := subfolder_of(folder, target)) and used != user:
                uses[user].setdefault(used, chain)
    return uses


def cycles(graph: Mapping[PurePath, list[Include]]) -> Iterator[str]:
    """At most one for each folder. The subfolders of src are held to the layers instead."""
    folders = {parent for path in graph for parent in path.parents}
    for folder in sorted(folders - {PurePath(), PurePath("src")}):
        uses = subfolder_graph(folder, graph)
        try:
            TopologicalSorter(uses).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            chains = (", and ".join(map(str, uses[user][used])) for user, used in zip(cycle, cycle[1:]))
            yield "\n    ".join([f"{folder}: a cycle, {' -> '.join(each.name for each in cycle)}", *chains])


def duplicate_tags(files: Files) -> Iterator[str]:
    places = defaultdict(list)
    for path, text in files.items():
        code = COMMENT_OR_STRING.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
        for match in TAG.finditer(code):
            line = code.count("\n", 0, match.start()) + 1
            places[match[1]].append(f"{path}:{line}")
    for tag, (first, *others) in places.items():
        if others:
            yield f"{first}: the tag {tag} is also defined at {', '.join(others)}"


def large_folders(files: Files) -> Iterator[str]:
    for folder, count in sorted(Counter(path.parent for path in files).items()):
        if count >= FOLDER_LIMIT:
            yield f"{folder}: {count} files; a folder must have fewer than {FOLDER_LIMIT}, so divide it"


def violations(files: Files, generated: Files) -> Iterator[str]:
    sources = c_files({**files, **generated})
    graph = {path: list(includes(path, sources)) for path in sources}
    yield from layer_violations(graph)
    yield from cycles(graph)
    yield from duplicate_tags(sources)
    yield from large_folders(files)
