"""The places where MPI programs run, and which runs the default suite samples."""

import math
import os
from dataclasses import dataclass, field

import pytest

from support.tree import simulated_nodes


def spread(ranks, nodes):
    return [(ranks + node) // nodes for node in reversed(range(nodes))]


@dataclass
class Place:
    name: str
    kind: str  # On one "node", "simulated" nodes, those over the "model" or of "hydra", or in the "lab".
    one_in: int  # The default suite runs one program in so many. With 0 it runs only the random ones.
    env: dict = field(default_factory=dict)
    build: str = ""  # An argument of ./dev build.
    abi: str = ""  # Programs are built with the header of this other MPI.
    slowdown: int = 1
    most_ranks: int = 256
    node_ranks: int = 0  # The most ranks on a simulated node. With 0 there are two or three nodes.
    wrapper: str = ""  # A command in front of each rank.
    everywhere_one_in: int = 1  # More where the transport is another place's, or the place is very slow.

    @property
    def has_deaths(self):
        return "STRESS_DEATHS" in self.env

    def admits(self, program):
        if self.wrapper or self.kind == "hydra" or self.has_deaths:
            return False  # The programs may spawn, or count on CMA.
        if program.not_in & {self.name, self.kind, "sanitizers" if self.build else None}:
            return False
        if self.build and program.path.suffix not in (".c", ".cpp"):
            return False  # Sanitized builds have no Fortran.
        return program.threaded if self.build == "tsan" else True

    def placement(self, ranks):
        """mpirun's arguments, anywhere but in the lab."""
        if self.kind == "node":
            return ["-n", ranks, *self.wrapper.split()]
        if self.kind == "hydra":
            hosts = ",".join(f"127.0.0.{node + 1}:{count}" for node, count in enumerate(spread(ranks, 2)))
            return ["-launcher", "fork", "-hosts", hosts, "-n", ranks]
        needed = math.ceil(ranks / self.node_ranks) if self.node_ranks else 0
        return simulated_nodes(*spread(ranks, max(needed, 3 if ranks > 4 else 2)))

    def runs(self, program):
        """Every rank count and environment that a program can run with here."""
        counts = [count for count in program.ranks if count <= self.most_ranks]
        if self.kind != "node":
            counts = [count for count in counts if count > 1]
        return [(count, env) for count in counts for env in program.environments if self.admits(program)]

    def sampled_runs(self, program, sample):
        """Those that the default suite makes: all of them in shm, and at most one elsewhere."""
        runs = self.runs(program)
        if self.name == "shm" or not runs:
            return runs
        if self.one_in == 0:
            return []
        one_in = self.everywhere_one_in if program.everywhere else self.one_in
        if sample.draw(one_in, "program", self.name, program.name):
            return []
        return [runs[sample.draw(len(runs), "run", self.name, program.name)]]

    def seeds(self, sample, run):
        """The environment that seeds the run of that name, unless the user's own does. The runs in shm decide
        whether every function is called, so they keep the harness's fixed seed."""
        names = ["TEST_SEED"] * (self.name != "shm") + ["ADAPTER_MODEL_SEED"] * (self.kind == "model")
        return {name: os.environ.get(name, sample.draw(1000, name, run)) for name in names}


RDMA = {"VERBENA_TRANSPORTS": "shm,verbs"}
TCP = {"VERBENA_TRANSPORTS": "shm,tcp"}
ONLY_RDMA = {"VERBENA_TRANSPORTS": "verbs"}
# A lost datagram costs 20 ms, and these make thousands of connections.
TWO_QPS = {"VERBENA_VERBS_QUEUE_PAIRS": 2, "ADAPTER_MODEL_DROP": 1}
FAULTS = {"ADAPTER_MODEL_FAIL_EVERY": 1000}
WORKERS = {"VERBENA_WORKERS": 4}
# A rank that recovers leaves the buffers of its pending calls behind.
DEATHS = {"STRESS_DEATHS": 1, "LSAN_OPTIONS": "detect_leaks=0"}
PROFILES = ["connectx-ib", "connectx-roce", "omni-path"]

PLACES = [
    Place("shm", "node", 1),
    Place("shm-no-rings", "node", 5, {"VERBENA_SHM_RINGS": 0}),
    Place("shm-workers", "node", 6, WORKERS),
    Place("shm-no-unexpected", "node", 5, {"VERBENA_UNEXPECTED_LIMIT": 0}),
    Place("model-polled", "model", 3, {**RDMA, "ADAPTER_MODEL_ORDERED": 1}, slowdown=2),
    Place("model-immediate", "model", 3, {**ONLY_RDMA, "ADAPTER_MODEL_ORDERED": 0}, slowdown=2),
    Place("model-no-rings", "model", 6, {**ONLY_RDMA, "VERBENA_VERBS_RINGS": 0}, slowdown=2),
    Place("model-no-unexpected", "model", 6, {**RDMA, "VERBENA_UNEXPECTED_LIMIT": 0}, slowdown=2),
    Place("model-two-qps", "model", 0, {**ONLY_RDMA, **TWO_QPS}, slowdown=8, most_ranks=5),
    Place("model-faults", "model", 0, {**ONLY_RDMA, **FAULTS}, slowdown=8),
    Place("model-64-qps", "model", 0, {**ONLY_RDMA, "ADAPTER_MODEL_MAX_QP": 64}, slowdown=8, node_ranks=4),
    *(Place(f"model-{profile}", "model", 0, {**ONLY_RDMA, "ADAPTER_MODEL_PROFILE": profile}, slowdown=8)
      for profile in PROFILES),
    Place("tcp", "simulated", 4, TCP, slowdown=4),
    Place("mpich-abi", "node", 6, abi="mpich", everywhere_one_in=6),
    Place("ompi-abi", "node", 6, abi="ompi", everywhere_one_in=6),
    Place("user-namespaces", "node", 0, slowdown=2, wrapper="unshare --map-user=54321 --map-group=54321"),
    Place("containers", "node", 0, slowdown=2,
          wrapper="unshare --map-root-user --pid --fork --mount-proc --ipc"),
    Place("no-network", "node", 0, {"STRESS_NO_SPAWN": 1}, slowdown=4,
          wrapper="unshare --map-current-user --net"),
    Place("hydra", "hydra", 0, {**TCP, "STRESS_NO_SPAWN": 1}, slowdown=4),
    Place("deaths-shm", "node", 0, DEATHS),
    Place("deaths-model", "model", 0, {**RDMA, **DEATHS}, slowdown=2),
    Place("deaths-tcp", "simulated", 0, {**TCP, **DEATHS}, slowdown=2),
    Place("deaths-asan", "model", 0, {**RDMA, **DEATHS}, build="asan", slowdown=4),
    Place("asan", "node", 3, build="asan", slowdown=4),
    Place("asan-model", "model", 6, RDMA, build="asan", slowdown=8),
    Place("tsan", "node", 1, WORKERS, build="tsan", slowdown=10),
    Place("tsan-model", "model", 4, RDMA, build="tsan", slowdown=20),
    Place("tsan-tcp", "simulated", 4, TCP, build="tsan", slowdown=20),
    Place("lab", "lab", 40, RDMA, slowdown=100, most_ranks=4, everywhere_one_in=3),
]


def chosen_places(option):
    """Those named by --place, or else all."""
    names = [place.name for place in PLACES]
    if unknown := set(option.place) - set(names):
        raise pytest.UsageError(f"no place is called {unknown}: try {names}")
    return [place for place in PLACES if place.name in (option.place or names)]
