"""gdb plays a parallel debugger, through the MPIR process acquisition interface."""

import re

from support.commands import wait_until
from support.launching import await_ranks, script
from support.stacks import faults, line
from support.tree import simulated_nodes

# Without types, as for a stripped mpirun. An entry is two pointers and an int.
PRINT_TABLE = r"""
set $rank = 0
while $rank < *(int *)&MPIR_proctable_size
    set $entry = *(char ***)&MPIR_proctable + 3 * $rank++
    printf "entry %s %s %d\n", $entry[0], $entry[1], *(int *)&$entry[2]
end
printf "state %d\n", *(int *)&MPIR_debug_state
"""


def gdb(tree, folder, commands, *arguments, **options):
    (folder / "commands").write_text(commands)
    return tree.run("gdb", "-batch", "-nx", "-x", "commands", *arguments, cwd=folder, **options).stdout


def table(shown):
    return [(host, path, int(process)) for host, path, process in re.findall(r"^entry (\S+) (\S+) (\d+)$",
                                                                             shown, re.M)]


def test_attaching_finds_the_ranks_even_behind_a_wrapper(tree, tmp_path):
    program, wrapper = faults(tree), script(tmp_path / "wrapper", '#!/bin/sh\n"$@"\nexit')
    tree.run("strip", "-o", tmp_path / "stripped", tree.bin / "mpirun")
    with tree.start("mpirun", "--launcher", "local", "-H", "a:2,b", "-n", 2, program, "sleep", ":", "-n", 1,
                    wrapper, program, "sleep") as job:
        expected = [("localhost", str(program), process) for process in await_ranks(job, 3)]
        assert wait_until(lambda: table(gdb(tree, tmp_path, PRINT_TABLE, "stripped", "-p",
                                            job.process.pid)) == expected)
        assert line("barrier") in gdb(tree, tmp_path, "backtrace", "-p", expected[2][2])
        assert job.process.poll() is None


def test_launching_holds_the_ranks_before_their_first_instruction(tree, tmp_path, full):
    """With --full, mpirun stays at the breakpoint for longer than its daemons would otherwise wait."""
    shown = gdb(tree, tmp_path, f"""
        break main
        run
        set *(int *)&MPIR_being_debugged = 1
        break MPIR_Breakpoint
        continue
        {PRINT_TABLE}
        shell sleep {4 if full else 0}
        eval "shell gdb -batch -nx -ex backtrace -p %d 2>&1", *(int *)&$entry[2]
        continue
        """, "--args", tree.bin / "mpirun", *simulated_nodes(2, 1), faults(tree), "none",
                env={"VERBENA_NODE_TIMEOUT": 2})
    assert [path for _, path, _ in table(shown)] == [str(faults(tree))] * 3 and "state 1\n" in shown
    assert len({process for _, _, process in table(shown)}) == 3
    assert re.search(r"^#0 .* _start ", shown, re.M) and "exited normally" in shown
