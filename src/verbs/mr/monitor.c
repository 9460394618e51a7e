/* The memory monitor's thread, and its use of userfaultfd.
 *
 * Mappings are registered with userfaultfd in write-protect mode. No page is ever protected, so there are no
 * faults, only events. A thread that unmaps monitored memory sleeps in the kernel until the event has been
 * read, and may hold malloc's lock meanwhile. So the monitor's thread must not allocate or free: it only logs
 * the events, in a fixed array. */
#include "verbs/mr/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/debug/valgrind.h"
#include "base/thread.h"

enum { LOG_MAX = 256, TRIES_MAX = 100 };

/* The delay keeps a program that unmaps all the time from waking a further thread each time. */
enum { SIGNAL_DELAY_MILLISECONDS = 100 };

/* A mapping of the wrong kind is remembered, since finding it takes longer than copying a message. No event
 * tells when it goes, so that lasts only for a time. */
enum { REFUSALS_MAX = 16, REFUSAL_TIME = VB_SECOND };

struct range {
    uintptr_t start, end;
};

/* There is one for the process, because a mapping can be registered with only one userfaultfd, and because
 * the fork handler takes no argument. */
static struct {
    bool is_running;
    const char *obstacle; /* NULL unless it has failed to start */
    int events, stop;
    atomic_int signal_fd;
    pthread_t thread;
    pthread_mutex_t lock; /* held from before an event is read until it is in the log */
    struct range log[LOG_MAX];
    unsigned logged;
    /* Raised before an event is read and before a mapping is subscribed to. So whoever finds by `probe` that
     * either has happened also finds this raised. */
    atomic_uint changes;
    unsigned changes_collected;
    bool saw_pending; /* the self-test's result */
    struct refusal {
        struct range mapping;
        uint64_t until;
    } refusals[REFUSALS_MAX];
    unsigned refusal_count;
} monitor = {.signal_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};

/* Asks the kernel about a range. UFFDIO_CONTINUE is meant for shared memory, so on private memory it always
 * fails, without touching a page. Its errno tells which of the kernel's checks failed:
 *
 * EAGAIN  An event has yet to be read. One thread can map an address again while the thread that unmapped it
 *         still waits for that.
 * ENOENT  The range does not lie within one monitored mapping.
 * EINVAL  It does, or it is empty. */
static int probe(struct range range)
{
    struct uffdio_continue request = {.range = {range.start, range.end - range.start}};

    return ioctl(monitor.events, UFFDIO_CONTINUE, &request) == 0 ? 0 : errno;
}

/* As `probe`, for a range that may span several mappings. */
static int probe_mappings(struct range range)
{
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t middle = range.start + ((range.end - range.start) / 2 & -page);
    int error = probe(range);

    if (error != ENOENT || middle == range.start)
        return error;
    error = probe_mappings((struct range){range.start, middle});
    return error == EINVAL ? probe_mappings((struct range){middle, range.end}) : error;
}

static bool event_is_pending(void)
{
    return probe((struct range){0}) == EAGAIN;
}

/* When the log is full, its last entry grows to cover the rest. */
static void log_range(uintptr_t start, uintptr_t end)
{
    struct range *last = &monitor.log[LOG_MAX - 1];

    if (monitor.logged < LOG_MAX)
        monitor.log[monitor.logged++] = (struct range){start, end};
    else
        *last = (struct range){vb_min(last->start, start), vb_max(last->end, end)};
}

/* mremap's destination is logged too. It may be a hole left by shmdt, which sends no event. The mapping stays
 * monitored there, so `probe` would not reveal that a cached MR for those addresses is stale. */
static void log_event(const struct uffd_msg *message)
{
    if (message->event == UFFD_EVENT_REMAP) {
        log_range(message->arg.remap.from, message->arg.remap.from + message->arg.remap.len);
        log_range(message->arg.remap.to, message->arg.remap.to + message->arg.remap.len);
    } else {
        log_range(message->arg.remove.start, message->arg.remove.end);
    }
}

static void log_events(void)
{
    struct uffd_msg message;

    pthread_mutex_lock(&monitor.lock);
    monitor.changes++;
    monitor.saw_pending = monitor.saw_pending || event_is_pending();
    while (read(monitor.events, &message, sizeof message) == sizeof message)
        log_event(&message);
    pthread_mutex_unlock(&monitor.lock);
}

static void *read_events(void *unused VB_UNUSED)
{
    struct pollfd sources[] = {{.fd = monitor.events, .events = POLLIN},
                               {.fd = monitor.stop, .events = POLLIN}};
    uint64_t signal_due = 0;

    while (poll(sources, vb_length_of(sources), signal_due ? SIGNAL_DELAY_MILLISECONDS : -1) < 0 ||
           !sources[1].revents) {
        uint64_t now = vb_nanoseconds();

        log_events();
        if (!signal_due) {
            signal_due = now + (uint64_t)SIGNAL_DELAY_MILLISECONDS * VB_MILLISECOND;
        } else if (now >= signal_due) {
            eventfd_write(monitor.signal_fd, 1);
            signal_due = 0;
        }
    }
    /* Closing ends all monitoring. This thread's stack may be monitored, and unmapping it would otherwise
     * wait for an event that nobody reads. */
    close(monitor.events);
    return NULL;
}

static bool subscribe(struct range range)
{
    struct uffdio_register request = {.range = {range.start, range.end - range.start},
                                      .mode = UFFDIO_REGISTER_MODE_WP};

    monitor.changes++;
    return ioctl(monitor.events, UFFDIO_REGISTER, &request) == 0;
}

/* `probe` rests on the order of the kernel's checks, which nothing promises. Returns an obstacle or NULL. */
static const char *test_kernel(void)
{
    size_t size = (size_t)getpagesize();
    char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED)
        return "the process is out of memory";
    struct range range = {(uintptr_t)page, (uintptr_t)page + size};
    int before = probe(range);
    bool subscribed = subscribe(range);
    int after = probe(range);
    munmap(page, size);
    pthread_mutex_lock(&monitor.lock);
    bool saw_event = monitor.saw_pending && monitor.logged == 1 && !event_is_pending();
    monitor.logged = 0;
    pthread_mutex_unlock(&monitor.lock);
    if (!subscribed)
        return "this kernel's userfaultfd has no write-protect mode; arm64 has it from Linux 6.10";
    return before == ENOENT && after == EINVAL && saw_event
               ? NULL
               : "this kernel's userfaultfd does not tell which memory it monitors; Linux 5.13 does";
}

/* A child that kept the descriptor would keep the parent's memory monitored after the monitor's thread has
 * ended. */
static void forget_in_child(void)
{
    if (monitor.is_running) {
        close(monitor.events);
        close(monitor.stop);
    }
    monitor.is_running = false;
    monitor.obstacle = "the process is a fork of one that used it";
}

/* Returns an obstacle or NULL. */
static const char *start(void)
{
    struct uffdio_api api = {
        .api = UFFD_API,
        .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP,
    };

    if (RUNNING_ON_VALGRIND)
        return "valgrind does not support userfaultfd";
    monitor.events = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
    if (monitor.events < 0)
        return errno == EINVAL ? "this kernel's userfaultfd is older than that of Linux 5.13"
                               : "the userfaultfd system call is denied, as by a container's seccomp profile";
    monitor.stop = eventfd(0, EFD_CLOEXEC);
    monitor.is_running = monitor.stop >= 0 && ioctl(monitor.events, UFFDIO_API, &api) == 0 &&
                         pthread_atfork(NULL, NULL, forget_in_child) == 0 &&
                         vb_thread_start(&monitor.thread, "verbena-unmap", read_events, NULL) == 0;
    if (monitor.is_running)
        return test_kernel();
    if (monitor.stop >= 0)
        close(monitor.stop);
    close(monitor.events);
    return "the thread that reads userfaultfd could not be started";
}

const char *vb_memory_monitor_obstacle(void)
{
    if (!monitor.is_running && !monitor.obstacle && (monitor.obstacle = start()))
        vb_memory_monitor_stop();
    return monitor.obstacle;
}

void vb_memory_monitor_signal_on(int fd)
{
    monitor.signal_fd = fd;
}

void vb_memory_monitor_stop(void)
{
    monitor.signal_fd = -1;
    if (!monitor.is_running)
        return;
    eventfd_write(monitor.stop, 1);
    pthread_join(monitor.thread, NULL);
    close(monitor.stop);
    monitor.is_running = false;
    monitor.logged = monitor.refusal_count = 0;
}

/* A line of /proc/self/maps is "START-END PERMISSIONS OFFSET DEVICE INODE NAME". */
static bool parse_mapping(const char *line, struct range *range)
{
    char *rest;

    range->start = strtoull(line, &rest, 16);
    range->end = strtoull(rest + 1, &rest, 16);
    bool is_private = rest[4] == 'p';
    for (int field = 0; rest && field < 3; field++)
        rest = strchr(rest + 1, ' ');
    return is_private && rest && strtoull(rest, NULL, 10) == 0;
}

static bool was_refused(struct range range)
{
    uint64_t now = vb_nanoseconds();

    for (unsigned i = 0; i < vb_min(monitor.refusal_count, REFUSALS_MAX); i++) {
        const struct refusal *refusal = &monitor.refusals[i];

        if (range.start < refusal->mapping.end && refusal->mapping.start < range.end && now < refusal->until)
            return true;
    }
    return false;
}

/* Whole mappings are monitored. Registering a part would split one in two, and mremap fails across a split.
 */
static bool subscribe_mappings(struct range range, vb_unmap_handler *on_unmap, void *context)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;

    if (!maps)
        return false;
    while (range.start < range.end && getline(&line, &capacity, maps) > 0) {
        struct range mapping;
        bool anonymous = parse_mapping(line, &mapping);

        if (mapping.end <= range.start)
            continue;
        if (mapping.start > range.start)
            break;
        if (anonymous && probe(mapping) != EINVAL)
            on_unmap(context, mapping.start, mapping.end);
        if (!anonymous || !subscribe(mapping)) {
            monitor.refusals[monitor.refusal_count++ % REFUSALS_MAX] =
                (struct refusal){mapping, vb_nanoseconds() + REFUSAL_TIME};
            break;
        }
        range.start = mapping.end;
    }
    free(line);
    fclose(maps);
    return range.start >= range.end;
}

bool vb_memory_monitor_add(const void *start, const void *end, vb_unmap_handler *on_unmap, void *context)
{
    struct range range = {(uintptr_t)start, (uintptr_t)end};

    if (vb_memory_monitor_obstacle())
        return false;
    return probe(range) == EINVAL || (!was_refused(range) && subscribe_mappings(range, on_unmap, context));
}

bool vb_memory_monitor_collect(const void *start, const void *end, vb_unmap_handler *on_unmap, void *context)
{
    struct range log[LOG_MAX], checked = {(uintptr_t)start, (uintptr_t)end};
    int tries = 0, error;

    if (!monitor.is_running)
        return true;
    while ((error = probe_mappings(checked)) == EAGAIN && ++tries < TRIES_MAX)
        sched_yield();
    if (error != EINVAL && error != EAGAIN)
        on_unmap(context, checked.start, checked.end);
    /* `on_unmap` frees memory, which may raise an event, so it runs without the lock. */
    pthread_mutex_lock(&monitor.lock);
    unsigned count = monitor.logged;
    memcpy(log, monitor.log, count * sizeof *log);
    monitor.logged = 0;
    monitor.changes_collected = monitor.changes;
    pthread_mutex_unlock(&monitor.lock);
    for (unsigned i = 0; i < count; i++)
        on_unmap(context, log[i].start, log[i].end);
    return tries < TRIES_MAX;
}

unsigned vb_memory_monitor_checkpoint(void)
{
    return monitor.changes_collected;
}

bool vb_memory_monitor_is_unchanged(unsigned checkpoint, const void *start, const void *end)
{
    return monitor.changes == checkpoint &&
           probe_mappings((struct range){(uintptr_t)start, (uintptr_t)end}) == EINVAL &&
           monitor.changes == checkpoint;
}
