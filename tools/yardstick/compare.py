"""Runs a program under each MPI in turn, several rounds, and prints the medians side by side.

  basic      the basic operations: p2p, coll, comm, rma, crowded (8 ranks) and launch; and, only if it
             is named, ranks4, ranks16 and so on: the coll and comm cases on so many ranks
  patterns   what applications do: swap, halo, match, team, window and file; and, only if it is named,
             app: calls from the profiles of real programs, and sizes that change at every call
  threads    a message's time when several threads send: threads.single, threads.1, threads.2, ...
  overlap    how long a rank waits for one that is outside MPI for 400 ms: overlap.isend, ...
  recovery   from the killing of one of so many ranks to a shrunken communicator: recovery.2, recovery.8, ...
             Of the peers only ompi5 can run it

Every figure is microseconds, or for threads nanoseconds, so lower is better. `lead` is the best peer's
time over ours, and the last line has its geometric mean, worst case and median.
A virtual machine's two CPUs are moved between near and far cores from one launch to the next,
which changes every figure severalfold. Each sample therefore carries the cache-line `handover`
time measured beside it, and a row compares only samples taken at the same distance; `runs` is the
fewest samples behind any of its figures. A case's lead is the geometric mean over its rows.
Peers come from conda-forge and are installed under $PEERS by micromamba on first use. The peers
mpich-abi and ompi-abi are Verbena itself, under a program built with Debian's MPICH or Open MPI.
A peer that is an absolute path is another installation of Verbena, such as that of an earlier commit.
The peer ulfm is Verbena itself, with fault tolerance on.
"""
import argparse
import bisect
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PEERS = Path(os.environ.get("PEERS", Path.home() / ".cache/verbena/peers"))


class Peer(NamedTuple):
    package: str  # in conda-forge
    abi: str  # the peer whose header and library a program is compiled against
    bound: list[str]  # the launcher's flags that give each rank a core
    unbound: list[str]  # those that let a rank's threads use every core
    env: dict[str, str]


OMPI_FLAGS = ["--allow-run-as-root", "--oversubscribe"]
UNBOUND = ["--bind-to", "none"]
KNOWN = {
    "ompi5": Peer("openmpi", "ompi5", OMPI_FLAGS, OMPI_FLAGS + UNBOUND,
                  {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm"}),
    "mpich5": Peer("mpich", "mpich5", ["-bind-to", "core"], UNBOUND, {}),
    "mvapich": Peer("mvapich", "mvapich", [], UNBOUND, {}),
    "impi": Peer("impi_rt", "mpich5", [], ["-genv", "I_MPI_PIN", "off"],
                 {"I_MPI_FABRICS": "shm", "I_MPI_ROOT": str(PEERS / "impi")}),
}
OWN_ABIS = {"mpich-abi": "mpicc.mpich", "ompi-abi": "mpicc.openmpi"}
WITH_FT = ["--with-ft", "ulfm"]
DISTANCES = [0.045, 0.15, 0.35]  # handover times that part: one core, one cache, one socket, further
CROWDED = ["coll.barrier", "coll.allreduce.8", "coll.alltoallw.256", "comm.dup"]
PEER_BURSTS = 8000  # of all threads together, if they are more than two: they contend for a lock in a peer


class Mpi(NamedTuple):
    launcher: list[str]
    program: str
    env: dict[str, str]


class Sample(NamedTuple):
    time: float
    handover: float


SamplesByMpi = dict[str, list[Sample]]


class Program(NamedTuple):
    sources: list[str]  # patterns of file names
    run: Callable[[Mpi, list[str]], dict[str, Sample]]  # one round of some groups of cases
    groups: list[str]  # those that run by default
    rounds: int = 9
    threaded: bool = False


def install(peer: str) -> None:
    if not shutil.which("micromamba"):
        sys.exit(f"{PEERS / peer} is missing, and installing it from conda-forge needs micromamba")
    subprocess.run(["micromamba", "create", "-qy", "-p", str(PEERS / peer), "-c", "conda-forge",
                    KNOWN[peer].package], check=True)


def with_fault_tolerance(mpi: Mpi) -> Mpi:
    return mpi._replace(launcher=[*mpi.launcher, *WITH_FT])


def prepare(name: str, program: Program, prefix: str, scratch: Path) -> Mpi:
    """Compiles a program for one MPI."""
    if name.startswith("/"):
        return prepare("ours", program, name, Path(tempfile.mkdtemp(dir=scratch)))
    if name == "ulfm":
        return with_fault_tolerance(prepare("ours", program, prefix, Path(tempfile.mkdtemp(dir=scratch))))
    binary = str(scratch / name)
    sources = [str(path) for pattern in program.sources for path in sorted(HERE.glob(pattern))]
    build = ["-O2", "-pthread", *sources, "-o", binary]
    mpirun = [f"{prefix}/bin/mpirun", *(UNBOUND if program.threaded else [])]
    if name == "ours":
        if subprocess.run([f"{prefix}/bin/mpicc", *build], capture_output=True).returncode:
            subprocess.run([f"{prefix}/bin/mpicc", *build, "-DWITHOUT_RMA"], check=True)
        return Mpi(mpirun, binary, dict(os.environ))
    if name in OWN_ABIS:
        subprocess.run([OWN_ABIS[name], "-w", *build], check=True)
        return Mpi(mpirun, binary, dict(os.environ))
    peer = KNOWN[name]
    for needed in {name, peer.abi}:
        if not (PEERS / needed).exists():
            install(needed)
    subprocess.run(["cc", "-w", *build, f"-I{PEERS / peer.abi}/include", f"-L{PEERS / peer.abi}/lib",
                    f"-Wl,-rpath-link,{PEERS / peer.abi}/lib", "-lmpi"], check=True)
    env = {**os.environ, **peer.env, "LD_LIBRARY_PATH": f"{PEERS / name}/lib",
           "PATH": f"{PEERS / name}/bin:{os.environ['PATH']}"}
    flags = peer.unbound if program.threaded else peer.bound
    return Mpi([f"{PEERS / name}/bin/mpiexec", *flags], binary, env)


def launch(mpi: Mpi, ranks: int, arguments: list[str]) -> dict[str, Sample]:
    launcher, program, env = mpi
    start = time.perf_counter()
    done = subprocess.run(["timeout", "120", *launcher, "-n", str(ranks), program, *arguments],
                          env={**env, "YARDSTICK_HANDOVER": "1"}, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    if done.returncode:
        print(f"{launcher[0]} -n {ranks}: exit {done.returncode}: {done.stderr[-300:]}", file=sys.stderr)
        if program.endswith("ours"):
            sys.exit(1)
    # A peer that crashes keeps the rows that it has printed by then.
    if arguments == ["nothing"] and not done.returncode:
        return {f"launch.{ranks}": Sample((time.perf_counter() - start) * 1e6, 0.0)}
    rows = (line.split() for line in done.stdout.splitlines())
    return {row[0]: Sample(float(row[1]), float(row[2])) for row in rows if len(row) == 3 and "." in row[0]}


def by_distance(by_mpi: SamplesByMpi) -> list[SamplesByMpi]:
    """Splits a case's samples by distance, keeping the distances at which every MPI was measured."""
    split: dict[int, SamplesByMpi] = defaultdict(lambda: defaultdict(list))
    for name, samples in by_mpi.items():
        for sample in samples:
            split[bisect.bisect(DISTANCES, sample.handover)][name].append(sample)
    return [kept for _, kept in sorted(split.items()) if len(kept) == len(by_mpi)]


def run_basic(mpi: Mpi, groups: list[str]) -> dict[str, Sample]:
    found: dict[str, Sample] = {}
    counts = {group: int(match[1]) for group in groups if (match := re.fullmatch(r"ranks(\d+)", group))}
    if paired := [group for group in groups if group not in ("crowded", "launch", *counts)]:
        found |= launch(mpi, 2, paired)
    for group, ranks in counts.items():
        found |= {f"{group}.{name}": value for name, value in launch(mpi, ranks, ["coll", "comm"]).items()}
    if "crowded" in groups:
        found |= {f"crowded8.{name}": value for name, value in launch(mpi, 8, CROWDED).items()}
    if "launch" in groups:
        found |= launch(mpi, 2, ["nothing"]) | launch(mpi, 32, ["nothing"])
    return found


def run_pair(mpi: Mpi, groups: list[str]) -> dict[str, Sample]:
    return launch(mpi, 2, groups)


def run_threads(mpi: Mpi, cases: list[str]) -> dict[str, Sample]:
    """A launch for each case, since a process has one thread level. Its one rank has all the cores."""
    found: dict[str, Sample] = {}
    for case in cases:
        digits = case.removeprefix("threads.")
        slow = digits.isdecimal() and int(digits) > 2 and not mpi.program.endswith("ours")
        found |= launch(mpi, 1, [case, str(PEER_BURSTS // int(digits))] if slow else [case])
    return found


def run_recovery(mpi: Mpi, cases: list[str]) -> dict[str, Sample]:
    """Open MPI's MPI_Finalize may hang after a death unless it leaves out its barrier."""
    found: dict[str, Sample] = {}
    mpi = mpi._replace(env={**mpi.env, "OMPI_MCA_async_mpi_finalize": "1"})
    for case in cases:
        if (digits := case.removeprefix("recovery.")).isdecimal():
            found |= launch(with_fault_tolerance(mpi), int(digits), [])
    return found


PROGRAMS = {
    "basic": Program(["yardstick.c", "basic.c"], run_basic,
                     ["p2p", "coll", "comm", "rma", "crowded", "launch"]),
    "patterns": Program(["yardstick.c", "patterns/*.c"], run_pair,
                        ["swap", "halo", "match", "team", "window", "file"]),
    "threads": Program(["threads.c"], run_threads, ["threads.single", "threads.1", "threads.2"],
                       threaded=True),
    "overlap": Program(["overlap.c"], run_pair, ["overlap"], rounds=3),
    "recovery": Program(["recovery.c"], run_recovery, ["recovery.2", "recovery.8", "recovery.32"]),
}


def print_case(case: str, by_mpi: SamplesByMpi, names: list[str]) -> list[float]:
    """Prints a row for each distance, and returns their leads."""
    leads = []
    for kept in by_distance(by_mpi):
        median = {name: statistics.median(value for value, _ in found) for name, found in kept.items()}
        handover = statistics.median(value for found in kept.values() for _, value in found)
        row = f"{case:30}{handover:9.3f}{min(map(len, kept.values())):5}"
        row += "".join(f"{median.get(name, math.nan):13.3f}" for name in names)
        if "ours" in median and len(median) > 1:
            leads.append(min(value for name, value in median.items() if name != "ours") / median["ours"])
            row += f"{leads[-1]:7.2f}"
        print(row)
    return leads


def print_table(samples: dict[str, SamplesByMpi], names: list[str]) -> int:
    """Returns how many cases have no lead."""
    columns = "".join(f"{name:>13}" for name in names)
    print(f"{'case':30}{'handover':>9}{'runs':>5}{columns}{'lead':>7}")
    by_case = [print_case(case, by_mpi, names) for case, by_mpi in samples.items()]
    leads = [statistics.geometric_mean(rows) for rows in by_case if rows] or [math.nan]
    missing = by_case.count([])
    print(f"lead: geomean {statistics.geometric_mean(leads):.2f} worst {min(leads):.2f} missing {missing}"
          f" median {statistics.median(leads):.2f}")
    return missing


def print_worst(samples: dict[str, SamplesByMpi], names: list[str]) -> None:
    print(f"{'slowest run':44}" + "".join(f"{name:>13}" for name in names))
    for case, by_mpi in samples.items():
        worst = (max((sample.time for sample in by_mpi.get(name, [])), default=math.nan) for name in names)
        print(f"{case:44}" + "".join(f"{value:13.3f}" for value in worst))
    print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", help="case-name prefixes, 'crowded', 'launch' or 'ranksN'")
    parser.add_argument("--program", choices=PROGRAMS, default="basic")
    parser.add_argument("--prefix", required=True, help="where Verbena is installed")
    parser.add_argument("--peers", default=",".join(KNOWN))
    parser.add_argument("--rounds", type=int, help="9 by default, or 3 for overlap")
    parser.add_argument("--worst", action="store_true", help="first print each case's slowest run")
    args = parser.parse_args()
    program = PROGRAMS[args.program]
    names = [*args.peers.split(","), "ours"]
    if not all(name in (*KNOWN, *OWN_ABIS, "ulfm") or name.startswith("/") for name in names[:-1]):
        parser.error(f"the peers are {', '.join([*KNOWN, *OWN_ABIS, 'ulfm'])}")
    samples: dict[str, SamplesByMpi] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        mpis = {name: prepare(name, program, args.prefix, Path(folder)) for name in names}
        for _ in range(args.rounds or program.rounds):
            for name, mpi in mpis.items():
                for case, sample in program.run(mpi, args.groups or program.groups).items():
                    samples[case][name].append(sample)
    if not samples:
        sys.exit(f"{args.program} has no such case; its groups are {', '.join(program.groups)}")
    if args.worst:
        print_worst(samples, names)
    return 1 if print_table(samples, names) else 0


if __name__ == "__main__":
    sys.exit(main())
