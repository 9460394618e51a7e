/* The client of PMI-1, which Hydra (the launcher of MPICH, MVAPICH and Intel MPI) and Flux serve. Each
 * message is a line, "cmd=NAME key=value". Flux's RFC 13 defines the protocol on the socket PMI_FD; PMI_PORT
 * and the exit status of an abort are Hydra's additions. */
#include "pmi/kvs/kvs.h"

#include "base/message.h"
#include "base/secret.h"
#include "base/settings.h"
#include "pmi/protocol/mapping.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static char *kvs_name;

static bool send_line(const char *command)
{
    char line[VB_KVS_COMMAND_MAX + 1];

    snprintf(line, sizeof line, "%s\n", command);
    return vb_kvs_send_text(line);
}

static bool put(const char *key, const char *value)
{
    return vb_kvs_ask("cmd=put kvsname=%s key=%s value=%s", kvs_name, key, value);
}

static bool get(const char *key)
{
    return vb_kvs_ask("cmd=get kvsname=%s key=%s", kvs_name, key);
}

static const struct vb_kvs_protocol protocol = {
    .server_name = "the launcher's PMI-1 server",
    .separator = ' ',
    .fence_request = "cmd=barrier_in",
    .fence_response = "barrier_out",
    .send = send_line,
    .receive = vb_kvs_receive_line,
    .put = put,
    .get = get,
};

/* Returns the socket, or -1 with errno set. */
static int connect_to(const struct addrinfo *address)
{
    int file = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (file < 0 || TEMP_FAILURE_RETRY(connect(file, address->ai_addr, address->ai_addrlen)) == 0)
        return file;
    int error = errno;
    close(file);
    errno = error;
    return -1;
}

static vb_status dial(const char *host_and_port)
{
    const char *colon = strrchr(host_and_port, ':');
    struct addrinfo *addresses;
    char host[NI_MAXHOST];

    if (!colon)
        return vb_fail(VB_ERR_OTHER, "PMI_PORT is \"%s\", which is not HOST:PORT", host_and_port);
    snprintf(host, sizeof host, "%.*s", (int)(colon - host_and_port), host_and_port);
    int error = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error)
        return vb_fail(VB_ERR_OTHER, "cannot look up PMI_PORT, %s: %s", host_and_port, gai_strerror(error));
    vb_kvs.socket = -1;
    for (const struct addrinfo *address = addresses; address && vb_kvs.socket < 0; address = address->ai_next)
        vb_kvs.socket = connect_to(address);
    error = errno;
    freeaddrinfo(addresses);
    if (vb_kvs.socket < 0)
        return vb_fail(VB_ERR_OTHER,
                       "the launcher does not answer at PMI_PORT, %s: %s. To run this process on its own, "
                       "set VERBENA_SINGLETON=yes",
                       host_and_port, strerror(error));
    return VB_OK;
}

/* The server follows its reply with three lines, "cmd=set NAME=NUMBER", for size, rank and debug. */
static vb_status connect_by_port(struct vb_job *job)
{
    vb_status status = dial(vb_foreign_variable("PMI_PORT"));

    if (status != VB_OK)
        return status;
    if (!vb_kvs_ask("cmd=initack pmiid=%d", (int)vb_pmi_environment_number("PMI_ID")))
        return vb_kvs_fail("accept PMI_ID");
    for (int line = 0; line < 3; line++) {
        if (!vb_kvs_receive_line())
            return vb_kvs_fail("give this process its rank");
        job->size |= vb_kvs_number("size");
        job->self.rank |= vb_kvs_number("rank");
    }
    return job->self.rank < job->size ? VB_OK : vb_kvs_fail("give this process its rank");
}

static vb_status connect_by_descriptor(struct vb_job *job)
{
    int64_t rank = vb_pmi_environment_number("PMI_RANK"), size = vb_pmi_environment_number("PMI_SIZE");

    if (rank < 0 || rank >= size || size > INT32_MAX)
        return vb_fail(VB_ERR_OTHER, "PMI_FD is set, but PMI_RANK and PMI_SIZE give no rank of a job. To run "
                                     "this process on its own, set VERBENA_SINGLETON=yes");
    job->self.rank = (uint32_t)rank;
    job->size = (uint32_t)size;
    return vb_kvs_use_inherited_socket();
}

static vb_status start(struct vb_job *job)
{
    if (!vb_kvs_ask("cmd=init pmi_version=1 pmi_subversion=1") || !vb_kvs_ask("cmd=get_maxes"))
        return vb_kvs_fail("start");
    vb_kvs.value_max = vb_kvs_number("vallen_max");
    if (vb_min(vb_kvs_number("keylen_max"), vb_kvs.value_max) < VB_KVS_KEY_MAX)
        return vb_kvs_fail("offer keys and values of 32 characters");
    if (!vb_kvs_ask("cmd=get_my_kvsname"))
        return vb_kvs_fail("name the job");
    kvs_name = vb_kvs_field("kvsname");
    job->app_number = vb_kvs_ask("cmd=get_appnum") ? vb_kvs_number("appnum") : 0;
    job->universe_size = vb_kvs_ask("cmd=get_universe_size") ? vb_kvs_number("size") : 0;
    return VB_OK;
}

/* A server gives no mapping, or an empty one, if it would not fit a value. */
static bool read_servers_mapping(uint32_t size)
{
    if (!get("PMI_process_mapping"))
        return false;
    char *mapping = vb_kvs_field("value");
    bool mapped = vb_mapping_parse(mapping, vb_pmi.nodes, size);

    free(mapping);
    return mapped;
}

static bool get_word(const char *name, uint32_t rank, uint64_t *word)
{
    struct vb_writer bytes = {0};
    bool found = vb_kvs_get(name, rank, &bytes) && bytes.length == sizeof *word;

    if (found)
        memcpy(word, bytes.bytes, sizeof *word);
    free(bytes.bytes);
    return found;
}

/* Only rank 0 reads every rank's host, so that the job makes O(N) requests and not O(N^2). */
static bool publish_mapping(uint32_t size)
{
    uint64_t *hosts = vb_allocate_or_die(size * sizeof *hosts, "the ranks' hosts");
    uint32_t host_count = 0, rank = 0;

    for (; rank < size && get_word("host", rank, &hosts[host_count]); rank++) {
        uint32_t node = 0;

        while (hosts[node] != hosts[host_count])
            node++;
        host_count += node == host_count;
        vb_pmi.nodes[rank] = node;
    }
    free(hosts);
    if (rank < size)
        return false;
    char *mapping = vb_mapping_describe(vb_pmi.nodes, size, 0);
    bool stored = vb_kvs_put("map", mapping, strlen(mapping));
    free(mapping);
    return stored;
}

static vb_status map_by_host_names(const struct vb_job *job)
{
    struct vb_writer mapping = {0};

    if (job->self.rank == 0 && !publish_mapping(job->size))
        return vb_kvs_fail("exchange the ranks' hosts");
    vb_status status = vb_kvs_fence();
    if (status != VB_OK)
        return status;
    bool mapped = vb_kvs_get("map", 0, &mapping);
    vb_write_raw(&mapping, "", 1);
    mapped = mapped && vb_mapping_parse((const char *)mapping.bytes, vb_pmi.nodes, job->size);
    free(mapping.bytes);
    return mapped ? VB_OK : vb_kvs_fail("say which node each rank is on");
}

/* Jobs that connect must have different ids, and the name of the KVS may be made of no more than a process
 * id. So rank 0 draws the id. */
static vb_status agree_on_id_and_nodes(struct vb_job *job)
{
    uint64_t host = vb_hash_string(job->host);

    vb_pmi.nodes = vb_allocate_or_die(job->size * sizeof *vb_pmi.nodes, "the job's map of nodes");
    bool mapped = read_servers_mapping(job->size);
    vb_random_bytes(&job->self.job, sizeof job->self.job);
    if ((job->self.rank == 0 && !vb_kvs_put("job", &job->self.job, sizeof job->self.job)) ||
        (!mapped && !vb_kvs_put("host", &host, sizeof host)))
        return vb_kvs_fail("store a value");
    vb_status status = vb_kvs_fence();
    if (status != VB_OK)
        return status;
    if (!get_word("job", 0, &job->self.job))
        return vb_kvs_fail("give the job's id");
    return mapped ? VB_OK : map_by_host_names(job);
}

static vb_status join(void)
{
    struct vb_job *job = &vb_pmi.job;

    vb_kvs.protocol = &protocol;
    vb_status status = vb_foreign_variable("PMI_FD") ? connect_by_descriptor(job) : connect_by_port(job);
    if (status == VB_OK)
        status = start(job);
    return status == VB_OK ? agree_on_id_and_nodes(job) : status;
}

/* This cannot wait for the exit. If a rank called _exit or exec after MPI_Finalize, Hydra would kill the
 * others in whatever they still do, and report success. */
static void leave(void)
{
    vb_kvs_leave("cmd=finalize");
}

static bool has_unread_output(int descriptor)
{
    struct stat file;
    int unread;

    return fstat(descriptor, &file) == 0 && S_ISFIFO(file.st_mode) &&
           ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0;
}

/* Hydra drops what is still in the ranks' pipes when it hears of an abort, which is often the reason for it.
 */
static void await_reading_of_output(void)
{
    enum { MILLISECONDS_MAX = 500 };

    for (int waited = 0;
         waited < MILLISECONDS_MAX && (has_unread_output(STDOUT_FILENO) || has_unread_output(STDERR_FILENO));
         waited++)
        poll(NULL, 0, 1);
}

/* The launcher answers by killing the job. If this process exited first, Hydra would report a crash. */
static void abort_job(int exit_status)
{
    char line[64];

    await_reading_of_output();
    snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", exit_status);
    if (vb_kvs_send_text(line))
        for (;;)
            pause();
}

const struct vb_pmi_client vb_pmi1 = {
    .join = join,
    .leave = leave,
    .leaves_in_mpi_finalize = true,
    .abort = abort_job,
    .modex_put = vb_kvs_modex_put,
    .modex_try_get = vb_kvs_modex_try_get,
    .fence_start = vb_kvs_fence_start,
    .fence_test = vb_kvs_fence_test,
};
