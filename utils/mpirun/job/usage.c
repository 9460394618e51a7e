/* What --help and --list-options print. */
#include "mpirun/job/parser.h"

#include <stdio.h>

const char usage[] = "Usage: mpirun [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM ...]\n"
                     "Starts an MPI job. A long option takes one dash or two.\n"
                     "\n"
                     "Size and hosts (by default the batch system's allocation, or this machine)\n"
                     "  -n, -np N             ranks; by default one for each slot\n"
                     "  -N, -ppn N            ranks on each host\n"
                     "  -H, --host LIST       hosts and their slots: a:2,b:2 or node[01-04]:8\n"
                     "  --hostfile, -f FILE   lines of HOST, HOST:N or HOST slots=N\n"
                     "  --launcher HOW        ssh, slurm, or local for simulated hosts on this machine\n"
                     "  --launch-agent CMD    reach hosts with CMD, not ssh\n"
                     "  --configfile FILE     one program, with its options, on each line\n"
                     "\n"
                     "Placement (by default the ranks of a host share its cores evenly)\n"
                     "  --map-by WHAT[:pe=N]  slot, node, socket, numa, l3cache, l2cache, core,\n"
                     "                        hwthread, or ppr:N:WHAT; pe=N gives each rank N cores\n"
                     "  --bind-to WHAT        none, or any of those from socket to hwthread\n"
                     "  --rank-by HOW         slot, node, fill or span\n"
                     "  --cpu-list CORES      use only these, as in 0-3,8\n"
                     "  --rankfile FILE       lines of: rank 0=HOST slot=CORES\n"
                     "  --mem-bind HOW        local, bind:NODES or interleave[:NODES]\n"
                     "  --use-hwthread-cpus   count hardware threads as cores\n"
                     "  --report-bindings     show each rank's CPUs\n"
                     "  --dry-run             show each rank's host and CPUs, and start nothing\n"
                     "\n"
                     "Environment (ranks get all of mpirun's, and its directory)\n"
                     "  -x NAME[=VALUE]       set a variable; also -genv NAME VALUE\n"
                     "  -env NAME VALUE       set one for this program only\n"
                     "  -wdir FOLDER          run there\n"
                     "  -path FOLDERS         look there for the program, before PATH\n"
                     "  --abi mpich           a script or interpreter will load MPICH or Intel MPI\n"
                     "  --abi ompi            a script or interpreter will load Open MPI\n"
                     "\n"
                     "Input and output\n"
                     "  -l, --tag-output      begin each line with its rank, or rank and stream\n"
                     "  --output-filename DIR write to DIR/1/rank.N/stdout and stderr instead\n"
                     "  --stdin RANK|all|none who reads standard input; by default rank 0\n"
                     "\n"
                     "A job that loses ranks, or hangs\n"
                     "  --with-ft ulfm        go on when ranks or hosts die; the program must use ULFM\n"
                     "  --timeout SECONDS     then say what each rank waits for, and end the job\n"
                     "                        (SIGQUIT or Ctrl-\\ says it at any time, and goes on)\n"
                     "\n"
                     "  -h, --help; -V, --version\n"
                     "\n"
                     "The exit status is that of the first rank to fail. See mpirun(1) for the rest,\n"
                     "and verbena-info for the VERBENA_* settings.\n";

int list_options(void)
{
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        for (struct vb_text rest = vb_text_of(option->names), name; vb_text_next(&rest, ',', &name);)
            printf("%s%.*s %d\n", name.length > 1 ? "--" : "-", name.length, name.start,
                   option->value_count == NAME_AND_VALUE ? 2 : option->value_count);
    return fflush(stdout) == 0 ? 0 : 1;
}
