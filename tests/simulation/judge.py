"""Compares our default algorithms with SimGrid's selectors; docs/internals/simgrid.md gives the method.

    judge.py table BUILD [--ranks N] [--topology NAME] [--collective NAME] [--messages] > TABLE
    judge.py summary < TABLE
    judge.py chart < TABLE > docs/internals/simgrid.svg
"""

import argparse
import math
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

RANKS_PER_NODE = {64: 8, 384: 16, 1024: 32}
TOPOLOGIES = ("fat_tree", "dragonfly")
SELECTORS = ("ompi", "mpich", "mvapich2", "impi")
WHOLE = ("allreduce", "bcast", "reduce")
BY_BLOCK = ("alltoall", "allgather", "reduce_scatter_block")
LONGEST = 16 << 20


class Row(NamedTuple):
    topology: str
    ranks: int
    collective: str
    size: int
    ours: float
    algorithm: str
    theirs: float
    selector: str
    their_algorithm: str

    @property
    def lead(self):
        return self.theirs / self.ours


def cases(ranks):
    """Sizes go up in steps of eight. The last block is the longest with which a buffer has at most 16 MiB."""
    for collective in WHOLE + BY_BLOCK:
        last = LONGEST if collective in WHOLE else 1 << (LONGEST // ranks).bit_length() - 1
        yield from ((collective, size) for size in sorted({min(8 ** power, last) for power in range(1, 9)}))


def answers(command, lines):
    text = subprocess.run(list(map(str, command)), input="".join(f"{line}\n" for line in lines), text=True,
                          stdout=subprocess.PIPE, check=True).stdout
    assert len(text.splitlines()) == len(lines)
    return text.splitlines()


def best_selectors(build, topology, ranks, wanted, folder):
    """For each case its time, selector and algorithm. The folder keeps the answers for later runs."""
    cluster = topology, ranks, RANKS_PER_NODE[ranks]
    kept = folder / ".".join(map(str, cluster))
    lines = kept.read_text().splitlines() if kept.exists() else []
    known = {" ".join(line.split()[:3]) for line in lines}
    asked = [f"{collective} {size} {selector}" for collective, size in wanted for selector in SELECTORS]
    if missing := [line for line in asked if line not in known]:
        lines += answers([build / "tests/simulation/simgrid/selectors", *cluster], missing)
        kept.write_text("".join(f"{line}\n" for line in lines))
    served = [words for words in map(str.split, lines) if words[3] != "nan"]
    return [min((float(words[3]), words[2], words[4]) for words in served if words[:2] == [name, str(size)])
            for name, size in wanted]


def compare(build, topology, ranks, wanted, folder, messages=False):
    theirs = best_selectors(build, topology, ranks, wanted, folder)
    ours = answers([build / "tests/simulation/simgrid/replay", topology, *["messages"] * messages],
                   [f"{name} {size} {ranks} {RANKS_PER_NODE[ranks]} auto" for name, size in wanted])
    return [Row(topology, ranks, *case, float(words[5]), words[6], *best)
            for case, words, best in zip(wanted, map(str.split, ours), theirs)]


def print_table(arguments):
    folder = arguments.build / "selectors"
    folder.mkdir(exist_ok=True)
    for ranks in arguments.ranks or RANKS_PER_NODE:
        for topology in arguments.topology or TOPOLOGIES:
            wanted = [case for case in cases(ranks) if case[0] in (arguments.collective or WHOLE + BY_BLOCK)]
            for row in compare(arguments.build, topology, ranks, wanted, folder, arguments.messages):
                print(*row, f"{row.lead:.2f}", flush=True)


def read_table():
    return [Row(*(kind(word) for kind, word in zip(Row.__annotations__.values(), line.split())))
            for line in sys.stdin]


def print_summary(_):
    rows = read_table()
    groups = {"all": rows}
    for field in "collective", "ranks", "topology":
        for row in rows:
            groups.setdefault(getattr(row, field), []).append(row)
    for name, group in groups.items():
        leads = [row.lead for row in group]
        print(f"| {name} | {len(leads)} | {statistics.geometric_mean(leads):.2f} | "
              f"{statistics.median(leads):.2f} | {math.floor(100 * min(leads)) / 100:.2f} |")


def print_chart(_):
    rows = read_table()
    script = ["set terminal svg size 1000,640 font 'sans,11' noenhanced background 'white'",
              "set multiplot layout 2,3 title \"Simulation in SimGrid 3.32: the time of the best of its old "
              "selectors over ours\\n(Open MPI 4.1, MPICH 3.3, MVAPICH2 1.9, Intel MPI 4.1). "
              "Solid: fat tree. Dashed: dragonfly\"",
              "set logscale xy 2; set yrange [0.7:24]; set xtics 8, 64; set format x '%.0b%B'"]
    for collective in WHOLE + BY_BLOCK:
        curves = [(topology, ranks) for topology in TOPOLOGIES for ranks in RANKS_PER_NODE]
        styles = [f"'-' with lines linecolor {1 + i % 3} linewidth 2 dashtype {1 + i // 3} "
                  + (f"title '{ranks} ranks'" if i < 3 else "notitle") for i, (_, ranks) in enumerate(curves)]
        script += [f"set title '{collective}'", f"plot {', '.join(styles)}, 1 linecolor 'gray' notitle"]
        for curve in curves:
            script += [f"{row.size} {row.lead}" for row in rows if row[:3] == (*curve, collective)] + ["e"]
    subprocess.run(["gnuplot"], input="\n".join(script), text=True, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    table = commands.add_parser("table")
    table.add_argument("build", type=Path)
    table.add_argument("--ranks", type=int, choices=RANKS_PER_NODE, action="append")
    table.add_argument("--topology", choices=TOPOLOGIES, action="append")
    table.add_argument("--collective", choices=WHOLE + BY_BLOCK, action="append")
    table.add_argument("--messages", action="store_true", help="charge a shm broadcast as plain messages")
    table.set_defaults(run=print_table)
    commands.add_parser("summary").set_defaults(run=print_summary)
    commands.add_parser("chart").set_defaults(run=print_chart)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
