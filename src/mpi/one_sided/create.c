/* Creates and frees windows. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/allocate.h"
#include "core/progress_thread.h"
#include "core/worker/failure.h"
#include "mpi/bodies.h"
#include "mpi/object/attributes.h"
#include "mpi/object/info.h"
#include "mpi/one_sided/control.h"
#include "mpi/one_sided/copied/spare_directories.h"
#include "mpi/one_sided/dynamic.h"
#include "mpi/one_sided/epoch.h"
#include "mpi/one_sided/failure.h"
#include "mpi/one_sided/served/hca_lock.h"
#include "mpi/one_sided/served/serve.h"
#include "mpi/one_sided/targets.h"

static void destroy(struct vb_object *object)
{
    struct vb_win *win = (struct vb_win *)object;

    vb_object_release(&win->errhandler->object);
    if (win->hints)
        vb_object_release(&win->hints->object);
    free(win->name);
}

static const struct vb_class win_class = {VB_KIND_WIN, "window", sizeof(struct vb_win), destroy};

/* A request may outlive the window's handle, and keeps the object alive for its error handler. This frees
 * everything else. */
static void release_resources(struct vb_win *win)
{
    vb_win_stop_receiving(win);
    vb_win_release_partners(win);
    if (win->in_background)
        vb_background_end(win->worker);
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        vb_dynamic_release(win);
    if (win->registered)
        vb_region_deregister(&win->region);
    if (win->allocation)
        vb_memory_free(win->allocation);
    vb_segment_detach(&win->segment);
    vb_win_free_fragments(win);
    vb_task_cancel(win->worker, &win->batch_task);
    vb_serve_close(win);
    free(win->infos);
    for (struct vb_link *post; (post = vb_list_pop(&win->early_posts));)
        free(post);
    vb_win_free_targets(win);
    if (win->comm)
        vb_object_release(&win->comm->object);
}

static void set_predefined(struct vb_win *win)
{
    const struct vb_target *self = win->self;

#define AT(key) win->predefined[(key)-MPI_WIN_BASE] = (struct vb_attribute_value)
    AT(MPI_WIN_BASE){VB_ATTRIBUTE_POINTER, .pointer = self->memory};
    AT(MPI_WIN_SIZE){VB_ATTRIBUTE_AINT, .address = (MPI_Aint)self->info.key.length};
    AT(MPI_WIN_DISP_UNIT){VB_ATTRIBUTE_INT,
                          .integer = self->unit > INT_MAX ? MPI_UNDEFINED : (int)self->unit};
    AT(MPI_WIN_CREATE_FLAVOR){VB_ATTRIBUTE_INT, .integer = win->flavor};
    AT(MPI_WIN_MODEL){VB_ATTRIBUTE_INT, .integer = MPI_WIN_UNIFIED};
#undef AT
}

/* Other ranks may need this one's progress while it computes: for the batches and locks of a served window,
 * and to look up or invalidate the regions of a dynamic one. */
static vb_status prepare_to_answer(struct vb_win *win)
{
    if (win->size == 1 || (win->mode != VB_WIN_SERVED && win->flavor != MPI_WIN_FLAVOR_DYNAMIC))
        return VB_OK;
    win->in_background = true;
    return vb_background_begin(win->worker);
}

/* After a process failure the agreement may have succeeded at other ranks, which then access this one. And
 * whatever else has failed here, such as attaching a dead rank's segment, is only its consequence. */
static vb_status set_up(struct vb_win *win, void *base, MPI_Aint size, MPI_Count unit,
                        const struct vb_info *info)
{
    vb_win_start_receiving(win);
    vb_status status = vb_win_wireup(win, base, size, unit, info);

    status = status == VB_OK && info ? vb_win_update_hints(win, info) : status;
    status = vb_comm_agree_on_outcome(win->comm, status == VB_OK ? prepare_to_answer(win) : status, NULL);
    vb_segment_seal(&win->segment);
    if (status == VB_OK || !(win->error || vb_is_process_failure(status)))
        return status;
    if (!win->error)
        vb_win_note_failure(win, status);
    if (win->self)
        vb_win_leave(win);
    return vb_fail(win->error, "the creation of a window ended with %s", vb_error_name(win->error));
}

/* `baseptr` is NULL for the flavors that allocate nothing. */
static vb_status make(int flavor, void *base, MPI_Aint size, MPI_Count unit, const struct vb_info *info,
                      struct vb_comm *comm, void *baseptr, struct vb_win **made)
{
    vb_status status = vb_comm_require_intra(comm);

    if (status != VB_OK)
        return status;
    vb_windows_attach();
    struct vb_win *win = vb_object_new(&win_class);
    if (!win) {
        struct vb_comm *none;
        return vb_comm_dup_private(comm, VB_ERR_NO_MEMORY, &none); /* which fails the other ranks too */
    }
    win->errhandler = vb_errhandler_share(&vb_errors_are_fatal);
    win->worker = vb_default_worker();
    win->flavor = flavor;
    win->rank = comm->rank;
    win->size = comm->size;
    if ((status = vb_comm_dup_private(comm, VB_OK, &win->comm)) == VB_OK)
        status = set_up(win, base, size, unit, info);
    if (status != VB_OK) {
        release_resources(win);
        vb_object_release(&win->object);
        return status;
    }
    set_predefined(win);
    if (baseptr)
        memcpy(baseptr, &win->self->memory, sizeof(void *));
    *made = win;
    return VB_OK;
}

vb_status vb_mpi_win_create(void *base, MPI_Aint size, MPI_Count disp_unit, struct vb_info *info,
                            struct vb_comm *comm, struct vb_win **win)
{
    return make(MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm, NULL, win);
}

vb_status vb_mpi_win_allocate(MPI_Aint size, MPI_Count disp_unit, struct vb_info *info, struct vb_comm *comm,
                              void *baseptr, struct vb_win **win)
{
    return make(MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, comm, baseptr, win);
}

vb_status vb_mpi_win_allocate_shared(MPI_Aint size, MPI_Count disp_unit, struct vb_info *info,
                                     struct vb_comm *comm, void *baseptr, struct vb_win **win)
{
    return make(MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, comm, baseptr, win);
}

vb_status vb_mpi_win_create_dynamic(struct vb_info *info, struct vb_comm *comm, struct vb_win **win)
{
    return make(MPI_WIN_FLAVOR_DYNAMIC, NULL, 0, 1, info, comm, NULL, win);
}

/* The program may have heard of a death from elsewhere, before this rank's progress has. */
static vb_status require_no_epoch(struct vb_win *win)
{
    vb_status status =
        win->posted ? vb_fail(MPI_ERR_RMA_SYNC, "the last MPI_Win_post has not been ended by MPI_Win_wait")
                    : vb_epoch_require_none(win);

    if (status != VB_OK)
        vb_progress(win->worker);
    return win->error ? VB_OK : status;
}

/* After the barrier no rank can still be accessing this one. A failed window does without. */
vb_status vb_mpi_win_free(struct vb_win *win)
{
    vb_status status = require_no_epoch(win);

    if (status != VB_OK || (status = vb_attributes_clear(&win->object, &win->attributes)) != VB_OK)
        return status;
    vb_hca_lock_await(win, true);
    status = win->error ? win->error : vb_team_barrier(&win->comm->team);
    if (vb_is_process_failure(status)) {
        vb_win_note_failure(win, status);
        vb_win_leave(win);
        vb_failure_clear();
    } else if (status != VB_OK) {
        return status;
    }
    if (win->mode == VB_WIN_COPIED && !win->error)
        vb_spare_directory_keep(win->comm->team.group, win->directory_id, &win->segment);
    vb_group_release(win->access_group);
    release_resources(win);
    return VB_OK;
}
