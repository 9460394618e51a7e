/* Merges the ranks that have equal stacks, and puts the groups into words that fit a screen. */
#pragma once

#include "mpirun/head/head.h"

/* Starts zeroed. It keeps nothing of a job, which may end meanwhile. */
struct stack_groups {
    struct stack_group **items;
    size_t count;
    void *index; /* for tsearch */
};

/* `what` is as in "called MPI_Abort". The message goes on with lines of details and the stack; a rank of an
 * older release sends neither, and is left out. */
void stack_groups_add(struct stack_groups *groups, const struct head_job *job, uint32_t rank,
                      const char *what, struct vb_reader *message);

/* The same for a rank that waits in `call`, or with NULL is outside MPI. */
void stack_groups_add_waiting(struct stack_groups *groups, const struct head_job *job, uint32_t rank,
                              const char *call, struct vb_reader *message);

uint32_t stack_groups_job(const struct stack_groups *groups, size_t group);

/* Empties `groups`, and prints them once a worker has looked up their source lines. They follow the text of a
 * stall report, which is freed. If that is NULL, each is a message of its own. `then` may be NULL. */
void stack_groups_print(struct stack_groups *groups, char *report, void (*then)(void));
bool stack_groups_are_being_printed(void);

/* Without an event loop: appends them to a stall report. */
void stack_groups_append(struct stack_groups *groups, struct vb_writer *report);

/* Appends one stack, as described by vb_stack_describe, and its details. */
void append_stack(struct vb_writer *text, const char *lines, const char *details);
