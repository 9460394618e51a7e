"""Which of mpirun's jobs end when one of them fails."""

import pytest

from support.launching import SIMULATED, read_line

GO_ON = "Jobs that are not connected to it go on"
ONE_HOST, TWO_HOSTS = [], [*SIMULATED, "-H", "a:3,b:5"]


@pytest.fixture
def start(tree, tmp_path):
    program = tree.compile("tests/launch/connected_jobs.c")
    return lambda hosts, ranks, steps: tree.start("mpirun", *hosts, "-n", ranks, program, *steps.split(),
                                                  cwd=tmp_path, env={"VERBENA_NAMES_DIR": tmp_path})


@pytest.mark.parametrize("hosts", [ONE_HOST, TWO_HOSTS], ids=["shm", "tcp"])
@pytest.mark.parametrize("ranks, steps, failed, status, survivors", [
    (1, "spawn 1 disconnect exit end disconnect await go say alive", "rank 0 of spawned job 1", 3, 1),
    (2, "spawn 3 disconnect abort hang end disconnect await go say alive", "rank 0 of spawned job 1", 4, 2),
    (2, "spawn 2 disconnect await go say alive end disconnect exit hang", "rank 0 on", 3, 2),
    # The survivor can still spawn.
    (1, "spawn 1 disconnect exit end disconnect await go spawn 2 say alive disconnect end disconnect",
     "rank 0 of spawned job 1", 3, 2),
    # A failing grandchild ends its parent, and not the first job.
    (1, "spawn 1 disconnect spawn 1 exit end hang end disconnect await go say alive",
     "rank 0 of spawned job 2", 3, 1),
    # Two children that have connected through a port end together.
    (1, "spawn 1 disconnect accept hang end disconnect spawn 1 disconnect connect exit end disconnect "
        "await go say alive", "rank 0 of spawned job 2", 3, 1),
], ids=["child", "abort", "parent", "spawn-again", "grandchild", "siblings"])
def test_a_disconnected_job_goes_on(start, tmp_path, hosts, ranks, steps, failed, status, survivors):
    """A rank's own line about its abort and mpirun's report travel apart, so either may come first."""
    earlier = []
    with start(hosts, ranks, steps) as job:
        while not (report := read_line(job.process.stderr)).startswith("mpirun:"):
            earlier.append(report)
        assert report.startswith(f"mpirun: {failed}") and GO_ON in report
        (tmp_path / "go").touch()
        result = job.finish(status=status)
    assert result.stdout == "alive\n" * survivors
    stack = ("verbena: rank 0 of spawned job 1 called MPI_Abort", "      ")
    others = [line for line in earlier + result.stderr.splitlines() if not line.startswith(stack)]
    assert ["MPI_Abort was called" in line for line in others] == [True] * steps.count("abort")


@pytest.mark.parametrize("steps", [
    "spawn 2 exit hang end hang",
    "spawn 1 hang end exit",
    "spawn 1 free exit end free hang",
    "spawn 1 spawn 1 exit end hang end hang",
    "spawn 1 hang end spawn 1 exit end hang",
    "spawn 1 disconnect connect exit end disconnect accept hang",
], ids=["child", "parent", "freed", "grandchild", "sibling", "connected-again"])
def test_connected_jobs_end_together(start, steps):
    with start(ONE_HOST, 1, steps) as job:
        stderr = job.finish(status=3).stderr
    assert stderr.count("mpirun:") == 1 and GO_ON not in stderr


def test_the_failure_that_ends_the_last_job_gives_the_status(start, tmp_path):
    with start(ONE_HOST, 1, "spawn 1 disconnect exit end disconnect await go abort") as job:
        assert GO_ON in read_line(job.process.stderr)
        (tmp_path / "go").touch()
        job.finish(status=4)
