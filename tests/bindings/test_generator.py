"""The generator, on the real description and on small ones."""

import random
import shutil
import sys

import pytest

from generator.__main__ import generate, write_if_changed
from generator.bodies import find_bodies
from generator.constants import read_constants
from generator.descriptor import read_abi
from generator.entries import entries_c
from generator.reader import read_description
from generator.source import DescriptionError
from generator.translations import as_permutation
from support import commands
from support.tree import SOURCE

BINDINGS = SOURCE / "src/bindings"
CONSTANTS = read_constants(BINDINGS / "api/constants.txt")
STANDARD = read_abi(BINDINGS / "abi/standard", CONSTANTS)


def describe(folder, text):
    (folder / "aliases.txt").write_text("")
    (folder / "chapter.txt").write_bytes(text.encode())
    return read_description(folder)


def test_the_description_is_whole(description):
    names = [function.name for function in description.forms() if "extension" not in function.marks]
    assert len(names) == 664
    assert sum(name.endswith("_c") for name in names) == 161
    assert sum(name.startswith("MPI_File_") for name in names) == 90
    assert sum(name.startswith("MPI_T_") for name in names) == 51
    collectives = description.forms("collective")
    assert (len(collectives), len({function.body for function in collectives})) == (129, 22)


def test_modes_and_large_forms_share_a_body(tmp_path):
    text = "modes m\n  now: *()\n  later: I*(out request)\nPut(count, comm) forms=m\n"
    description = describe(tmp_path, text)
    assert [function.name for function in description.forms()] == ["MPI_Put", "MPI_Put_c", "MPI_Iput",
                                                                   "MPI_Iput_c"]
    bodies = find_bodies(description)
    assert [body.prototype() for body in bodies.values()] == [
        "vb_status vb_mpi_put(enum vb_m_mode mode, MPI_Count count, struct vb_comm *comm, "
        "struct vb_request **request);"]
    entries = entries_c(STANDARD, description, "chapter", bodies)
    assert "vb_mpi_put(VB_M_NOW, count, comm_, NULL)" in entries


def test_an_unwritten_function_has_no_entry(tmp_path):
    description = describe(tmp_path, "\ufeffOne(comm)\r\nTwo(comm,\r\n\tflag) unwritten # later\r\n")
    text = entries_c(STANDARD, description, "chapter", find_bodies(description))
    assert "PMPI_One(" in text and "Two" not in text


@pytest.mark.parametrize("text, complaint", [
    ("One(x:nonsense)", "'nonsense' is not a kind"),
    ("One($list)", "'$list' is neither a parameter nor a list"),
    ("One(comm) fast", "'fast' is neither a mark"),
    ("One(comm, comm)", "the same name"),
    ("One(ranks:int[n])", "the length 'n'"),
    ("One(comm) raise_on=win", "raise_on names 'win'"),
    ("One(comm) for=rank", "'rank' is not a kind of object"),
    ("One(comm) mode=m.now", "'m.now' is not a family.mode"),
    ("One(comm) forms=m", "no patterns"),
    ("One(comm", "expected a function"),
    ("Fine(comm)", "MPI_Fine is also at"),
    ("One(tag) body=fine", "has no 'tag'"),
    ("One(buf:data, comm)", "needs a count and a datatype"),
    ("One(dest)", "needs a communicator"),
])
def test_a_mistake_is_named_with_its_line(tmp_path, text, complaint):
    with pytest.raises(DescriptionError) as caught:
        description = describe(tmp_path, f"Fine(comm, flag)\n\n{text}\n")
        entries_c(STANDARD, description, "chapter", find_bodies(description))
    assert "chapter.txt:3: " in str(caught.value) and complaint in str(caught.value)


def test_a_translation_loses_no_value():
    generator = random.Random(1)
    for _ in range(200):
        count = generator.randrange(1, 10)
        pairs = dict(zip(generator.sample(range(-5, 10), count), generator.sample(range(-5, 10), count)))
        whole = as_permutation(pairs)
        assert pairs.items() <= whole.items()
        assert sorted(whole.get(value, value) for value in range(-5, 10)) == list(range(-5, 10))


def test_an_unchanged_file_is_left_alone(tmp_path):
    path = tmp_path / "folder/file"
    write_if_changed(path, "one")
    before = path.stat().st_mtime_ns
    write_if_changed(path, "one")
    assert path.stat().st_mtime_ns == before
    write_if_changed(path, "two")
    assert path.read_text() == "two"


@pytest.fixture
def copy(tmp_path):
    """The root of a copy of the description, the generator and the public headers."""
    for folder in "src/bindings", "include":
        shutil.copytree(SOURCE / folder, tmp_path / folder)
    return tmp_path


def test_stale_public_headers_are_refused_until_they_are_updated(copy):
    def generator(action, status):
        return commands.run(sys.executable, "-B", "-m", "generator", "--headers", action, status=status,
                            cwd=copy / "src/bindings")

    generator("check", 0)
    with (copy / "src/bindings/api/topology.txt").open("a") as chapter:
        chapter.write("Brand_new(comm)\n")
    complaint = generator("check", 1).stderr
    assert complaint.startswith("include/mpi.h: ") and "./dev headers" in complaint
    generator("update", 0)
    generator("check", 0)
    assert "int MPI_Brand_new(MPI_Comm comm);" in (copy / "include/mpi.h").read_text()


def test_the_public_headers_are_the_installed_ones(tree):
    installed = list((tree.prefix / "include").glob("*.h"))
    assert installed
    for header in installed:
        assert header.read_text() == (SOURCE / "include" / header.name).read_text()


def test_another_abi_is_another_folder(copy):
    """This one has pointers for handles, a positive MPI_ANY_TAG, and names of its own in mpi_f08."""
    folder = copy / "src/bindings/abi/third"
    folder.mkdir()
    constants = (BINDINGS / "abi/mpich/constants.txt").read_text()
    (folder / "constants.txt").write_text(constants.replace("ANY_TAG=-1", "ANY_TAG=77"))
    (folder / "descriptor.txt").write_text("""\
declared_in_mpi_h = no
handle_type = void *
file_handle_type = void *
status_type = struct third_status
translates_constants = yes
translates_addresses = no
translates_sentinels = no
large_partition_counts = no
exports_aliases = no
mpix_functions = Barrier_init
f08_buffers = address
f08_names = third_{stem}_ pthird_{stem}_
""")
    files = generate(copy / "src/bindings")
    assert {name: text for name, text in files.items() if "/third/" not in name} == generate(BINDINGS)
    assert "case 77: return -2;" in files["src/bindings/abi/third/translations.h"]
    c, fortran = (files[f"generated/third/point_to_point{suffix}.c"] for suffix in ("", "_fortran"))
    assert "PMPI_Wait(void **request, struct third_status *status)" in c
    assert "(source >= 0)" in c and "(tag >= 0)" not in c
    assert "vb_address_out" not in c and "VB_ALIAS" not in files["generated/third/handles.c"]
    assert "MPIX_Barrier_init" in files["generated/third/collective.c"]
    assert "vb_handle_from_fortran(VB_KIND_COMM, *comm)" in fortran
    assert "pthird_wait_" in fortran and "mpi_wait_f08" not in fortran


@pytest.mark.parametrize("old, new, complaint", [
    ("exports_aliases = no", "exports_aliases = maybe", "must be yes or no"),
    ("f08_buffers = cfi", "f08_buffers = ifort", "must be cfi or gfortran or address"),
    ("exports_aliases = no", "", "the key 'exports_aliases' is missing"),
    ("f08_names", "f09_names", "'f09_names' is not a key"),
    ("translates_sentinels", "exports_aliases", "given twice"),
    ("{type}", "{typo}", "no placeholder {typo}"),
])
def test_a_mistake_in_a_descriptor_is_named(tmp_path, old, new, complaint):
    text = (BINDINGS / "abi/standard/descriptor.txt").read_text()
    (tmp_path / "descriptor.txt").write_text(text.replace(old, new))
    with pytest.raises(DescriptionError, match="descriptor.txt:") as caught:
        read_abi(tmp_path, CONSTANTS)
    assert complaint in str(caught.value)
