/* A tally is a set of tables of sums, in one array. Tallies merge up the tree by adding the rows that have
 * equal keys, so a rank holds only what differs among the ranks below it. */
#pragma once

#include "base/compiler.h"

struct vb_tally_row {
    /* The key. What its parts mean depends on the table. */
    uint32_t table, detail;
    uint64_t number;
    const char *text; /* NULL stands for "" */

    uint64_t count, bytes;
    uint64_t time, waiting, elapsed; /* in nanoseconds */

    /* Set by the merge. */
    uint32_t ranks, first_rank; /* that have this row */
    uint32_t slowest_rank;
    uint64_t least_time, most_time;
};

/* Starts zeroed. */
struct vb_tally {
    struct vb_tally_row *rows;
    size_t count, capacity;
};

void vb_tally_add(struct vb_tally *tally, struct vb_tally_row row);

/* Sorts by key, and makes one row of those that have equal keys. */
void vb_tally_combine(struct vb_tally *tally);

/* Collective. Afterwards the root has the whole job's tally, combined. */
void vb_tally_merge(struct vb_tally *tally);

/* For a row whose key has a code address as its number and text: replaces those with the source line. A line
 * that the compiler has copied has several addresses, so the tally must be combined again. */
void vb_tally_row_name_site(struct vb_tally_row *row);

/* The rows of one table of a combined tally. They may be sorted in place. */
struct vb_table {
    struct vb_tally_row *rows;
    size_t count;
};

struct vb_table vb_tally_table(const struct vb_tally *tally, uint32_t table);

/* The greatest first. */
struct vb_table vb_table_sort_by_time(struct vb_table table);

#define vb_table_for_each(row, table)                                                         \
    for (const struct vb_tally_row *(row) = (table).rows, *row##_end = (row) + (table).count; \
         (row) < row##_end; (row)++)
