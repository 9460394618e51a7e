/* The profile of a whole job, as rank 0 has it, and the forms in which it is written. */
#pragma once

#include <stdio.h>

#include "mpi/instrument/tally.h"

/* The tables of the tally, with the parts of their keys. */
enum vb_profile_table {
    VB_PROFILE_JOB,              /* one row */
    VB_PROFILE_INIT,             /* one row: the time in MPI_Init */
    VB_PROFILE_RANKS,            /* number: the rank */
    VB_PROFILE_WAITED_FOR,       /* number: the rank that others have waited for, for `time` */
    VB_PROFILE_FUNCTIONS,        /* detail: the function */
    VB_PROFILE_SITES,            /* detail: the function; see vb_tally_row_name_site */
    VB_PROFILE_LABELS,           /* text: a communicator or a file */
    VB_PROFILE_REGIONS,          /* number: the region */
    VB_PROFILE_REGION_FUNCTIONS, /* number: the region; detail: the function */
    VB_PROFILE_SIZES,            /* detail: enum vb_size_kind; number: the bits in a size */
    VB_PROFILE_TRAFFIC,          /* number: the block of senders; detail: that of receivers */
    VB_PROFILE_COUNTERS,         /* text: the counter's name */
    VB_PROFILE_TRANSPORTS,       /* text: a transport, which `count` peers are reached by */
    VB_PROFILE_OVERSUBSCRIBED,   /* one row, of the ranks that are */
    VB_PROFILE_PORT_ERRORS,      /* text: the host, the port and the counter */
};

enum { VB_FINDINGS_MAX = 8, VB_FINDING_TEXT_MAX = 512 };

struct vb_finding {
    const char *kind, *remedy;
    char text[VB_FINDING_TEXT_MAX];
};

struct vb_summary {
    struct vb_tally tally;
    struct vb_tally_row job;
    struct vb_finding findings[VB_FINDINGS_MAX];
    size_t finding_count;
};

static inline struct vb_table vb_summary_table(const struct vb_summary *summary, enum vb_profile_table table)
{
    return vb_tally_table(&summary->tally, table);
}

static inline double vb_percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* The tables of what has taken time must be sorted by it for these. */
void vb_summary_add_findings(struct vb_summary *summary);
void vb_summary_write_text(const struct vb_summary *summary, FILE *stream);
void vb_summary_write_json(const struct vb_summary *summary, FILE *stream);
void vb_summary_write_html(const struct vb_summary *summary, FILE *stream);
