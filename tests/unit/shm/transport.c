/* Two interfaces of the shared-memory transport in one process, and how an endpoint between them fails. */
#include <criterion/criterion.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/settings.h"
#include "shm/shm.h"

static const struct vb_transport *const shm = &vb_shm_transport;

static struct side {
    struct vb_job job;
    struct vb_counters counters;
    struct vb_device *device;
    struct vb_interface *interface;
    char address[VB_ADDRESS_MAX];
    size_t address_length;
    unsigned delivered, failures;
} sides[2];

static char cause[1024];
static bool needed = true, fail_in_deliver;

static struct side *side_of(const struct vb_endpoint *endpoint)
{
    return &sides[endpoint->interface->device->job->self.rank];
}

/* Nothing is mapped at address 0. */
static bool copy_from_nowhere(struct vb_endpoint *endpoint)
{
    char byte;

    return shm->cma->copy(endpoint, false, &byte, 0, 1);
}

static void deliver(struct vb_endpoint *endpoint, const struct vb_packet *packet)
{
    cr_assert_eq(packet->header.label, side_of(endpoint)->delivered++);
    if (fail_in_deliver)
        cr_assert_not(copy_from_nowhere(endpoint));
}

static bool is_needed(VB_UNUSED struct vb_endpoint *endpoint)
{
    return needed;
}

static void failed(struct vb_endpoint *endpoint, const char *why)
{
    side_of(endpoint)->failures++;
    snprintf(cause, sizeof cause, "%s", why);
}

static void open_both(int64_t rings)
{
    static const struct vb_upcalls upcalls = {.deliver = deliver, .is_needed = is_needed, .failed = failed};

    vb_settings.shm_rings = rings;
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct side *side = &sides[rank];

        side->job = (struct vb_job){.self = {1, rank}, .size = 2, .local_size = 2};
        cr_assert_eq(shm->open_device(&side->job, &side->device), VB_OK);
        struct vb_interface base = {shm, side->device, &upcalls, .counters = &side->counters};
        cr_assert_eq(shm->open_interface(&base, side->address, &side->address_length, &side->interface),
                     VB_OK);
    }
}

static void close_side(struct side *side)
{
    if (!side->interface)
        return;
    shm->close_interface(side->interface);
    shm->close_device(side->device);
    side->interface = NULL;
}

static void tear_down(void)
{
    close_side(&sides[0]);
    close_side(&sides[1]);
}

TestSuite(shm, .fini = tear_down);

static struct vb_endpoint *endpoint_at(uint32_t rank)
{
    const struct side *other = &sides[!rank];
    struct vb_connect_params params = {.process = other->job.self,
                                       .same_node = true,
                                       .address = other->address,
                                       .address_length = other->address_length};
    struct vb_endpoint *endpoint;

    cr_assert_eq(shm->connect(sides[rank].interface, &params, &endpoint), VB_OK);
    return endpoint;
}

static enum vb_outcome send_from(uint32_t rank, uint64_t number)
{
    return shm->send(endpoint_at(rank), (struct vb_header){.label = number}, 0, "payload", 8);
}

static void poll_until_idle(uint32_t rank)
{
    while (shm->poll(sides[rank].interface) > 0) {
    }
}

Test(shm, interfaces_share_no_state)
{
    open_both(1);
    for (uint64_t number = 0; number < 100; number++)
        cr_assert_eq(send_from(0, number), VB_DONE);
    cr_assert_eq(shm->poll(sides[0].interface), 0);
    poll_until_idle(1);
    cr_assert(sides[0].delivered == 0 && sides[1].delivered == 100);
    cr_assert(sides[0].counters.shm_rings == 0 && sides[1].counters.shm_rings == 1);
}

static bool is_readable(int descriptor)
{
    return poll(&(struct pollfd){descriptor, .events = POLLIN}, 1, 0) == 1;
}

Test(shm, a_packet_wakes_an_armed_receiver_once)
{
    uint64_t sent = 0;

    open_both(1);
    cr_assert_eq(send_from(0, sent++), VB_DONE);
    for (uint64_t round = 0; round < 3; round++) {
        poll_until_idle(1);
        int descriptor = shm->arm(sides[1].interface);

        cr_assert(descriptor >= 0 && !is_readable(descriptor) && sides[0].counters.wakeups == round);
        cr_assert(send_from(0, sent++) == VB_DONE && is_readable(descriptor));
        cr_assert_eq(send_from(0, sent++), VB_DONE);
    }
}

static struct vb_interface *open_further(const struct side *side, unsigned index)
{
    struct vb_interface base = *side->interface, *opened;

    base.index = index;
    cr_assert_eq(shm->open_interface(&base, NULL, NULL, &opened), VB_OK);
    return opened;
}

/* qemu-user has none. */
static bool system_has_cma(void)
{
    char from = 1, to = 0;

    return process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0) == 1;
}

Test(shm, a_further_interface_waits_for_the_peers_of_the_same_index)
{
    struct vb_endpoint *endpoint;

    open_both(1);
    struct vb_connect_params params = {sides[1].job.self, .same_node = true, .address = sides[1].address};
    struct vb_interface *sender = open_further(&sides[0], 2), *other = open_further(&sides[1], 1);

    cr_assert_eq(shm->connect(sender, &params, &endpoint), VB_OK);
    cr_assert_eq(shm->send(endpoint, (struct vb_header){0}, 0, "payload", 8), VB_AGAIN);
    cr_assert_not(shm->cma->is_allowed(endpoint));

    struct vb_interface *receiver = open_further(&sides[1], 2);
    cr_assert_eq(shm->send(endpoint, (struct vb_header){0}, 0, "payload", 8), VB_DONE);
    cr_assert_eq(shm->cma->is_allowed(endpoint), system_has_cma());
    cr_assert(shm->poll(sides[1].interface) == 0 && shm->poll(other) == 0);
    while (shm->poll(receiver) > 0)
        continue;
    cr_assert(sides[1].delivered == 1 && sides[0].failures == 0);
    shm->close_interface(sender), shm->close_interface(other), shm->close_interface(receiver);
}

Test(shm, a_needed_peer_that_cannot_be_mapped_fails_once)
{
    open_both(1);
    close_side(&sides[1]);
    cr_assert_eq(send_from(0, 0), VB_AGAIN);
    cr_assert_null(shm->reserve(endpoint_at(0), 8));
    cr_assert_eq(sides[0].failures, 1);
    cr_assert(strstr(cause, "cannot reach rank 1 on this node"), "%s", cause);
}

Test(shm, one_that_is_not_needed_has_left)
{
    needed = false;
    open_both(1);
    close_side(&sides[1]);
    cr_assert_eq(send_from(0, 0), VB_DONE);
    cr_assert(shm->has_left(endpoint_at(0)));
    cr_assert_eq(sides[0].failures, 0);
}

static void fail_in_the_middle_of_a_burst(void)
{
    if (!system_has_cma()) /* the copy would be denied, which is no failure */
        cr_skip_test("this system has no CMA");
    cr_assert_eq(send_from(1, 0), VB_DONE);
    for (uint64_t number = 0; number < 5; number++)
        cr_assert_eq(send_from(0, number), VB_DONE);
    fail_in_deliver = true;
    poll_until_idle(1);
    cr_assert(sides[1].delivered == 1 && sides[1].failures == 1);
    cr_assert(strstr(cause, "cannot copy 1 bytes from rank 0"), "%s", cause);
    cr_assert_eq(send_from(1, 1), VB_AGAIN);
    cr_assert_not(copy_from_nowhere(endpoint_at(1)));
    cr_assert_eq(sides[1].failures, 1);
}

Test(shm, nothing_is_delivered_from_a_dedicated_ring_after_a_failure)
{
    open_both(1);
    fail_in_the_middle_of_a_burst();
}

Test(shm, nothing_is_delivered_from_the_shared_ring_after_a_failure)
{
    open_both(0);
    fail_in_the_middle_of_a_burst();
}
