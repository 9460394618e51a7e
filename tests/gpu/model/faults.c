/* Calls that fail on request: GPU_MODEL_FAIL lists FUNCTION[:RESULT[:FROM]], with commas between. */
#include "model.h"

#include <stdio.h>

enum { MAX_FAULTS = 16 };

static struct fault {
    char function[64];
    int result, from;
} faults[MAX_FAULTS];
static int fault_count;

void faults_read(const char *list)
{
    for (const char *entry = list; entry && *entry; entry += *entry == ',') {
        struct fault fault = {.result = CUDA_ERROR_NOT_SUPPORTED, .from = 1};
        int length = 0;
        sscanf(entry, "%63[^:,]%n:%d%n:%d%n", fault.function, &length, &fault.result, &length, &fault.from,
               &length);
        REQUIRE(is_function(fault.function) && fault_count < MAX_FAULTS,
                "GPU_MODEL_FAIL=%s is not a short list of FUNCTION[:RESULT[:FROM]]", list);
        faults[fault_count++] = fault;
        entry += length;
    }
}

CUresult injected_fault(const char *function, uint64_t number)
{
    for (const struct fault *fault = faults; fault < faults + fault_count; fault++)
        if (number >= (uint64_t)fault->from && strcmp(function, fault->function) == 0)
            return fault->result;
    return CUDA_SUCCESS;
}
