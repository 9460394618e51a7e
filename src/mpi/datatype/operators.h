/* What an ABI may need of a user-defined operator, beyond the MPI functions. */
#pragma once

#include "mpi/object/language.h"
#include "op/operator.h"

/* It may be replaced until the operator is first used. */
struct vb_callback *vb_user_op_callback(struct vb_op *op);
