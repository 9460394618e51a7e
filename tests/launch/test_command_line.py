"""The spellings that job scripts use, and what mpirun says to bad ones."""

import json
import re
import shutil
import sys

import pytest

from support.commands import cannot_run
from support.launching import SIMULATED, scenario, agent, described, script

AWKWARD = ["", " two  words ", "it's", '"quoted"', "$HOME", "`id`", "a\\b", "x\ny", "*", "-n", "é", ";"]
SHOW = "import json, os, sys; print(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))"


def hosts_of(tree, *arguments, **options):
    """Each rank's host, in rank order."""
    result = tree.mpirun(*SIMULATED, "--report-bindings", *arguments, "true", **options)
    return " ".join(host for _, host in sorted((int(rank), host) for rank, host
                                               in re.findall(r"rank (\d+) on (\S+)", result.stderr)))


@pytest.mark.parametrize("command, option", [("mpirun", "-n"), ("mpiexec", "-np"), ("mpirun", "--np")])
def test_size(tree, command, option):
    rows = described(tree.run(command, option, 3, scenario(tree)).stdout)
    assert [(row["rank"], row["size"], row["sum"]) for row in rows] == [(str(i), "3", "3") for i in range(3)]


@pytest.mark.parametrize("arguments, expected", [
    ("-H a:2,b:2", "a a b b"),
    ("-host a:2,b:2 -n 3", "a a b"),
    ("--host=a,b,a", "a a b"),
    ("--hosts=a,b,a", "a b a"),
    ("-hosts a:2,b -n 7", "a a b a a b a"),
    ("-hosts a,b -n 1 true : -n 2", "a b a"),
    ("-H c true : -hosts a,b true : -hosts a,b -n 2", "c a b a"),
    ("-H a,b -rr -n 3", "a b a"),
    ("-H a:4,b:4 --pernode", "a b"),
    ("-H a,b -ppn 1 -n 2 true : -ppn 2 -n 3", "a b a a b"),
    ("-H a:9 -n 9 -soft 1,2:10:3", " ".join("a" * 8)),
    ("-H a:9 -soft 5:-1:-2", "a a a a a"),
    ("-H a,b -n 5", "a a a b b"),
    ("-H a:1,b:3 -n 8", "a a b b b b b b"),
    ("-H a,b -N 2", "a a b b"),
    ("-H a:9,b:9 --npernode 1", "a b"),
    ("-H a,b -ppn 2 -n 6", "a a b b a a"),
    ("-H a:1,b:3 --map-by node", "a b b b"),
    ("-H a,b --map-by ppr:2:node", "a a b b"),
    ("-H r[1-2]n[09-10],me@x", "r1n09 r1n10 r2n09 r2n10 x"),
    ("-H a,b --oversubscribe --allow-run-as-root -genvall", "a b"),
])
def test_placement_on_hosts(tree, arguments, expected):
    assert hosts_of(tree, *arguments.split()) == expected


@pytest.mark.parametrize("dashes", ["-", "--"])
def test_long_options_take_one_dash_or_two(tree, dashes):
    options = ("=hosts a:9,b:9 =npernode 2 =np 4 =bind-to none =use-hwthread-cpus =tag-output =timeout 60 "
               "=wdir / =genv A b =env C d =oversubscribe =allow-run-as-root =genvall")
    result = tree.mpirun(*SIMULATED, *options.replace("=", dashes).split(), "sh", "-c",
                         'echo "$A$C $(pwd -P) $MPI_LOCALNRANKS"')
    assert sorted(result.stdout.splitlines()) == [f"[1,{rank}]<stdout>: bd / 2" for rank in range(4)]


def test_ssh_is_the_default_agent(tree, tmp_path):
    script(tmp_path / "ssh", '#!/bin/bash\necho "$*" >"$0.log"\nexec "${@: -2}"\n')
    tree.mpirun("-H", "me@far", "true", env={"PATH": f"{tmp_path}:{tree.env['PATH']}"})
    assert (tmp_path / "ssh.log").read_text().endswith(f"me@far {(tree.bin / 'mpirun').resolve()} --daemon\n")


CLEAN = "a slots=2\nb:2\nc\nc\nme@d\nnode[01-02]\n"


@pytest.mark.parametrize("option, text", [
    ("-f", CLEAN),
    ("-hostfile", CLEAN.replace("\n", "\r\n")),
    ("-machinefile", CLEAN.replace("\n", "\r")),
    ("--hostfile", "\ufeff" + CLEAN.rstrip()),
    ("-f", "# hosts\n\n\ta\tslots = 2 max_slots=4 # first\n  b : 2\t\nc#x\nC\n\nme@d \nnode[01-02]\n\n"),
])
def test_hostfiles_as_people_save_them(tree, tmp_path, option, text):
    (tmp_path / "hosts").write_bytes(text.encode())
    assert hosts_of(tree, option, tmp_path / "hosts") == "a a b b c c d node01 node02"


@pytest.mark.parametrize("text, arguments, expected, note", [
    ("a:1\nb:2\na:1\n", "-f hosts -n 6", "a b b a a b", ""),
    ("a:1\nb:2\na:1\n", "--hostfile hosts", "a a b b", ""),
    ("a slots=2\nb slots=3\n", "--hostfile hosts --host b", "b b b", ""),
    ("a slots=2\nb slots=3\n", "--host b:1,a --hostfile hosts", "b a a", ""),
    ("a slots=2\nb slots=3\n", "--hostfile hosts -H b true : -n 3", "b a a b", ""),
    ("a 2 all.q@a UNDEFINED\nb 1 all.q@b 0,0:0,1\n", "-f hosts", "a a b", ""),
    ("a:2 binding=user:0,1\n", "-f hosts", "a a", "binding= in the hostfile is ignored"),
    ("a:2:mlx5_0:1\n", "-f hosts", "a a", "VERBENA_VERBS_DEVICES"),
])
def test_each_launchers_hostfile_means_what_it_does_there(tree, tmp_path, text, arguments, expected, note):
    (tmp_path / "hosts").write_text(text)
    assert hosts_of(tree, *arguments.split(), cwd=tmp_path) == expected
    said = tree.mpirun(*SIMULATED, *arguments.split(), "true", cwd=tmp_path).stderr
    assert note in said and said.count("\n") == bool(note)


@pytest.mark.parametrize("line, login", [("far:1 user=me", "me@far"), ("far port=2222", "ssh://far:2222"),
                                         ("fe80::1 username=me port=22", "ssh://me@[fe80::1]:22")])
def test_a_hostfile_says_how_to_log_in(tree, tmp_path, line, login):
    (tmp_path / "hosts").write_text(line)
    tree.mpirun(*agent(tmp_path), "--hostfile", "hosts", "true", cwd=tmp_path)
    assert (tmp_path / "agent.log").read_text() == f"head {login}\n"


def test_allocations(tree, tmp_path):
    slurm = {"SLURM_JOB_NODELIST": "node[01-02,07]", "SLURM_TASKS_PER_NODE": "2(x2),1"}
    assert hosts_of(tree, env=slurm) == "node01 node01 node02 node02 node07"
    (tmp_path / "nodes").write_text("a\na\nb\n")
    for name in "PBS_NODEFILE", "LSB_DJOB_HOSTFILE":
        assert hosts_of(tree, env={name: tmp_path / "nodes"}) == "a a b"
    assert hosts_of(tree, env={"LSB_MCPU_HOSTS": "a 2 b 1 "}) == "a a b"
    (tmp_path / "nodes").write_text("a 2 all.q@a UNDEFINED\nb 1 all.q@b UNDEFINED\n")
    assert hosts_of(tree, env={"PE_HOSTFILE": tmp_path / "nodes"}) == "a a b"


def test_several_programs(tree, tmp_path):
    program = scenario(tree)
    (tmp_path / "config").write_text(f"# two\r\n-H a:2,b:3\r\n-n 1 '{program}'\r\n\r\n-n 2 {program}")
    for arguments in (["-H", "a:2,b:3", "-n", 1, program, ":", "-n", 2, program], ["-configfile", "config"]):
        rows = described(tree.mpirun(*SIMULATED, *arguments, cwd=tmp_path).stdout)
        assert [(row["app"], row["host"], row["local"], row["universe"]) for row in rows] == [
            ("0", "a", "2", "5"), ("1", "a", "2", "5"), ("1", "b", "1", "5")]
    assert hosts_of(tree, "-H", "b", "true", ":", "-n", 2, "-H", "a") == "b a a"


def test_arguments_variables_and_directory_arrive_unchanged(tree, tmp_path):
    folder = tmp_path / "a 'b' $c"
    folder.mkdir()
    mpirun = shutil.copy(tree.bin / "mpirun", folder)
    value = "".join(AWKWARD)
    result = tree.run(mpirun, *agent(tmp_path), "-H", "far", "-x", "A", "-x", f"B={value}",
                      "-genv", "C", value, "-env", "D", value, sys.executable, "-c", SHOW, *AWKWARD,
                      env={"A": value, "PLAIN": value}, cwd=folder)
    arguments, directory, variables = json.loads(result.stdout)
    assert (arguments, directory, variables["AGENT_HOST"]) == (AWKWARD, str(folder), "far")
    assert [variables[name] for name in ["A", "B", "C", "D", "PLAIN"]] == [value] * 5


def test_options_of_one_program(tree, tmp_path):
    (tmp_path / "sub").mkdir()
    script(tmp_path / "show", '#!/bin/sh\necho "$PMIX_RANK $A-$B $(basename "$(pwd -P)")"\n')
    result = tree.mpirun("-env", "A", 1, "-genv", "B=2", "show", ":", "-wdir", "sub", "./show", cwd=tmp_path)
    assert sorted(result.stdout.splitlines()) == [f"0 1-2 {tmp_path.name}", "1 -2 sub"]


def test_wdir_is_for_one_program_and_gwdir_for_all(tree):
    programs = ["-wdir", "/usr", "pwd", ":", "pwd"]
    result = tree.mpirun("-l", *programs, cwd="/")
    assert sorted(result.stdout.splitlines()) == ["[0] /usr", "[1] /"] and "-gwdir" in result.stderr
    result = tree.mpirun("-l", "-gwdir", "/etc", *programs, cwd="/")
    assert sorted(result.stdout.splitlines()) == ["[0] /usr", "[1] /etc"] and result.stderr == ""


def test_a_config_files_lines_are_continued(tree, tmp_path):
    (tmp_path / "config").write_text("# not this \\\r\n-n 1 \\\r\n echo a\\\nb \\\\\n-n 1 echo c \\")
    assert sorted(tree.mpirun("-configfile", tmp_path / "config").stdout.splitlines()) == ["ab \\", "c"]


def test_a_script_needs_no_interpreter_line(tree, tmp_path):
    assert tree.mpirun("-n", 1, script(tmp_path / "plain", 'echo "$1"\n'), "a  b").stdout == "a  b\n"


@pytest.mark.parametrize("option, expected", [("-genvlist A,C", "1--yes"), ("-genvnone", "--yes"),
                                              ("-genvall", "1-2-yes")])
def test_which_variables_are_passed_on(tree, tmp_path, option, expected):
    result = tree.mpirun(*agent(tmp_path), "-H", "far", *option.split(), "sh", "-c",
                         "echo $A-$B-$VERBENA_CHECK", env={"A": 1, "B": 2, "VERBENA_CHECK": "yes"})
    assert result.stdout == f"{expected}\n"


def test_options_that_stand_for_settings(tree):
    assert described(tree.mpirun("-n", 1, "-usize", 77, scenario(tree)).stdout)[0]["universe"] == "77"
    assert tree.mpirun("-n", 1, "-iface", "lo", "printenv", "VERBENA_TCP_INTERFACES").stdout == "lo\n"


def test_the_placement_is_displayed(tree):
    result = tree.mpirun(*SIMULATED, "-hosts", "a:2,b", "-n", 4, "--display", "alloc,map", "true")
    lines = result.stderr.splitlines()
    assert lines[:4] == [f"mpirun: {line}" for line in
                         ["a has 2 slots", "b has 1 slot", "a runs ranks 0-1,3", "b runs rank 2"]]
    assert len(lines) == 8


def test_every_exit_status_is_shown(tree):
    result = tree.mpirun("-print-all-exitcodes", "-n", 3, "true")
    assert result.stderr == "mpirun: exit status 0 from ranks 0-2\n"
    result = tree.mpirun("-print-all-exitcodes", "-n", 2, "sleep", 100, ":", "sh", "-c", "exit 7", status=7)
    assert result.stderr.splitlines()[:2] == ["mpirun: exit status 7 from rank 2",
                                              "mpirun: exit status 143 from ranks 0-1"]


def test_another_mpis_variable_is_named_once_with_its_counterpart(tree):
    result = tree.mpirun("-n", 3, scenario(tree), env={"UCX_NET_DEVICES": "mlx5_0:1", "UCX_TLS": "rc"})
    assert result.stderr.count("\n") == 1  # These tests set VERBENA_TRANSPORTS.
    assert re.search("UCX_NET_DEVICES .* VERBENA_VERBS_DEVICES", result.stderr)
    named = set(re.findall(r"VERBENA_\w+", (tree.source / "src/base/counterparts.c").read_text()))
    assert named and named <= set(re.findall(r"VERBENA_\w+", (tree.source / "docs/settings.md").read_text()))


def test_limits_follow_the_user_to_other_hosts(tree, tmp_path):
    reset = script(tmp_path / "reset",
                   '#!/bin/sh\nshift; ulimit -Ss 8192; ulimit -Sl 64; umask 22; exec "$@"\n')
    result = tree.run("sh", "-c", f"""ulimit -Ss 4096; umask 77; ulimit -Hl
                      mpirun --launch-agent {reset} -H far sh -c 'ulimit -l; ulimit -s; umask'""")
    hard_limit, *inside = result.stdout.split()
    assert inside == [hard_limit, "4096", "0077"]


def test_wrapper_scripts_learn_their_rank(tree):
    names = [f"OMPI_COMM_WORLD_{name}" for name in ["RANK", "SIZE", "LOCAL_RANK", "LOCAL_SIZE"]]
    names += ["MPI_LOCALRANKID", "MPI_LOCALNRANKS", "PMIX_RANK"]
    result = tree.mpirun(*SIMULATED, "-H", "a,b:2", "sh", "-c", "echo $" + " $".join(names))
    assert sorted(result.stdout.splitlines()) == ["0 3 0 1 0 1 0", "1 3 0 2 0 2 1", "2 3 1 2 1 2 2"]


def test_mca_is_said_to_be_ignored(tree):
    result = tree.mpirun("--mca", "btl", "self", "-n", 2, "true")
    assert result.stderr.count("--mca btl self is ignored") == 1
    assert tree.mpirun("--mca", "btl", "self", "-q", "-n", 2, "true").stderr == ""


def test_help_fits_two_screens_and_the_man_page_has_every_option(tree):
    lines = tree.mpirun("--help").stdout.splitlines()
    assert len(lines) <= 48 and max(map(len, lines)) <= 80
    assert "Verbena" in tree.mpirun("--version").stdout
    table = (tree.source / "utils/mpirun/job/options.c").read_text()
    names = ",".join(re.findall(r'^    \{"([\w,-]+)",', table, re.M)).split(",")
    page = (tree.prefix / "share/man/man1/mpiexec.1").read_text().replace("\\-", "-")
    assert len(names) > 40 and [name for name in names if not re.search(rf"-{name}(?![\w-])", page)] == []


@pytest.mark.parametrize("arguments, status, words", [
    ("", 2, "no program to run"),
    ("--bind-too core true", 2, "Did you mean --bind-to?"),
    ("-n", 2, "-n needs a value"),
    ("-n 0 true", 2, 'not "0"'),
    ("-n 99999999999999999999 true", 2, "from 1 to"),
    ("-n 100000 true", 2, "limit of 4096 for one host"),
    ("-n 1 : true", 2, "no program before a colon"),
    ("--map-by planet true", 2, '"planet" is not a mapping'),
    ("--bind-to core:fast true", 2, '"fast" is not a modifier'),
    ("-n 2 --stdin 2 true", 2, "the last rank is 1"),
    ("-H -oProxyCommand=true true", 2, "not a host's name"),
    ("-H a;true true", 2, "not a host's name"),
    ("-H -l@a true", 2, "not a host's name"),
    ("-H a:x true", 2, 'not "x"'),
    ("-H n[0-99999999999] true", 2, "limit of 65536 hosts"),
    ("-H a[1-999]b[1-999] true", 2, "limit of 65536 hosts"),
    ("-H n[9-1] true", 2, "rising range"),
    ("-f missing true", 2, "cannot read missing"),
    ("-f /dev/null true", 2, "names no host"),
    ("-f /dev/zero true", 2, "longer than the limit"),
    ("-f bad true", 2, 'bad, line 2: "slot=4" is not understood'),
    ("--hostfile one --host b true", 2, "does not name b"),
    ("-n 3 -soft 4:8 true", 2, "allows no size from 1 to 3"),
    ("-soft 1:9:0 true", 2, "-soft takes sizes"),
    ("--display all true", 2, 'not "all"'),
    ("-f wide true", 2, "UTF-16"),
    ("-x VERBENA_LAUNCH_FANOUT=many true", 2, "VERBENA_LAUNCH_FANOUT"),
    ("--launcher slurm true", 2, "needs a Slurm allocation"),
    ("--launcher local -H a:3,b:3 nowhere", 127, "cannot find the program nowhere on"),
    ("-n 4 ./bad", 126, "Permission denied"),
    ("-n 4 ./crlf", 126, "carriage return"),
    ("-n 4 ./foreign", 126, "another machine"),
    ("-n 4 -wdir missing true", 1, "cannot enter the directory"),
    ("--launch-agent missing -H a,b true", 1, "cannot run missing"),
])
def test_bad_input_gets_one_message(tree, tmp_path, arguments, status, words):
    (tmp_path / "bad").write_text("a\nb slot=4\n")
    (tmp_path / "wide").write_text("a\n", encoding="utf-16")
    (tmp_path / "one").write_text("a\n")
    script(tmp_path / "foreign", "\x7fELF" + "\0" * 100)
    script(tmp_path / "crlf", "#!/bin/sh\r\ntrue\r\n")
    result = tree.mpirun(*arguments.split(), status=status, cwd=tmp_path, timeout=10)
    assert words in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""


@pytest.mark.parametrize("library, advice", [("libmpi.so.20", "Rebuild"), ("libmpich.so.12", "--abi native"),
                                             ("libmpi.so.0", "--abi native"),
                                             ("libmpi.so.40", "--abi native")])
def test_a_program_linked_to_another_mpi(tree, tmp_path, library, advice):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    tree.run("cc", "-shared", f"-Wl,-soname,{library}", "main.c", "-o", library, cwd=tmp_path)
    tree.run("cc", "main.c", "-Wl,--no-as-needed,-rpath,$ORIGIN", library, cwd=tmp_path)
    refusing = [] if advice == "Rebuild" else ["--abi", "native"]
    result = tree.mpirun("-n", 3, *refusing, "./a.out", cwd=tmp_path, status=126)
    assert library in result.stderr and advice in result.stderr and result.stderr.count("\n") == 1
    tree.mpirun("-n", 3, "--abi", "any", "./a.out", cwd=tmp_path)


@pytest.mark.parametrize("tags", ["--disable-new-dtags", "--enable-new-dtags"])
def test_abi_mpich_gets_ahead_of_a_path_built_into_the_program(tree, tmp_path, tags):
    if not (tree.lib / "verbena/mpich").exists():
        cannot_run("this build has no MPICH ABI")
    (tmp_path / "other.c").write_text("int MPI_Get_library_version(char *text, int *length) { return 1; }\n")
    (tmp_path / "main.c").write_text("""#include <stdio.h>
        int MPI_Get_library_version(char *, int *);
        int main(void) { static char text[8192]; MPI_Get_library_version(text, &(int){0}); puts(text); }""")
    tree.run("cc", "-shared", "-Wl,-soname,libmpi.so.12", "other.c", "-o", "libmpi.so.12", cwd=tmp_path)
    tree.run("cc", "main.c", f"-Wl,{tags},-rpath,$ORIGIN", "libmpi.so.12", cwd=tmp_path)
    assert tree.run("./a.out", cwd=tmp_path).stdout == "\n"
    assert tree.mpirun("-n", 1, "./a.out", cwd=tmp_path).stdout.startswith("Verbena")
    assert tree.mpirun("--abi", "mpich", "-n", 1, "env", "./a.out", cwd=tmp_path).stdout.startswith("Verbena")
    (tmp_path / "tool.c").write_text("int MPI_Get_library_version(char *text) { return *text = 'T'; }")
    tree.run("cc", "-shared", "tool.c", "-o", "tool.so", cwd=tmp_path)
    result = tree.mpirun("-x", f"LD_PRELOAD={tmp_path}/tool.so", "-n", 1, "./a.out", cwd=tmp_path)
    assert result.stdout == "T\n"
