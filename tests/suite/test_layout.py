"""The checks of the project's layout and links, on small made-up projects."""

import sys
from pathlib import PurePath

import pytest

from support.tree import SOURCE

sys.path.append(str(SOURCE / "tools"))
import layers  # noqa: E402
import links  # noqa: E402
import lint  # noqa: E402


def by_path(files):
    return {PurePath(name): text for name, text in files.items()}


def including(files):
    """Each file's text is given as the names that it includes."""
    return {name: "".join(f'#include "{each}"\n' for each in names.split()) for name, names in files.items()}


def complaints(files, generated=None):
    return list(layers.violations(by_path(files), by_path(generated or {})))


@pytest.mark.parametrize("path, name, allowed", [
    ("src/core/a.c", "verbs/cm/x.h", True), ("src/base/a.c", "mpi.h", True),
    ("src/verbs/data/a.c", "verbs/cm/x.h", True), ("src/verbs/data/a.c", "core/x.h", False),
    ("src/shm/a.c", "verbs/cm/x.h", False), ("src/datatype/a.c", "core/x.h", False),
    ("src/core/a.c", "../base/x.h", False), ("include/a.h", "base/x.h", False),
    ("src/core/a.c", "mpirun/x.h", False), ("src/new/a.c", "base/x.h", False),
    ("utils/mpirun/head/a.c", "base/x.h", True), ("utils/mpirun/head/a.c", "core/x.h", False),
    ("utils/info/a.c", "core/x.h", True), ("src/base/a.c", "sys/x.h", True)])
def test_the_order_of_layers(path, name, allowed):
    headers = ["include/mpi.h", "src/base/x.h", "src/verbs/cm/x.h", "src/core/x.h", "utils/mpirun/x.h"]
    found = complaints(including({**dict.fromkeys(headers, ""), path: name}))
    assert [text.split(":")[0] for text in found] == ([] if allowed else [path])


def test_generated_headers_belong_to_a_layer():
    files = including({"src/coll/a.c": "mpi/bodies.h", "src/bindings/x.h": ""})
    found = complaints(files, including({"src/mpi/bodies.h": "bindings/x.h"}))
    assert [text.split(",")[0] for text in found] == ["src/coll/a.c:1 includes mpi/bodies.h",
                                                      "src/mpi/bodies.h:1 includes bindings/x.h"]


def test_the_real_generated_headers_are_checked():
    assert '#include "mpi/' in lint.generated_files()[PurePath("src/mpi/bodies.h")]


def test_a_cycle_is_shown_with_its_includes():
    files = {"src/mpi/a/x.h": "mpi/b/deep/x.h", "src/mpi/b/deep/x.h": "", "src/mpi/b/y.c": "mpi/c/x.h",
             "src/mpi/c/x.h": "", "src/mpi/c/y.c": "mpi/a/x.h"}
    found, = complaints(including(files))
    assert found.splitlines() == ["src/mpi: a cycle, a -> b -> c -> a",
                                  "    src/mpi/a/x.h:1 includes mpi/b/deep/x.h",
                                  "    src/mpi/b/y.c:1 includes mpi/c/x.h",
                                  "    src/mpi/c/y.c:1 includes mpi/a/x.h"]
    assert not complaints(including({**files, "src/mpi/c/y.c": ""}))


def test_a_cycle_is_found_at_any_depth():
    files = {"utils/mpirun/d/a/x.h": "mpirun/d/b/x.h", "utils/mpirun/d/b/x.h": "mpirun/d/a/x.h"}
    assert complaints(including(files))[0].startswith("utils/mpirun/d: a cycle")


def test_a_folders_own_headers_pass_on_what_they_include():
    files = {"src/core/top.c": "core/a/x.h core/b/x.h", "src/core/top.h": "core/b/x.h", "src/core/b/x.h": "",
             "src/core/a/x.h": "", "src/core/a/y.c": "core/top.h", "src/core/b/y.c": "core/top.h"}
    assert not complaints(including(files))
    found, = complaints(including({**files, "src/core/b/z.c": "core/a/x.h"}))
    assert "src/core/a/y.c:1 includes core/top.h, and src/core/top.h:1 includes core/b/x.h" in found


def test_the_selected_abi_stands_for_every_abi():
    files = {"src/bindings/fortran/x.h": "#include VB_ABI_HEADER(x.h)\n", "src/bindings/abi/one/x.h": "",
             "src/bindings/abi/two/x.h": '#include "bindings/fortran/x.h"\n'}
    assert complaints(files)[0].startswith("src/bindings: a cycle")


def test_an_abi_selects_only_itself():
    files = {"src/bindings/abi/any.h": "#include VB_ABI_HEADER(x.h)\n"}
    for abi in "one", "two":
        files |= including({f"src/bindings/abi/{abi}/x.h": "",
                            f"src/bindings/abi/{abi}/x.c": "bindings/abi/any.h"})
    assert not complaints(files)
    files |= including({"src/bindings/abi/one/y.c": "bindings/abi/two/x.h",
                        "src/bindings/abi/two/y.c": "bindings/abi/one/x.h"})
    assert complaints(files)[0].startswith("src/bindings/abi: a cycle")


@pytest.mark.parametrize("text, is_duplicate", [
    ("struct vb_x {", True), ("typedef union vb_x\n{", True), ("enum vb_x { A };", True),
    ("struct __attribute__((packed)) vb_x {", True), ("struct vb_x;", False), ("struct vb_xy {", False),
    ("struct vb_x f(void)\n{", False), ("(struct vb_x){0}", False), ("/* struct vb_x { */", False),
    ("struct x {", False)])
def test_a_tag_is_defined_once(text, is_duplicate):
    found = complaints({"src/base/a.h": "/* One\n */\nstruct vb_x {};\nstruct x {};", "src/mpi/b.c": text})
    assert found == ["src/base/a.h:3: the tag vb_x is also defined at src/mpi/b.c:1"] * is_duplicate


def test_a_folder_has_fewer_than_40_files():
    files = {f"src/base/{folder}{number}.c": "" for number in range(39) for folder in ("", "more/")}
    assert not complaints(files)
    found, = complaints({**files, "src/base/Makefile.mk": ""})
    assert found.startswith("src/base: 40 files")


@pytest.mark.parametrize("text, complaint", [
    ("[a](../b.md) ![c](../c.svg) [folder](..) [web](https://example.org/x.md)", None),
    ("[a](../b.md#mpi_t-and-more) [a](../b.md#twice-1) [here](#title)", None),
    ("`[a](no.md)`\n```\n[a](no.md)\n```", None),
    ("[a](b.md)", "docs/in/a.md:2: a link to docs/in/b.md, which does not exist"),
    ("![two\nlines](no.svg 'title')", "docs/in/a.md:3: a link to docs/in/no.svg"),
    ("[name]: no.md", "a link to docs/in/no.md"),
    ("[`a`](../b.md#twice-2)", "docs/b.md has no such heading"),
    ("[a](../b.md#a-comment)", "docs/b.md has no such heading"),
    ("[a](#twice)", "docs/in/a.md has no such heading")])
def test_links(text, complaint):
    other = "# `MPI_T`, and [more](c.svg)\n## Twice\n```sh\n# a comment\n```\n## Twice\n"
    files = by_path({"docs/in/a.md": f"# Title\n{text}\n", "docs/b.md": other, "docs/c.svg": ""})
    assert [complaint in found for found in links.violations(files)] == ([True] if complaint else [])
