/* A job's spec: what mpirun derives from its command line or from a spawn request, and sends to every daemon.
 */
#pragma once

#include "base/job.h"
#include "mpirun/job/hosts.h"

enum level {
    LEVEL_UNSET,
    LEVEL_NONE,
    LEVEL_NODE,
    LEVEL_SOCKET,
    LEVEL_NUMA,
    LEVEL_L3,
    LEVEL_L2,
    LEVEL_CORE,
    LEVEL_HWTHREAD,
    LEVELS
};

/* How many objects of each level a node lets the job use. */
struct node_resources {
    uint32_t count[LEVELS];
};

struct policy {
    enum level map, bind;
    uint32_t per_object;    /* ranks on each object of level `map`; 0 to take the objects in turn */
    uint32_t per_node;      /* ranks on each node, whatever its slots; or 0 */
    uint32_t cpus_per_rank; /* or 0 */
    uint32_t listed_cpus;   /* how many the job's CPU list names, or 0 */
    bool hwthreads;         /* count hardware threads, not cores, as CPUs */
    bool report;
    bool overloads;  /* ranks may share CPUs where `cpus_per_rank` does not fit */
    bool is_ordered; /* the job's CPU list gives each rank of a host its CPU */
    bool spans;      /* the objects of level `map` take turns across all hosts, and not host by host */
    /* How the placed ranks are numbered anew: by turns among these objects. LEVEL_NONE only goes host by
     * host, and cores or hardware threads mean the order of the CPUs. */
    enum level rank_by;
    bool rank_spans; /* in place of that: as `spans` would place them */
};

/* CPUs that the user has named. Open MPI's forms count cores or hardware threads as hwloc does. */
struct cpu_lists {
    enum cpu_lists_kind {
        CPUS_UNLISTED,
        CPUS_OF_JOB,        /* one list, within which the policy applies: "0-3,8" */
        CPUS_BY_LOCAL_RANK, /* one CPU for each rank of a host */
        CPUS_BY_RANK,       /* a rankfile's list for each rank, which may count within sockets: "0:1-2;1:*" */
        CPUS_OF_HYDRA, /* a list for each rank of a host, by the kernel's numbers and starting over: "0+4-5"
                        */
        CPU_LISTS_KINDS
    } kind;
    struct strings items;
};

struct memory_policy {
    enum { MEMORY_INHERITED, MEMORY_LOCAL, MEMORY_BIND, MEMORY_INTERLEAVE, MEMORY_POLICIES } kind;
    char *nodes; /* the kernel's numbers of NUMA nodes, as in "0-1"; NULL for all */
};

enum abi { ABI_AUTO, ABI_NATIVE, ABI_MPICH, ABI_OMPI, ABI_ANY, ABIS };

struct program {
    uint32_t count; /* 0 for one rank a slot, until the job has been placed */
    struct strings arguments, variables;
    char *directory, *path; /* NULL for the job's directory, and for no folders beyond PATH */
    struct hosts hosts;     /* its own, if any; the daemons are not told */
    uint32_t per_node;      /* likewise, in place of the policy's */
};

enum { EXIT_USAGE = 2 }; /* the command line or a file that it names is wrong */

enum { NAMESPACE_MAX = 64, NO_RANK = RANKS_MAX, EVERY_RANK };

struct job_spec {
    uint32_t id; /* 0, then 1 and up for spawned ones */
    char name[NAMESPACE_MAX];
    uint8_t secret[VB_SECRET_BYTES];
    uint32_t size, universe_size;
    uint32_t total_ranks; /* of this job, and of the others that run when it starts */
    uint32_t *nodes;      /* each rank's daemon */
    struct program *programs;
    size_t program_count;
    struct policy policy;
    struct cpu_lists cpu_lists;
    struct memory_policy memory;
    enum abi abi;
    uint32_t input_rank; /* or NO_RANK, or EVERY_RANK */
    bool merges_stderr;  /* into each rank's standard output */
    bool terminal;       /* mpirun's standard output is a terminal */
    bool is_debugged;    /* its ranks stop at their exec, until SIGCONT */
    uint32_t umask, stack_kib;
    struct strings environment;
    char *directory, *output_folder, *parent_port; /* the last two may be NULL */
};

struct program *spec_add_program(struct job_spec *spec);
const struct program *spec_program_of(const struct job_spec *spec, uint32_t rank);
void spec_write(struct vb_writer *writer, const struct job_spec *spec);

/* False if the message is malformed. The job must be freed either way. */
bool spec_read(struct vb_reader *reader, struct job_spec *spec);
void spec_free(struct job_spec *spec);

/* NULL for "". */
char *optional_string(const char *string);

static inline bool spec_gives_input_to(const struct job_spec *spec, uint32_t rank)
{
    return spec->input_rank == rank || spec->input_rank == EVERY_RANK;
}
