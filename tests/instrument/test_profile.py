"""The profile counts what a program has done, names the rank that others wait for, and harms no job."""

import json
import os
import re
import shutil

import pytest

from support import commands
from support.launching import require
from support.sources import marked
from support.tree import SOURCE, simulated_nodes

PROGRAM = "tests/instrument/timed.c"
NAME = "</script><img src=x onerror=\"document.title='hit'\"> \\ \t \u00e9 \ufffd"
TCP = {"VERBENA_TRANSPORTS": "shm,tcp"}


@pytest.fixture
def profile(tree, tmp_path):
    def run(*arguments, env=None, launcher=tree):
        """The last argument is a case of the program, or a program."""
        command = [tree.compile(PROGRAM), arguments[-1]] if isinstance(arguments[-1], str) else arguments[-1:]
        result = launcher.mpirun(*arguments[:-1], *command, cwd=tmp_path, timeout=120,
                                 env={"VERBENA_PROFILE": "profile.json", **(env or {})})
        assert "cannot write" not in result.stderr and "profile of" not in result.stderr
        return json.loads((tmp_path / "profile.json").read_text())
    return run


def by(rows, key):
    return {row[key]: row for row in rows}


def lines_of(function, sites):
    return {row["site"].split()[0] for row in sites if row["function"] == function}


def findings(profile):
    return {finding["kind"]: finding["text"] for finding in profile["findings"]}


def test_counts(profile):
    result = profile(*simulated_nodes(2, 3), "ring", env=TCP)
    functions = by(result["functions"], "function")
    assert (result["format"], result["version"]) == ("verbena-profile", 1)
    assert (result["job"]["size"], result["job"]["nodes"], result["job"]["program"]) == (5, 2, "timed")
    for name, calls, size in ("MPI_Sendrecv", 15, 1500), ("MPI_Startall", 10, 50000), ("MPI_Put", 5, 80):
        assert (functions[name]["calls"], functions[name]["bytes"]) == (calls, size)
    site, = marked(PROGRAM, "ring")
    assert by(result["sites"], "function")["MPI_Sendrecv"]["site"] == f"{site} in ring"
    assert result["traffic"] == [{"from": rank, "to": (rank + 1) % 5, "count": 6, "bytes": 10316}
                                 for rank in range(5)]
    assert {(row["kind"], row["least_bytes"]): row["count"] for row in result["sizes"]} == {
        ("point_to_point", 64): 15, ("point_to_point", 4096): 10, ("one_sided", 16): 5, ("collective", 0): 5}
    assert by(result["communicators"], "name")[NAME]["bytes"] == 1500
    assert [row["rank"] for row in result["ranks"]] == list(range(5))
    assert all(0 <= row["waiting_ns"] <= row["mpi_ns"] <= row["elapsed_ns"] for row in result["ranks"])
    assert "tcp" in findings(result)


@pytest.mark.parametrize("case, ranks", [("late_for_allreduce", 4), ("late_in_a_chain", 5),
                                         ("late_to_receive", 2), ("late_for_tests", 2)])
def test_the_late_rank_is_named(profile, case, ranks):
    result = profile("-n", ranks, case)
    assert result["waited_for"][0]["rank"] == 1
    assert result["waited_for"][0]["waiting_ns"] > result["job"]["waiting_ns"] / ranks
    assert result["job"]["waiting_ns"] > result["job"]["mpi_ns"] / 2
    assert "imbalance" in findings(result)


def test_the_summary(tree):
    result = tree.mpirun("-n", 3, tree.compile(PROGRAM), "late_for_allreduce", "ring",
                         env={"VERBENA_REPORT": "profile"})
    lines, (site,) = result.stderr.splitlines(), marked(PROGRAM, "late_for_allreduce")
    assert lines[0].startswith("verbena: profile of timed: 3 ranks on 1 node for ")
    assert re.search(r"Waiting +[\d.]+%, \d+% of it for rank 1\b", result.stderr)
    assert re.search(rf" 15 +58.6 KiB  MPI_Allreduce at {site} in late_for_allreduce\n", result.stderr)
    assert len(lines) <= 45 and max(map(len, lines)) <= 110


def test_regions_and_pauses(profile):
    result = profile("-n", 2, "regions")
    assert by(result["functions"], "function")["MPI_Bcast"]["calls"] == 2 * 15
    assert {row["region"]: row["calls"] for row in result["regions"]} == {5: 2 * 2, 7: 2 * 4}


def test_threads_that_have_ended(profile):
    assert by(profile("-n", 2, "threads")["functions"], "function")["MPI_Sendrecv_replace"]["calls"] == 3000


def test_the_matrix_of_a_large_job_has_blocks(profile):
    result = profile("-n", 131, "ring")
    assert result["job"]["traffic_block"] == 2
    assert sum(cell["bytes"] for cell in result["traffic"]) == 131 * 10316
    assert {"from": 130, "to": 0, "count": 6, "bytes": 10316} in result["traffic"]
    assert {"from": 4, "to": 4, "count": 6, "bytes": 10316} in result["traffic"]
    assert ("oversubscription" in findings(result)) == (len(os.sched_getaffinity(0)) < 131)


def test_unexpected_messages_are_a_finding(profile):
    assert findings(profile("-n", 2, "early_messages"))["unexpected_messages"].startswith("100%")


def test_findings_of_verbs(profile, model):
    def kinds(**env):
        return set(findings(profile(*simulated_nodes(1, 1), "many_buffers", env=env, launcher=model)))

    assert not kinds() & {"tcp", "registration_cache", "retransmissions"}
    assert "registration_cache" in kinds(VERBENA_VERBS_CACHE_REGIONS=3)
    assert "retransmissions" in kinds(fail_every=100)


def test_port_errors(tree, tmp_path):
    """The job sees a sysfs of the test's own making, in which one counter rises."""
    namespace = "unshare --map-root-user --mount"
    require(tree, namespace)
    counters = "/sys/class/infiniband/mlx5_0/ports/1/counters"
    tree.run(*namespace.split(), "sh", "-ec", f"""mount -t tmpfs none /sys/class; mkdir -p {counters}
        echo 5 >{counters}/symbol_error; echo 9 >{counters}/link_downed
        mpirun -n 2 "$0" runs_command""", tree.compile(PROGRAM),
             env={"COMMAND": f"echo 47 >{counters}/symbol_error", "VERBENA_PROFILE": tmp_path / "p.json"})
    result = json.loads((tmp_path / "p.json").read_text())
    finding = findings(result)["port_errors"]
    assert re.fullmatch(r"1 error counter .* symbol_error on \S+, mlx5_0:1, by 42\.", finding)


@pytest.mark.parametrize("interface", ["F08", "MODULE", "HEADER"])
def test_fortran_sites(tree, profile, interface):
    source = "tests/instrument/calls.F90"
    sites = profile("-n", 1, tree.compile(source, f"-D{interface}"))["sites"]
    assert lines_of("MPI_Bcast", sites) == marked(source, "bcast")


@pytest.mark.parametrize("abi", ["mpich", "ompi"])
def test_other_abis(trees, profile, tmp_path, abi):
    source = "tests/instrument/calls.F90"
    program = trees(abi).build_as_is(tmp_path, "mpifort", "-g", "-DF08", SOURCE / source)
    sites = profile("-n", 2, program)["sites"]
    assert lines_of("MPI_Bcast", sites) == marked(source, "bcast")


def test_a_program_without_debugging_information(tree, profile, tmp_path):
    program = tmp_path / "stripped"
    commands.run("strip", "-o", program, tree.compile("examples/pi.c"))
    assert all(re.fullmatch(r"stripped\+0x\w+", row["site"]) for row in profile("-n", 2, program)["sites"])


@pytest.mark.parametrize("setting", ["VERBENA_PROFILE", "VERBENA_TRACE"])
def test_a_file_that_cannot_be_written(tree, tmp_path, setting):
    def errors(path, command=":"):
        return tree.mpirun("-n", 2, tree.compile(PROGRAM), "runs_command",
                           env={setting: path, "COMMAND": command}).stderr

    said = errors(tmp_path / "no/file", "echo running >&2")
    assert re.match(rf".*warning: cannot write \S+/no/file, which {setting} names: No such .*\nrunning", said)
    assert ("verbena: profile of" in said) == (setting == "VERBENA_PROFILE")
    assert "No space left" in errors("/dev/full")
    os.mkfifo(tmp_path / "pipe")
    assert "cannot write" in errors(tmp_path / "pipe")


def test_a_failed_job_leaves_the_last_profile(tree, tmp_path):
    (tmp_path / "old.json").write_text("old")
    for name in "old.json", "new.json":
        tree.mpirun("-n", 2, tree.compile(PROGRAM), "runs_command", status="failure",
                    env={"VERBENA_PROFILE": tmp_path / name, "COMMAND": "false"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.json": "old"}


def test_ranks_that_disagree_are_told(tree):
    command = [tree.compile(PROGRAM), "ring"]
    result = tree.mpirun("-n", 1, "env", "VERBENA_REPORT=profile", *command, ":", "-n", 1, *command,
                         status="failure")
    assert "whether to profile or trace" in result.stderr


@pytest.fixture
def page(tree, tmp_path):
    """Of a job whose program and communicator have names that are HTML."""
    program = shutil.copy(tree.compile(PROGRAM), tmp_path / "<b>&amp;")
    tree.mpirun("-n", 4, program, "late_for_allreduce", "ring", "regions",
                env={"VERBENA_PROFILE": tmp_path / "p.HTML"})
    return tmp_path / "p.HTML"


def test_names_cannot_end_the_script_of_the_page(page):
    text = page.read_text()
    data = re.search(r'id="profile">(.*?)</script', text, re.DOTALL)[1]
    assert "<" not in data and NAME in by(json.loads(data)["communicators"], "name")
    assert not re.search(r"\b(src|href)=\"", text), "the page is self-contained"


@pytest.mark.full
def test_the_page_in_a_browser(page, tmp_path):
    commands.install_packages("browser")
    result = commands.run("unshare", "--map-root-user", "--net", "chromium", "--headless", "--no-sandbox",
                          "--enable-logging=stderr", f"--user-data-dir={tmp_path}/browser", "--dump-dom",
                          page.as_uri(), timeout=120, tidy=False)
    shown = re.sub(r"<script.*?</script>", "", result.stdout, flags=re.DOTALL)
    assert "CONSOLE" not in result.stderr
    assert "<title>&lt;b&gt;&amp;amp;: MPI profile</title>" in shown
    assert "<td>&lt;/script&gt;&lt;img src=x" in shown and "<img" not in shown
    assert "rank 3 to rank 0: 10.1 KiB in 6 operations" in shown
    assert "for rank 1." in shown
    assert set(re.findall(r'<section id="([\w-]+)"', shown)) >= {
        "findings", "ranks", "waited-for", "functions", "sites", "regions", "traffic", "sizes-point_to_point"}
    assert not re.search("NaN|undefined|Infinity", shown)
