"""Runs the random programs of this folder in every place, on the sample's seeds or on new ones."""

import functools
import itertools
import math
import random
import re
import secrets
import time
from pathlib import Path

import pytest

from support.launching import hydra, require
from support.places import TWO_QPS, chosen_places, spread

FOLDER = Path(__file__).parent
DEFAULT_SEEDS, FULL_SEEDS = 2, 8
SEED_LIMIT = 10**9
STEPS = 3000
EPOCH_STEPS = 200


@functools.cache
def algorithms(tree):
    """The names of each collective's algorithms, by the setting that forces one."""
    names = {}
    for line in tree.run("verbena-info", "--algorithms").stdout.splitlines():
        collective, algorithm = line.split()[:2]
        names.setdefault(f"VERBENA_COLL_{collective.upper()}", []).append(algorithm)
    return names


def disturbance(chance, ranks):
    """Settings that make channels fail or close, at a point that the seed chooses."""
    point = int(math.exp(chance.uniform(0, math.log(500))))
    fault = chance.choice([{"FAIL_AT": point}, {"FAIL_EVERY": 200},
                           {"PORT_DOWN_AT": point, "PORT_DOWN_MS": chance.choice([10, 60, 200])},
                           {"PORT_DOWN_AT": point, "ADAPTERS": 2}])
    traits = {**fault, "FAULT_RANK": chance.randrange(ranks), "TIMEOUT_MS": 50}
    return {**chance.choice([TWO_QPS, {}, {}]), "VERBENA_VERBS_ADAPTERS": 2,
            **{f"ADAPTER_MODEL_{name}": value for name, value in traits.items()}}


def check_only_kills(stderr):
    """The job outlives a victim that crashes, or finds a wrong byte, before it is killed."""
    for line in stderr.splitlines():
        assert re.match(r"mpirun: .*(SIGKILL|signal 9|Killed|spawn has failed)|.*warning", line), stderr


class Runner:
    """Derives a job from a seed, and runs it in one place."""

    def __init__(self, request, place):
        self.place = place
        self.tree = request.getfixturevalue("trees")(place.build or place.abi)
        self.ranks = request.config.option.ranks
        self.algorithms = algorithms(request.getfixturevalue("tree"))
        self.mpirun = self.tree.mpirun
        self.placement = place.placement
        self.env = dict(place.env)
        if place.has_deaths:  # A file stays if the rank that was to delete it has died.
            self.env["TMPDIR"] = request.getfixturevalue("tmp_path")
        require(self.tree, place.wrapper)
        if place.kind == "hydra":
            self.mpirun = functools.partial(self.tree.run, hydra())
        elif place.kind == "model":
            self.mpirun = request.getfixturevalue("model").under(self.tree).mpirun
        elif place.kind == "lab":
            lab = request.getfixturevalue("lab")
            self.mpirun = lab.mpirun
            self.placement = lambda ranks: lab.hosts(*spread(ranks, 2))

    def command(self, seed):
        """Every tenth seed goes to the Fortran program, but for the sanitizers' and the other ABIs'."""
        if self.place.has_deaths:
            return [self.tree.compile(*sorted(FOLDER.glob("*.c"))), seed, EPOCH_STEPS // self.place.slowdown]
        if seed % 10 == 9 and not self.place.build and not self.place.abi:
            return [self.tree.compile(FOLDER / "sections.f90"), seed]
        return [self.tree.compile(*sorted(FOLDER.glob("*.c"))), seed, STEPS // min(self.place.slowdown, 20)]

    def launch(self, seed, options, **how):
        """In the plainest place every tenth seed has no launcher. A job of one rank always spawns."""
        if seed % 10 == 7 and self.place.name == "shm":
            return self.tree.run(*self.command(seed), **how)
        return self.mpirun(*options, *self.command(seed), **how)

    def run(self, seed):
        __tracebackhide__ = True
        chance = random.Random(seed)
        drawn = chance.choice([2, 2, 2, 3, 3, 4, 5, 7])
        drawn += chance.choice([1, 2, 4]) if self.place.has_deaths else 0
        ranks = min(self.ranks or drawn, self.place.most_ranks)
        env = {name: chance.choice(choices) for name, choices in self.algorithms.items()}
        env = env if chance.random() < 0.5 else {}
        if self.place.kind == "model":
            env["ADAPTER_MODEL_SEED"] = seed % 1000
            if self.place.name == "model-faults" or (self.place.build and seed % 2):
                env.update(disturbance(chance, ranks))
        elif "--ipc" not in self.place.wrapper:
            env["STRESS_RESTRICT"] = 1  # The model needs CMA, and System V memory one IPC namespace.
        limit = 60 * min(self.place.slowdown, 5)
        try:
            # At its own limit, mpirun says what each rank waits for.
            timeout = [] if self.place.kind == "hydra" else ["--timeout", limit]
            tolerance = ["--with-ft", "ulfm"] * self.place.has_deaths
            result = self.launch(seed, [*timeout, *tolerance, *self.placement(ranks)],
                                 env={**self.env, **env}, timeout=limit + 60)
            assert f"seed {seed} passed" in result.stdout
            if self.place.has_deaths:
                check_only_kills(result.stderr)
            assert not re.search(r"warning: (MPI_\w+ at |deadlock).*", result.stderr), result.stderr
        except (pytest.fail.Exception, AssertionError) as failure:
            again = f"./dev stress --place {self.place.name} --seed {seed}"
            again += f" --ranks {self.ranks}" if self.ranks else ""
            raise pytest.fail.Exception(f"{failure}\nTo run it again: {again}", pytrace=False) from None


def run_for(runner, seconds):
    """At least one job runs. The last may go on past the time."""
    __tracebackhide__ = True
    first, deadline = secrets.randbelow(SEED_LIMIT), time.monotonic() + seconds
    for seed in itertools.count(first):
        runner.run(seed)
        if time.monotonic() >= deadline:
            return f"{runner.place.name}: {seed - first + 1} seeds from {first} passed"


def run_seeds(request, place):
    __tracebackhide__ = True
    option = request.config.option
    runner = Runner(request, place)
    if option.stress and not option.seed:
        summary = run_for(runner, option.stress / len(chosen_places(option)))
        with request.getfixturevalue("capsys").disabled():
            print(f"\n{summary}", end=" ")
        return
    count = FULL_SEEDS if option.full else DEFAULT_SEEDS
    first = option.sample.draw(SEED_LIMIT, "stress", place.name)
    for seed in option.seed or range(first, first + count):
        runner.run(seed)


def pytest_generate_tests(metafunc):
    in_lab = "lab" in metafunc.fixturenames
    places = [place for place in chosen_places(metafunc.config.option) if (place.kind == "lab") == in_lab]
    metafunc.parametrize("place", places, ids=lambda place: place.name)


def test_random_programs(request, place):
    run_seeds(request, place)


@pytest.mark.full
def test_files_whose_locks_do_not_reach_across_nodes(request, lab, place):
    """QEMU grants every lock on the lab's shared folder. This seed interleaves single bytes in a file."""
    Runner(request, place).run(260952825)


@pytest.mark.full
def test_files_that_another_node_has_made_longer(request, lab, place):
    """This seed reads, after a sync, past the size that the node's kernel last saw."""
    Runner(request, place).run(893225424)


def test_random_programs_in_lab(request, lab, place):
    run_seeds(request, place)
