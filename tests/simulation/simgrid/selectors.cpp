/* Times SimGrid's own collectives. Usage: selectors TOPOLOGY RANKS RANKS_PER_NODE. Each line of input is
 * COLLECTIVE BYTES CHOICE, where the choice is a selector such as "ompi", or one of SimGrid's algorithms for
 * that collective. The answer is the same line, the microseconds, and the algorithms through which rank 0's
 * messages went. The time is "nan" if SimGrid cannot run the case. */
#include <dlfcn.h>
#include <err.h>
#include <execinfo.h>
#include <simgrid/actor.h>
#include <unistd.h>
#include <xbt/config.h>

#include <climits>
#include <cmath>
#include <cstring>
#include <iostream>
#include <map>
#include <set>

#include "internals.hpp"

extern "C" {
#include "platform.h"
}

namespace smpi = simgrid::smpi;

static int ranks, width;
static void *input, *output;
static std::string collective, choice;
static size_t bytes;
static aid_t traced_actor = -1;
static char *algorithms; /* shared with the child */

static std::map<std::string, double> known_times; /* by size and algorithms */

static constexpr size_t ALGORITHMS_MAX = 4096;

/* SimGrid's reductions take no time of their own. It calls this through its PLT, so this definition takes the
 * place of its own, which does nothing in replay mode. */
void smpi::Op::apply(const void *, void *, const int *count, MPI_Datatype) const
{
    work_for(time_of_reduction((size_t)*count * sizeof(double)));
}

/* SimGrid's algorithms are the functions named COLLECTIVE__ALGORITHM. */
static void note_algorithms_on_stack()
{
    static std::set<void *> seen;
    void *frames[32];

    for (int i = backtrace(frames, std::size(frames)); i-- > 0;) {
        Dl_info found;
        char name[128];

        if (!seen.insert(frames[i]).second || !dladdr(frames[i], &found) || !found.dli_sname)
            continue;
        if (strstr(found.dli_sname, "init_smp"))
            errx(1, "%s looks for the ranks of a node after they have moved to their cores", choice.c_str());
        if (sscanf(found.dli_sname, "_ZN7simgrid4smpi%*d%127[^E]", name) == 1 && strstr(name, "__") &&
            !strstr(algorithms, name))
            snprintf(algorithms + strlen(algorithms), ALGORITHMS_MAX - strlen(algorithms), " %s", name);
    }
}

/* Selectors often agree, so a case may have been simulated already. And SimGrid shares out the links anew
 * after each message, which takes it hours if many ranks each send a block straight to every other. Those
 * algorithms are then credited with the least time that they could take. */
static void end_call_if_known()
{
    static const std::map<std::string, int> most_ranks = {
        {" alltoall__basic_linear", 64}, {" alltoall__mvapich2_scatter_dest", 64},
        {" alltoall__ring", 64},         {" alltoall__pair", 64},
        {" allgather__ring", 512},       {" reduce_scatter__mpich_pair", 512}};
    auto known = known_times.find(std::to_string(bytes) + algorithms);

    if (known != known_times.end())
        end_call(known->second);
    if (most_ranks.count(algorithms) && ranks > most_ranks.at(algorithms)) {
        snprintf(algorithms, ALGORITHMS_MAX, " link_bound");
        end_call(link_bound_of_alltoall(bytes, width));
    }
}

/* Every message of SimGrid's MPI starts here. */
void smpi::Request::start()
{
    static auto own =
        reinterpret_cast<void (*)(Request *)>(dlsym(RTLD_NEXT, "_ZN7simgrid4smpi7Request5startEv"));

    if (sg_actor_self_get_pid() == traced_actor) {
        bool is_first = !*algorithms;

        note_algorithms_on_stack();
        if (is_first)
            end_call_if_known();
    }
    own(this);
}

static void call_collective(int)
{
    int count = (int)(bytes / sizeof(double));

    if (collective == "allreduce")
        MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    else if (collective == "reduce")
        MPI_Reduce(input, output, count, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    else if (collective ==
             "reduce_scatter_block") /* SimGrid's block form allocates an int for each element */
        MPI_Reduce_scatter(input, output, std::vector(ranks, count).data(), MPI_DOUBLE, MPI_SUM,
                           MPI_COMM_WORLD);
    else if (collective == "bcast")
        MPI_Bcast(output, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    else if (collective == "allgather")
        MPI_Allgather(input, (int)bytes, MPI_BYTE, output, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
    else if (collective == "alltoall")
        MPI_Alltoall(input, (int)bytes, MPI_BYTE, output, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
    else
        errx(1, "\"%s\" is not one of the collectives that are compared", collective.c_str());
}

static void apply_choice()
{
    std::string option = collective == "reduce_scatter_block" ? "reduce_scatter" : collective;

    if (std::set<std::string>{"ompi", "mpich", "mvapich2", "impi"}.count(choice))
        option = "coll-selector";
    sg_cfg_set_string(("smpi/" + option).c_str(), choice.c_str());
    smpi::colls::set_collectives();
}

/* Returns only in a child, which is to run one case. So the cases share the set-up, and no other state. */
static void answer_lines()
{
    while (std::cin >> collective >> bytes >> choice) {
        double seconds;

        *algorithms = '\0';
        if (fork_for_call(&seconds))
            return;
        if (!*algorithms) /* it has returned an error */
            seconds = NAN;
        known_times[std::to_string(bytes) + algorithms] = seconds;
        printf("%s %zu %s %.3f%s\n", collective.c_str(), bytes, choice.c_str(), seconds * 1e6, algorithms);
        fflush(stdout);
    }
    if (!std::cin.eof())
        errx(1, "a line is COLLECTIVE BYTES CHOICE");
    _exit(0);
}

/* SimGrid finds the ranks of a node in the first collective that needs them, and again for a collective
 * within the node. Doing that here keeps it out of the timed call. */
static void run_rank(int rank)
{
    MPI_Comm comm = MPI_COMM_WORLD;

    for (int depth = 0; depth < 3; depth++, comm = comm->get_intra_comm())
        comm->init_smp();
    wait_for_all_ranks();
    move_to_own_core(rank);
    wait_for_all_ranks();
    if (rank == 0) {
        answer_lines();
        apply_choice();
        traced_actor = sg_actor_self_get_pid();
    }
    time_call(rank, call_collective);
}

int main(int count, char **arguments)
{
    width = count == 4 ? atoi(arguments[3]) : 0;
    if (width < 1 || (ranks = atoi(arguments[2])) < 1)
        errx(1, "usage: %s TOPOLOGY RANKS RANKS_PER_NODE, with cases on standard input", arguments[0]);
    input = map_memory(INT_MAX, false); /* no data is moved, so all ranks share these */
    output = map_memory(INT_MAX, false);
    algorithms = static_cast<char *>(map_memory(ALGORITHMS_MAX, true));
    run_ranks(arguments[1], ranks, width, run_rank);
}
