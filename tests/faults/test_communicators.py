"""Point-to-point calls, collectives and constructors after a death or a revocation."""

import pytest

from support import counters
from support.deaths import FT
from support.places import ONLY_RDMA, TCP, WORKERS, spread
from support.tree import simulated_nodes

# The case, its ranks, and how many of them survive.
CASES = [
    ("collectives_fail_in_every_form", 5, 4),
    ("what_the_dead_have_sent_arrives", 3, 2),
    ("wildcards_stay_pending_and_in_order", 3, 2),
    ("agreement_fails_until_all_have_acknowledged", 7, 6),
    ("the_living_can_make_a_communicator", 6, 5),
    ("a_death_in_the_other_group_fails_both", 6, 5),
    ("a_death_in_a_group_without_communicator_fails_both", 6, 5),
    ("revocation_frees_the_sender_of_a_probed_message", 2, 2),
    ("intercommunicators_agree_and_shrink", 6, 3),
    ("revocation_ends_every_kind_of_wait", 6, 6),
    ("revocation_passes_the_dead_and_those_that_have_freed_it", 12, 10),
    ("abort_on_self_is_a_death", 3, 2),
    ("finalize_does_not_wait_for_lost_messages", 3, 2)]
EVERY_CASE = pytest.mark.parametrize("case, ranks, survivors", CASES, ids=[case[0] for case in CASES])


@pytest.fixture
def program(tree):
    return tree.compile("tests/faults/communicators.c")


@EVERY_CASE
@pytest.mark.parametrize("env", [{}, pytest.param(WORKERS, marks=pytest.mark.full)], ids=["one", "workers"])
def test_on_one_node(tree, program, case, ranks, survivors, env):
    assert tree.mpirun(*FT, "-n", ranks, program, case, env=env).stdout == "ok\n" * survivors


@EVERY_CASE
def test_on_the_model(model, program, case, ranks, survivors):
    result = model.mpirun(*FT, *simulated_nodes(*spread(ranks, 2)), program, case, env=ONLY_RDMA)
    assert result.stdout == "ok\n" * survivors


@EVERY_CASE
@pytest.mark.full
def test_over_tcp(tree, program, case, ranks, survivors):
    result = tree.mpirun(*FT, *simulated_nodes(*spread(ranks, 3)), program, case, env=TCP)
    assert result.stdout == "ok\n" * survivors


def test_collectives_that_the_dead_have_finished_succeed(tree, program):
    """Only inside a node is what a rank has sent sure to outlast it."""
    result = tree.mpirun(*FT, "-n", 24, program, "collectives_that_the_dead_have_finished_succeed")
    assert result.stdout == "ok\n"


def test_revocation_needs_no_option(tree, program):
    assert tree.mpirun("-n", 6, program, "revocation_ends_every_kind_of_wait").stdout == "ok\n" * 6


def test_without_the_option_a_death_ends_the_job(tree, program):
    result = tree.mpirun("-n", 3, program, "collectives_fail_in_every_form", status=137)
    assert "ok" not in result.stdout


def test_broadcasts_regain_their_buffer(tree, program):
    result = tree.mpirun(*FT, "-n", 4, program, "broadcasts_regain_their_buffer",
                         env={"VERBENA_REPORT": "counters", "VERBENA_COLL_BCAST": "hierarchical"})
    assert max(row["notices_posted"] for row in counters.of_library(result.stderr)) > 990


def test_revocation_and_agreement_reach_few_peers(tree, program):
    """Six ahead and six behind, of which two are the same rank; a parent and four children."""
    result = tree.mpirun(*FT, "-n", 64, program, "revoke_and_shrink_only", env={"VERBENA_REPORT": "counters"})
    assert max(row["peers"] for row in counters.of_library(result.stderr)) <= 11 + 5


@pytest.mark.parametrize("way", ["free", "revoke", "disconnect"])
def test_a_job_stays_while_another_may_need_its_agreement(tree, tmp_path, way):
    tree.mpirun(*FT, "-n", 1, tree.compile("tests/faults/leaving.c"), tmp_path / "file", way)
