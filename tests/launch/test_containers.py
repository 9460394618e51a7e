"""Jobs in namespaces and under limits, as containers and batch systems impose them."""

import os

import pytest

from support.launching import require, scenario

OWN_PIDS = "unshare --pid --fork --mount-proc"
OWN_EVERYTHING = f"{OWN_PIDS} --map-root-user --ipc --net --uts"
NO_CAPABILITIES = "setpriv --bounding-set=-all --inh-caps=-all" if os.geteuid() == 0 else ""


@pytest.mark.parametrize("around_job, around_rank, restriction", [
    ("", "unshare --map-current-user", ""),
    ("", "unshare --map-user=54321 --map-group=54321", ""),
    ("", "unshare --map-current-user --net", ""),
    ("unshare --map-current-user --net", "", ""),
    ("", OWN_PIDS, ""),
    ("", "unshare --map-current-user --ipc", ""),
    ("", OWN_EVERYTHING, ""),
    ("", OWN_EVERYTHING, "undumpable"),
    ("", f"{OWN_PIDS} setsid --wait", ""),
    ("", f"setarch --addr-no-randomize {OWN_PIDS}", ""),
    ("env VERBENA_SHM_DIRECTORY=/dev/shm", f"setarch --addr-no-randomize {OWN_PIDS}", ""),
    ("unshare --pid --fork", "", ""),
    ("prlimit --fsize=1000000", "", ""),
    (NO_CAPABILITIES, "", "undumpable"),
    (f"env VERBENA_SHM_SINGLE_COPY=always {NO_CAPABILITIES}", "", "undumpable-later"),
    ("", "", "read-only-cma"),
])
def test_the_data_is_right_with_no_setting(tree, around_job, around_rank, restriction):
    require(tree, f"{around_job} {around_rank}")
    result = tree.run(*around_job.split(), "mpirun", "-n", 3, *around_rank.split(),
                      tree.compile("tests/launch/confined.c"), restriction)
    assert result.stderr == ""


@pytest.mark.parametrize("wrapper", ["unshare --map-current-user", OWN_PIDS, f"{OWN_PIDS} --ipc"])
def test_ranks_in_a_namespace_share_memory_with_those_outside(tree, wrapper):
    """The last rank makes a window's segment, so each side takes that place once."""
    require(tree, wrapper)
    outside = ["-n", 1, tree.compile("tests/launch/confined.c")]
    inside = ["-n", 2, *wrapper.split(), outside[-1]]
    for first, last in (outside, inside), (inside, outside):
        assert tree.mpirun(*first, ":", *last).stderr == ""


def test_a_window_that_loses_cma_has_the_right_data_or_names_the_cause(tree):
    """It has the data where the system never allowed CMA, or each target has applied its put itself."""
    program = tree.compile("tests/launch/confined.c")
    command = [*NO_CAPABILITIES.split(), "mpirun", "-n", 2, program, "undumpable-in-window"]
    result = tree.run(*command, status=None)
    assert result.returncode == 0 or "VERBENA_SHM_SINGLE_COPY=never" in result.stderr, result.stderr
    tree.run(*command, env={"VERBENA_SHM_SINGLE_COPY": "never"})


def test_system_v_memory_is_used_and_none_outlives_a_killed_job(tree):
    require(tree, "unshare --ipc")
    rank = f"prlimit --fsize=1000 {scenario(tree)} hang ring"
    count = "tail -n +2 /proc/sysvipc/shm | wc -l"
    result = tree.run("unshare", "--ipc", "sh", "-c", f"""mpirun -n 2 {rank} | (
        read -r _ _ first; read -r _ _ second; {count}; kill -9 $first $second; cat); {count}""")
    during, after = map(int, result.stdout.split())
    assert during >= 2 and after == 0


def test_ranks_that_share_no_memory_are_told_what_to_set(tree):
    """Without the daemon socket they are as under srun."""
    wrapper = f"{OWN_PIDS} --ipc"
    require(tree, wrapper)
    job = ["-n", 2, "env", "-u", "PMIX_VERBENA_SOCKET", *wrapper.split(),
           tree.compile("tests/launch/confined.c")]
    tree.mpirun(*job, env={"VERBENA_SHM_DIRECTORY": "/dev/shm"})
    result = tree.mpirun(*job, status="failure")
    assert "IPC namespace of its own: set VERBENA_SHM_DIRECTORY" in result.stderr


def test_a_user_with_no_name_and_no_home(tree):
    wrapper = "unshare --map-user=54321 --map-group=54321"
    require(tree, wrapper)
    program = tree.compile("tests/launch/confined.c")
    tree.run("env", "-u", "HOME", *wrapper.split(), "mpirun", "-n", 2, program)


def test_a_working_directory_that_has_been_removed(tree, tmp_path):
    result = tree.run("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; mpirun -n 2 echo x", cwd=tmp_path)
    assert result.stdout == "x\nx\n" and "cannot tell what the current directory is" in result.stderr
