/* The toolkit's other name for the runtime's header. */
#pragma once

#include "cuda_runtime_api.h"
