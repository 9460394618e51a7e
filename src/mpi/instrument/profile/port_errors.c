/* Reads the ports' counters from sysfs, which is where the kernel publishes them; verbs has no call for it.
 */
#include "mpi/instrument/profile/port_errors.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "core/runtime.h"

#define DEVICES "/sys/class/infiniband/"

/* InfiniBand's own, and then those of mlx5 and of rxe that count lost and repeated packets. */
static const char pattern[] =
    DEVICES "*/ports/*/{counters/{symbol_error,link_error_recovery,link_downed,port_rcv_errors,"
            "port_rcv_remote_physical_errors,port_xmit_discards,local_link_integrity_errors,"
            "excessive_buffer_overrun_errors},"
            "hw_counters/{local_ack_timeout_err,packet_seq_err,out_of_sequence,duplicate_request,"
            "implied_nak_seq_err,out_of_seq_request,rcvd_seq_err,retry_exceeded_err}}";

static glob_t files;
static uint64_t *first_values;

static uint64_t read_counter(const char *path)
{
    FILE *file = fopen(path, "re");
    char line[32] = "";

    if (!file)
        return 0;
    uint64_t value = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;

    fclose(file);
    return value;
}

void vb_port_errors_begin(void)
{
    if (glob(pattern, GLOB_BRACE, NULL, &files) != 0)
        return;
    first_values = vb_allocate_or_die(files.gl_pathc * sizeof *first_values, "the ports' counters");
    for (size_t i = 0; i < files.gl_pathc; i++)
        first_values[i] = read_counter(files.gl_pathv[i]);
}

void vb_port_errors_add(struct vb_tally *tally, uint32_t table)
{
    for (size_t i = 0; first_values && i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i], *device = path + strlen(DEVICES),
                   *port = strstr(device, "/ports/");
        uint64_t value = read_counter(path);
        char name[2 * VB_HOST_MAX];

        snprintf(name, sizeof name, "%s on %s, %.*s:%ld", basename(path), vb_runtime.job.host,
                 (int)(port - device), device, strtol(port + strlen("/ports/"), NULL, 10));
        if (value > first_values[i])
            vb_tally_add(tally, (struct vb_tally_row){table, .text = name, .count = value - first_values[i]});
    }
    free(first_values);
    first_values = NULL;
    globfree(&files);
}
