"""The survivors of a death go on among themselves over every transport, and mpirun alone says anything."""

import re

import pytest

from support.deaths import FT
from support.tree import simulated_nodes

TCP = {"VERBENA_TRANSPORTS": "shm,tcp"}
VERBS = {"VERBENA_TRANSPORTS": "verbs", "timeout_ms": 1, "drop": 1}
# With such a wait, a rank that counts on a dead one for an address hangs.
NEVER_LATE = {**TCP, "VERBENA_MODEX_WAIT": 600000}
SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 21))]


@pytest.fixture
def survive(tree, tmp_path):
    def run(runner, slots, case, victims, env):
        result = runner.mpirun(*FT, *simulated_nodes(*slots), tree.compile("tests/faults/all_pairs.c"), case,
                               cwd=tmp_path, env={**env, "VICTIMS": sum(1 << rank for rank in victims)})
        survivors = set(map(int, re.findall(r"rank (\d+) has survived", result.stdout)))
        assert survivors == set(range(sum(slots))) - set(victims)
        speakers = [line.partition(":")[0] for line in result.stderr.splitlines()]
        assert speakers == ["mpirun"] * len(victims), result.stderr

    return run


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("slots, env", [
    ([6], {"VERBENA_SHM_RINGS": 0, "VERBENA_SHM_SINGLE_COPY": "never"}),
    ([6], {"VERBENA_SHM_RINGS": 2, "VERBENA_SHM_SINGLE_COPY": "always"}),
    ([2, 2, 2], TCP)], ids=["shared-ring", "cma", "tcp"])
def test_shared_memory_and_tcp(tree, survive, slots, env, seed):
    survive(tree, slots, "at_seeded_instants", [0, 3, 4], {**env, "TEST_SEED": seed})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("queue_pairs", [None, 2])
def test_verbs(model, survive, queue_pairs, seed):
    survive(model, [2, 2, 2], "at_seeded_instants", [0, 3, 4],
            {**VERBS, "seed": seed, "TEST_SEED": seed, "VERBENA_VERBS_QUEUE_PAIRS": queue_pairs})


@pytest.mark.parametrize("socket", [None, "yes"], ids=["pmix", "socket"])
@pytest.mark.parametrize("slots, case, victims", [
    ([2, 2, 2], "before_mpi_init", [2, 5]),  # One node's leader, and a rank that another's waits for.
    ([2, 2], "while_fetching_addresses", [0])])
def test_the_addresses_of_the_living_arrive(tree, survive, slots, case, victims, socket):
    survive(tree, slots, case, victims, {**NEVER_LATE, "VERBENA_LAUNCH_SOCKET": socket})
