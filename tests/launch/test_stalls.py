"""A hung job explains itself."""

import re
import signal
import time

import pytest

from support.launching import SIMULATED, scenario, await_ranks, read_line


def report_on_quit(tree, hosts, ranks, how):
    with tree.start("mpirun", *SIMULATED, "-H", hosts, scenario(tree), "hang", how) as job:
        await_ranks(job, ranks)
        time.sleep(1.5)  # a shorter wait is not called a deadlock
        job.process.send_signal(signal.SIGQUIT)
        heading = read_line(job.process.stderr)
        assert "SIGQUIT" in heading and job.process.poll() is None
        job.process.terminate()
        return re.sub(r"for \d+ s", "for N s", job.finish(status=143).stderr)


def test_wrong_tags_show_as_unmatched_messages_and_a_cycle(tree):
    assert report_on_quit(tree, "a,b", 2, "tags").startswith("""\
  rank 0: in MPI_Recv for N s
      waiting for a message from rank 1 with tag 7 on MPI_COMM_WORLD
      unmatched: 4 bytes from rank 1 with tag 9 on MPI_COMM_WORLD
  rank 1: in MPI_Recv for N s
      waiting for a message from rank 0 with tag 7 on MPI_COMM_WORLD
      unmatched: 4 bytes from rank 0 with tag 9 on MPI_COMM_WORLD
  a cycle of waiting, which is likely a deadlock: rank 0 -> 1 -> 0
""")


def test_a_ring_is_merged(tree):
    assert report_on_quit(tree, "a:6,b:6", 12, "ring").startswith("""\
  ranks 0-11: in MPI_Recv for N s, alike but for the numbers; rank 0 is
      waiting for a message from rank 1 with tag 7 on MPI_COMM_WORLD
  a cycle of waiting, which is likely a deadlock: rank 0 -> 1 -> 2 -> 3 -> 4 -> 5 -> 6 -> 7 -> ... -> 11 -> 0
""")


@pytest.mark.parametrize("hosts", ["a:4", "a,b,c,d"])
def test_ranks_in_a_collective_name_their_communicator_and_close_a_cycle(tree, hosts):
    report = report_on_quit(tree, hosts, 4, "collective")
    assert report.startswith("""\
  ranks 0-2: in MPI_Bcast for N s
      waiting for other ranks to take part in a collective on solver
  rank 3: in MPI_Recv for N s
      waiting for a message from rank 0 with tag 3 on solver
  a cycle of waiting, which is likely a deadlock: rank 0 -> 3 -> 0
""")


def test_a_job_that_is_only_long_is_not_called_a_deadlock(tree):
    result = tree.mpirun("-n", 8, "--timeout", 1, scenario(tree), "barriers", status=124)
    assert "deadlock" not in result.stderr


def test_timeout_points_to_the_rank_outside_mpi(tree):
    result = tree.mpirun(*SIMULATED, "-H", "a:3,b:2", "--timeout", 2, scenario(tree), "hang", "outside",
                         status=124)
    without_stacks = re.sub(r"  stack of .*\n(      .*\n)+", "", result.stderr)
    assert re.sub(r"for \d+ s", "for N s", without_stacks) == """\
mpirun: the time limit of 2 s has passed
  ranks 0-3: in MPI_Recv for N s
      waiting for a message from rank 4 with tag 5 on MPI_COMM_WORLD
  rank 4 on b: outside MPI (computing, or blocked in something else); awaited by ranks 0-3
mpirun: ended the job at its time limit of 2 s
"""


def test_the_stall_setting_reports_once_and_lets_the_job_go_on(tree):
    result = tree.mpirun("-n", 4, scenario(tree), "hang", "late", env={"VERBENA_STALL": 1})
    assert result.stderr.count("mpirun:") == 1 and "has been in MPI_Recv for 1 s" in result.stderr
    assert "ranks 0-2: in MPI_Recv" in result.stderr and re.search("rank 3 on .*: outside MPI", result.stderr)
