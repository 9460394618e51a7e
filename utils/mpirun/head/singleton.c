/* Serves the singleton that has started this mpirun in order to spawn (pmi/protocol/singleton.h). It is job
 * 0, with one rank and no daemon, so that the rules for spawning and for connected jobs apply to it too. */
#include "mpirun/head/head.h"

#include "mpirun/job/placement.h"
#include "pmi/protocol/singleton.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* How long disconnected jobs get to finish once the singleton has failed, since they may be just about to. It
 * is less than the second for which MPI_Abort waits. */
enum { FINISH_MILLISECONDS = 500 };

static struct {
    struct head_job *job; /* NULL if a user has started mpirun */
    pid_t pid;
    bool is_leaving, has_failed;
    bool must_exit; /* a job that it is connected to has failed */
} singleton;

/* Sends and frees the message. The singleton has a thread that reads, and only one short message is due for
 * each of its waiting threads, so the socket always has room. */
static void send_message(struct vb_writer *message)
{
    uint32_t length = (uint32_t)message->length;
    struct iovec parts[] = {{&length, sizeof length}, {message->bytes, length}};

    sendmsg(STDIN_FILENO, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
    free(message->bytes);
}

static void send_number(enum vb_singleton_reply kind, uint32_t number)
{
    struct vb_writer message = {0};

    vb_write_number(&message, kind);
    vb_write_number(&message, number);
    send_message(&message);
}

void singleton_answer(struct vb_writer *answer)
{
    struct vb_writer message = {0};

    vb_write_number(&message, VB_SINGLETON_ANSWER);
    vb_write_raw(&message, answer->bytes, answer->length);
    free(answer->bytes);
    send_message(&message);
}

bool job_is_singleton(const struct head_job *job)
{
    return job == singleton.job;
}

static bool is_connected(void)
{
    connections_mark(singleton.job);
    vb_list_for_each (link, &head.jobs)
        if (job_of(link)->marked && !job_is_singleton(job_of(link)))
            return true;
    return false;
}

bool singleton_may_spawn(void)
{
    return singleton.job && !singleton.is_leaving && !singleton.has_failed && !head.signal;
}

void singleton_note_failure(void)
{
    singleton.must_exit = singleton.job && !singleton.has_failed && is_connected();
}

void singleton_finish(void)
{
    if (singleton.must_exit)
        send_number(VB_SINGLETON_EXIT, (uint32_t)head.exit_status);
}

static void end_spawned_jobs(EVENT_PARAMETERS)
{
    if (!head.ending)
        head_end(
            EXIT_FAILURE,
            format_string("process %d has failed, been killed or exited without calling MPI_Finalize, so "
                          "the jobs that it spawned have been ended",
                          singleton.pid));
}

static void on_end(struct bufferevent *link, VB_UNUSED short what, VB_UNUSED void *argument)
{
    bufferevent_disable(link, EV_READ);
    singleton.has_failed = true;
    loop_after(is_connected() ? 0 : FINISH_MILLISECONDS, end_spawned_jobs, NULL);
    jobs_update();
}

/* VERBENA_SINGLETON may be why the parent is one, and must not make singletons of its children. */
static void read_description(struct vb_reader *message)
{
    uint64_t low = vb_read_number(message), high = vb_read_number(message);
    struct strings variables = strings_read(message), *environment = &singleton.job->spec.environment;

    singleton.job->mpi_id = high << 32 | low;
    strings_free(environment);
    for (size_t i = 0; i < variables.count; i++)
        if (launch_passes_variable(variables.items[i]))
            strings_add(environment, variables.items[i]);
    variable_put(environment, "VERBENA_SINGLETON=no");
    strings_free(&variables);
}

static void handle_message(struct vb_reader *message)
{
    enum vb_singleton_message kind = vb_read_number(message);

    if (kind == VB_SINGLETON_DESCRIBE) {
        read_description(message);
    } else if (kind == VB_SINGLETON_REQUEST) {
        struct requester requester = {SINGLETON, vb_read_number(message)};

        requests_serve(singleton.job, 0, message, requester);
    } else {
        singleton.is_leaving = true;
        jobs_update();
    }
}

static void on_input(struct bufferevent *link, VB_UNUSED void *argument)
{
    struct evbuffer *input = bufferevent_get_input(link);
    uint32_t length;

    while (evbuffer_copyout(input, &length, sizeof length) == sizeof length &&
           evbuffer_get_length(input) - sizeof length >= length) {
        evbuffer_drain(input, sizeof length);
        struct vb_reader message = vb_reader_of(evbuffer_pullup(input, length), length);
        handle_message(&message);
        evbuffer_drain(input, length);
    }
}

/* MPI_UNIVERSE_SIZE is wanted before there is a daemon to count this machine's cores. */
static uint32_t count_slots(void)
{
    for (size_t i = 0; i < head.options->hosts.count; i++) {
        struct host *host = head.options->hosts.items[i];

        if (host->slots == 0 && is_this_machine(host->name)) {
            hwloc_topology_t topology = load_own_topology();

            host->slots = resources_of(topology).count[LEVEL_CORE];
            hwloc_topology_destroy(topology);
        }
    }
    return (uint32_t)vb_min(place_count_slots(), RANKS_MAX);
}

void singleton_adopt(struct job_spec *spec)
{
    struct bufferevent *link = loop_buffer(STDIN_FILENO);
    struct head_job *job = singleton.job = allocate(1, sizeof *job);

    *job = (struct head_job){.spec = *spec, .ranks = allocate(1, sizeof *job->ranks), .launched = true};
    *spec = (struct job_spec){0};
    job->spec.id = head.job_count++;
    vb_list_append(&head.jobs, &job->link);
    singleton.pid = getppid();
    bufferevent_setcb(link, on_input, NULL, on_end, NULL);
    bufferevent_enable(link, EV_READ);
    send_number(VB_SINGLETON_READY, count_slots());
}

void singleton_close_inherited_files(void)
{
    DIR *files = opendir("/proc/self/fd");

    if (!files)
        return;
    for (const struct dirent *entry; (entry = readdir(files));) {
        int file = (int)strtol(entry->d_name, NULL, 10);

        if (file > STDERR_FILENO && file != dirfd(files))
            close(file);
    }
    closedir(files);
}
