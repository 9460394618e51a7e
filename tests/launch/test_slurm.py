"""srun, mpirun and the scripts of contrib/slurm, on a real Slurm of one node."""

import re
import socket
from pathlib import Path

import pytest

from support.commands import wait_until
from support.launching import scenario, described, script


@pytest.fixture(scope="module")
def session(tree, slurm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    here, pmix_flags = Path(__file__).parent, tree.run("pkg-config", "--cflags", "pmix").stdout.split()
    for name in "late_publish", "second_program":
        tree.run("cc", "-D_GNU_SOURCE", *pmix_flags, "-shared", "-fPIC", here / f"{name}.c", "-o",
                 folder / f"{name}.so", "-ldl")
    slurm(here / "slurm-session", scenario(tree), tree.compile(here / "spawner.c"),
          tree.compile("tests/core/first_contact.c"), cwd=folder, timeout=300)
    return folder


def output(session, name, succeeded=True):
    text = (session / f"{name}.out").read_text()
    assert ((session / f"{name}.status").read_text() == "0\n") == succeeded, text
    return text


@pytest.mark.parametrize("name, size", [("pmix", 3), ("pmi2", 3), ("salloc", 3), ("srun", 2), ("mpirun", 2),
                                        ("hybrid", 2)])
def test_the_ranks_make_one_job(session, name, size):
    assert [(row["rank"], row["size"], row["local"]) for row in described(output(session, name))] == [
        (str(rank), str(size), str(size)) for rank in range(size)]


def test_mpirun_starts_its_daemon_with_srun(session):
    assert output(session, "salloc").count("step=0 tasks=3\n") == 3
    assert "rank 1 on localhost" in output(session, "salloc-failure", False)
    assert (session / "salloc-failure.status").read_text() == "3\n"


def test_the_ranks_of_a_node_see_the_gpus_of_all_its_tasks(session):
    assert re.findall(r"^[\d,]+$", output(session, "gpus"), re.M) == ["0,1,2"] * 3


@pytest.mark.parametrize("plugin", ["pmix", "pmi2"])
def test_sessions_and_abort(session, plugin):
    output(session, f"{plugin}-sessions")
    text = output(session, f"{plugin}-abort", False)
    assert "passed" not in text and "returned" not in text
    assert (session / f"{plugin}-abort.status").read_text() != "124\n"


def test_an_address_that_is_published_while_it_is_asked_for(session):
    assert len(described(output(session, "overtaken"))) == 2 and (session / "asked").exists()


def test_a_late_rank_holds_up_no_send(session):
    output(session, "late-rank")
    assert (session / "others-served").exists()


def test_the_ranks_of_a_node_share_their_addresses_in_the_steps_folder(session):
    assert re.findall(r"address_fetches=(\d+)", output(session, "fetches")) == ["0"] * 3


def test_the_number_of_the_program_may_be_an_int(session):
    assert [row["app"] for row in described(output(session, "appnum"))] == ["1"]


def test_a_spawn_outside_the_allocation_is_an_error_and_the_job_goes_on(session):
    assert re.findall("^(?:MPI_ERR_SPAWN|done)$", output(session, "spawn"), re.M) == ["MPI_ERR_SPAWN", "done"]


def test_plain_srun_says_which_flag_to_add(session):
    text = output(session, "plain", False)
    assert text.count("--mpi=pmix") == 1 and not described(text)
    assert [row["size"] for row in described(output(session, "farm"))] == ["1", "1"]


def test_a_stall_is_reported_under_srun(session):
    text = output(session, "stall")
    assert "rank 0 on localhost: in MPI_Recv for 1 s\n    waiting for a message from rank 1 with" in text


def test_hybrid_benchmark_and_tuning_scripts(tree, session):
    assert output(session, "hybrid").count("threads=3\n") == 2
    output(session, "benchmark")
    assert {path.stem for path in session.glob("benchmark-*/*.csv") if path.stat().st_size} == {
        "latency", "bw", "bcast", "allreduce", "alltoall"}
    tuning = re.search("VERBENA_COLL_FILE=(.*)", output(session, "tune"))[1]
    assert re.search("^verbena-tuning 2$", Path(tuning).read_text(), re.M)
    tree.mpirun("-n", 2, scenario(tree), env={"VERBENA_COLL_FILE": tuning})


def test_the_health_check_drains_a_node_without_rdma(tree, session):
    if tree.run("verbena-info", "--check", status=None).returncode == 0:
        assert "healthy" in output(session, "health")
    else:
        output(session, "health", False)
        assert (session / "node.state").read_text() == "drained verbena: no RDMA port is fit for a job\n"


def test_only_a_caller_with_the_token_becomes_a_daemon(tree, tmp_path):
    """A stand-in for srun shows us the port and waits, so that we can call before the daemon does."""
    script(tmp_path / "srun", """#!/bin/bash
        echo "$VERBENA_CALLBACK $*" >seen.new && mv seen.new seen
        until [ -e go ]; do sleep 0.05; done
        SLURM_LAUNCH_NODE_IPADDR=127.0.0.1 SLURMD_NODENAME=n1 exec "${@: -2}" """)
    allocation = {"SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "n1", "SLURM_TASKS_PER_NODE": 2,
                  "PATH": f"{tmp_path}:{tree.env['PATH']}"}
    with tree.start("mpirun", "echo", "ran", env=allocation, cwd=tmp_path) as job:
        assert wait_until((tmp_path / "seen").exists)
        callback, command = (tmp_path / "seen").read_text().split(" ", 1)
        port, *tokens = callback.split(":")
        assert not any(token in command for token in tokens)
        with socket.create_connection(("127.0.0.1", int(port)), 20) as idle, \
                socket.create_connection(("127.0.0.1", int(port)), 20) as stranger:
            idle.sendall(b"half a request")
            stranger.sendall(b"!VBRUN01" + bytes(16))  # the right protocol, and a wrong token
            assert stranger.recv(100) == b""
            (tmp_path / "go").touch()
            assert job.finish().stdout == "ran\nran\n"


def test_a_daemon_obeys_only_an_mpirun_with_the_token(tree):
    with socket.create_server(("127.0.0.1", 0)) as impostor:
        impostor.settimeout(20)
        callback = {"VERBENA_CALLBACK": f"{impostor.getsockname()[1]}:{'a' * 32}:{'b' * 32}",
                    "SLURM_LAUNCH_NODE_IPADDR": "127.0.0.1", "SLURMD_NODENAME": "n1"}
        with tree.start("mpirun", "--daemon", env=callback) as job, impostor.accept()[0] as caller:
            caller.sendall(caller.recv(24)[8:])
            assert "is not this job's mpirun" in job.finish(status=1).stderr


def test_a_daemon_calls_again_if_a_busy_mpirun_hangs_up(tree):
    with socket.create_server(("127.0.0.1", 0)) as mpirun:
        mpirun.settimeout(20)
        callback = {"VERBENA_CALLBACK": f"{mpirun.getsockname()[1]}:{'a' * 32}:{'b' * 32}",
                    "SLURM_LAUNCH_NODE_IPADDR": "127.0.0.1", "SLURMD_NODENAME": "n1"}
        with tree.start("mpirun", "--daemon", env=callback) as job:
            mpirun.accept()[0].close()
            with mpirun.accept()[0] as caller:
                assert caller.recv(24).startswith(b"!VBRUN01")
                caller.sendall(bytes(16))
                job.finish(status=1)


def test_the_cluster_does_not_use_the_systems_temporary_folder(session):
    """A folder that a killed step had left there would fail every later step of the same number."""
    assert "spmix_appdir" in output(session, "folders")
