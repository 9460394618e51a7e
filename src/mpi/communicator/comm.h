/* Communicators. */
#pragma once

#include "coll/team.h"

struct vb_comm {
    struct vb_object object;
    struct vb_team team;    /* the communicator holds the references to its groups */
    struct vb_group *peers; /* whom a point-to-point rank names: the remote group if there is one */
    int rank, size;         /* in the local group */
    struct vb_send_buffer *send_buffer; /* attached for buffered sends, or NULL */
    struct vb_session *session;         /* NULL in the world model */
};

/* Point-to-point messages use the team's context id itself. These are added to it for other traffic. */
enum { VB_CONTEXT_PARTITIONED = 4, VB_CONTEXT_CONSTRUCTION = 5 };
