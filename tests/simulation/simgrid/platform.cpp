/* The cluster that SimGrid simulates: its topologies, and what a message costs. docs/internals/simgrid.md
 * gives the method. */
#include <err.h>
#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Barrier.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <smpi/smpi.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <map>
#include <utility>

#include "internals.hpp"

extern "C" {
#include "costs.h"
#include "platform.h"
}

namespace s4u = simgrid::s4u;
using Policy = s4u::Link::SharingPolicy;

static constexpr double ENVELOPE = 16;   /* bytes that SimGrid adds to each message */
static constexpr double UNLIMITED = 1e6; /* times a bandwidth */

static struct costs costs = costs_of_model();
static std::vector<s4u::Host *> cores; /* by rank */
static s4u::BarrierPtr barrier;
static bool is_next_send_free;
static double tick = 1e-9; /* SimGrid's default */
static double correction, start_time, *time_of_child;

void *map_memory(size_t size, bool shared)
{
    int flags = (shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE;
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);

    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

/* A node has a host for each rank. A message between two of them passes a link of each, which stands for the
 * copying that its core does. A message to another node pays the network's whole latency at its ends, since
 * SimGrid would give a longer route a smaller share of a link. */
static auto make_node(const s4u::NetZone *network, unsigned long id, int ranks)
{
    std::string name = "node" + std::to_string(id);
    s4u::NetZone *node = s4u::create_full_zone(name)->set_parent(network);
    auto *gateway = node->create_router(name + ".gateway");
    s4u::LinkInRoute port(node->create_link(name + ".port", UNLIMITED / costs.link_byte)
                              ->set_latency(costs.between_nodes.latency / 2));
    std::vector<s4u::LinkInRoute> copies;
    size_t first = cores.size();

    for (int i = 0; i < ranks; i++) {
        std::string core = name + "." + std::to_string(i);
        auto *host = cores.emplace_back(node->create_host(core, 1))->get_netpoint();

        copies.emplace_back(
            node->create_link(core, 1 / costs.copy_byte)->set_latency(costs.in_node.latency / 2));
        node->add_route(host, gateway, nullptr, nullptr, {port});
        node->add_route(host, host, nullptr, nullptr, {port}, false);
        for (int j = 0; j < i; j++)
            node->add_route(host, cores[first + j]->get_netpoint(), nullptr, nullptr, {copies[i], copies[j]});
    }
    node->seal();
    return std::make_pair(node->get_netpoint(), gateway);
}

static s4u::NetZone *make_network(const std::string &topology, int ranks, int width)
{
    unsigned nodes = (ranks + width - 1) / width;
    double bandwidth = 1 / costs.link_byte;
    s4u::ClusterCallbacks callbacks([=](s4u::NetZone *network, const auto &, unsigned long id) {
        return make_node(network, id, std::min(width, ranks - (int)cores.size()));
    });

    if (topology == "fat_tree") /* a leaf switch has 8 nodes, and a link to each of 4 spines */
        return s4u::create_fatTree_zone(topology, nullptr, {2, {8, (nodes + 7) / 8}, {1, 4}, {1, 1}},
                                        callbacks, bandwidth, 0, Policy::SPLITDUPLEX);
    if (topology != "dragonfly")
        errx(1, "\"%s\" is not a topology. They are fat_tree and dragonfly", topology.c_str());
    /* A group has 8 routers of 2 nodes. Two routers have 2 links between them, and two groups 4. SimGrid
     * attaches the links to group n to each group's router n. */
    if (nodes > 8 * 16)
        errx(1, "the dragonfly has at most 128 nodes, not %u", nodes);
    return s4u::create_dragonfly_zone(topology, nullptr, {{(nodes + 15) / 16, 4}, {1, 1}, {8, 2}, 2},
                                      callbacks, bandwidth, 0, Policy::SPLITDUPLEX);
}

static bool share_node(const s4u::Host *a, const s4u::Host *b)
{
    return a->get_englobing_zone() == b->get_englobing_zone();
}

static const path_costs &path_of(const s4u::Host *sender, const s4u::Host *receiver)
{
    return share_node(sender, receiver) ? costs.in_node : costs.between_nodes;
}

/* The CPU time at each end of an eager message. For a longer one, SimGrid would charge this to MPI_Isend, but
 * not to MPI_Send or the receiver. So the overheads of that are part of its latency. A message to the rank
 * itself is a local copy, which is free. */
static double overhead(size_t bytes, const s4u::Host *sender, const s4u::Host *receiver)
{
    if (sender == receiver || bytes > costs.eager_limit || std::exchange(is_next_send_free, false))
        return 0;
    return path_of(sender, receiver).overhead + (double)bytes * costs.copy_byte;
}

/* A rendezvous crosses the path three times. Inside a node, the copy out starts a fragment after the copy in.
 */
static double latency_factor(double bytes, const s4u::Host *sender, const s4u::Host *receiver)
{
    const path_costs &path = path_of(sender, receiver);
    double fragment = share_node(sender, receiver) ? (double)costs.first_fragment * costs.copy_byte : 0;

    if (sender == receiver)
        return 0;
    return bytes <= (double)costs.eager_limit ? 1 : 3 + (2 * path.overhead + fragment) / path.latency;
}

/* Inside a node, the overheads have paid for an eager message's bytes. Between nodes, a message holds its
 * links for its bytes and the gap. */
static double bandwidth_factor(double bytes, const s4u::Host *sender, const s4u::Host *receiver)
{
    if (!share_node(sender, receiver))
        return (bytes + ENVELOPE) / (bytes + costs.link_gap / costs.link_byte);
    return sender == receiver || bytes <= (double)costs.eager_limit ? UNLIMITED : (bytes + ENVELOPE) / bytes;
}

template <double factor(double, const s4u::Host *, const s4u::Host *)>
static double of_payload(double size, const s4u::Host *sender, const s4u::Host *receiver,
                         const std::vector<s4u::Link *> &, const std::unordered_set<s4u::NetZone *> &)
{
    return factor(size - ENVELOPE, sender, receiver);
}

static simgrid::smpi::ActorExt *own_state()
{
    return s4u::Actor::self()->extension<simgrid::smpi::ActorExt>();
}

void make_all_rendezvous(void)
{
    costs.eager_limit = 0;
}

void coarsen_clock(double seconds, int ticks_to_add)
{
    tick = std::max(tick, seconds);
    correction = ticks_to_add * tick;
}

void run_ranks(const char *topology, int ranks, int width, void (*body)(int rank))
{
    std::string first_rendezvous = std::to_string(costs.eager_limit + 1);

    xbt_log_control_set("root.thres:warning res_network.thres:error");
    smpi_init_options();
    s4u::Engine engine("simgrid");
    engine.set_config("network/model:CM02"); /* links are shared fairly, with no corrections for TCP */
    engine.set_config("network/crosstraffic:no");
    engine.set_config("surf/precision", tick);
    engine.set_config("contexts/stack-size:256");
    engine.set_config("smpi/simulate-computation:no");
    engine.set_config("smpi/async-small-thresh:" + first_rendezvous);
    engine.set_config("smpi/send-is-detached-thresh:" + first_rendezvous);

    s4u::NetZone *network = make_network(topology, ranks, width);
    network->seal();
    network->get_network_model()->set_lat_factor_cb(of_payload<latency_factor>);
    network->get_network_model()->set_bw_factor_cb(of_payload<bandwidth_factor>);
    for (auto operation : {SmpiOperation::SEND, SmpiOperation::ISEND, SmpiOperation::RECV})
        smpi_register_op_cost_callback(operation, overhead);

    SMPI_init();
    SMPI_app_instance_register("job", nullptr, ranks);
    barrier = s4u::Barrier::create(ranks);
    for (int rank = 0; rank < ranks; rank++) {
        s4u::Actor::create("rank", cores[rank - rank % width], [=] {
            s4u::Actor::self()->set_property("instance_id", "job");
            s4u::Actor::self()->set_property("rank", std::to_string(rank));
            MPI_Init(nullptr, nullptr);
            MPI_COMM_WORLD = own_state()->comm_world();
            body(rank);
        });
    }
    engine.run();
    _exit(1); /* only a deadlock gets here */
}

void move_to_own_core(int rank)
{
    s4u::this_actor::set_host(cores[rank]);
}

void wait_for_all_ranks(void)
{
    barrier->wait();
}

bool fork_for_call(double *seconds)
{
    time_of_child = static_cast<double *>(map_memory(sizeof(double), true));
    *time_of_child = NAN;
    pid_t child = fork();

    if (child == 0)
        return true;
    if (child < 0 || waitpid(child, nullptr, 0) < 0)
        err(1, "fork");
    *seconds = *time_of_child;
    munmap(time_of_child, sizeof(double));
    return false;
}

void end_call(double seconds)
{
    *time_of_child = seconds;
    _exit(0);
}

void time_call(int rank, void (*call)(int rank))
{
    own_state()->set_replaying(true);
    wait_for_all_ranks();
    start_time = s4u::Engine::get_clock();
    call(rank);
    wait_for_all_ranks();
    end_call(s4u::Engine::get_clock() - start_time + correction);
}

void give_up_at(double limit)
{
    if (s4u::Engine::get_clock() - start_time >= limit)
        end_call(limit);
}

double link_bound_of_alltoall(size_t bytes, int width)
{
    std::map<s4u::Link *, double> times; /* by link, for one message between any two nodes */
    double longest = 0;

    for (size_t from = 0; from < cores.size(); from += width) {
        for (size_t to = 0; to < cores.size(); to += width) {
            std::vector<s4u::Link *> route;

            if (from != to)
                cores[from]->route_to(cores[to], route, nullptr);
            for (s4u::Link *link : route) {
                times[link] += ((double)bytes + costs.link_gap / costs.link_byte) / link->get_bandwidth();
                longest = std::max(longest, times[link]);
            }
        }
    }
    return longest * width * width;
}

void make_next_send_free(void)
{
    is_next_send_free = true;
}

double time_of_copy(size_t bytes)
{
    return (double)bytes * costs.copy_byte;
}

double time_of_reduction(size_t bytes)
{
    return (double)bytes * (costs.copy_byte + costs.reduce_byte);
}

void work_for(double seconds)
{
    if (seconds > 0)
        s4u::this_actor::sleep_for(std::max(tick, seconds));
}
