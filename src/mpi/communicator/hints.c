/* A communicator's info hints. The standard's mpi_assert_* hints are only recorded: matching would be no
 * faster with them. */
#include <string.h>

#include "base/text.h"
#include "mpi/bodies.h"
#include "mpi/communicator/comm.h"
#include "mpi/object/memory_kinds.h"

static const char *const assertions[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

/* The value as it is reported back, or NULL if the hint is to be ignored. */
static const char *read_assertion(const char *key, const char *value)
{
    struct vb_text text = vb_text_of(value);

    if (strcmp(key, "mpi_assert_memory_alloc_kinds") == 0)
        return vb_memory_kinds_supported(value) ? value : NULL;
    for (size_t i = 0; i < vb_length_of(assertions); i++)
        if (strcmp(key, assertions[i]) == 0)
            return vb_text_is(text, "true") ? "true" : vb_text_is(text, "false") ? "false" : NULL;
    return NULL;
}

static vb_status apply(struct vb_comm *comm, const char *key, const char *value, bool may_wait)
{
    vb_status status = VB_OK;

    if (may_wait && vb_team_takes_hint(key))
        status = vb_team_hint(&comm->team, key, value);
    else if (!(value = read_assertion(key, value)))
        return VB_OK;
    if (!status && !comm->hints)
        status = vb_info_create(&comm->hints);
    return status ? status : vb_info_set(comm->hints, key, value);
}

static void forget_team_hints(struct vb_info *hints)
{
    for (const struct vb_info_entry *entry = vb_info_first(hints), *next; entry; entry = next) {
        next = vb_info_next(entry);
        if (vb_team_takes_hint(entry->key))
            vb_info_remove(hints, entry->key);
    }
}

vb_status vb_comm_apply_hints(struct vb_comm *comm, const struct vb_info *info, bool may_wait)
{
    vb_status status = VB_OK;

    for (const struct vb_info_entry *entry = vb_info_first(info); entry && !status;
         entry = vb_info_next(entry))
        status = apply(comm, entry->key, entry->value, may_wait);
    if (!may_wait)
        return status;
    vb_status agreement = vb_team_confirm_hints(&comm->team);
    if (agreement)
        forget_team_hints(comm->hints);
    return agreement ? agreement : vb_comm_agree_on_outcome(comm, status, NULL);
}

vb_status vb_mpi_comm_set_info(struct vb_comm *comm, struct vb_info *info)
{
    return vb_comm_apply_hints(comm, info, true);
}

vb_status vb_mpi_comm_get_info(struct vb_comm *comm, struct vb_info **info_used)
{
    vb_status status = vb_info_create(info_used);

    for (size_t i = 0; i < vb_length_of(assertions) && !status; i++)
        status = vb_info_set(*info_used, assertions[i], "false");
    if (!status)
        status = vb_info_set(*info_used, "mpi_memory_alloc_kinds", vb_memory_kinds_of(comm->session));
    if (!status)
        status = vb_info_merge(*info_used, comm->hints);
    return vb_info_release_on_error(info_used, status);
}
