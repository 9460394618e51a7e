/* The command line. */
#pragma once

#include "mpirun/job/spec.h"

enum launcher { LAUNCHER_AUTO, LAUNCHER_LOCAL, LAUNCHER_SSH, LAUNCHER_SLURM };

struct options {
    struct job_spec spec;
    struct hosts hosts; /* of the programs that have none of their own, and of spawned jobs */
    enum launcher launcher;
    struct strings agent;
    char *rankfile;
    struct strings notes; /* on what the command line has that is of no effect */
    bool tag_rank, tag_stream, tag_time;
    bool passes_named_only; /* of mpirun's variables, other than its settings */
    bool shows_allocation, shows_map, shows_exit_statuses;
    bool dry_run, quiet;
    bool serves_singleton; /* in place of starting a first job */
    uint32_t timeout;      /* seconds, or 0 */
    bool help, version;
};

/* Reads the words after the command's name. What is set with -x and -genv also goes into this process's
 * environment, so that it can hold settings of the launcher's own. */
vb_status options_parse(struct options *options, char *const *words);

/* Once the settings are loaded: finds the hosts, if none were named, and the way to reach them. */
vb_status options_choose_hosts(struct options *options);

/* Replaces the hosts with the rankfile's, and gives the spec its CPU lists. */
vb_status rankfile_apply(struct options *options);

/* The arguments of --map-by, --bind-to, --rank-by, --cpu-list and --mem-bind. */
vb_status policy_parse_map(struct options *options, const char *text);
vb_status policy_parse_bind(struct options *options, const char *text);
vb_status policy_parse_rank_by(struct options *options, const char *text);
vb_status policy_parse_cpus(struct options *options, const char *text);
vb_status policy_parse_memory(struct options *options, const char *text);

/* Once all options are in: refuses those that contradict each other, and settles what depends on several. */
vb_status policy_finish(struct options *options);

bool is_this_machine(const char *host);

extern const char usage[];

/* Prints every name of every option, and how many values it takes. Returns the exit status. */
int list_options(void);
