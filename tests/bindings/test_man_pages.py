"""The installed man pages: that every function has one, that they are well formed, and that they are true."""

import re
import shutil

import pytest

from generator.man.__main__ import generate
from generator.source import DescriptionError
from support.tree import SOURCE


@pytest.fixture(scope="module")
def pages(tree):
    """The text that each name leads to."""
    folder = tree.prefix / "share/man"
    texts = {path.stem: path.read_text() for path in folder.glob("man3/*.3")}
    return {name: (folder / text.split()[1]).read_text() if text.startswith(".so ") else text
            for name, text in texts.items()}


def section(page, title):
    return re.sub(r"\\f.", "", page.partition(f".SH {title}\n")[2].partition("\n.SH ")[0])


def test_every_function_has_a_page(tree, pages):
    listing = tree.run("nm", "--dynamic", "--defined-only", tree.lib / "libmpi_abi.so.1").stdout
    exported = re.findall(r" [TW] (MPIX?_\w+)", listing)
    header = (tree.prefix / "include/mpi.h").read_text()
    in_header = re.findall(r"^(?:#define|VERBENA_INLINE int) (MPI_[A-Z][a-z]\w+)", header, re.MULTILINE)
    assert len(exported) > 664 and len(in_header) > 30
    assert [name for name in exported + in_header
            if name not in re.findall(r"\w+", section(pages.get(name, ""), "NAME"))] == []


def test_every_reference_leads_to_a_page(tree, pages):
    for text in set(pages.values()):
        assert set(re.findall(r"^\.BR (\w+) \(3\)", text, re.MULTILINE)) <= pages.keys()
        for path in re.findall(r"share/doc/verbena[\w/.-]*", text):
            assert (tree.prefix / path).exists()


def test_mandoc_has_no_warning(tree):
    """The pages have no date, so that a build can be reproduced."""
    files = [path for path in tree.prefix.glob("share/man/man*/*") if not path.read_text().startswith(".so ")]
    result = tree.run("mandoc", "-Tlint", "-Wwarning", *files, status=None)
    assert result.stderr == ""
    assert [line for line in result.stdout.splitlines() if "missing date" not in line] == []


def test_the_c_synopses_agree_with_the_header(tree, pages):
    synopses = (section(text, "SYNOPSIS").partition(".SS C\n.nf\n")[2].partition(".fi")[0]
                for text in set(pages.values()))
    source = "".join(synopses)
    assert source.count(");") > 664
    tree.run("mpicc", "-std=c11", "-fsyntax-only", "-x", "c", "-", input=source)


def test_a_page_lists_each_class_that_the_entry_raises(tree, pages):
    entries = "".join(path.read_text() for path in tree.build.glob("generated/standard/*.c"))
    bodies = re.findall(r"int (?:P|general_)(MPI_\w+)\([^;{]*\{(.*?)\n\}", entries, re.DOTALL)
    raised = {(name, error) for name, body in bodies for error in re.findall(r"MPI_ERR_\w+", body)}
    assert len(raised) > 400
    assert [(name, error) for name, error in raised if error not in section(pages[name], "ERRORS")] == []


@pytest.mark.parametrize("file, old, new, complaint", [
    ("api/process.txt", "Close_port(", "Shut_port(fd:int)\nClose_port(", "man/process.txt lacks Shut_port"),
    ("api/process.txt", "fd:int", "fd:int, speed:int", "nothing says what speed means"),
    ("man/process.txt", "`fd`", "`socket`", "in MPI_Comm_join, `socket` is not known"),
    ("man/process.txt", "MPI_ARGV_NULL", "MPI_NO_ARGV", "MPI_NO_ARGV is not known"),
    ("man/process.txt", "Close_port:", "Shut_port:", "Shut_port is not a function"),
    ("man/tool.txt", "{start|stop}:", "{start|stop|pause}:", "different numbers of alternatives")])
def test_prose_that_does_not_fit_the_description_is_refused(tmp_path, file, old, new, complaint):
    for name in "api", "man":
        shutil.copytree(SOURCE / "src/bindings" / name, tmp_path / name)
    shutil.copy(SOURCE / "src/bindings/mpi.h.in", tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(DescriptionError, match=rf"\.txt:\d+: .*{complaint}"):
        generate(tmp_path)
