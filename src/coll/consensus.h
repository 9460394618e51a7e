/* Consensus among processes that may die at any moment: the early-returning agreement of Herault and others
 * (ERA, SC15). This is one process's state machine for one agreement. It does no I/O and has no globals.
 *
 * The processes are numbered by position, and form a tree. Contributions are combined on the way up, and the
 * root's decision comes down. The parent of a process is its nearest live ancestor or, if it has none, the
 * live process with the lowest position, which is then the root.
 *
 * A root that dies may have told some of the living its decision. Its successor cannot decide otherwise,
 * because it first hears from each of their subtrees, and one that has a decision answers with that. So a
 * process must go on answering after it has decided.
 *
 * It needs ordered messages between the living, and a detector that never takes a live process for dead. */
#pragma once

#include "base/compiler.h"

/* What is agreed on. Each member says how contributions combine, which is always idempotent. The pairs are
 * for the two groups of an intercommunicator. */
struct vb_consensus_value {
    uint32_t flags[2];        /* AND */
    uint32_t dead[2];         /* maximum */
    uint32_t acknowledged[2]; /* minimum */
    uint64_t oldest_open;     /* minimum */
    uint64_t context;         /* maximum */
    uint64_t is_revoked;      /* OR */
};

#define VB_CONSENSUS_NEUTRAL      \
    ((struct vb_consensus_value){ \
        {UINT32_MAX, UINT32_MAX}, {0, 0}, {UINT32_MAX, UINT32_MAX}, UINT64_MAX, 0, false})

enum vb_consensus_message {
    VB_CONSENSUS_CONTRIBUTION,
    VB_CONSENSUS_QUERY, /* to an adopted child, which would not contribute again if it has decided */
    VB_CONSENSUS_DECISION,
};

struct vb_consensus;

struct vb_consensus_ops {
    bool (*is_dead)(const struct vb_consensus *consensus, uint32_t position);
    /* Sends the message with the present `value`. */
    void (*send)(const struct vb_consensus *consensus, uint32_t position, enum vb_consensus_message message);
};

/* A process that has been heard from or asked. */
struct vb_consensus_contact {
    uint32_t position;
    bool has_contributed, was_queried, awaits_decision;
};

/* It begins zeroed, with the neutral value, and takes messages from then on. */
struct vb_consensus {
    struct vb_consensus_value value; /* the contributions so far, and then the decision */
    bool is_decided;

    /* The caller sets these four when this process joins, and then combines its own contribution. */
    const struct vb_consensus_ops *ops;
    uint32_t position, size, radix;

    bool has_contributed;
    uint32_t parent; /* that it has contributed to */
    uint32_t contact_count;
    struct vb_consensus_contact *contacts; /* freed by the decision */
};

void vb_consensus_combine(struct vb_consensus_value *into, const struct vb_consensus_value *other);

/* Takes a message. Returns true if the caller is to answer it with the decision, which had been reached. */
bool vb_consensus_receive(struct vb_consensus *consensus, uint32_t sender, enum vb_consensus_message message,
                          const struct vb_consensus_value *value);

/* Does whatever is possible now. To be called on joining, and from then on after each message or death. */
void vb_consensus_advance(struct vb_consensus *consensus);
