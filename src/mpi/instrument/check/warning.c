/* Names calls, and remembers what has been reported. */
#include "mpi/instrument/check/warning.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reported {
    const void *kind, *module;
    uint64_t offset;
};

struct vb_source_text vb_place_text(struct vb_call_place place)
{
    struct vb_source_text it;

    snprintf(it.text, sizeof it.text, "%s at %.400s", vb_function_name(place.function),
             vb_source_text_at(place.code).text);
    return it;
}

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct reported));
}

bool vb_check_is_new(const void *kind, struct vb_call_place place)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static void *tree;
    struct reported key = {kind, place.code.module, place.code.offset};

    pthread_mutex_lock(&mutex);
    bool is_new = !tfind(&key, &tree, compare);

    if (is_new)
        tsearch(memcpy(vb_allocate_or_die(sizeof key, "a warning"), &key, sizeof key), &tree, compare);
    pthread_mutex_unlock(&mutex);
    return is_new;
}
