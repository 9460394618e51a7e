/* Sends a rank's stall report to mpirun, or to its node's report, or writes it to standard error. */
#include "pmi/client.h"

#include "base/clock.h"
#include "base/debug/stack.h"
#include "base/lock.h"
#include "base/message.h"
#include "pmi/node_report.h"
#include "pmi/protocol/requests.h"
#include "pmi/protocol/stacks.h"

#include <stdlib.h>
#include <string.h>

/* When mpirun stops waiting for the report that it has asked for; 0 if it has asked for none. */
_Atomic uint64_t vb_pmi_report_deadline;

static atomic_bool answering;

void vb_pmi_request_report(void)
{
    atomic_store(&vb_pmi_report_deadline,
                 vb_nanoseconds() + (uint64_t)VB_REPORT_MILLISECONDS * VB_MILLISECOND);
}

/* A rank that was computing when it was asked has been reported as outside MPI, and stays silent. */
bool vb_pmi_take_report_request(void)
{
    bool in_time = atomic_exchange(&vb_pmi_report_deadline, 0) > vb_nanoseconds();

    if (in_time)
        atomic_store(&answering, true);
    return in_time;
}

static void append_lines(struct vb_writer *text, const char *label, const char *lines)
{
    while (lines && *lines) {
        size_t length = strcspn(lines, "\n");

        vb_write_raw(text, label, strlen(label));
        vb_write_raw(text, lines, length);
        lines += length + (lines[length] == '\n');
    }
}

static void print_stall(const struct vb_stall *stall)
{
    struct vb_writer details = {0};

    append_lines(&details, "\n    waiting for ", stall->awaited);
    append_lines(&details, "\n    unmatched: ", stall->unmatched);
    vb_write_raw(&details, "", 1);
    vb_say("in %s for %u s%s", stall->call, stall->seconds, (const char *)details.bytes);
    free(details.bytes);
}

static void write_request(struct vb_writer *request, const struct vb_stall *stall, bool is_answer)
{
    struct vb_stack *stack = vb_allocate_or_die(sizeof *stack, "a stall report");

    vb_write_number(request, VB_REQUEST_STALL);
    vb_write_number(request, is_answer);
    vb_write_number(request, stall->seconds);
    vb_write_string(request, stall->call);
    vb_write_string(request, stall->awaited);
    vb_write_string(request, stall->unmatched);
    vb_write_number(request, (uint32_t)stall->rank_count);
    for (size_t i = 0; i < stall->rank_count; i++)
        vb_write_number(request, stall->ranks[i]);
    vb_write_string(request, vb_history_line_of(vb_caller.history).text);
    vb_stack_capture(stack, VB_FROM_MPI_CALL);
    vb_write_string(request, stack->text);
    free(stack);
}

void vb_pmi_report_stall(const struct vb_stall *stall)
{
    struct vb_writer request = {0};
    bool is_answer = atomic_exchange(&answering, false);

    if (!vb_pmi.under_mpirun && !is_answer) {
        print_stall(stall);
        vb_node_report_stalled();
        return;
    }
    write_request(&request, stall, is_answer);
    if (!vb_pmi.under_mpirun) {
        vb_node_report_answer(&request);
        free(request.bytes);
    } else if (vb_pmi_ask_mpirun(&request, NULL) != VB_OK) {
        print_stall(stall);
    }
}
