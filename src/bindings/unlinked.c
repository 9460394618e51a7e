/* Lets the library link until the engine and the world model are in the build. */
#include "core/engine.h"
#include "mpi/environment/lifetime.h"

__attribute__((weak)) struct vb_engine vb_engine;
__attribute__((weak)) _Atomic enum vb_phase vb_world_phase;
