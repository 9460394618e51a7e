/* A random MPI program that checks every byte.
 *
 * Each thread keeps several operations alive, and advances one of them by one step at a time. The same thread
 * of every rank derives the same sequence of steps from the seed. A step may block only on what other ranks
 * do in that step or in earlier ones, so the program is correct even if MPI buffers nothing: a hang is a
 * fault. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

#define FOR(i, n) for (int i = 0; i < (n); i++) /* NOLINT(bugprone-macro-parentheses): i is declared */
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define PICK(random, array) ((array)[random_below(random, LENGTH(array))])

enum { KiB = 1 << 10, MiB = 1 << 20, RANKS_MAX = 64, TEAMS = 4, OPERATION_TAGS = 1024 };

static inline bool one_in(struct random *random, int odds)
{
    return random_below(random, odds) == 0;
}

/* A communicator, which is freed as soon as no operation will name it again. */
struct team {
    MPI_Comm comm;
    int rank, size, users;
};

/* Memory of one of the kinds that programs use. */
struct block {
    char *start;
    size_t size;
    enum { BLOCK_MALLOC, BLOCK_ALLOC_MEM, BLOCK_MMAP, BLOCK_KINDS } kind;
};

struct thread {
    int index;
    struct team *teams[TEAMS]; /* the first has all ranks; another is NULL where this rank is left out */
    struct block spare;        /* the last one freed, for the next buffer to reuse */
};

struct operation {
    const struct kind *kind;
    struct thread *thread;
    struct team *team;
    /* All members of the team draw the same numbers from `common`, whatever their role. `local` differs by
     * rank. */
    struct random common, local;
    uint64_t seed;
    int number;
    int tag; /* the first of OPERATION_TAGS that no other live operation uses */
    int steps_taken;
    void *state;            /* zeroed at first */
    struct buffer *buffers; /* a list of those that it has not freed */
};

struct kind {
    const char *name;
    int weight;
    size_t state_size;
    /* Returns whether the operation has ended. Only members of its team call it. */
    bool (*step)(struct operation *);
};

extern const struct kind stream_kind, shift_kind, any_source_kind, cancel_kind, restart_kind, collective_kind,
    burst_kind, window_kind, file_kind, pause_kind, fork_kind, absence_kind;

/* main.c */

/* STRESS_STRICT is set: rely only on what the standard promises, not on what this library adds. */
extern bool strict;

#define REQUIRE(operation, condition, ...) ((condition) ? (void)0 : fail(operation, __VA_ARGS__))

/* Ends the rank, and so the job, without relying on the library under test. */
__attribute__((noreturn, format(printf, 2, 3))) void fail(const struct operation *operation,
                                                          const char *format, ...);

/* Zeroed memory, for free(). */
void *allocate(size_t size);

/* settings.c: sets VERBENA_ variables before MPI_Init. Those that the caller has set stay. */
void draw_settings(uint64_t seed);

/* Under VERBENA_CHECK the program makes none of the slips that the library tolerates, and must draw no
 * warning. */
bool is_checked(void);
void draw_loss_of_cma(struct random *shared, struct random *own);
extern bool loses_cma; /* the same at all ranks. A window would not survive that, so there are none */

/* epochs.c: what the operations must do for the mode of deaths.h. Otherwise it changes nothing. */

extern bool has_deaths;
extern MPI_Errhandler comm_handler, file_handler;

/* What this thread is doing, for the error handler. */
extern _Thread_local struct completing {
    struct operation *operation;
    bool is_blocking_collective;
    MPI_Request *requests;
    int count;
} completing;

bool is_process_failure(int code);

/* All ranks of `parent` call it after a constructor, even with MPI_COMM_NULL. It returns `comm`. */
MPI_Comm adopt(MPI_Comm comm, MPI_Comm parent);
void release(MPI_Comm *comm);

/* These give the address by which to free the handle. */
MPI_Win *adopt_window(MPI_Win *window);
MPI_File *adopt_file(MPI_File *file);

/* interference.c */

void start_timer_signals(int microseconds);

/* A thread that makes the calls which are thread-safe at every level, until it is stopped. */
void start_info_thread(void);
void stop_info_thread(void);

/* world.c */

/* All processes that take part, between the two calls. */
extern MPI_Comm everyone;

void world_join(struct random common, char **argv);
void world_leave(void);

/* teams.c */

struct team *team_new(MPI_Comm comm);
void team_release(struct team *team);

/* Makes a new communicator in place of one of the thread's. All ranks call it. */
void replace_a_team(struct thread *thread, struct random common);

/* Drops the operation's team early, while its requests are still pending. */
void leave_team(struct operation *operation);

/* topologies.c */

MPI_Comm make_topology(struct thread *thread, const struct team *parent, struct random *common);

/* requests.c */

/* Completes the requests by one of the ways to wait or test. `statuses` may be MPI_STATUSES_IGNORE. */
void complete(struct operation *operation, int count, MPI_Request *requests, MPI_Status *statuses);
void check_status(const struct operation *operation, const MPI_Status *status, int source, int tag,
                  int bytes);

/* payload.c */

/* Bytes that depend only on the operation's seed and the key, for free(). */
void *payload(const struct operation *operation, uint64_t key, size_t size);

/* A length up to `most`, which is usually at or near a limit between two protocols. */
int draw_length(struct random *random, int most);

/* layout.c */

/* A datatype, and its type map as worked out without MPI. Places are counted in units of the basic type. */
struct layout {
    MPI_Datatype type; /* MPI_DATATYPE_NULL once it has been freed */
    bool derived;
    int unit;   /* bytes */
    int grain;  /* units in one element */
    int extent; /* from one element to the next */
    int shift;  /* the type's displacements start this far before the address that MPI is given */
    int *offsets;
};

int draw_divisor(struct random *random, int number);

/* The basic type itself. */
struct layout layout_plain(MPI_Datatype basic);

/* The basic type, or a random derived type whose units per element divide `grain`, and whose gaps keep
 * `units` within a bounded span. */
struct layout layout_draw(struct random *random, MPI_Datatype basic, int grain, int units);

static inline size_t layout_place(const struct layout *layout, int index)
{
    return (size_t)(index / layout->grain) * layout->extent + layout->offsets[index % layout->grain];
}

static inline size_t layout_span(const struct layout *layout, int units)
{
    return (size_t)((units + layout->grain - 1) / layout->grain) * layout->extent;
}

void layout_free_type(struct layout *layout);
void layout_free(struct layout *layout);

/* blocks.c */

struct block block_get(struct operation *operation, size_t size);
void block_put(struct thread *thread, struct block block);
void block_free(struct block block);

/* buffer.c */

/* The memory that an MPI call is given, with guard bytes on both sides, and a copy of what all of it should
 * hold. */
struct buffer {
    void *address;
    int count;
    struct layout layout;
    struct block block;
    char *start, *image;
    size_t size;
    struct buffer *next; /* of its operation */
};

/* The buffer takes over the layout. */
struct buffer *buffer_new(struct operation *operation, struct layout layout, int units);

/* A buffer of bytes with a layout of this rank's choice. */
struct buffer *buffer_of_bytes(struct operation *operation, int length);

/* buffer_expect records that the units from `first` on should come to hold these values. buffer_fill also
 * stores them. */
void buffer_expect(struct buffer *buffer, int first, const void *packed, int units);
void buffer_fill(struct buffer *buffer, int first, const void *packed, int units);

/* The same with the operation's payload for a key. */
void buffer_expect_payload(const struct operation *operation, struct buffer *buffer, int first, uint64_t key,
                           int units);
void buffer_fill_payload(const struct operation *operation, struct buffer *buffer, int first, uint64_t key,
                         int units);

void buffer_check(const struct operation *operation, const struct buffer *buffer, const char *what);

/* Checks the buffer, overwrites it so that a late read by the library gives wrong data, and frees it. It may
 * be NULL. */
void buffer_check_and_free(struct operation *operation, struct buffer *buffer, const char *what);

/* Sometimes frees the datatype, which a pending call still uses. */
void buffer_maybe_free_type(struct operation *operation, struct buffer *buffer);

/* The three arguments by which a call names a whole buffer. */
#define WHOLE(buffer) (buffer)->address, (buffer)->count, (buffer)->layout.type
