/* Event counts. One table, counters.def, feeds VERBENA_REPORT=counters and MPI_T. They change under the
 * engine's lock. */
#pragma once

#include "base/compiler.h"

struct vb_counters {
#define VB_COUNTER(name, kind, help) uint64_t name;
#include "base/counters.def"
#undef VB_COUNTER
};

extern VB_HIDDEN struct vb_counters vb_counters;

struct vb_counter {
    const char *name, *help;
    enum { VB_COUNTER_TOTAL, VB_COUNTER_LEVEL } kind;
    const uint64_t *value;
};

extern const struct vb_counter vb_counter_table[];
extern const size_t vb_counter_count;

/* Says "counters: name=value name=value ..." on one line. */
void vb_counters_report(void);
