"""In the event simulation, the default algorithm is within 15% of the best algorithm, radix and segment."""

import pytest

WHOLE = (8, 512, 8192, 131072, 2097152)
BLOCK = (8, 256, 4096, 65536)
SIZES = {"barrier": (0,), "bcast": WHOLE, "reduce": WHOLE, "allreduce": WHOLE, "scan": WHOLE,
         "reduce_scatter_block": BLOCK, "gather": BLOCK, "scatter": BLOCK,
         "allgather": BLOCK, "alltoall": BLOCK}
CHARTED = {"allreduce": (8, 1048576), "bcast": (8, 65536)}


def simulate(tree, lines):
    output = tree.run(tree.build / "tests/simulation/simulate", input="\n".join(lines), timeout=1800).stdout
    assert len(output.splitlines()) == len(lines)
    return [line.split() for line in output.splitlines()]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


@pytest.mark.parametrize("ranks, width, sizes", [
    (2, 2, SIZES), (8, 8, SIZES), (32, 32, SIZES), (16, 1, SIZES), (64, 32, SIZES), (96, 32, SIZES),
    slow(100, 1, SIZES), slow(200, 8, SIZES), slow(256, 32, SIZES),
    slow(1024, 32, CHARTED), slow(4096, 32, CHARTED),
])
def test_the_default_is_near_the_best(tree, ranks, width, sizes):
    cases = [f"{collective} {size} {ranks} {width}" for collective in sizes for size in sizes[collective]]
    defaults = simulate(tree, [f"{case} auto" for case in cases])
    bests = simulate(tree, [f"{case} best" for case in cases])
    for ours, best in zip(defaults, bests):
        assert float(ours[5]) <= 1.15 * float(best[5]), (ours, best)


def test_ranks_queue_for_the_link_of_their_node(tree):
    """Two nodes of 8 ranks swap 64 blocks of 1 MiB each way, which takes the link 64 * 84 microseconds."""
    [answer] = simulate(tree, ["alltoall 1M 16 8 pairwise"])
    assert 64 * 83.8 < float(answer[5]) < 1.5 * 64 * 83.8
