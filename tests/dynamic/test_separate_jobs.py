"""Jobs that were started apart connect through a port."""

import secrets
import socket

import pytest

from support.commands import wait_until
from support.tree import simulated_nodes


@pytest.fixture
def partner(tree):
    return tree.compile("tests/dynamic/partner.c")


def meet(tree, server, client, how, env=None):
    with tree.start(*server, "accept", *how, env=env) as first:
        with tree.start(*client, "connect", *how, env=env) as second:
            return second.finish(tidy=False).stdout, first.finish().stdout


@pytest.mark.parametrize("transports", ["shm", "tcp"])
def test_through_a_file(tree, partner, tmp_path, transports):
    said = meet(tree, ["mpirun", "-n", 2, partner], ["mpirun", "-n", 3, partner], ["file", tmp_path / "port"],
                env={"VERBENA_TRANSPORTS": transports})
    assert said == ("met 2\n", "met 3\n")


def test_through_the_name_service_from_a_lone_process(tree, partner):
    said = meet(tree, ["mpirun", "-n", 2, partner], [partner], ["service", secrets.token_hex(8)])
    assert said == ("met 2\n", "met 1\n")


def test_over_verbs(tree, model, partner, tmp_path):
    said = meet(tree, ["mpirun", *simulated_nodes(1, 1), partner], ["mpirun", "-n", 3, partner],
                ["file", tmp_path / "port"], env=model.env(VERBENA_TRANSPORTS="shm,verbs"))
    assert said == ("met 2\n", "met 3\n")


def test_stray_connections_do_not_jam_a_port(tree, partner, tmp_path):
    file = tmp_path / "port"
    with tree.start(partner, "accept", "file", file) as server:
        assert wait_until(file.exists)
        host, number = file.read_text().split(",")[5].split("/")
        assert host in ("127.0.0.1", "::1")
        strays = [socket.create_connection((host, int(number))) for _ in range(80)]
        strays[-1].sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        strays[-2].sendall(b"x")
        assert tree.run(partner, "connect", "file", file).stdout == "met 1\n"
        server.finish()
        for stray in strays:
            stray.close()


def test_under_srun_ports_work_and_spawning_is_refused(slurm, partner, tmp_path):
    script = """
        srun --overlap -O --mpi=pmix -n 2 "$0" accept file "$1" &
        srun --overlap -O --mpi=pmi2 -n 1 "$0" connect file "$1" && wait $! &&
            ! srun --mpi=pmix -n 1 "$0" spawn
    """
    result = slurm("salloc", "-Q", "-n", 2, "bash", "-c", script, partner, tmp_path / "port")
    assert sorted(result.stdout.splitlines()) == ["met 1", "met 2"]
    assert "MPI_ERR_SPAWN" in result.stderr and "Slurm" in result.stderr
