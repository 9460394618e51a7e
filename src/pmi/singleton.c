/* A process that nobody launched: a job of one rank. To spawn, it starts an mpirun of its own. */
#include "pmi/own_mpirun.h"

#include "base/secret.h"

static vb_status join(void)
{
    static uint32_t only_node;

    vb_random_bytes(&vb_pmi.job.self.job, sizeof vb_pmi.job.self.job);
    vb_pmi.job.size = 1;
    vb_pmi.nodes = &only_node;
    return VB_OK;
}

static void leave(void)
{
}

static void abort_job(VB_UNUSED int exit_status)
{
    vb_singleton_end_spawned_jobs();
}

static vb_status modex_put(VB_UNUSED const void *data, VB_UNUSED size_t length)
{
    return VB_OK;
}

static vb_status fence_start(void)
{
    return VB_OK;
}

static vb_status fence_test(bool *passed)
{
    *passed = true;
    return VB_OK;
}

/* There is no other rank whose address could be asked for. */
const struct vb_pmi_client vb_singleton = {join,      leave, abort_job, modex_put, .fence_start = fence_start,
                                           fence_test};
