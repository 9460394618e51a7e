/* The requests of nonblocking and persistent collectives. */
#pragma once

#include "coll/forwarding.h"
#include "coll/team.h"

/* Takes over the caller's reference to `plan`, even if it fails. A nonblocking collective has been started on
 * return. `option` is NULL, except for a nonblocking call that may forward its blocks in place of running
 * `plan`. */
vb_status vb_coll_request_new(const struct vb_team *team, const struct vb_coll_context *context,
                              struct vb_cached_plan *plan, const struct vb_coll_call *call,
                              enum vb_coll_mode mode, const struct vb_forwarding_option *option,
                              struct vb_object *owner, struct vb_request **request);
