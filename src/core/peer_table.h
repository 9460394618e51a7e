/* The table of the processes that this one knows, with their addresses. Groups and workers name a process by
 * its peer index: below the job's size that is its rank in this job, and processes of other jobs follow. */
#pragma once

#include "core/runtime.h"

struct vb_process vb_peer_process(uint32_t index);

/* Equal for two peers of one job exactly when they are on one node, and the same wherever it is asked. */
uint64_t vb_peer_node(uint32_t index);

/* Where a peer runs within its node, the same wherever it is asked. The domains are numbered by hwloc, and
 * are 0 where they could make no difference. */
struct vb_peer_locality {
    int32_t numa, cache;
    bool oversubscribed, announces_switch;
};

/* This waits, making progress, for a peer that has not published its address yet. Of one that has died
 * first it gives zeros, and all its communicators have then failed. */
struct vb_peer_locality vb_peer_locality_of(uint32_t index);

/* For messages. It may block, and the text lasts until the next call. */
const char *vb_peer_host(uint32_t index);

/* Whether the table has the process. */
bool vb_peer_find(struct vb_process process, uint32_t *index);

/* Finds a process, or adds one of another job. It can be reached once its address has been imported. The
 * caller retains a foreign one before the next progress; see core/foreign.h. */
vb_status vb_peer_index_of(struct vb_process process, uint32_t *index);

/* The bytes that tell another job how to reach this process, whose index is given. They belong to the table,
 * and stay valid once the networks are open. */
vb_status vb_peer_export(uint32_t index, const void **address, size_t *length);
vb_status vb_peer_import(const void *address, size_t length, uint32_t *index);
