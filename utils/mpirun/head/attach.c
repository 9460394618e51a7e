/* The mpirun that rank 0 of an srun starts (pmi/protocol/attach.h). Its one job is placed as Slurm has placed
 * the ranks, and its daemons call back as if it had run srun itself. */
#include "mpirun/head/head.h"

#include "base/message.h"
#include "base/settings.h"
#include "pmi/protocol/mapping.h"
#include "pmi/protocol/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int rank_socket;

static vb_status list_hosts(struct hosts *hosts, const uint32_t *nodes, uint32_t size)
{
    vb_status status = VB_OK;

    hosts->in_order = true;
    for (uint32_t first = 0, end = 0; first < size && status == VB_OK; first = end) {
        char *name = format_string(VB_ATTACH_NODE_FORMAT, nodes[first]);

        while (end < size && nodes[end] == nodes[first])
            end++;
        status = hosts_add(hosts, name, end - first);
        free(name);
    }
    return status;
}

int attach_run_head(void)
{
    static struct options options;
    struct vb_attach_request request;

    rank_socket = attach_begin(&request);
    char *mapping = allocate(request.mapping_length + 1, 1), *size = format_string("%u", request.size);
    uint32_t *nodes = allocate(request.size, sizeof *nodes);

    if (!vb_receive_all(rank_socket, mapping, request.mapping_length) ||
        !vb_mapping_parse(mapping, nodes, request.size))
        vb_fatal("rank 0 has not said where the ranks are");
    if (options_parse(&options, (char *[]){"--stdin", "none", "-n", size, "srun", NULL}) != VB_OK ||
        vb_settings_load() != VB_OK || list_hosts(&options.hosts, nodes, request.size) != VB_OK)
        vb_fatal("%s", vb_failure_text());
    options.launcher = LAUNCHER_SLURM;
    free(nodes);
    free(size);
    free(mapping);
    return run_head(&options);
}

void attach_publish(const char *callback)
{
    struct vb_attach_address address = {.listeners = tree.head_address, .pid = getpid()};

    snprintf(address.callback, sizeof address.callback, "%s", callback);
    vb_send_all(rank_socket, &address, sizeof address);
    close(rank_socket);
}
