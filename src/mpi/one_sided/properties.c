/* A window's hints, name and attributes, and MPI_Win_shared_query. */
#include <string.h>

#include "mpi/bodies.h"
#include "mpi/object/attributes.h"
#include "mpi/object/info.h"
#include "mpi/object/strings.h"
#include "mpi/one_sided/targets.h"

static const struct hint {
    const char *key, *fallback;
    bool fixed; /* cannot be changed after the window is created */
} known_hints[] = {
    {"no_locks", "false", false},
    {"accumulate_ordering", "rar,raw,war,waw", false},
    {"accumulate_ops", "same_op_no_op", false},
    {"mpi_accumulate_granularity", "0", false},
    {"same_size", "false", false},
    {"same_disp_unit", "false", false},
    {"alloc_shared_noncontig", "false", true},
};

static vb_status update_hint(struct vb_win *win, const struct hint *hint, const struct vb_info *info)
{
    const char *present = vb_info_find(win->hints, hint->key), *value = vb_info_find(info, hint->key);

    if (present && (hint->fixed || !value))
        return VB_OK;
    if (strcmp(hint->fallback, "false") == 0)
        value = vb_info_flag(info, hint->key, vb_info_flag(win->hints, hint->key, false)) ? "true" : "false";
    return vb_info_set(win->hints, hint->key, value ? value : hint->fallback);
}

vb_status vb_win_update_hints(struct vb_win *win, const struct vb_info *info)
{
    static const char *const modes[] = {"mapped", "copied", "served"};
    vb_status status = win->hints ? VB_OK : vb_info_create(&win->hints);

    for (size_t i = 0; status == VB_OK && i < vb_length_of(known_hints); i++)
        status = update_hint(win, &known_hints[i], info);
    if (status == VB_OK)
        status = vb_info_set(win->hints, "mpi_memory_alloc_kinds", "mpi,system");
    return status == VB_OK ? vb_info_set(win->hints, "verbena_win_mode", modes[win->mode]) : status;
}

/* A window that was created without an info gets its hints only now, since they cost as much as the rest of
 * it. */
static vb_status require_hints(struct vb_win *win)
{
    return win->hints ? VB_OK : vb_win_update_hints(win, NULL);
}

vb_status vb_mpi_win_set_info(struct vb_win *win, struct vb_info *info)
{
    vb_status status = require_hints(win);

    return status == VB_OK ? vb_win_update_hints(win, info) : status;
}

vb_status vb_mpi_win_get_info(struct vb_win *win, struct vb_info **info_used)
{
    vb_status status = require_hints(win);

    return status == VB_OK ? vb_info_duplicate(win->hints, info_used) : status;
}

vb_status vb_mpi_win_shared_query(struct vb_win *win, int rank, MPI_Aint *size, MPI_Count *disp_unit,
                                  void *baseptr)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return vb_fail(MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory to share");
    if (rank != MPI_PROC_NULL && !vb_win_has_rank(win, rank))
        return vb_win_bad_rank(win, "rank", rank);
    rank = rank == MPI_PROC_NULL ? win->first_with_memory : rank;

    struct vb_win_info info = {.unit = win->common_unit};
    char *memory = NULL;
    if (rank == win->rank) {
        info = win->self->info;
        memory = win->self->memory;
    } else if (win->mode == VB_WIN_MAPPED) {
        info = vb_win_directory(win)[rank].info;
        memory = vb_win_mapped_memory(win, rank);
    } else if (!info.unit) {
        struct vb_target *target = vb_target_of(win, rank);
        vb_status status = vb_target_require_info(win, target);
        if (status != VB_OK)
            return status;
        info.unit = target->info.unit;
    }
    *size = (MPI_Aint)info.key.length;
    *disp_unit = (MPI_Count)info.unit;
    memcpy(baseptr, &memory, sizeof memory);
    return VB_OK;
}

vb_status vb_mpi_win_get_group(struct vb_win *win, struct vb_group **group)
{
    return vb_mpi_comm_group(win->comm, group);
}

vb_status vb_mpi_win_get_name(struct vb_win *win, char *win_name, int *resultlen)
{
    *resultlen = vb_string_copy(win_name, vb_string_capacity.object_name,
                                !win        ? "MPI_WIN_NULL"
                                : win->name ? win->name
                                            : "");
    return VB_OK;
}

vb_status vb_mpi_win_set_name(struct vb_win *win, const char *win_name)
{
    return vb_name_set(&win->name, win_name);
}

vb_status vb_mpi_win_set_attr(struct vb_win *win, int win_keyval, struct vb_attribute_value attribute_val)
{
    return vb_attribute_set(&win->object, &win->attributes, win_keyval, attribute_val);
}

vb_status vb_mpi_win_get_attr(struct vb_win *win, int win_keyval,
                              const struct vb_attribute_value **attribute_val, int *flag)
{
    if (win_keyval < MPI_WIN_BASE || win_keyval > MPI_WIN_MODEL)
        return vb_attribute_get(&win->object, win->attributes, win_keyval, attribute_val, flag);
    *attribute_val = &win->predefined[win_keyval - MPI_WIN_BASE];
    *flag = true;
    return VB_OK;
}

vb_status vb_mpi_win_delete_attr(struct vb_win *win, int win_keyval)
{
    return vb_attribute_delete(&win->object, &win->attributes, win_keyval);
}
