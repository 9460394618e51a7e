"""verbena-bench tune. Most tests give it a virtual clock, so that what it must find is known."""

import re

import pytest

from support.tree import simulated_nodes

TCP = {"VERBENA_TRANSPORTS": "shm,tcp", "VERBENA_TCP_INTERFACES": "lo"}
ONE_SIZE = ["bcast", "-m", "64:64"]


class Tuned:
    def __init__(self, result, path):
        self.path, self.text, self.stdout, self.stderr = path, path.read_text(), result.stdout, result.stderr
        self.rows = [line.split() for line in result.stdout.splitlines() if not line.startswith("#")]
        costs = re.findall(r"^cost (\w+) +(\S+) ns", self.text, re.M)
        self.costs = {name: float(value) for name, value in costs}
        self.kept = dict(re.findall(r"^# (\w+) keeps its default of .* ns: (.*)\.", self.text, re.M))
        self.rules = [line.split() for line in self.text.splitlines()[1:] if not re.match("#|cost ", line)]


@pytest.fixture
def tune(tree, tmp_path):
    def run(*arguments, placement=("-n", 2), virtual=True, **env):
        clock = tree.compile("tests/bench/virtual_clock.c", "-shared", "-fPIC")
        preload = ["-x", f"LD_PRELOAD={clock}"] if virtual else []
        result = tree.mpirun(*placement, *preload, "verbena-bench", "tune", *arguments, cwd=tmp_path,
                             env={**TCP, **env})
        return Tuned(result, tmp_path / "verbena.tuning")
    return run


def choice_at(tree, tuned, size, ranks=2):
    env = {"VERBENA_COLL_FILE": tuned.path, "VERBENA_REPORT": "coll"}
    command = ["verbena-bench", "bcast", "-i", 1, "-m", f"{size}:{size}"]
    report = tree.mpirun("-n", ranks, *command, env=env).stderr
    return re.search(rf"bcast bytes={size} .*?: (\w+).*, chosen by (.*)", report).groups()


def test_one_node_measures_its_own_constants_and_says_which_it_cannot(tune):
    tuned = tune(*ONE_SIZE)
    assert tuned.costs == {"local_latency": 1600, "local_overhead": 200, "copy_byte": 0.5,
                           "reduce_byte": 0.25}
    for name in "network_latency", "network_overhead", "link_gap", "link_byte":
        assert tuned.kept[name] == "the job has only one node"
    assert not tuned.rules and not tuned.stderr


def test_a_link_is_shared_by_the_ranks_that_two_nodes_both_have(tune):
    tuned = tune(*ONE_SIZE, placement=simulated_nodes(1, 3, 2), LATE_NS=1000)
    gap = (31 * 200 + 224 * 1000) / 255 / 2
    expected = {"link_byte": 2, "link_gap": gap, "network_overhead": 200, "network_latency": 1600 - gap}
    assert {name: tuned.costs[name] for name in expected} == pytest.approx(expected, rel=0.002)


def test_an_oversubscribed_job_on_a_network_beyond_the_limit(tree, tune):
    tuned = tune(*ONE_SIZE, placement=simulated_nodes(2, 2), RANKS_PER_CPU=2, BYTE_NS=80)
    assert tuned.kept["copy_byte"] == "no node has two ranks with a CPU each"
    assert "too few" in tuned.kept["link_gap"]
    assert re.search("link_byte +10.000 ns +# the limit", tuned.text)
    tree.run("verbena-info", "--costs", env={"VERBENA_COLL_FILE": tuned.path})


def test_a_rule_covers_only_sizes_that_gain_and_the_library_follows_it(tree, tune):
    tuned = tune("bcast", "-m", "64:16K", FAST="chain", FROM=200, TO=2048)
    assert [rule[:5] for rule in tuned.rules] == [["bcast", "256-2048", "2", "1", "chain"]]
    assert [(row[2], row[3], row[4]) for row in tuned.rows] == [
        (str(size), "200.00", "100.00" if size in (256, 1024) else "200.00")
        for size in (64, 256, 1024, 4096, 16384)]
    algorithm, source = choice_at(tree, tuned, 2000)
    assert algorithm == "chain" and source.endswith("of the tuning file")
    assert choice_at(tree, tuned, 4096) == (tuned.rows[3][5], "the cost model")


def test_the_default_is_that_of_the_new_constants(tree, tune):
    def default(file):
        return tree.run("verbena-info", "--estimates", input="placement 0 1 2 3\nbcast 16K\n",
                        env={"VERBENA_COLL_FILE": file}).stdout.split()[:3]

    tuned = tune("bcast", "-m", "16K:16K", placement=simulated_nodes(1, 1, 1, 1), BYTE_NS=9)
    algorithm, _, segment = default(tuned.path)
    assert algorithm != default("")[0]
    assert tuned.rows[0][5] == algorithm
    assert (f"segment={int(segment) // 1024}K" in tuned.rows[0]) == (segment != "0")


def test_noise_is_said_and_changes_nothing(tune):
    tuned = tune("bcast", "-m", "64:1K", "--time-limit", 100000, NOISE=1, BCAST_US=1000)
    assert "this machine is too noisy" in tuned.stderr
    assert not tuned.rules and "bytes keeps its default: the machine was too noisy" in tuned.text
    assert tuned.kept["local_latency"] == "the machine was too noisy to measure it"


def test_sizes_past_the_time_limit_are_left_out_and_named(tune):
    tuned = tune("bcast", "--time-limit", 5, BCAST_US=100000, FAST="chain")
    assert len(tuned.rows) == 1 and not tuned.rules
    assert "# bcast of 2097152 bytes keeps its default: there was no time" in tuned.text
    assert "Out of time: 10.\n# For more sizes, raise --time-limit from 5" in tuned.stdout


def test_on_the_real_clock_every_collective_with_a_known_size_gets_a_row(tree, tune):
    tuned = tune("-m", "64:64", "-i", 1, placement=("-n", 3), virtual=False)
    assert {row[1] for row in tuned.rows} == {
        "barrier", "bcast", "reduce", "allreduce", "reduce_scatter", "reduce_scatter_block", "scan", "exscan",
        "gather", "scatter", "allgather", "allgatherv", "alltoall"}
    assert all(float(row[4]) <= float(row[3]) for row in tuned.rows)
    assert [choice_at(tree, tuned, 64, ranks=3)[0]] == [row[5] for row in tuned.rows if row[1] == "bcast"]
