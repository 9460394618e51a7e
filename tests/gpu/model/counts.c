/* What the model counts. With GPU_MODEL_REPORT=1 a process prints each count's peak as it exits. */
#include "model.h"

#include <stdio.h>

static const char *const names[] = {
#define X(name) #name,
    COUNTS(X)
#undef X
#define F(name, ...) "cu" #name,
        DRIVER_FUNCTIONS(F)
#undef F
};

static uint64_t values[COUNT_KINDS], peaks[COUNT_KINDS];

uint64_t count(enum count kind, int64_t change)
{
    values[kind] += change;
    peaks[kind] = MAX(peaks[kind], values[kind]);
    return values[kind];
}

static int kind_named(const char *name)
{
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        if (strcmp(name, names[kind]) == 0)
            return kind;
    return -1;
}

bool is_function(const char *name)
{
    return kind_named(name) >= COUNT_cuInit;
}

/* Another process makes a mapping stale, so this is counted only when it is asked for. */
static void count_stale_mappings(void)
{
    values[COUNT_stale_ipc_mappings] = 0;
    for (int i = 0; i < buffer_count; i++)
        count(COUNT_stale_ipc_mappings, buffer_is_stale(buffers[i]));
}

uint64_t gpu_model_count(const char *name)
{
    int kind = kind_named(name);
    current_call = "gpu_model_count";
    REQUIRE(kind >= 0, "there is no count called %s", name);
    model_lock();
    count_stale_mappings();
    uint64_t value = values[kind];
    model_unlock();
    return value;
}

__attribute__((destructor)) static void report(void)
{
    if (!traits.report)
        return;
    char line[COUNT_KINDS * 64];
    model_lock();
    count_stale_mappings();
    int length = sprintf(line, "gpu model counts: rank=%ld", traits.rank);
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        if (kind < COUNT_cuInit || peaks[kind])
            length += sprintf(line + length, " %s=%lu", names[kind], peaks[kind]);
    model_unlock();
    dprintf(STDERR_FILENO, "%s\n", line);
}
