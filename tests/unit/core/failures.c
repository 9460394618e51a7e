/* A peer that fails, or a context that is closed, at any moment leaves no operation waiting, and nothing
 * allocated. */
#include <criterion/criterion.h>

#include "core/p2p/coll_message.h"
#include "core/p2p/sweep.h"
#include "scripted.h"

enum { FRAGMENTED = 3 * SCRIPTED_PAYLOAD, LONG = 20 * SCRIPTED_PAYLOAD };

/* Returns whether the failure came too late to matter. A send may succeed although its receive fails. */
static bool fail_after(unsigned polls, enum access access, enum send_mode mode, size_t length,
                       bool posts_first)
{
    struct message send, receive;

    connect_sides(access);
    a.room = b.room = 1;
    a.mode = mode;
    if (posts_first)
        start_receive(&b, &receive, 0, 0, length);
    start_send(&a, &send, 0, length, 1);
    for (unsigned i = 0; i < polls; i++)
        vb_progress(i % 2 ? &a.worker : &b.worker);
    bool sent = is_done(&send), received = posts_first && is_done(&receive);
    bool all_has_left =
        mode == SYNCHRONOUS ? length < SCRIPTED_PAYLOAD : length <= SCRIPTED_EAGER_LIMIT && sent;
    bool arrived = all_has_left && a.in_flight == 0;
    fail_connection();
    if (!posts_first)
        start_receive(&b, &receive, 0, 0, length);
    settle();
    (sent ? expect_sent : expect_failed)(&send);
    if (received || arrived)
        expect_received(&receive, length, 1);
    else
        expect_failed(&receive);
    cr_assert(a.failures == 1 && b.failures == 1);
    close_sides();
    return sent && received;
}

Test(failures, a_message_ends_at_whichever_step_its_peer_fails)
{
    const size_t lengths[] = {8, FRAGMENTED, LONG};

    for (enum access access = 0; access < ACCESSES; access++) {
        for (size_t i = 0; i < SEND_MODES * vb_length_of(lengths); i++) {
            size_t length = lengths[i / SEND_MODES];

            for (unsigned polls = 0; !fail_after(polls, access, i % SEND_MODES, length, true); polls++) {
                cr_assert_lt(polls, 100);
                fail_after(polls + 1, access, i % SEND_MODES, length, false);
            }
        }
    }
}

Test(failures, a_send_keeps_its_buffer_until_the_hca_has_let_go_of_it)
{
    struct message send, receive;

    connect_sides(WITH_RDMA);
    a.holds_rdma = true;
    a.mode = BLOCKING;
    start_receive(&b, &receive, 0, 0, LONG);
    start_send(&a, &send, 0, LONG, 1);
    settle();
    fail_connection();
    settle();
    expect_failed(&receive);
    cr_assert(!is_done(&send) && a.open_mrs == 1);
    a.holds_rdma = false;
    cr_assert_eq(vb_wait(&a.worker, &send.transfer.completion), VB_ERR_PEER_FAILED);
    expect_failed(&send);
    close_sides();
}

Test(failures, a_receive_keeps_its_buffer_until_the_hca_has_let_go_of_it)
{
    struct message send, receive;

    connect_sides(WITH_RDMA);
    b.holds_rdma = true;
    start_receive(&b, &receive, 0, 0, LONG);
    start_send(&a, &send, 0, LONG, 1);
    settle();
    fail_connection();
    settle();
    expect_failed(&send);
    cr_assert(!is_done(&receive) && b.open_mrs == 1);
    b.holds_rdma = false;
    settle();
    expect_failed(&receive);
    close_sides();
}

Test(failures, operations_that_start_later_end_too)
{
    struct message send, receive;
    struct vb_transfer collective;

    connect_sides(PACKETS_ONLY);
    fail_connection();
    settle();
    cr_assert_not(vb_try_send(a.peer, VB_TRAFFIC_P2P, vb_envelope(CONTEXT, 0, 0), "", 0));
    start_send(&a, &send, 0, 8, 1);
    start_receive(&a, &receive, 1, MPI_ANY_TAG, 8);
    vb_transfer_init(&collective, vb_bytes(NULL, 0), NULL);
    vb_coll_message_receive(&collective, a.peer, vb_coll_message_key(CONTEXT, 0, 0));
    cr_assert_eq(vb_wait(&a.worker, &collective.completion), VB_ERR_PEER_FAILED);
    settle();
    expect_failed(&send);
    expect_failed(&receive);
    close_sides();
}

Test(failures, a_receive_that_another_rank_may_match_stays_posted)
{
    struct message from_any, from_self;

    connect_sides(PACKETS_ONLY);
    start_receive(&a, &from_any, MPI_ANY_SOURCE, 0, 8);
    start_receive(&a, &from_self, 0, 0, 8);
    fail_connection();
    settle();
    vb_transfer_cancel(&a.worker, &from_any.transfer);
    vb_transfer_cancel(&a.worker, &from_self.transfer);
    expect_cancelled(&from_any);
    expect_cancelled(&from_self);
    close_sides();
}

Test(failures, a_wait_for_a_peer_returns_its_error)
{
    connect_sides(PACKETS_ONLY);
    fail_connection();
    cr_assert_eq(vb_wait_until(vb_for_peer(a.peer), false), VB_ERR_PEER_FAILED);
    cr_assert_eq(vb_wait_until(vb_for_peer(a.peer), true), VB_OK);
    close_sides();
}

static void revoke_at(struct side *side)
{
    vb_worker_close_context(&side->worker, (struct vb_closure){CONTEXT, VB_ERR_REVOKED, true});
}

static bool is_untouched(const struct message *receive, size_t length)
{
    return receive->bytes[0] == receive->bytes[length] && !memcmp(receive->bytes, receive->bytes + 1, length);
}

/* Each side hears of the revocation after its own number of polls. */
static void revoke_after(unsigned at_sender, unsigned at_receiver, enum access access, enum send_mode mode,
                         size_t length)
{
    struct message send, receive;

    connect_sides(access);
    a.room = b.room = 1;
    a.mode = mode;
    start_receive(&b, &receive, 0, 0, length);
    start_send(&a, &send, 0, length, 1);
    for (unsigned i = 0; i <= vb_max(at_sender, at_receiver); i++) {
        if (i == at_sender)
            revoke_at(&a);
        if (i == at_receiver)
            revoke_at(&b);
        vb_progress(i % 2 ? &a.worker : &b.worker);
    }
    settle();
    bool received = receive.transfer.completion.error == VB_OK;
    bool needs_match = mode == SYNCHRONOUS || length > SCRIPTED_EAGER_LIMIT;
    cr_assert(received || is_untouched(&receive, length));
    if (received)
        expect_received(&receive, length, 1);
    else
        expect_revoked(&receive);
    (received || !needs_match ? expect_sent : expect_revoked)(&send);
    close_sides();
}

Test(failures, a_message_is_delivered_whole_or_not_at_all_whenever_it_is_revoked)
{
    enum { POLLS = 6 };
    const size_t lengths[] = {8, FRAGMENTED, LONG};

    for (enum access access = 0; access < ACCESSES; access++)
        for (size_t i = 0; i < SEND_MODES * vb_length_of(lengths); i++)
            for (unsigned polls = 0; polls < POLLS * POLLS; polls++)
                revoke_after(polls / POLLS, polls % POLLS, access, i % SEND_MODES, lengths[i / SEND_MODES]);
}

Test(failures, a_later_message_does_not_take_the_place_of_one_that_is_revoked)
{
    struct message first, second, receive;

    connect_sides(PACKETS_ONLY);
    start_send(&a, &first, 0, LONG, 1);
    start_send(&a, &second, 0, 8, 2);
    settle();
    revoke_at(&a);
    settle();
    start_receive(&b, &receive, 0, 0, LONG);
    settle();
    expect_revoked(&first);
    expect_sent(&second);
    expect_revoked(&receive);
    close_sides();
}

Test(failures, a_death_elsewhere_ends_only_the_collectives_of_all_members)
{
    static char data[LONG];
    struct vb_transfer of_all, of_subgroup[2];
    struct message send, receive;

    connect_sides(WITH_CMA);
    vb_transfer_init(&of_all, vb_bytes(data, LONG), NULL);
    vb_coll_message_send(&of_all, a.peer, vb_coll_message_key(CONTEXT, 0, 0));
    vb_transfer_init(&of_subgroup[0], vb_bytes(NULL, 0), NULL);
    vb_coll_message_receive(&of_subgroup[0], a.peer,
                            vb_coll_message_key(CONTEXT + VB_CONTEXT_SUBGROUP, 0, 0));
    start_send(&a, &send, 0, LONG, 1);
    settle();
    vb_worker_close_context(&a.worker, (struct vb_closure){CONTEXT, VB_ERR_PEER_FAILED, false});
    settle();
    cr_assert(of_all.completion.done && of_all.completion.error == VB_ERR_PEER_FAILED);
    cr_assert_null(vb_queue_oldest(&b.peer->queues->coll_unexpected));
    vb_transfer_init(&of_subgroup[1], vb_bytes(NULL, 0), NULL);
    vb_coll_message_send(&of_subgroup[1], b.peer, vb_coll_message_key(CONTEXT + VB_CONTEXT_SUBGROUP, 0, 0));
    start_receive(&b, &receive, 0, 0, LONG);
    settle();
    cr_assert(of_subgroup[0].completion.done && of_subgroup[0].completion.error == VB_OK);
    expect_sent(&send);
    expect_received(&receive, LONG, 1);
    close_sides();
}

Test(failures, an_interrupted_receive_can_still_be_matched)
{
    struct message send, receive;

    connect_sides(PACKETS_ONLY);
    start_receive(&a, &receive, MPI_ANY_SOURCE, 0, LONG);
    a.has_unacknowledged_death = true;
    vb_worker_close_context(&a.worker, (struct vb_closure){CONTEXT, VB_ERR_PEER_FAILED, false});
    settle();
    cr_assert(is_done(&receive) && vb_is_interrupted(&receive.transfer.completion));
    start_send(&b, &send, 0, LONG, 1);
    settle();
    expect_sent(&send);
    expect_received(&receive, LONG, 1);
    close_sides();
}
