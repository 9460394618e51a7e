/* The objects that the caller has handles of. None is ever freed, so that any later use of one is caught. */
#include "model.h"

static struct handle *handles;

void *handle_create(size_t bytes, const char *kind, CUcontext context)
{
    struct handle *handle = allocate(bytes);
    *handle = (struct handle){handles, kind, context, context ? context->id : 0, false};
    return handles = handle;
}

static bool context_lives(const struct handle *handle)
{
    return !handle->context || handle->context->id == handle->context_id;
}

bool handle_lives(const void *object)
{
    const struct handle *handle = object;
    return !handle->destroyed && context_lives(handle);
}

bool handle_check(const void *object, const char *kind)
{
    const struct handle *handle = object;
    if (!handle)
        return false;
    REQUIRE(strcmp(handle->kind, kind) == 0, "%p is no %s", object, kind);
    REQUIRE(!handle->destroyed, "the %s has been destroyed", kind);
    REQUIRE(context_lives(handle), "the context of the %s has been destroyed or reset", kind);
    return true;
}
