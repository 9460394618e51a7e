"""mpirun warns when a script or an interpreter loads another MPI."""

import shutil
import subprocess
import sys

import pytest

from support.launching import read_line

LOAD = "import ctypes, sys, time; [ctypes.CDLL(path) for path in sys.argv[1:]]; "
UNTIL_END_OF_INPUT = [sys.executable, "-c", LOAD + "sys.stdin.read()"]
FOR_MANY_SAMPLES = [sys.executable, "-c", LOAD + "time.sleep(0.3)"]

# As `uv run` may, this starts the program from a thread other than its first.
FROM_A_THREAD = [sys.executable, "-c", "import subprocess, sys, threading; "
                 "threading.Thread(target=subprocess.run, args=[sys.argv[1:]]).start()"]


def library(tree, folder, name):
    (folder / "init.c").write_text("int MPI_Init(void) { return 0; }\n")
    tree.run("cc", "-shared", "init.c", "-o", name, cwd=folder)
    return folder / name


@pytest.mark.parametrize("name, wrapper, remedy", [
    ("libmpi.so.40.30.4", [], "add --abi ompi"),
    ("libmpi.so.12", ["sh", "-c", 'sleep 0.3; "$@"; true', "sh"], "add --abi mpich"),
    ("libmpich.so.12.2.2", FROM_A_THREAD, "add --abi mpich"),
    ("libmpi_abi.so.1.0.0", [], "LD_PRELOAD"),
    ("libmpi.so.20.10.1", [], "rebuild"),
], ids=["ompi", "late-child", "child-of-thread", "standard", "old-ompi"])
def test_one_warning_names_the_library_and_the_remedy(tree, tmp_path, name, wrapper, remedy):
    path = library(tree, tmp_path, name)
    with tree.start("mpirun", "-n", 3, *wrapper, *UNTIL_END_OF_INPUT, path, stdin=subprocess.PIPE) as job:
        warning = read_line(job.process.stderr)
        assert f"has loaded {path}," in warning and remedy in warning
        assert job.finish(input="").stderr == ""


def test_julia_is_told_of_its_preferences_and_not_of_abi(tree, tmp_path):
    paths = [library(tree, tmp_path, name) for name in ("libjulia.so.1.12.5", "libmpi.so.12")]
    with tree.start("mpirun", "-n", 1, *UNTIL_END_OF_INPUT, *paths, stdin=subprocess.PIPE) as job:
        warning = read_line(job.process.stderr)
        assert "MPIPreferences.use_system_binary" in warning and "--abi mpich" not in warning
        assert job.finish(input="").stderr == ""


def test_each_program_is_watched(tree, tmp_path):
    path = library(tree, tmp_path, "libmpi.so.40")
    with tree.start("mpirun", "--stdin", 2, "-n", 2, "true", ":", "-n", 2, *UNTIL_END_OF_INPUT, path,
                    stdin=subprocess.PIPE) as job:
        assert "warning: rank 2 on" in read_line(job.process.stderr)
        assert job.finish(input="").stderr == ""


def test_abi_any_turns_it_off(tree, tmp_path):
    path = library(tree, tmp_path, "libmpi.so.40")
    assert tree.mpirun("--abi", "any", "-n", 1, *FOR_MANY_SAMPLES, path).stderr == ""


def test_our_libraries_are_known_under_any_path_and_beside_another(tree, tmp_path):
    """As when a site mounts one over a container's MPI, or a user preloads it."""
    other = library(tree, tmp_path, "libmpich.so.12")
    for ours in [tree.lib / "libmpi_abi.so.1", *tree.lib.glob("verbena/*/libmpi.so.[14][20]")]:
        copy = shutil.copy(ours, tmp_path)
        assert tree.mpirun("-n", 1, *FOR_MANY_SAMPLES, copy, other).stderr == ""
