/* What libsimgrid 3.32 exports without installing a header for it. These classes are never instantiated here.
 */
#pragma once

#include <smpi/smpi.h>
#include <xbt/Extendable.hpp>

namespace simgrid::smpi
{
class ActorExt
{
  public:
    static xbt::Extension<s4u::Actor, ActorExt> EXTENSION_ID;
    MPI_Comm comm_world() const;
    void set_replaying(bool on); /* in replay mode, SimGrid neither copies nor reduces data */
};

class Comm
{
  public:
    void init_smp(); /* makes the communicators of the node and of the node leaders */
    MPI_Comm get_intra_comm() const;
};

class Op
{
  public:
    void apply(const void *in, void *in_out, const int *count, MPI_Datatype type) const;
};

class Request
{
  public:
    void start();
};

namespace colls
{
void set_collectives(); /* reads smpi/coll-selector and the options that name an algorithm */
}
} // namespace simgrid::smpi
