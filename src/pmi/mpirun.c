/* What mpirun gives its ranks beyond PMIx (protocol/requests.h), whichever client has brought it. */
#include "pmi/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void vb_pmi_read_mpirun_job_data(struct vb_reader *reader)
{
    struct vb_job *job = &vb_pmi.job;
    size_t length;

    job->ranks_per_cpu = vb_read_number(reader);
    const void *secret = vb_read_bytes(reader, &length);
    memcpy(job->secret, secret, vb_min(length, sizeof job->secret));
    snprintf(job->host, sizeof job->host, "%s", vb_read_string(reader));
    const char *port = vb_read_string(reader);
    vb_pmi.parent_port = *port ? strdup(port) : NULL;
    for (uint32_t programs = vb_read_count(reader); programs > 0; programs--)
        job->app_number += vb_read_number(reader) <= job->self.rank;
    if (reader->left > 0)
        vb_pmi.death_log_path = strdup(vb_read_string(reader));
    vb_pmi.under_mpirun = true;
}

static vb_status interpret(const struct vb_writer *answer, char **result)
{
    struct vb_reader reader = vb_reader_of(answer->bytes, answer->length);
    vb_status status = (vb_status)vb_read_number(&reader);
    const char *text = vb_read_string(&reader);

    if (reader.failed)
        return vb_fail(VB_ERR_OTHER, "mpirun has not answered a request");
    if (status != VB_OK)
        return vb_fail(status, "%s", text);
    if (result && !(*result = strdup(text)))
        return vb_fail_no_memory("mpirun's answer");
    return VB_OK;
}

vb_status vb_pmi_ask_mpirun(struct vb_writer *request, char **result)
{
    struct vb_writer answer = {0};
    vb_status status = vb_pmi.client->ask_mpirun(request, &answer);

    if (status == VB_OK)
        status = interpret(&answer, result);
    free(answer.bytes);
    free(request->bytes);
    return status;
}
