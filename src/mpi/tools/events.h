/* An event as a tool's callback sees it. */
#pragma once

#include "base/events.h"
#include "mpi/tools/tools.h"

enum { VB_EVENT_FIELDS = 2 };

struct vb_event_instance {
    enum vb_event event;
    int fields[VB_EVENT_FIELDS];
    uint64_t time;
};

/* The event that a callback is running for, or NULL. */
const struct vb_event_instance *vb_event_in_delivery(void);
