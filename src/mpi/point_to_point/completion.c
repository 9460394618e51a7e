/* Waiting for requests, testing them and freeing them. The entries take no lock, because one array may hold
 * the requests of several workers. Whatever looks at a request first enters its worker. */
#include "mpi/bodies.h"
#include "mpi/point_to_point/generalized.h"
#include "mpi/point_to_point/start.h"

/* What to do with a request that is done, once its status has been read. */
enum disposal { KEEP, RETIRE };

/* Leaves the thread in the request's worker. */
VB_INLINE bool is_active(const struct vb_request *request)
{
    if (request)
        vb_request_enter(request);
    return request && request->active;
}

static bool is_done(const struct vb_request *request)
{
    return is_active(request) && request->completion.done;
}

static MPI_Status *status_at(MPI_Status *statuses, int index)
{
    return statuses ? &statuses[index] : NULL;
}

static void set_empty(MPI_Status *status)
{
    vb_status_fill(status, &(struct vb_completion){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG});
    if (status)
        status->MPI_ERROR = MPI_SUCCESS;
}

VB_NOINLINE static vb_status report_general(struct vb_request *request, MPI_Status *status)
{
    MPI_Status ignored = {0};
    vb_status outcome = request->completion.error;

    if (vb_is_interrupted(&request->completion)) { /* its kind reports only once it has ended */
        vb_fail_without_sender(outcome, MPI_ANY_SOURCE);
    } else if (request->type->report) {
        outcome = request->type->report(request, status ? status : &ignored);
    } else {
        vb_status_fill(status, &request->completion);
        if (outcome != VB_OK)
            vb_describe_failure(outcome, "the request (%s) ended with %s", request->type->name,
                                vb_error_name(outcome));
    }
    if (outcome != VB_OK)
        vb_error_set_object(request->owner);
    return outcome;
}

/* Deactivates a request, and frees it unless it is persistent. Only a kind that is not plain can fail. */
VB_INLINE vb_status retire(struct vb_worker *worker, struct vb_request **place)
{
    struct vb_request *request = *place;
    const struct vb_request_type *type = request->type;

    if (type->start) {
        vb_request_deactivate(request);
        return VB_OK;
    }
    *place = NULL;
    vb_object_withdraw(&request->object);
    if (type == &vb_receive_request) {
        vb_object_release(&request->transfer.buffer.type->object);
    } else if (type->destroy) {
        vb_request_deactivate(request);
        return vb_request_free(request);
    }
    vb_request_recycle(worker, request);
    return VB_OK;
}

/* Fills in the status of a completed request, disposes of it, and returns its error. */
VB_INLINE vb_status report_and_dispose(struct vb_request **place, MPI_Status *status, enum disposal disposal)
{
    struct vb_request *request = *place;
    vb_status outcome = VB_OK;

    if (vb_likely(!request->completion.error && request->type->is_plain))
        vb_status_fill(status, &request->completion);
    else
        outcome = report_general(request, status);
    if (disposal == KEEP || (vb_unlikely(outcome != VB_OK) && vb_is_interrupted(&request->completion)))
        return outcome;
    vb_status retired = retire(vb_current_worker(), place);
    return vb_likely(outcome == VB_OK) ? retired : outcome;
}

/* The outcome of a call that completes several requests. Their statuses' error fields are written only if
 * one has failed, or with `writes_success`. */
struct outcomes {
    MPI_Status *statuses;
    int count;
    bool failed, writes_success;
};

VB_COLD static void note_failure(struct outcomes *outcomes, vb_status outcome, int index)
{
    if (!outcomes->failed) {
        vb_describe_failure(MPI_ERR_IN_STATUS, "request %d failed with %s: %s", index, vb_error_name(outcome),
                            vb_failure_text());
        for (int i = 0; outcomes->statuses && !outcomes->writes_success && i < outcomes->count; i++)
            outcomes->statuses[i].MPI_ERROR = MPI_SUCCESS;
    }
    outcomes->failed = true;
    if (outcome != MPI_ERR_PENDING)
        vb_error_set_in_status(outcome);
}

VB_INLINE void report_next(struct outcomes *outcomes, struct vb_request **requests, int index,
                           enum disposal disposal)
{
    MPI_Status *status = status_at(outcomes->statuses, outcomes->count);
    vb_status outcome = VB_OK;

    if (is_active(requests[index]))
        outcome = report_and_dispose(&requests[index], status, disposal);
    else
        set_empty(status);
    if (vb_unlikely(outcome != VB_OK))
        note_failure(outcomes, outcome, index);
    if (status && (outcomes->writes_success || outcomes->failed))
        status->MPI_ERROR = outcome;
    outcomes->count++;
}

/* If several requests have failed, the error message is that of the last. */
static vb_status overall_status(const struct outcomes *outcomes)
{
    if (vb_likely(!outcomes->failed))
        return VB_OK;
    return vb_fail(MPI_ERR_IN_STATUS, "%s", vb_failure_text());
}

/* A program may wait for an interrupted receive again and again, so each call gives its message a chance. */
VB_COLD static void wait_unless_interrupted_again(const struct vb_request *request)
{
    vb_progress_or_yield(vb_request_enter(request));
    vb_wait(vb_request_worker(request), &request->completion);
}

vb_status vb_mpi_wait(struct vb_request **request, MPI_Status *status)
{
    if (!is_active(*request)) {
        set_empty(status);
        return VB_OK;
    }
    if (vb_wait(vb_current_worker(), &(*request)->completion) == VB_ERR_PEER_FAILED_PENDING)
        wait_unless_interrupted_again(*request);
    return report_and_dispose(request, status, RETIRE);
}

/* Waits for plain requests of one worker, and retires them. Returns the index of the first that is of another
 * kind, has failed, or would have to be waited for after a process failure. This is all that most calls of
 * MPI_Waitall need. */
VB_INLINE int wait_for_plain(int from, int count, struct vb_request **requests, MPI_Status *statuses)
{
    if (from == count || !requests[from])
        return from;
    struct vb_worker *worker = vb_request_enter(requests[from]);
    const struct vb_waiter until_any_failure = {worker, .error = &worker->failures.latest};

    for (struct vb_request *request; from < count && (request = requests[from]); from++) {
        if (request->object.worker != worker->index || !request->active || !request->type->is_plain ||
            vb_wait_until(until_any_failure, request->completion.done) != VB_OK || request->completion.error)
            break;
        if (statuses) {
            vb_status_fill(&statuses[from], &request->completion);
            statuses[from].MPI_ERROR = MPI_SUCCESS;
        }
        retire(worker, &requests[from]);
    }
    return from;
}

VB_COLD static bool any_has_lost_a_process(int count, struct vb_request *const *requests)
{
    for (int i = 0; i < count; i++)
        if (is_done(requests[i]) && vb_is_process_failure(requests[i]->completion.error))
            return true;
    return false;
}

/* Whether a request is sure to end soon, whatever its peers do. */
static bool is_being_withdrawn(const struct vb_request *request)
{
    const struct vb_object *owner = request->owner;

    return owner && owner->kind == VB_KIND_COMM &&
           ((const struct vb_comm *)owner)->team.error == VB_ERR_REVOKED;
}

/* What MPI_Waitall knows of process failures among its requests. */
struct failure_scan {
    bool has_seen_failure;
    unsigned steps;
};

/* Waits for the first of these requests, and returns whether it is done. After a process failure at any of
 * them the others may wait for ranks that have turned to recovery, so the call must return without them. */
static bool wait_unless_another_fails(struct failure_scan *scan, int count,
                                      struct vb_request *const *requests)
{
    enum { STEPS_BETWEEN_LOOKS = 64 };
    const struct vb_request *request = requests[0];
    struct vb_waiter waiter = vb_for_operations(vb_request_worker(request));

    for (; !is_done(request); vb_wait_step(&waiter)) {
        if (waiter.worker->failures.latest && scan->steps++ % STEPS_BETWEEN_LOOKS == 0) {
            scan->has_seen_failure |= any_has_lost_a_process(count, requests);
            vb_request_enter(request);
        }
        if (scan->has_seen_failure && !is_being_withdrawn(request))
            return request->completion.done;
    }
    return true;
}

VB_NOINLINE static vb_status wait_for_rest(int from, int count, struct vb_request **requests,
                                           MPI_Status *statuses)
{
    struct outcomes outcomes = {.statuses = statuses, .writes_success = true};
    struct failure_scan scan = {0};
    bool leaves_any = false;

    for (int i = from; i < count; i = wait_for_plain(i + 1, count, requests, statuses)) {
        outcomes.count = i;
        if (is_active(requests[i]) && vb_is_interrupted(&requests[i]->completion))
            vb_progress(vb_current_worker());
        if (!is_active(requests[i]) || wait_unless_another_fails(&scan, count - i, requests + i)) {
            scan.has_seen_failure |=
                is_active(requests[i]) && vb_is_process_failure(requests[i]->completion.error);
            report_next(&outcomes, requests, i, RETIRE);
        } else {
            leaves_any = true;
            if (statuses)
                statuses[i].MPI_ERROR = MPI_ERR_PENDING;
        }
    }
    if (leaves_any && !outcomes.failed) /* a message has resumed the receive that was interrupted */
        note_failure(&outcomes, vb_fail_without_sender(VB_ERR_PEER_FAILED_PENDING, MPI_ANY_SOURCE), from);
    return overall_status(&outcomes);
}

/* The standard leaves MPI_ERROR alone on success. But MPICH and Open MPI both write MPI_SUCCESS there, and
 * programs rely on it. */
vb_status vb_mpi_waitall(int count, struct vb_request **array_of_requests, MPI_Status *array_of_statuses)
{
    int next = wait_for_plain(0, count, array_of_requests, array_of_statuses);

    return vb_likely(next == count) ? VB_OK
                                    : wait_for_rest(next, count, array_of_requests, array_of_statuses);
}

enum { NONE_DONE = -1 };

/* The first request that is done; else the first that is interrupted; else NONE_DONE, or MPI_UNDEFINED if
 * none is even active. */
static int first_done(int count, struct vb_request *const *requests)
{
    int found = MPI_UNDEFINED;

    for (int i = 0; i < count; i++) {
        if (!is_active(requests[i]))
            continue;
        if (vb_likely(!requests[i]->completion.done))
            found = found == MPI_UNDEFINED ? NONE_DONE : found;
        else if (!vb_is_interrupted(&requests[i]->completion))
            return i;
        else if (found < 0)
            found = i;
    }
    return found;
}

/* A bit for each. Most processes have only the default worker, and need not look. */
static uint32_t workers_of(int count, struct vb_request *const *requests)
{
    uint32_t workers = 0;

    if (vb_likely(!vb_current_worker()->has_others))
        return 1;
    for (int i = 0; i < count; i++)
        if (requests[i])
            workers |= 1U << requests[i]->object.worker;
    return workers;
}

/* Polls each of these workers but the last, and enters that one. */
static struct vb_worker *poll_all_but_last(uint32_t workers)
{
    for (; workers & (workers - 1); workers &= workers - 1)
        vb_progress(vb_enter_worker(vb_worker_at(__builtin_ctz(workers))));
    return vb_enter_worker(vb_worker_at(__builtin_ctz(workers)));
}

/* For an array that has an active request. */
static void poll_workers_of(int count, struct vb_request *const *requests, bool (*poll)(struct vb_worker *))
{
    poll(poll_all_but_last(workers_of(count, requests)));
}

static bool is_interrupted_at(int found, struct vb_request *const *requests)
{
    return found >= 0 && is_active(requests[found]) && vb_is_interrupted(&requests[found]->completion);
}

static int poll_for_one(int count, struct vb_request *const *requests)
{
    int found = first_done(count, requests);

    if (found != NONE_DONE && !is_interrupted_at(found, requests))
        return found;
    poll_workers_of(count, requests, vb_progress_or_yield);
    return first_done(count, requests);
}

static int wait_for_one(int count, struct vb_request *const *requests)
{
    int found = first_done(count, requests);

    if (is_interrupted_at(found, requests))
        found = poll_for_one(count, requests);
    if (found != NONE_DONE)
        return found;
    uint32_t workers = workers_of(count, requests);
    for (struct vb_waiter waiter = vb_for_operations(NULL); found == NONE_DONE;
         found = first_done(count, requests)) {
        waiter.worker = poll_all_but_last(workers);
        vb_wait_step(&waiter);
    }
    return found;
}

/* A call that reports several requests polls even if one is complete already, so that it also reports those
 * whose messages are waiting in a transport. */
static void poll_if_any_done(int count, struct vb_request *const *requests)
{
    if (first_done(count, requests) >= 0)
        poll_workers_of(count, requests, vb_progress);
}

static vb_status report_any(int found, struct vb_request **requests, int *index, int *flag,
                            MPI_Status *status, enum disposal disposal)
{
    *flag = found != NONE_DONE && !is_interrupted_at(found, requests);
    *index = found >= 0 ? found : MPI_UNDEFINED;
    if (found == MPI_UNDEFINED)
        set_empty(status);
    return found >= 0 ? report_and_dispose(&requests[found], status, disposal) : VB_OK;
}

static vb_status report_some(int first, int count, struct vb_request **requests, int *outcount, int *indices,
                             MPI_Status *statuses, enum disposal disposal)
{
    struct outcomes outcomes = {.statuses = statuses};

    for (int i = first; first >= 0 && i < count; i++) {
        if (is_done(requests[i])) {
            indices[outcomes.count] = i;
            report_next(&outcomes, requests, i, disposal);
        }
    }
    *outcount = first == MPI_UNDEFINED ? MPI_UNDEFINED : outcomes.count;
    return overall_status(&outcomes);
}

static bool all_done(int count, struct vb_request *const *requests)
{
    for (int i = 0; i < count; i++)
        if (is_active(requests[i]) &&
            (!requests[i]->completion.done || vb_is_interrupted(&requests[i]->completion)))
            return false;
    return true;
}

/* After a process failure this reports what has ended, as MPI_Waitall does, although `*flag` stays false. */
static vb_status test_all(int count, struct vb_request **requests, int *flag, MPI_Status *statuses,
                          enum disposal disposal)
{
    struct outcomes outcomes = {.statuses = statuses};

    if (!all_done(count, requests))
        poll_workers_of(count, requests, vb_progress_or_yield);
    *flag = all_done(count, requests);
    if (!*flag &&
        vb_likely(!vb_current_worker()->failures.latest || !any_has_lost_a_process(count, requests)))
        return VB_OK;
    outcomes.writes_success = !*flag;
    for (int i = 0; i < count; i++) {
        if (*flag || !is_active(requests[i]) || requests[i]->completion.done) {
            outcomes.count = i;
            report_next(&outcomes, requests, i, disposal);
        } else if (statuses) {
            statuses[i].MPI_ERROR = MPI_ERR_PENDING;
        }
    }
    return overall_status(&outcomes);
}

vb_status vb_mpi_waitany(int count, struct vb_request **array_of_requests, int *index, MPI_Status *status)
{
    int flag;

    return report_any(wait_for_one(count, array_of_requests), array_of_requests, index, &flag, status,
                      RETIRE);
}

vb_status vb_mpi_testany(int count, struct vb_request **array_of_requests, int *index, int *flag,
                         MPI_Status *status)
{
    return report_any(poll_for_one(count, array_of_requests), array_of_requests, index, flag, status, RETIRE);
}

vb_status vb_mpi_request_get_status_any(int count, struct vb_request **array_of_requests, int *index,
                                        int *flag, MPI_Status *status)
{
    return report_any(poll_for_one(count, array_of_requests), array_of_requests, index, flag, status, KEEP);
}

vb_status vb_mpi_test(struct vb_request **request, int *flag, MPI_Status *status)
{
    int index;

    return report_any(poll_for_one(1, request), request, &index, flag, status, RETIRE);
}

vb_status vb_mpi_request_get_status(struct vb_request *request, int *flag, MPI_Status *status)
{
    int index;

    return vb_mpi_request_get_status_any(1, &request, &index, flag, status);
}

vb_status vb_mpi_waitsome(int incount, struct vb_request **array_of_requests, int *outcount,
                          int *array_of_indices, MPI_Status *array_of_statuses)
{
    poll_if_any_done(incount, array_of_requests);
    return report_some(wait_for_one(incount, array_of_requests), incount, array_of_requests, outcount,
                       array_of_indices, array_of_statuses, RETIRE);
}

vb_status vb_mpi_testsome(int incount, struct vb_request **array_of_requests, int *outcount,
                          int *array_of_indices, MPI_Status *array_of_statuses)
{
    poll_if_any_done(incount, array_of_requests);
    return report_some(poll_for_one(incount, array_of_requests), incount, array_of_requests, outcount,
                       array_of_indices, array_of_statuses, RETIRE);
}

vb_status vb_mpi_request_get_status_some(int incount, struct vb_request **array_of_requests, int *outcount,
                                         int *array_of_indices, MPI_Status *array_of_statuses)
{
    poll_if_any_done(incount, array_of_requests);
    return report_some(poll_for_one(incount, array_of_requests), incount, array_of_requests, outcount,
                       array_of_indices, array_of_statuses, KEEP);
}

vb_status vb_mpi_testall(int count, struct vb_request **array_of_requests, int *flag,
                         MPI_Status *array_of_statuses)
{
    return test_all(count, array_of_requests, flag, array_of_statuses, RETIRE);
}

vb_status vb_mpi_request_get_status_all(int count, struct vb_request **array_of_requests, int *flag,
                                        MPI_Status *array_of_statuses)
{
    return test_all(count, array_of_requests, flag, array_of_statuses, KEEP);
}

static vb_status refuse(const struct vb_request *request, const char *what)
{
    vb_error_set_object(request->owner);
    return vb_fail(MPI_ERR_REQUEST, "the request (%s) %s", request->type->name, what);
}

vb_status vb_mpi_request_free(struct vb_request **request)
{
    struct vb_request *freed = *request;

    if (is_active(freed) && freed->type->collective && !freed->completion.done)
        return refuse(freed, "is active, and may only be completed by a wait or a test");
    *request = NULL;
    vb_resume_if_interrupted(&freed->completion);
    if (vb_generalized_defer_free(freed))
        return VB_OK;
    vb_object_withdraw(&freed->object);
    if (!freed->active || freed->completion.done)
        return vb_request_free(freed);
    vb_request_abandon(freed);
    return VB_OK;
}

vb_status vb_mpi_cancel(struct vb_request *request)
{
    vb_request_enter(request);
    if (request->type->collective)
        return refuse(request, "cannot be cancelled");
    if (!request->active)
        return refuse(request, "has not been started");
    return request->type->cancel ? request->type->cancel(request) : VB_OK;
}
