/* Windows, and a rank's state for each target that it uses. docs/internals/rma.md has the design. */
#pragma once

#include <stdatomic.h>

#include "base/memory/segment.h"
#include "core/rma/rma.h"
#include "mpi/communicator/comm.h"

/* How a window's ranks reach each other. All ranks have the same mode, so that they all use one mechanism for
 * locks and for atomic operations, and those of any two ranks exclude each other. */
enum vb_win_mode {
    VB_WIN_MAPPED, /* one node, with all of the window in shared memory */
    VB_WIN_COPIED, /* one node, with the locks in shared memory; data by batches or by CMA */
    VB_WIN_SERVED, /* data by RDMA where possible; locks and atomics by the HCA or by the target's CPU */
};

enum vb_epoch { VB_EPOCH_NONE, VB_EPOCH_FENCE, VB_EPOCH_START, VB_EPOCH_LOCK, VB_EPOCH_LOCK_ALL };
enum vb_win_lock_state { VB_WIN_LOCK_NONE, VB_WIN_LOCK_UNCHECKED, VB_WIN_LOCK_SHARED, VB_WIN_LOCK_EXCLUSIVE };

/* One rank's locks in a mapped or copied window. */
struct vb_win_locks {
    /* A spinlock that is held while an atomic operation updates the memory. One lock for all types, operators
     * and counts makes them atomic with each other, and costs one locked instruction, as a hardware atomic
     * would. */
    _Alignas(VB_CACHE_LINE) atomic_bool accumulate;
    atomic_bool wanted_by_target; /* these two are for offers; see copied/offer.c */
    _Atomic uint32_t batches_applied;
    _Atomic int copying_with; /* 1 + the rank that this one is reaching by CMA, or 0; see copied/cma.c */
    _Alignas(VB_CACHE_LINE) _Atomic uint64_t requests, releases; /* MPI_Win_lock; see lock.c */
};

/* What an origin must know of a target's memory. */
struct vb_win_info {
    struct vb_rkey key;      /* `length` is the window's size there, in every mode */
    uint64_t unit;           /* of displacements */
    struct vb_rkey lock_key; /* of a served window's HCA lock */
};

/* The shared segment of a mapped or copied window begins with one of these for each rank. */
struct vb_win_directory_entry {
    struct vb_win_locks locks;
    struct vb_win_info info;
    uint64_t offset;         /* of the rank's memory in the segment; 0 if it has none there */
    _Atomic vb_status error; /* once it is set, nobody begins to reach the rank by CMA */
};

/* Offsets into a window, or in a dynamic window addresses. `end` is one past the last; zeroed is empty. */
struct vb_byte_range {
    uint64_t start, end;
};

/* A target's batches that have not ended; see batch.h. */
struct vb_batch_queue {
    struct vb_list batches; /* oldest first */
    struct vb_batch *unsent,
        *open;            /* the oldest that is not sent, and the newest if it takes more; or NULL */
    struct vb_link link;  /* among the window's busy targets */
    struct vb_peer *peer; /* set while `pending` is on its list */
    struct vb_pending pending;
    uint64_t last_awaited; /* the serial of the last batch that uses the program's buffers */
    uint32_t next_number, unanswered;
    uint32_t sent_bytes; /* of the batches here that are sent */

    /* For offers. */
    uint64_t deadline;       /* of the oldest; 0 until the wait for it has begun */
    uint32_t applied_count;  /* the target's at the last deadline, if `has_count` */
    uint16_t skips, penalty; /* cheap batches left not to offer, and how many that began with */
    bool has_count, takes_back;
};

struct vb_target {
    /* One more than the window's size while loads and stores may go to `memory`, and otherwise 0. So on the
     * fast path one check covers the mode, the epoch and the range. */
    size_t limit;
    /* The same, but 0 in a served window, whose atomic operations take the HCA lock. */
    size_t atomic_limit;
    char *memory;
    size_t unit; /* a copy of the info's if the target is local; packets never write to it */
    int rank;
    uint32_t peer_index;
    struct vb_target *next_in_bucket;
    struct vb_win_locks *locks; /* NULL in a served window */
    uint8_t lock;               /* the vb_win_lock_state that this rank holds or has requested */
    bool granted;
    bool is_locked_in_memory; /* it is local, open and granted, so a flush has nothing to wait for */
    bool local;               /* `memory` is in this process's address space */
    bool open;                /* the epoch has begun for this target, which is then in `opened` */
    bool started;             /* it is in the group of MPI_Win_start */
    unsigned posts;           /* its POST packets that no MPI_Win_complete has consumed */
    vb_status error;          /* of any fragment that has failed */
    size_t batch_limit;       /* as `limit`, for another rank of a copied window, whose `memory` is NULL */
    struct vb_batch_queue queue;
    struct vb_win *win;
    struct vb_list fragments; /* in flight, oldest first */
    struct vb_rma_scope scope;
    struct vb_link link;
    struct vb_target *next;  /* in the list of all the window's targets */
    struct vb_win_info info; /* in a served window its unit is 0 until it has been fetched */
    void *regions;           /* in a dynamic window: a tsearch tree of its regions that are known here */

    /* The rest is for a served window. */
    struct {
        uint64_t token;          /* if this rank owns the HCA lock for an exclusive epoch */
        uint64_t version;        /* at this rank's last visit */
        uint32_t skips, penalty; /* operations left to send as packets, and how many that began with */
    } hca;
    uint64_t short_put_end;  /* where the last operation ended, if it was a short put that is not flushed */
    unsigned short_accesses; /* puts and gets in this fence epoch */

    /* What unfinished operations touch; see order.c. */
    struct vb_byte_range read_range, written_range;
    struct vb_order_hazards *hazards;
};

enum { VB_WIN_INFOS_EXCHANGED_MAX = 16 }; /* the ranks of a served window that get all infos at once */
enum { VB_WIN_ATTRIBUTES = MPI_WIN_MODEL - MPI_WIN_BASE + 1 };
enum { VB_WIN_ACCESS = VB_ACCESS_LOCAL_WRITE | VB_ACCESS_REMOTE_READ | VB_ACCESS_REMOTE_WRITE };

struct vb_win {
    struct vb_object object;
    struct vb_errhandler *errhandler;
    struct vb_target **buckets; /* see targets.h */
    size_t bucket_count, target_count;
    struct vb_target *targets, *self;
    int rank, size;
    enum vb_win_mode mode;
    int flavor;
    unsigned progress_countdown; /* flush and sync calls left until one makes progress */
    vb_status error;             /* see failure.h */

    enum vb_epoch epoch;
    bool unchecked; /* the epoch began with MPI_MODE_NOCHECK */
    int lock_count;
    int locked_by_lock_all; /* in a mapped window: the ranks below this one are */
    struct vb_list opened;
    struct vb_group *access_group;
    bool posted;
    int completions_due;
    struct vb_list early_posts; /* from ranks that had no target yet; see active.c */

    uint64_t fragments_issued;
    unsigned fragment_count;
    size_t staged_bytes;
    struct vb_list free_fragments;

    unsigned batch_count;
    struct vb_list busy_targets; /* those that have batches */
    struct vb_task batch_task;

    /* In a served window. */
    struct vb_win_server *server;
    struct vb_win_info *infos;       /* of all ranks if they are few, and otherwise NULL */
    unsigned visits, working_visits; /* to HCA locks; the latter have not begun their release */
    uint32_t tokens_made;
    struct vb_queue partners; /* see failure.c */

    struct vb_task failure_task;
    struct vb_worker *worker;
    struct vb_comm *comm;  /* a duplicate, for the window's own collectives and context id */
    struct vb_entry entry; /* by which packets find the window */
    struct vb_segment segment;
    struct vb_region region;
    bool registered, receiving, in_background;
    void *allocation;
    uint64_t directory_id; /* in a copied window; see copied/spare_directories.h */
    unsigned empty_attachments;
    uint64_t common_unit;  /* the displacement unit of all ranks, or 0 if they differ */
    int first_with_memory; /* the lowest rank whose size is not 0, or else 0 */

    struct vb_attribute_value predefined[VB_WIN_ATTRIBUTES];
    struct vb_attribute *attributes;
    struct vb_info *hints;
    char *name;
    struct vb_window_log *log; /* see mpi/instrument/check/window_log.h */
};

VB_ASSERT_ERRHANDLER_OWNER(struct vb_win);

static inline struct vb_peer *vb_target_peer(const struct vb_win *win, const struct vb_target *target)
{
    return vb_peer_connected(vb_peer_at(win->worker, target->peer_index));
}

static inline struct vb_peer *vb_win_peer(const struct vb_win *win, int rank)
{
    return vb_peer_connected(vb_group_peer(win->comm->team.group, rank));
}

/* These two are not for a served window. */
static inline struct vb_win_directory_entry *vb_win_directory(const struct vb_win *win)
{
    return win->segment.base;
}

static inline char *vb_win_mapped_memory(const struct vb_win *win, int rank)
{
    uint64_t offset = vb_win_directory(win)[rank].offset;

    return offset ? (char *)win->segment.base + offset : NULL;
}

/* In a copied window, a row of turns for each target follows the directory; see copied/offer.c. */
static inline size_t vb_win_turn_row_size(const struct vb_win *win)
{
    return vb_align_up((size_t)win->size * sizeof(uint32_t), 2 * (size_t)VB_CACHE_LINE);
}

static inline uint32_t *vb_win_turn(const struct vb_win *win, int target, int origin)
{
    char *rows = (char *)&vb_win_directory(win)[win->size];

    return (uint32_t *)(rows + (size_t)target * vb_win_turn_row_size(win)) + origin;
}

VB_INLINE bool vb_win_has_rank(const struct vb_win *win, int rank)
{
    return (unsigned)rank < (unsigned)win->size;
}

static inline bool vb_win_is_in_active_epoch(const struct vb_win *win)
{
    return win->epoch == VB_EPOCH_FENCE || win->epoch == VB_EPOCH_START;
}

VB_COLD vb_status vb_win_bad_rank(const struct vb_win *win, const char *name, int rank);

/* For something that any rank of the window may have to do. */
static inline struct vb_waiter vb_for_window(const struct vb_win *win)
{
    return (struct vb_waiter){.worker = win->worker, .error = &win->error};
}

/* Collective: gives a window that has its flavor and communicator a mode, memory and the target `self`. A
 * failure may be this rank's alone, so an agreement must follow. The ranks may use each other, and the
 * segment may be sealed, only after that. */
vb_status vb_win_wireup(struct vb_win *win, void *base, MPI_Aint size, MPI_Count unit,
                        const struct vb_info *info);

/* Copies the known hints from `info`. */
vb_status vb_win_update_hints(struct vb_win *win, const struct vb_info *info);
