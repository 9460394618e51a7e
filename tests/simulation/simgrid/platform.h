/* The cluster that SimGrid simulates, on which our plans and its own collectives run alike. SimGrid can be
 * started only once in a process, so each timed call runs in a child process, which ends with the call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Before the start: events that are this close happen together, and so many such ticks are added to the
 * call's time. */
void coarsen_clock(double seconds, int ticks_to_add);

/* Before the start. */
void make_all_rendezvous(void);

/* Starts SimGrid, and runs `body` as each MPI rank. The topology is "fat_tree" or "dragonfly". All ranks of a
 * node start on one host, which is how SimGrid's collectives recognize a node. */
__attribute__((noreturn)) void run_ranks(const char *topology, int ranks, int width, void (*body)(int rank));

/* Moves the rank to a host of its own within its node, so that its copies do not slow the others'. */
void move_to_own_core(int rank);

/* A barrier that takes no simulated time. */
void wait_for_all_ranks(void);

/* Forks. It returns true in the child. In the parent, it waits for the child and returns false, with the time
 * of the child's call in `*seconds`: NAN if that crashed or deadlocked. */
bool fork_for_call(double *seconds);

/* All ranks start `call` at once, and it moves no data. When the last is done, the child process ends. */
void time_call(int rank, void (*call)(int rank));

/* Ends the child process, with this as the time of its call. */
__attribute__((noreturn)) void end_call(double seconds);

/* Ends the child process, with `limit` as its time, if the call has taken that many seconds. */
void give_up_at(double limit);

/* The seconds for which the busiest link is busy, if every rank sends a block straight to every other. All
 * nodes must have `width` ranks. */
double link_bound_of_alltoall(size_t bytes, int width);

/* The next message, which must be an eager one, costs its sender nothing. */
void make_next_send_free(void);

/* In seconds. A reduction is of two operands of this length. */
double time_of_copy(size_t bytes);
double time_of_reduction(size_t bytes);

/* Keeps the rank busy. */
void work_for(double seconds);

/* Address space that takes no memory until it is touched. A child's writes reach the parent if it is
 * `shared`. */
void *map_memory(size_t size, bool shared);
