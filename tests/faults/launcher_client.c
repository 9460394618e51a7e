/* A rank that uses only the library's process-manager layer, to test the promises of pmi/deaths.h. Each
 * argument is a step, RANK:ACTION=VALUE, or ACTION=VALUE for all ranks. After its steps a rank passes the
 * fence and prints its log. The arguments after "spawn" are the steps of the spawned job. */
#include "pmi/attach.h"
#include "pmi/deaths.h"
#include "pmi/pmi.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { RANKS_MAX = 1024 };

static struct vb_job job;
static pid_t pids[RANKS_MAX];

static void check(bool is_true, const char *what)
{
    if (is_true)
        return;
    fprintf(stderr, "rank %u: %s: %s\n", job.self.rank, what, vb_failure_text());
    vb_pmi_abort(99);
}

static bool has_address(uint32_t rank)
{
    struct vb_modex_value value;

    vb_pmi_modex_poll();
    if (vb_pmi_modex_try_get(rank, &value) != VB_OK || value.length == 0)
        return false;
    memcpy(&pids[rank], value.bytes, sizeof *pids);
    return true;
}

/* The address of such a rank is no longer fetched. */
static bool is_logged(uint32_t rank)
{
    for (uint32_t i = 0; i < vb_pmi_death_count(); i++)
        if (vb_process_equal(vb_pmi_death(i), (struct vb_process){job.self.job, rank}))
            return true;
    return false;
}

/* Only a process that has not exited has an executable. */
static bool runs(pid_t pid)
{
    char path[64], target[8];

    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return readlink(path, target, sizeof target) > 0;
}

static void await_deaths(uint32_t count)
{
    for (uint32_t seen = 0; seen < count; seen++) {
        while (vb_pmi_death_count() <= seen)
            usleep(200);
        struct vb_process dead = vb_pmi_death(seen);
        check(dead.job != job.self.job || !pids[dead.rank] || !runs(pids[dead.rank]), "a logged rank runs");
    }
}

static void kill_process(struct vb_process process, bool accuses)
{
    static const char *const fates[] = {"dead", "left", "unknown"};
    enum vb_pmi_fate fate = (accuses ? vb_pmi_accuse : vb_pmi_kill)(process, "it is a test");

    printf("fate %u of %u: %s\n", job.self.rank, process.rank, fates[fate]);
    await_deaths(vb_pmi_death_count());
}

static void pass_fence(void)
{
    static bool passed;

    if (!passed)
        check(!vb_pmi_fence_may_expire() && vb_pmi_fence_start() == VB_OK, "the fence");
    for (; !passed; usleep(500))
        check(vb_pmi_fence_test(&passed) == VB_OK, "the fence");
}

/* The value of a step that is for this rank and has that action, or NULL. */
static const char *value_of(const char *step, uint32_t rank, const char *action)
{
    char *rest;
    unsigned long named = strtoul(step, &rest, 10);
    size_t length = strlen(action);

    if (rest != step && (named != rank || *rest++ != ':'))
        return NULL;
    return strncmp(rest, action, length) == 0 ? rest + length + (rest[length] == '=') : NULL;
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

static void print_lines(uint32_t count)
{
    for (uint32_t line = 0; line < count; line++, usleep(200))
        printf("line %u %u\n", job.self.rank, line);
}

/* For a rank of srun's, which dies with it. */
static void kill_daemon(void)
{
    vb_attach_forward_quit(SIGKILL);
    pause();
}

/* For a rank of srun's: connects to its own daemon a second time, sends nothing, and waits to be dropped. */
static void connect_idly(void)
{
    int idle = socket(AF_UNIX, SOCK_SEQPACKET, 0);

    for (int file = 0; file < 256; file++) {
        struct sockaddr_un address = {0};
        socklen_t length = sizeof address;

        if (getpeername(file, (void *)&address, &length) == 0 && address.sun_family == AF_UNIX &&
            strncmp(address.sun_path + 1, "verbena.", 8) == 0) {
            check(connect(idle, (void *)&address, length) == 0 && read(idle, &(char){0}, 1) == 0, "idling");
            return;
        }
    }
    check(false, "there is no connection to the daemon");
}

#ifdef IGNORES_LOG
/* With --wrap, this makes the client join as a release without fault tolerance does. */
vb_status __wrap_vb_pmi_deaths_start(void);
vb_status __wrap_vb_pmi_deaths_start(void)
{
    return VB_OK;
}
enum { NEEDS_LOG = false };
#else
enum { NEEDS_LOG = true };
#endif

static void take_step(char *program, char **step)
{
    uint32_t rank = job.self.rank;
    const char *value;

    if (value_of(*step, rank, "ready"))
        printf("ready %u %d\n", rank, getpid());
    for (uint32_t peer = 0; value_of(*step, rank, "meet") && peer < job.size; peer++)
        while (!has_address(peer) && !is_logged(peer))
            usleep(500);
    for (value = value_of(*step, rank, "fetch"); value && !has_address(number(value));)
        usleep(500);
    if ((value = value_of(*step, rank, "try")))
        has_address(number(value));
    for (value = value_of(*step, rank, "file"); value && access(value, F_OK) != 0;)
        usleep(2000);
    if ((value = value_of(*step, rank, "print")))
        print_lines(number(value));
    if ((value = value_of(*step, rank, "signal")))
        raise((int)number(value));
    if (value_of(*step, rank, "daemon"))
        kill_daemon();
    if ((value = value_of(*step, rank, "exit")))
        exit((int)number(value));
    if ((value = value_of(*step, rank, "abort")))
        vb_pmi_abort((int)number(value));
    if ((value = value_of(*step, rank, "await")))
        await_deaths(number(value));
    if ((value = value_of(*step, rank, "kill")))
        kill_process((struct vb_process){job.self.job, number(value)}, false);
    if ((value = value_of(*step, rank, "accuse")))
        kill_process((struct vb_process){job.self.job, number(value)}, true);
    if (value_of(*step, rank, "idle"))
        connect_idly();
    if (value_of(*step, rank, "stranger"))
        kill_process((struct vb_process){job.self.job + 1, 0}, false);
    if (value_of(*step, rank, "fence"))
        pass_fence();
    if (value_of(*step, rank, "finalize"))
        vb_pmi_finalize(true);
    if (value_of(*step, rank, "host"))
        printf("host %s\n", job.host);
    if ((value = value_of(*step, rank, "spawn"))) {
        struct vb_spawn_program spawned = {.command = program, .arguments = step + 1, .count = number(value)};
        check(vb_pmi_spawn(&spawned, 1, "port", &(uint64_t){0}) == VB_OK, "spawning");
    }
}

static void exit_if_early(char **steps)
{
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("SLURM_PROCID"), *value;

    for (; rank && *steps; steps++)
        if ((value = value_of(*steps, number(rank), "early")))
            exit((int)number(value));
}

int main(VB_UNUSED int argc, char **argv)
{
    pid_t pid = getpid();

    setvbuf(stdout, NULL, _IOLBF, 0);
    exit_if_early(argv + 1);
    check(vb_pmi_init(&job) == VB_OK && vb_pmi_modex_put(&pid, sizeof pid) == VB_OK, "starting");
    check(job.outlives_ranks == NEEDS_LOG && job.size <= RANKS_MAX, "the job is not fault-tolerant");
    for (char **step = argv + 1; *step && !strstr(step[-1], ":spawn"); step++)
        take_step(*argv, step);
    pass_fence();
    printf("%s %u:", vb_pmi_parent_port() ? "child" : "log", job.self.rank);
    for (uint32_t i = 0; i < vb_pmi_death_count(); i++)
        printf(" %u", vb_pmi_death(i).rank);
    printf("\n");
    vb_pmi_finalize(true);
    return 0;
}
