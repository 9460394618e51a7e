/* Generalized requests: operations that the user carries out. */
#pragma once

#include "core/request.h"

/* If this is a generalized request that the user has yet to complete, marks it to be freed then, and returns
 * true. Its handle stays valid meanwhile, because MPI_Grequest_complete needs it. */
bool vb_generalized_defer_free(struct vb_request *request);
