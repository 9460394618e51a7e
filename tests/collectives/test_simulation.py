"""In the event simulation, the default algorithm is within 15% of the best algorithm, radix and segment."""

import random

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


def excesses(tree, cases):
    """The default's time over the best, with both answers, largest first."""
    defaults = simulate(tree, [f"{case} auto" for case in cases])
    bests = simulate(tree, [f"{case} best" for case in cases])
    return sorted(((float(ours[5]) / float(best[5]), ours, best) for ours, best in zip(defaults, bests)),
                  reverse=True)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


@pytest.mark.parametrize("ranks, width, sizes", [
    (2, 2, SIZES), (8, 8, SIZES), (32, 32, SIZES), (16, 1, SIZES), (64, 32, SIZES), (96, 32, SIZES),
    (3, 3, {"scan": (64, 3000)}), (16, 8, {"scan": (216,)}),
    (24, 4, {"bcast": (600000,), "reduce": (40000,)}),
    (51, 48, {"alltoall": (16,)}), (65, 64, {"reduce_scatter_block": (304,)}),
    (9, 8, {"reduce": (1056,), "reduce_scatter_block": (8,)}),
    slow(100, 1, SIZES), slow(200, 8, SIZES), slow(256, 32, SIZES),
    slow(1024, 32, CHARTED), slow(4096, 32, CHARTED),
])
def test_the_default_is_near_the_best(tree, ranks, width, sizes):
    cases = [f"{collective} {size} {ranks} {width}" for collective in sizes for size in sizes[collective]]
    assert [excess for excess in excesses(tree, cases) if excess[0] > 1.15] == []


def random_case(chance):
    collective = chance.choice(list(SIZES))
    ranks = round(2 ** chance.uniform(1, 8))
    width = min(ranks, chance.choice([1, 2, 4, 6, 8, 12, 16, 20, 24, 28, 32, 48, 64]))
    if chance.random() < 0.7:
        ranks -= ranks % width
    size = 8 * round(2 ** chance.uniform(0, 18 if SIZES[collective] is WHOLE else 13))
    return f"{collective} {0 if collective == 'barrier' else size} {ranks} {width}"


def test_the_default_is_mostly_near_the_best_on_cases_that_it_was_not_fitted_to(tree, full):
    """Too few cases to show 99 in 100 are held to 97."""
    chance = random.Random(20270104)
    found = excesses(tree, [random_case(chance) for _ in range(10000 if full else 200)])
    misses = [excess for excess in found if excess[0] > 1.15]
    print(f"{len(misses)} of {len(found)} miss by more than 15%; the worst is {found[0]}")
    assert len(misses) <= (0.01 if full else 0.03) * len(found) and found[0][0] < 2, misses


def test_ranks_queue_for_the_link_of_their_node(tree):
    """Two nodes of 8 ranks swap 64 blocks of 1 MiB each way, which takes the link 64 * 84 microseconds."""
    [answer] = simulate(tree, ["alltoall 1M 16 8 pairwise"])
    assert 64 * 83.8 < float(answer[5]) < 1.5 * 64 * 83.8
