/* The names of the MPI functions. */
#include "base/debug/call_history.h"

#include <stdio.h>

const char *vb_function_name(unsigned function)
{
    static const char *const names[] = {
        "",
#define VB_FUNCTION(constant, name) name,
#include "base/functions.def"
#undef VB_FUNCTION
    };

    return names[function < VB_FUNCTION_COUNT ? function : VB_NO_FUNCTION];
}

struct vb_history_text vb_history_text_of(uint64_t history)
{
    struct vb_history_text it = {""};
    int used = 0, times = 0;

    for (unsigned age = VB_HISTORY_LENGTH; age-- > 0;) {
        enum vb_function function = vb_history_at(history, age);

        if (function == VB_NO_FUNCTION || (++times && age && vb_history_at(history, age - 1) == function))
            continue;
        used += snprintf(it.text + used, sizeof it.text - used, times > 1 ? "%s%s (%d times)" : "%s%s",
                         used ? ", " : "", vb_function_name(function), times);
        times = 0;
    }
    return it;
}
