"""VERBENA_CHECK names each mistake with the lines of its calls, and lets the program run to its end."""

import re

import pytest

from support.launching import read_line
from support.sources import marked
from support.tree import simulated_nodes

PROGRAM = "tests/instrument/mistakes.c"
CHECK = {"VERBENA_CHECK": 1, "VERBENA_TRANSPORTS": "shm,tcp"}

MISTAKES = {
    "other_type": "receives MPI_DOUBLE, but rank 0 has sent 8 bytes of MPI_INT",
    "other_order_of_fields": "The type signatures must match",
    "other_type_in_collective": "an MPI_Bcast in which rank 0 has MPI_INT, but rank 1 has MPI_FLOAT",
    "other_type_in_nonblocking": "an MPI_Igather in which rank 0 has MPI_INT, but rank 0 has MPI_DOUBLE",
    "one_buffer": "buffers that overlap",
    "changed_under_send": "has had its buffer changed before MPI_Wait",
    "changed_under_collective": "has had its buffer changed",
    "overlapping_receives": "writes memory that MPI_Irecv",
    "sent_before_received": "reads memory that MPI_Irecv",
    "never_received": "16 bytes with tag 9 on MPI_COMM_WORLD, which it has never received",
    "never_completed": "no wait or test has completed",
    "never_freed": "has made 4 communicators in the job that were never freed",
    "needs_buffering": "works only because such sends are buffered",
    "needs_buffering_across_a_barrier": "had no receive yet at rank 1, for tag 0",
    "beyond_thread_level": "a thread other than the main one, under MPI_THREAD_SINGLE",
    "early_ready_send": "was posted after its message had come",
    "null_datatype": "has MPI_DATATYPE_NULL",
    "conflict_between_origins": "both access byte 20 of rank 1's window",
    "conflict_in_exposure": "both access byte 8 of rank 0's window",
    "conflict_under_lock": "both access byte 0",
    "changed_under_put": "has had its buffer changed before MPI_Win_unlock_all",
}
LEGAL = ["interleaved_receives", "changes_between_elements", "cancelled_and_freed", "late_receiver",
         "ordered_accesses", "room_to_spare", "unmapped_gap", "too_late_to_cancel", "freed_receives"]


def assert_named(case, stderr):
    assert MISTAKES[case] in stderr
    assert set(re.findall(r"mistakes\.c:\d+", stderr)) == marked(PROGRAM, case), stderr
    assert len(stderr.splitlines()) <= 3, "a mistake is reported once by each rank"


@pytest.mark.parametrize("case", MISTAKES)
def test_a_mistake_is_named(tree, case):
    assert_named(case, tree.mpirun("-n", 2, tree.compile(PROGRAM), case, env=CHECK).stderr)


@pytest.mark.parametrize("case", ["other_type", "never_received", "needs_buffering",
                                  "conflict_between_origins"])
def test_a_mistake_is_named_over_verbs(tree, model, case):
    result = model.mpirun(*simulated_nodes(1, 1), tree.compile(PROGRAM), case, env={"VERBENA_CHECK": 1})
    assert_named(case, result.stderr)


@pytest.mark.parametrize("placement", [["-n", 2], simulated_nodes(1, 1)], ids=["shm", "tcp"])
def test_legal_programs_draw_no_warning(tree, placement):
    assert tree.mpirun(*placement, tree.compile(PROGRAM), *LEGAL, env=CHECK).stderr == ""


def test_nothing_is_said_unasked(tree):
    assert tree.mpirun("-n", 2, tree.compile(PROGRAM), *MISTAKES).stderr == ""


def test_a_hold_that_cannot_be_judged_is_given_up(tree):
    """Held for a second in each round, it would not end in time."""
    result = tree.mpirun("-n", 2, tree.compile(PROGRAM), "polls_past_a_send", env=CHECK, timeout=50)
    assert result.stderr == ""


def test_holds_delay_a_site_only_so_long(tree):
    assert tree.mpirun("-n", 2, tree.compile(PROGRAM), "slow_consumer", env=CHECK).stderr == ""


def test_a_deadlock_is_reported_at_once(tree):
    with tree.start("mpirun", *simulated_nodes(3, 2, 2), tree.compile(PROGRAM), "deadlock", env=CHECK) as job:
        assert "deadlock: every rank is blocked" in read_line(job.process.stderr)
        job.process.terminate()
        job.finish(status="failure")


@pytest.mark.parametrize("abi", ["mpich", "ompi"])
def test_other_abis(trees, abi):
    other = trees(abi)
    assert_named("other_type", other.mpirun("-n", 2, other.compile(PROGRAM), "other_type", env=CHECK).stderr)
