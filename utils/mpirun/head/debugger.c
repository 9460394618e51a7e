/* The MPIR process acquisition interface, version 1.1, by which parallel debuggers find a job's ranks. They
 * read and write these variables in mpirun's memory.
 *
 * A debugger that attaches just reads the table, so that is always kept. One that launches mpirun sets
 * MPIR_being_debugged first. The daemons then hold the ranks until MPIR_Breakpoint has returned. */
#include "mpirun/head/head.h"

#include <search.h>
#include <signal.h>
#include <string.h>

#define FOR_DEBUGGERS __attribute__((used, visibility("default")))

typedef struct {
    char *host_name;
    char *executable_name;
    int pid;
} MPIR_PROCDESC;

enum { MPIR_DEBUG_SPAWNED = 1 };

FOR_DEBUGGERS MPIR_PROCDESC *MPIR_proctable; /* by rank in MPI_COMM_WORLD */
FOR_DEBUGGERS int MPIR_proctable_size;       /* 0 until the table is complete */
FOR_DEBUGGERS volatile int MPIR_being_debugged, MPIR_debug_state;

/* These two need only exist: mpirun is no rank itself, and releases the ranks that a debugger leaves alone.
 */
FOR_DEBUGGERS int MPIR_i_am_starter, MPIR_partial_attach_ok;

FOR_DEBUGGERS void MPIR_Breakpoint(void);

VB_NOINLINE void MPIR_Breakpoint(void)
{
    __asm__ volatile("" ::: "memory"); /* or the call, and the stores before it, could be left out */
}

bool debugger_is_present(void)
{
    return MPIR_being_debugged;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Debuggers read each distinct pointer once. */
static char *shared_copy(const char *path)
{
    static void *paths;
    char **found = tfind(path, &paths, compare_strings), *copy = found ? *found : copy_string(path);

    tsearch(copy, &paths, compare_strings);
    return copy;
}

/* Simulated hosts have names that no debugger could reach. */
static void enter_in_table(const struct head_job *job, uint32_t rank, char *executable)
{
    static uint32_t entries;

    if (!MPIR_proctable)
        MPIR_proctable = allocate(job->spec.size, sizeof *MPIR_proctable);
    bool completes = !MPIR_proctable[rank].host_name && ++entries == job->spec.size;
    MPIR_proctable[rank] =
        (MPIR_PROCDESC){tree.simulated_hosts ? "localhost" : node_at(job->spec.nodes[rank])->name, executable,
                        (int)job->ranks[rank].pid};
    if (!completes)
        return;
    MPIR_proctable_size = (int)entries;
    MPIR_debug_state = MPIR_DEBUG_SPAWNED;
    if (debugger_is_present())
        MPIR_Breakpoint();
    if (job->spec.is_debugged)
        TREE_SEND(MESSAGE_SIGNAL, EVERY_DAEMON, SIGCONT);
}

/* The interface has no place for spawned jobs. */
bool debugger_handle_process_ids(struct head_job *job, struct vb_reader *body)
{
    for (char *executable = NULL; body->left > 0;) {
        uint32_t rank = vb_read_below(body, job->spec.size), pid = vb_read_number(body);
        const char *path = vb_read_string(body);

        if (body->failed)
            return false;
        job->ranks[rank].pid = pid;
        if (job->spec.id > 0)
            continue;
        if (*path)
            executable = shared_copy(path);
        enter_in_table(job, rank, executable);
    }
    return true;
}
