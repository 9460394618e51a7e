/* Gives a new window its memory and its mode. That takes a few reductions of a few words. The ranks of a
 * mapped or copied window put their infos in a directory in shared memory. Those of a served window exchange
 * them if they are few, and otherwise keep them until they are asked. */
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "core/allocate.h"
#include "mpi/object/info.h"
#include "mpi/one_sided/copied/spare_directories.h"
#include "mpi/one_sided/dynamic.h"
#include "mpi/one_sided/served/serve.h"
#include "mpi/one_sided/targets.h"

enum { PAGE = 4096 };

struct wireup {
    struct vb_win *win;
    void *base;
    struct vb_win_info own;
    size_t alignment;
    bool noncontiguous; /* this rank has set alloc_shared_noncontig */
};

/* What ranks need of a mapped window. A scan adds these up. */
struct needs {
    uint64_t bytes; /* if each rank's memory follows the last one's */
    /* Otherwise each rank's memory has slack, to be aligned in that rank's own mapping. Memory of a page or
     * more takes whole pages, and comes first. The rest takes whole cache lines. */
    uint64_t in_pages, in_lines;
    uint64_t noncontiguous; /* a count of ranks */
};

/* What the last rank, which has the totals, tells the others. The name is empty if it made no segment. */
struct layout {
    struct needs total;
    struct vb_segment_name name;
};

static struct vb_buffer words(void *base, size_t bytes)
{
    return vb_host_buffer(base, bytes / sizeof(uint64_t), vb_datatype_predefined(MPI_UINT64_T));
}

static enum vb_win_mode preferred_mode(const struct vb_win *win)
{
    bool shares = win->flavor == MPI_WIN_FLAVOR_SHARED || (vb_settings.transports & VB_ALLOW_SHM);

    if (!shares || vb_team_nodes(&win->comm->team)->count > 1)
        return VB_WIN_SERVED;
    return win->flavor == MPI_WIN_FLAVOR_CREATE || win->flavor == MPI_WIN_FLAVOR_DYNAMIC ? VB_WIN_COPIED
                                                                                         : VB_WIN_MAPPED;
}

static vb_status check_arguments(const struct wireup *wireup, MPI_Aint size, MPI_Count unit)
{
    const struct vb_win *win = wireup->win;

    if (size < 0)
        return vb_fail(MPI_ERR_SIZE, "size is negative (%td)", (ptrdiff_t)size);
    if (unit <= 0)
        return vb_fail(MPI_ERR_DISP, "disp_unit is %lld, but must be positive", (long long)unit);
    if (win->flavor == MPI_WIN_FLAVOR_CREATE && !wireup->base && size > 0)
        return vb_fail(MPI_ERR_BASE, "base is NULL, but size is %td", (ptrdiff_t)size);
    if (win->flavor == MPI_WIN_FLAVOR_SHARED && win->mode != VB_WIN_MAPPED)
        return vb_fail(MPI_ERR_RMA_SHARED, "the communicator's ranks are on several nodes; split it with "
                                           "MPI_Comm_split_type and MPI_COMM_TYPE_SHARED");
    /* Within this limit the sums of the ranks' needs cannot overflow. */
    if (win->mode == VB_WIN_MAPPED && (size_t)size + wireup->alignment > PTRDIFF_MAX / (size_t)win->size)
        return vb_fail(MPI_ERR_NO_MEM, "out of memory: cannot map %td bytes with an alignment of %zu",
                       (ptrdiff_t)size, wireup->alignment);
    return VB_OK;
}

/* Allocates, if the flavor asks for it, and registers memory that is not in a shared segment. */
static vb_status register_memory(struct wireup *wireup)
{
    struct vb_win *win = wireup->win;
    size_t size = wireup->own.key.length;

    if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE && size > 0 &&
        !(wireup->base = win->allocation = vb_memory_allocate(size, wireup->alignment)))
        return VB_ERR_NO_MEMORY;
    vb_region_register(win->worker, &win->region, wireup->base, size, VB_WIN_ACCESS);
    win->registered = true;
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        win->region.contains = vb_dynamic_contains;
    wireup->own.key = win->region.key;
    return VB_OK;
}

/* The kernel allows CMA by user, namespace and the target's own consent. So if each rank can reach the next,
 * round the ring, then each can reach all. */
static bool reaches_next_by_cma(const struct vb_win *win)
{
    if (win->size == 1)
        return true;
    struct vb_endpoint *next = vb_win_peer(win, (win->rank + 1) % win->size)->endpoint;
    return next->transport->cma && next->transport->cma->is_allowed(next);
}

static struct needs needs_of(const struct wireup *wireup)
{
    size_t size = wireup->own.key.length, with_slack = size + wireup->alignment - 1;

    return (struct needs){size, size >= PAGE ? vb_align_up(with_slack, PAGE) : 0,
                          size >= PAGE ? 0 : vb_align_up(with_slack, VB_CACHE_LINE), wireup->noncontiguous};
}

static size_t directory_size(const struct vb_win *win)
{
    size_t turns = win->mode == VB_WIN_COPIED ? vb_win_turn_row_size(win) : 0;

    return vb_align_up((size_t)win->size * (sizeof(struct vb_win_directory_entry) + turns), PAGE);
}

static bool is_contiguous(const struct vb_win *win, const struct needs *total)
{
    return win->flavor == MPI_WIN_FLAVOR_SHARED && !total->noncontiguous;
}

/* Where this rank's memory is in the segment, or 0 if it has none. `so_far` includes this rank's `own`. */
static size_t find_offset(const struct wireup *wireup, const struct needs *own, const struct needs *so_far,
                          const struct needs *total)
{
    const struct vb_win *win = wireup->win;
    uintptr_t base = (uintptr_t)win->segment.base, first = base + directory_size(win);

    if (is_contiguous(win, total))
        return first + so_far->bytes - own->bytes - base;
    if (!own->bytes)
        return 0;
    size_t before =
        own->in_pages ? so_far->in_pages - own->in_pages : total->in_pages + so_far->in_lines - own->in_lines;
    return vb_align_up(first + before, wireup->alignment) - base;
}

static vb_status create_segment(struct vb_win *win, struct layout *layout)
{
    const struct needs *total = &layout->total;
    size_t memory = is_contiguous(win, total) ? total->bytes : total->in_pages + total->in_lines;
    vb_status status = vb_segment_create(directory_size(win) + memory, &win->segment);

    if (status == VB_OK)
        layout->name = win->segment.name;
    return status;
}

/* Collective. The last rank has the totals, and makes the segment. */
static vb_status share_segment(struct vb_win *win, struct layout *layout, vb_status status)
{
    int last = win->size - 1;

    if (status == VB_OK && win->rank == last)
        status = create_segment(win, layout);
    vb_status told = vb_team_bcast(&win->comm->team, layout, sizeof *layout, last);
    if (told != VB_OK)
        return told;
    if (!layout->name.size) /* all ranks see this, and go on to agree on the message */
        return vb_comm_agree_on_outcome(win->comm, status, NULL);
    return status != VB_OK || win->rank == last ? status : vb_segment_attach(&layout->name, &win->segment);
}

/* The segment holds the directory and then the ranks' memory. */
static vb_status set_up_mapped(const struct wireup *wireup)
{
    struct vb_win *win = wireup->win;
    struct needs own = needs_of(wireup), so_far = own;
    vb_status status =
        vb_team_scan(&win->comm->team, words(&so_far, sizeof so_far), vb_op_predefined(MPI_SUM));
    struct layout layout = {.total = so_far};

    if ((status = share_segment(win, &layout, status)) != VB_OK)
        return status;
    vb_win_directory(win)[win->rank].info = wireup->own;
    vb_win_directory(win)[win->rank].offset = find_offset(wireup, &own, &so_far, &layout.total);
    return VB_OK;
}

/* The window may have a spare directory already, in which each rank clears its own parts. */
static vb_status set_up_copied(const struct wireup *wireup)
{
    struct vb_win *win = wireup->win;

    if (!win->segment.base) {
        vb_status status = share_segment(win, &(struct layout){0}, VB_OK);
        if (status != VB_OK)
            return status;
        win->directory_id = win->comm->team.context;
    }
    vb_win_directory(win)[win->rank] = (struct vb_win_directory_entry){.info = wireup->own};
    memset(vb_win_turn(win, win->rank, 0), 0, vb_win_turn_row_size(win));
    return VB_OK;
}

static vb_status set_up_served(struct wireup *wireup)
{
    struct vb_win *win = wireup->win;
    vb_status status = vb_serve_open(win, &wireup->own.lock_key);

    if (win->size > VB_WIN_INFOS_EXCHANGED_MAX)
        return status;
    struct vb_win_info all[VB_WIN_INFOS_EXCHANGED_MAX];
    vb_status exchanged = vb_team_allgather(&win->comm->team, &wireup->own, all, sizeof *all);
    if (status != VB_OK || exchanged != VB_OK)
        return status != VB_OK ? status : exchanged;
    if (!(win->infos = calloc((size_t)win->size, sizeof *all)))
        return vb_fail_no_memory("a window");
    memcpy(win->infos, all, (size_t)win->size * sizeof *all);
    return VB_OK;
}

/* One reduction finds whether any rank has failed, whether a copied window is possible and has a spare
 * directory, and what lets MPI_Win_shared_query answer for any rank without asking it. A value is the same at
 * all ranks if its maximum is the complement of its complement's. */
static vb_status agree_on_mode(const struct wireup *wireup, vb_status so_far)
{
    struct vb_win *win = wireup->win;
    bool copied = win->mode == VB_WIN_COPIED;
    uint64_t unit = wireup->own.unit,
             spare = copied ? vb_spare_directory_take(win->comm->team.group, &win->segment) : 0;
    struct {
        uint64_t failed, lacks_cma, ranks_from_first_with_memory, unit, not_unit, spare, not_spare;
    } greatest = {so_far != VB_OK,
                  copied && !reaches_next_by_cma(win),
                  wireup->own.key.length ? (uint64_t)(win->size - win->rank) : 0,
                  unit,
                  ~unit,
                  spare,
                  ~spare};
    vb_status status =
        vb_team_allreduce(&win->comm->team, words(&greatest, sizeof greatest), vb_op_predefined(MPI_MAX));

    if (status != VB_OK || greatest.failed)
        return status != VB_OK ? status : vb_comm_agree_on_outcome(win->comm, so_far, NULL);
    win->common_unit = greatest.unit == ~greatest.not_unit ? unit : 0;
    win->first_with_memory = (win->size - (int)greatest.ranks_from_first_with_memory) % win->size;
    win->directory_id = spare;
    if (greatest.lacks_cma || greatest.spare != ~greatest.not_spare)
        vb_segment_detach(&win->segment);
    if (greatest.lacks_cma)
        win->mode = VB_WIN_SERVED;
    return VB_OK;
}

static void describe_self(const struct wireup *wireup)
{
    struct vb_win *win = wireup->win;
    struct vb_target *self = win->self;

    self->info = wireup->own;
    self->unit = wireup->own.unit;
    if (win->mode != VB_WIN_MAPPED)
        self->memory = wireup->base;
}

vb_status vb_win_wireup(struct vb_win *win, void *base, MPI_Aint size, MPI_Count unit,
                        const struct vb_info *info)
{
    int64_t alignment = vb_info_integer(info, "mpi_minimum_memory_alignment", 1);
    struct wireup wireup = {
        .win = win,
        .base = base,
        .own = {.key.length = (uint64_t)size, .unit = (uint64_t)unit},
        .alignment = alignment > 0 && !(alignment & (alignment - 1)) ? (size_t)alignment : 1,
        .noncontiguous = vb_info_flag(info, "alloc_shared_noncontig", false),
    };

    win->mode = preferred_mode(win);
    vb_status status = check_arguments(&wireup, size, unit);
    if (status == VB_OK && win->mode != VB_WIN_MAPPED)
        status = register_memory(&wireup);
    if ((status = agree_on_mode(&wireup, status)) != VB_OK)
        return status;
    status = win->mode == VB_WIN_MAPPED   ? set_up_mapped(&wireup)
             : win->mode == VB_WIN_COPIED ? set_up_copied(&wireup)
                                          : set_up_served(&wireup);
    if (status != VB_OK || (status = vb_win_init_targets(win)) != VB_OK)
        return status;
    describe_self(&wireup);
    return VB_OK;
}
