/* A transfer that fails ends its collective with that error. No transport fails a single message on request,
 * and a failed peer ends the job. So this runs plans on the executor directly, and makes the failures itself.
 * For two ranks. */
#include <stdio.h>
#include <stdlib.h>

#include "coll/call.h"
#include "core/closures.h"
#include "mpi/bodies.h"
#include "mpi/communicator/comm.h"

enum { LENGTH = VB_MIB }; /* too long for an eager message */

static struct vb_comm *const world = &vb_comm_world;
static char data[LENGTH];

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "rank %d: %s %s\n", world->rank, what, vb_failure_text());
        exit(1);
    }
}

/* Lets the other rank go on, or waits for it to say so. */
static void signal_from(int rank)
{
    vb_status status = world->rank == rank
                           ? vb_mpi_send(NULL, 0, &vb_byte_type, !rank, 0, world)
                           : vb_mpi_recv(NULL, 0, &vb_byte_type, rank, 0, world, MPI_STATUS_IGNORE);

    require(status == VB_OK, "no signal");
}

/* Rank 0 sends to rank 1 in a first round, whose transfer fails at rank `failing`. In a second round that
 * rank sends to the other, which must learn that the data is no good. */
static void fail_at(int failing)
{
    bool fails = world->rank == failing;
    struct vb_location output = {.buffer_id = VB_OUTPUT};
    struct vb_step steps[] = {
        {world->rank == 0 ? VB_STEP_SEND : VB_STEP_RECEIVE, true, .peer = !world->rank, .length = LENGTH,
         .to = output, .from = output},
        {fails ? VB_STEP_SEND : VB_STEP_RECEIVE, true, .peer = !world->rank, .length = 8, .to = output,
         .from = output},
    };
    struct vb_plan plan = {steps, vb_length_of(steps), .max_round_steps = 1};
    struct vb_coll_call call = vb_coll_call_of(VB_BCAST, LENGTH, 0, vb_no_buffer(), vb_bytes(data, LENGTH));
    struct vb_coll_context context = {vb_default_worker(), world->team.group,
                                      .key.header = vb_team_next_key(&world->team)};
    struct vb_execution *execution = vb_execution_new(&context, &plan, &call, NULL);
    struct vb_completion completion = {0};

    require(execution, "no execution");
    if (!fails)
        signal_from(failing);
    vb_execution_start(execution, &completion, 0, true);
    if (fails) {
        require(execution->in_flight == 1, "the transfer is not in flight");
        execution->pending_steps[0].transfer.completion.error = VB_ERR_OTHER;
        signal_from(failing);
    }
    vb_status expected = fails ? VB_ERR_OTHER : MPI_ERR_COUNT;
    require(vb_wait(vb_default_worker(), &completion) == expected, "the completion has the wrong error");
    require(vb_execution_outcome(execution) == expected, "the outcome is the wrong error");
    require(!fails || strstr(vb_failure_text(), failing ? "rank 0 failed" : "rank 1 failed"),
            "the message does not name the peer:");
    vb_execution_free(execution);
}

static void survive(VB_UNUSED struct vb_peer *peer, VB_UNUSED const char *cause)
{
}

/* Starts a plan of one step with rank 1, as the next collective. */
static struct vb_execution *start_alone(struct vb_step *step, struct vb_completion *completion)
{
    struct vb_plan plan = {step, 1, .max_round_steps = 1};
    struct vb_coll_call call = vb_coll_call_of(VB_BCAST, LENGTH, 0, vb_no_buffer(), vb_bytes(data, LENGTH));
    struct vb_coll_context context = {vb_default_worker(), world->team.group,
                                      .key.header = vb_team_next_key(&world->team)};
    struct vb_execution *execution = vb_execution_new(&context, &plan, &call, NULL);

    require(execution, "no execution");
    *completion = (struct vb_completion){0};
    vb_execution_start(execution, completion, 0, true);
    return execution;
}

/* The first shm broadcast invites its reader to map the buffer, and goes as a message. */
static void have_buffer_mapped(void)
{
    if (world->rank == 0) {
        struct vb_step send = {VB_STEP_SEND, true, .provider = VB_PROVIDER_SHM_BCAST, .reader_count = 1,
                               .peer = 1};
        struct vb_completion completion;
        struct vb_execution *execution = start_alone(&send, &completion);

        require(vb_wait(vb_default_worker(), &completion) == VB_OK, "the first broadcast failed");
        vb_execution_free(execution);
    }
    signal_from(0);
    signal_from(1);
}

/* Rank 1 takes part in none of these shm broadcasts. Rank 0 sends until it must wait for a cell, and then
 * starts so many receives that most of them sleep. */
static void fail_a_local_peer(void)
{
    enum { COUNT = 40 };
    struct vb_worker *worker = vb_default_worker();
    const struct vb_worker_hooks *usual_hooks = worker->hooks;
    struct vb_worker_hooks hooks = *usual_hooks;
    struct vb_step send = {VB_STEP_SEND,
                           true,
                           .provider = VB_PROVIDER_SHM_BCAST,
                           .reader_count = 1,
                           .peer = 1,
                           .length = VB_KIB,
                           .from.buffer_id = VB_OUTPUT};
    struct vb_step receive = {VB_STEP_RECEIVE, true,        .provider = VB_PROVIDER_SHM_BCAST,
                              .peer = 1,       .length = 8, .to.buffer_id = VB_OUTPUT};
    struct vb_execution *executions[COUNT];
    struct vb_completion completions[COUNT];

    while (!(executions[0] = start_alone(&send, completions))->polled_count) {
        require(vb_wait(worker, completions) == VB_OK, "a send failed too early");
        vb_execution_free(executions[0]);
    }
    for (int i = 1; i < COUNT; i++)
        executions[i] = start_alone(&receive, &completions[i]);
    vb_progress(worker);
    require(executions[COUNT - 1]->polled_count == 1 && worker->task_count < COUNT, "no broadcast sleeps");
    hooks.peer_failed = survive;
    worker->hooks = &hooks;
    vb_peer_fail(vb_group_peer(world->team.group, 1), "the test says so");
    worker->hooks = usual_hooks;
    vb_context_close((struct vb_closure){world->team.context, VB_ERR_PEER_FAILED, false});
    for (int i = 0; i < COUNT; i++) {
        require(vb_wait(worker, &completions[i]) == VB_ERR_PEER_FAILED, "a broadcast has the wrong error");
        vb_execution_free(executions[i]);
    }
}

int main(void)
{
    vb_enter("the test");
    require(vb_mpi_init(NULL, NULL) == VB_OK, "no start");
    fail_at(0);
    fail_at(1);
    have_buffer_mapped();
    if (world->rank == 0)
        fail_a_local_peer();
    return vb_mpi_finalize();
}
