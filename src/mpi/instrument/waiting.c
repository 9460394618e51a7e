/* Waiting is the time between polls that find nothing, while the call needs a rank that has not arrived.
 *
 * That rank may itself be waiting, as in a tree or a pipeline, and is then not the cause. So a long waiter
 * asks it whom it waits for. A rank that computes does not answer, and is charged. One that waits names its
 * own cause, so the name of the late rank spreads from question to question. Both ranks are idle meanwhile,
 * and need no common clock. */
#include "mpi/instrument/waiting.h"

#include "base/message.h"
#include "mpi/instrument/awaited.h"
#include "mpi/instrument/region.h"

enum {
    LOOK_AFTER = 2 * VB_MICROSECOND, /* a shorter silence is the latency of a message */
    FIRST_QUESTION = 100 * VB_MICROSECOND,
    QUESTIONS_APART_MAX = 50 * VB_MILLISECOND,
    NOBODY = -1,
};

enum packet_kind { QUESTION, ANSWER };

static double ticks_per_nanosecond;

/* If several threads wait at once, these speak for whichever has written them last. */
static _Atomic int own_cause = NOBODY; /* what this rank answers */
static _Atomic int asked = NOBODY;     /* the rank whose answer is outstanding */
static _Atomic int answer = NOBODY;

static uint64_t ticks_in(uint64_t nanoseconds)
{
    return (uint64_t)((double)nanoseconds * ticks_per_nanosecond);
}

static void on_packet(struct vb_peer *peer, const struct vb_packet *packet)
{
    int rank = (int)peer->index;

    if (packet->header.context == QUESTION)
        vb_packet_post(peer, (struct vb_header){ANSWER, (uint64_t)own_cause}, VB_PACKET_WAITING, NULL, 0);
    else if (atomic_compare_exchange_strong(&asked, &rank, NOBODY))
        answer = (int)packet->header.label;
}

void vb_waiting_prepare(struct vb_worker *worker)
{
    vb_packet_set_handler(worker, VB_PACKET_WAITING, on_packet);
}

void vb_waiting_calibrate(void)
{
    ticks_per_nanosecond = 1 / vb_nanoseconds_per_tick();
}

/* Two ranks in an exchange may briefly name each other. */
static int cause_of(const struct vb_wait *wait)
{
    int named = answer;

    return named == NOBODY || named == (int)vb_runtime.job.self.rank ? wait->rank : named;
}

static void charge(struct vb_thread_records *records, int rank)
{
    if (rank >= 0 && vb_is_recording) {
        if (!records->waited_for)
            records->waited_for = vb_allocate_or_die(vb_runtime.job.size * sizeof(uint64_t), "the profile");
        records->waited_for[rank] += records->wait.uncharged;
    }
    records->wait.uncharged = 0;
}

static void end_wait(struct vb_thread_records *records)
{
    struct vb_wait *wait = &records->wait;

    charge(records, cause_of(wait));
    wait->length = 0;
    own_cause = NOBODY;
    asked = NOBODY;
    answer = NOBODY;
}

/* While a question is unanswered, its rank is not in MPI, and a further one would only fill its ring. The
 * first interval stays uncharged until there is an answer to go by. */
static void ask(struct vb_thread_records *records, struct vb_worker *worker)
{
    struct vb_wait *wait = &records->wait;
    bool is_first = wait->next_question == ticks_in(FIRST_QUESTION);

    wait->next_question = wait->length + vb_min(wait->length / 2, ticks_in(QUESTIONS_APART_MAX));
    if (asked != NOBODY)
        answer = NOBODY;
    if (!is_first)
        charge(records, cause_of(wait));
    if (asked != NOBODY || wait->rank < 0 || !vb_is_recording)
        return;
    asked = wait->rank;
    vb_packet_post(vb_peer_at(worker, (uint32_t)wait->rank), (struct vb_header){QUESTION, 0},
                   VB_PACKET_WAITING, NULL, 0);
}

/* Decides what the idle time since the last look was spent on. */
static void look(struct vb_mpi_call *call, struct vb_worker *worker)
{
    struct vb_thread_records *records = vb_caller.records;
    struct vb_wait *wait = &records->wait;
    int rank = vb_awaited_rank(call, worker);

    if (wait->length && rank != wait->rank)
        end_wait(records);
    if (!wait->length)
        wait->next_question = ticks_in(FIRST_QUESTION);
    wait->rank = rank;
    if (rank != VB_AWAITS_DATA) {
        call->waiting += wait->unexplained;
        wait->length += wait->unexplained;
        wait->uncharged += wait->unexplained;
        call->awaited_rank = rank < 0 ? NOBODY : cause_of(wait);
        own_cause = call->awaited_rank;
    }
    wait->unexplained = 0;
    if (wait->length >= wait->next_question)
        ask(records, worker);
}

/* The time is read before the poll, because a poll that finds a message may also copy it. */
bool vb_waiting_progress(struct vb_mpi_call *call, struct vb_worker *worker)
{
    struct vb_wait *wait = &vb_caller.records->wait;
    uint64_t now = vb_ticks();

    if (wait->last_poll)
        wait->unexplained += vb_ticks_between(wait->last_poll, now);
    if (wait->unexplained >= ticks_in(LOOK_AFTER))
        look(call, worker);
    bool advanced = vb_progress(worker);

    wait->last_poll = advanced ? 0 : now;
    if (advanced)
        wait->unexplained = 0;
    return advanced;
}

/* A test that has found nothing has waited for all its length, and its wait goes on in the next. So a call's
 * `waiting` may include a little of the tests before it. */
void vb_waiting_settle(struct vb_mpi_call *call, uint64_t now)
{
    struct vb_thread_records *records = vb_caller.records;
    struct vb_wait *wait = &records->wait;

    if (call->traits & VB_CALL_POLLS && wait->last_poll) {
        wait->unexplained += vb_ticks_between(call->start, now);
        call->has_polled_in_vain = true;
        own_cause = NOBODY; /* the program may compute next */
    } else {
        wait->unexplained = 0;
        if (wait->length)
            end_wait(records);
    }
    wait->last_poll = 0;
}
