/* The mode in which ranks are killed: mpirun --with-ft ulfm, with STRESS_DEATHS set.
 *
 * The program then runs in epochs. An error ends a thread's epoch at once, so every check of a result applies
 * to calls that have reported success. Between epochs the survivors go on with the damaged communicator for a
 * while, agree on what has happened, shrink, and sometimes spawn replacements. */
#pragma once

#include "stress.h"

/* victims.c */

enum occasion { IN_A_STEP, IN_RECOVERY, IN_A_SPAWN, AT_THE_END };
enum { RECOVERY_OCCASIONS = 5 }; /* in one epoch */

/* For the ranks of `everyone`. At least one survives. */
void choose_victims(struct random common, int steps);

/* A victim whose time has come dies soon after this. Only the first thread calls it. */
void offer_to_die(enum occasion occasion);

void require_only_victims_missing(const struct operation *operation, MPI_Comm comm);

/* epochs.c */

/* Runs `epoch` again and again on the survivors, as `everyone`. */
void run_epochs(struct random common, char **argv, void (*epoch)(struct random common));

/* Runs a thread's part of an epoch until its first error. */
void run_until_failure(void (*run)(void *), void *argument);

/* The buffer of a call that has failed. It is overwritten now, and must never change again. */
void watch_buffer(struct buffer *buffer);

/* replacements.c */

/* Where a replacement takes up the run. */
struct resumption {
    int epoch;
    struct random common;
};

/* Sets `*resumption` if this process is one. */
bool is_replacement(struct resumption *resumption);

/* Returns the survivors of `comm` together with the new processes, or `comm` if a death has prevented that.
 */
MPI_Comm replace_the_dead(const struct operation *operation, MPI_Comm comm, int count, char **argv,
                          struct resumption resumption);

/* The same at a replacement. MPI_COMM_NULL if all its parents have died. */
MPI_Comm join_the_survivors(const struct operation *operation);

/* survivors.c */

/* Point-to-point messages on a communicator whose ranks may be dead or dying. Errors must be returned. */
void exchange_among_the_living(struct operation *operation, MPI_Comm comm);
void collect_from_the_living(struct operation *operation, MPI_Comm comm);

/* Several agreements at once. Returns a digest of their outcomes, which must be the same at all survivors. */
int agree_at_once(struct operation *operation, MPI_Comm comm);
