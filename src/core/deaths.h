/* Brings the launcher's log of deaths (pmi/deaths.h) to the workers and to the communicators. */
#pragma once

#include "core/runtime.h"

#define VB_ALIVE UINT32_MAX

/* The position in the log of the process with this peer index, or VB_ALIVE. */
uint32_t vb_death_position(uint32_t index);

static inline bool vb_is_dead(uint32_t index)
{
    return vb_death_position(index) != VB_ALIVE;
}

/* How the layer of communicators is told, under the library's lock. Neither may complete an operation. */
struct vb_failure_observer {
    /* The log has grown. No operation has ended because of that yet. */
    void (*on_deaths)(void);
    /* A peer has found this context revoked. */
    void (*on_revoked)(uint64_t context);
};

void vb_deaths_set_observer(const struct vb_failure_observer *observer);

/* Calls `on_deaths` now, if it is due. */
void vb_deaths_review(void);

/* For a process that cannot be reached. In a fault-tolerant job this has it killed, and returns when it has
 * ended. Otherwise it ends the job. `cause` is a message for the user. */
void vb_lose_process(uint32_t index, const char *cause);

/* The worker's hooks of these names. */
unsigned vb_deaths_learn_failures(struct vb_worker *worker);
void vb_deaths_follow_closure(struct vb_worker *worker, const struct vb_closure *closure, uint32_t count);
vb_status vb_deaths_source_error(struct vb_worker *worker, uint64_t context, int source);
