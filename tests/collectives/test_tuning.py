"""The settings that choose algorithms, what the report says of them, and what bad ones lead to."""

import re

import pytest

from support.tree import simulated_nodes


@pytest.fixture
def probe(tree):
    return tree.compile("tests/collectives/probe.c")


def choices(tree, probe, case="calls", **settings):
    env = {"VERBENA_REPORT": "coll", **{f"VERBENA_COLL_{name}": value for name, value in settings.items()}}
    report = tree.mpirun("-n", 3, probe, case, env=env).stderr
    found = re.findall(r"coll: (\w+) bytes=(\d+) ranks=3 nodes=1: (.*)", report)
    told = {(collective, int(size)): text for collective, size, text in found}
    assert len(told) == len(found), "each choice is reported once"
    return told


def test_each_of_many_choices_is_reported_once(tree, probe):
    assert len(choices(tree, probe, "many_sizes")) > 60


def test_ranges_radix_and_segment(tree, probe):
    told = choices(tree, probe, BCAST=" KNomial : 0-8k , chain:8K- ", RADIX="3", SEGMENT="1k")
    assert told["bcast", 8] == "knomial radix=3 segment=1024, chosen by the environment"
    assert told["bcast", 8192] == "chain segment=1024, chosen by the environment"
    assert told["allreduce", 8].endswith("chosen by the cost model")


def test_an_algorithm_that_cannot_serve_gives_way(tree, probe):
    told = choices(tree, probe, ALLREDUCE="ring")
    assert told["allreduce", 8] == "ring, chosen by the environment"
    assert not told["allreduce", 16].startswith("ring")
    assert told["allreduce", 16].endswith("asks for ring, which needs an operator that commutes")


def test_a_tuning_file_yields_to_the_environment(tree, probe, tmp_path):
    path = tmp_path / "my rules.txt"
    path.write_bytes(b"\xef\xbb\xbfverbena-tuning 1\r\n\r\nbcast * 4- * chain\r\n"
                     b"bcast\t*\t2-3\t1\tbinary_tree segment=2K # here\r\nallreduce * * * knomial radix=4")
    told = choices(tree, probe, FILE=str(path), BCAST="binomial:0-1K")
    assert told["bcast", 8] == "binomial, chosen by the environment"
    assert told["bcast", 8192] == "binary_tree segment=2048, chosen by line 4 of the tuning file"
    assert told["allreduce", 8] == "knomial radix=4, chosen by line 5 of the tuning file"


def test_a_file_that_the_first_release_wrote_loads_unchanged(tree, probe):
    path = tree.source / "tests/compatibility/released/format-1.tuning"
    told = choices(tree, probe, FILE=str(path))
    lines = path.read_text().splitlines()
    for collective, size in ("bcast", 8), ("bcast", 8192), ("allreduce", 8):
        algorithm, line = re.fullmatch(r"(\w+).*, chosen by line (\d+) .*", told[collective, size]).groups()
        rule = lines[int(line) - 1].split()
        low, high = map(int, rule[1].split("-"))
        assert (rule[0], rule[4]) == (collective, algorithm) and low <= size < high
    assert costs(tree, path) == costs(tree, "")


def costs(tree, path):
    return tree.run("verbena-info", "--costs", env={"VERBENA_COLL_FILE": path}).stdout


def test_constants_change_the_choice_as_verbena_info_foretells(tree, probe, tmp_path):
    path = tmp_path / "slow.tuning"
    path.write_text("verbena-tuning 2\ncost link_byte 8.5 ns\n")
    assert re.search("^cost link_byte +8.500 ns", costs(tree, path), re.M)
    found = []
    for file in "", path:
        env = {"VERBENA_COLL_FILE": file, "VERBENA_REPORT": "coll", "VERBENA_TRANSPORTS": "shm,tcp",
               "VERBENA_TCP_INTERFACES": "lo"}
        report = tree.mpirun(*simulated_nodes(1, 1, 1, 1), probe, "calls", env=env).stderr
        answer = tree.run("verbena-info", "--estimates", input="placement 0 1 2 3\nbcast 8K", env=env).stdout
        found.append(re.search(r"bcast bytes=8192 .*?: (\w+)", report)[1])
        assert found[-1] == answer.split()[0]
    assert found[0] != found[1]


@pytest.mark.parametrize("lines, words", [
    ("bcast 8", "line 1: a line such as"), ("placement 0 x", "line 1: a placement has"),
    ("placement 0 0\n\nbcast", "line 3: a call is"), ("placement 0\nbcast 8 rign", "not an algorithm")])
def test_a_bad_question_to_the_model_is_explained(tree, lines, words):
    assert words in tree.run("verbena-info", "--estimates", input=lines, status=1).stderr


def test_ranks_must_have_the_same_constants_but_not_the_same_file(tree, probe, tmp_path):
    (tmp_path / "defaults").write_text("verbena-tuning 2\n" + costs(tree, ""))
    (tmp_path / "other").write_text("verbena-tuning 2\ncost link_gap 11 ns\n")
    first = ["-n", 1, probe, "calls", ":", "-n", 1, "env"]
    tree.mpirun(*first, f"VERBENA_COLL_FILE={tmp_path}/defaults", probe, "calls")
    result = tree.mpirun(*first, f"VERBENA_COLL_FILE={tmp_path}/other", probe, "calls", status="failure")
    assert "the tuning file" in result.stderr


@pytest.mark.parametrize("name, value, words", [
    ("ALLREDUCE", "rign", 'Did you mean "ring"? The choices are recursive_doubling'),
    ("BCAST", "chain:8K-1K", '"8K-1K" is not a range'),
    ("RADIX", "1", "at least 2"),
    ("HIERARCHY", "nodes", 'Did you mean "node"'),
    ("FILE", "/no/such/file", "/no/such/file: cannot be opened"),
    ("FILE", "/dev/zero", "longer than the limit"),
])
def test_a_bad_setting_is_refused_at_start(tree, probe, name, value, words):
    result = tree.mpirun("-n", 2, probe, "calls", env={f"VERBENA_COLL_{name}": value}, status="failure")
    assert f"VERBENA_COLL_{name}" in result.stderr and words in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("setting", ["VERBENA_COLL_BCAST=chain", "VERBENA_CHECK=1"])
def test_ranks_with_different_settings_are_told(tree, probe, setting):
    result = tree.mpirun("-n", 2, probe, "calls", ":", "-n", 2, "env", setting, probe, "calls",
                         status="failure")
    assert "VERBENA_COLL_* settings" in result.stderr


def test_settings_that_are_only_spelled_differently_agree(tree, probe):
    tree.mpirun("-n", 1, "env", "VERBENA_COLL_BCAST=Chain:0-8k", probe, "calls", ":",
                "-n", 1, "env", "VERBENA_COLL_BCAST= chain : -8192", probe, "calls")


def test_check_names_both_ranks_and_both_calls(tree, probe):
    result = tree.mpirun("-n", 4, probe, "wrong_root", env={"VERBENA_CHECK": "1"}, status="failure")
    assert ("the ranks disagree on the root: rank 0 called MPI_Reduce, root 0, 32 bytes, MPI_SUM, "
            "but rank 2 called MPI_Reduce, root 1, 32 bytes, MPI_SUM") in result.stderr


def test_check_names_the_rank_that_should_have_passed_mpi_root(tree, probe):
    result = tree.mpirun("-n", 4, probe, "no_root", env={"VERBENA_CHECK": "1"}, status="failure")
    assert re.search("the ranks disagree on the root: (remote )?rank 1 called MPI_Bcast, root MPI_PROC_NULL, "
                     "but (remote )?rank 0 called MPI_Bcast, root 1, 32 bytes", result.stderr)


def test_the_report_says_that_there_is_no_choice_between_groups(tree, probe):
    env = {"VERBENA_REPORT": "coll", "VERBENA_COLL_ALLREDUCE": "ring"}
    report = tree.mpirun("-n", 5, probe, "between_groups", env=env).stderr
    told = "between_groups, the only one for an intercommunicator"
    assert sorted(re.findall("coll: allreduce bytes=800 (.*)", report)) == [
        f"ranks=2 remote=3: {told}", f"ranks=3 remote=2: {told}"]
