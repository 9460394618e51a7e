/* The requests of nonblocking and persistent collectives. */
#pragma once

#include "coll/exec/execution.h"
#include "coll/select/plan_cache.h"
#include "coll/team.h"

/* Takes over the caller's reference to `plan`, even if it fails. A nonblocking collective has been started on
 * return. `forced_up_to` is NULL, except for a nonblocking alltoallv that may forward its blocks in place of
 * running `plan`: see vb_forwarding_start. */
vb_status vb_coll_request_new(const struct vb_team *team, const struct vb_coll_context *context,
                              struct vb_cached_plan *plan, const struct vb_coll_call *call,
                              enum vb_coll_mode mode, const size_t *forced_up_to, struct vb_object *owner,
                              struct vb_request **request);
