/* The client of Slurm's PMI-2, on the socket PMI_FD. After one line of text each way, each frame is a
 * six-character length and "cmd=NAME;key=value;". */
#include "pmi/kvs/kvs.h"

#include "base/clock.h"
#include "base/message.h"
#include "base/settings.h"
#include "pmi/protocol/mapping.h"
#include "pmi/protocol/stream.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH_DIGITS = 6, VALUE_MAX = 1024 };

static const char *job_name;

static bool send_frame(const char *command)
{
    char frame[LENGTH_DIGITS + VB_KVS_COMMAND_MAX + 16];

    snprintf(frame, sizeof frame, "%-*zu%s", LENGTH_DIGITS, strlen(command), command);
    return vb_kvs_send_text(frame);
}

static bool receive_frame(void)
{
    char digits[LENGTH_DIGITS + 1] = "";

    if (!vb_receive_all(vb_kvs.socket, digits, LENGTH_DIGITS))
        return false;
    unsigned long length = strtoul(digits, NULL, 10);
    if (length >= sizeof vb_kvs.reply)
        return false;
    vb_kvs.reply[length] = '\0';
    return vb_receive_all(vb_kvs.socket, vb_kvs.reply, length);
}

static bool put(const char *key, const char *value)
{
    return vb_kvs_ask("cmd=kvs-put;key=%s;value=%s;", key, value);
}

static bool get(const char *key)
{
    return vb_kvs_ask("cmd=kvs-get;jobid=%s;srcid=-1;key=%s;", job_name, key);
}

static const struct vb_kvs_protocol protocol = {
    .server_name = "Slurm's PMI-2 server",
    .separator = ';',
    .fence_request = "cmd=kvs-fence;",
    .fence_response = "kvs-fence-response",
    .send = send_frame,
    .receive = receive_frame,
    .put = put,
    .get = get,
};

static bool exchange_init_lines(void)
{
    return vb_kvs_send_text("cmd=init pmi_version=2 pmi_subversion=0\n") && vb_kvs_receive_line() &&
           strstr(vb_kvs.reply, "rc=0") && strstr(vb_kvs.reply, "pmi_version=2");
}

static vb_status join(void)
{
    struct vb_job *job = &vb_pmi.job;
    vb_status status = vb_kvs_use_inherited_socket();

    if (status != VB_OK)
        return status;
    vb_kvs.protocol = &protocol;
    vb_kvs.value_max = VALUE_MAX;
    job_name = vb_foreign_variable("PMI_JOBID");
    if (!exchange_init_lines() || !vb_kvs_ask("cmd=fullinit;pmijobid=%s;pmirank=%d;threaded=FALSE;", job_name,
                                              (int)vb_pmi_environment_number("PMI_RANK")))
        return vb_kvs_fail("start");
    job->self = (struct vb_process){vb_hash_string(job_name), vb_kvs_number("rank")};
    job->size = vb_kvs_number("size");
    job->app_number = vb_kvs_number("appnum");
    if (job->self.rank >= job->size || !vb_kvs_ask("cmd=info-getjobattr;key=PMI_process_mapping;"))
        return vb_kvs_fail("describe the job");
    char *mapping = vb_kvs_field("value");
    vb_pmi.nodes = vb_allocate_or_die(job->size * sizeof *vb_pmi.nodes, "the job's map of nodes");
    bool mapped = vb_mapping_parse(mapping, vb_pmi.nodes, job->size);
    free(mapping);
    return mapped ? VB_OK : vb_kvs_fail("say which node each rank is on");
}

static void leave(void)
{
    vb_kvs_leave("cmd=finalize;");
}

static void abort_job(VB_UNUSED int exit_status)
{
    send_frame("cmd=abort;isworld=TRUE;msg=MPI_Abort;");
}

/* Slurm's fence waits for ever for a rank that has died. */
static vb_status broadcast(void *bytes, size_t length)
{
    uint64_t deadline = vb_nanoseconds() + (uint64_t)vb_settings.launch_timeout * VB_SECOND;
    struct vb_writer value = {0};

    if (vb_pmi.job.self.rank == 0 && !vb_kvs_put("head", bytes, length))
        return vb_kvs_fail("store mpirun's address");
    vb_status status = vb_kvs_fence_start();
    for (bool passed = false; status == VB_OK && (status = vb_kvs_fence_test(&passed)) == VB_OK && !passed;)
        if (vb_nanoseconds() < deadline)
            poll(&(struct pollfd){vb_kvs.socket, POLLIN, 0}, 1, 100);
        else
            status =
                vb_fail(VB_ERR_OTHER, "not all ranks have reached MPI_Init within VERBENA_LAUNCH_TIMEOUT. To "
                                      "outlive a rank that dies before it, use --mpi=pmix or mpirun");
    if (status == VB_OK && (!vb_kvs_get("head", 0, &value) || value.length != length))
        status = vb_kvs_fail("give mpirun's address");
    if (status == VB_OK)
        memcpy(bytes, value.bytes, length);
    free(value.bytes);
    return status;
}

const struct vb_pmi_client vb_pmi2 = {
    .join = join,
    .leave = leave,
    .abort = abort_job,
    .modex_put = vb_kvs_modex_put,
    .modex_try_get = vb_kvs_modex_try_get,
    .fence_start = vb_kvs_fence_start,
    .fence_test = vb_kvs_fence_test,
    .broadcast = broadcast,
};
