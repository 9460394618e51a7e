/* Which of the machine's ports a rank uses. Nothing here touches a device. */
#pragma once

#include "verbs/address.h"

enum { VB_ADAPTERS_MAX = 2 };

struct vb_selection {
    const struct vb_port *ports[VB_ADAPTERS_MAX]; /* the first carries the short messages */
    unsigned count;
};

/* Takes up to `most` ports: those that `names` lists or, if it is empty, the best. Having no usable port is
 * VB_ERR_UNSUPPORTED. A list that cannot be followed is VB_ERR_ARGUMENT. */
vb_status vb_select_ports(const struct vb_port *ports, unsigned count, const char *names, unsigned most,
                          struct vb_selection *selection);
