/* Physical memory: a memfd for each allocation, which other processes and the adapter model map too. It stays
 * charged to the process that made it until the last importer has let go. */
#include "model.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MAGIC = 0x6261636b, JUNK = 0xa5, JUNK_BYTES = 64 << 10 };

/* Those that this process has freed, but that others still have open. */
static struct backing *lingering;
static uint64_t in_use[LOCATIONS], last_serial;

/* A real allocation takes no descriptor, so the model's are not held to the soft limit. */
static int memfd_of_size(const char *name, size_t bytes)
{
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    struct rlimit limit;
    if (descriptor < 0 && errno == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
        descriptor = memfd_create(name, MFD_CLOEXEC);
    }
    if (descriptor < 0 || ftruncate(descriptor, (off_t)bytes) != 0)
        stop("the model cannot make a memfd of %zu bytes: %m", bytes);
    return descriptor;
}

int memfd_holding(const char *name, const void *contents, size_t bytes)
{
    int descriptor = memfd_of_size(name, bytes);
    if (pwrite(descriptor, contents, bytes, 0) != (ssize_t)bytes)
        stop("the model cannot write to a memfd: %m");
    return descriptor;
}

static struct backing *open_backing(int descriptor, size_t bytes)
{
    struct backing *backing = allocate(sizeof *backing);
    char *file = map_or_stop(NULL, getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    *backing = (struct backing){
        .header = (void *)file, .bytes = file + getpagesize(), .descriptor = descriptor, .users = 1};
    return backing;
}

static void charge(int location, int64_t bytes)
{
    in_use[location] += bytes;
    count(location == ON_HOST ? COUNT_pinned_bytes : COUNT_device_bytes, bytes);
}

static void close_backing(struct backing *backing)
{
    if (!backing->imported)
        charge(backing->header->location, -(int64_t)backing->header->bytes);
    munmap(backing->header, getpagesize() + backing->header->bytes);
    free(backing);
}

static void close_unused(void)
{
    for (struct backing **link = &lingering, *backing; (backing = *link);) {
        if (backing->header->importers) {
            link = &backing->next;
            continue;
        }
        *link = backing->next;
        close_backing(backing);
    }
}

uint64_t bytes_in_use(int gpu)
{
    close_unused();
    return in_use[gpu];
}

struct backing *backing_create(size_t bytes, int location)
{
    if (bytes > traits.memory - bytes_in_use(location))
        return NULL;
    struct backing *backing = open_backing(memfd_of_size("gpu-model", getpagesize() + bytes), bytes);
    *backing->header =
        (struct backing_header){MAGIC, ++last_serial, bytes, traits.node, getpid(), .location = location};
    memset(backing->bytes, JUNK, MIN(bytes, JUNK_BYTES));
    charge(location, (int64_t)bytes);
    return backing;
}

struct backing *backing_import(int descriptor)
{
    struct backing_header header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header || header.magic != MAGIC ||
        header.node != traits.node) {
        close(descriptor);
        return NULL;
    }
    struct backing *backing = open_backing(descriptor, header.bytes);
    backing->imported = true;
    backing->header->importers++;
    return backing;
}

void backing_release(struct backing *backing)
{
    if (--backing->users)
        return;
    close(backing->descriptor);
    if (backing->imported) {
        backing->header->importers--;
        close_backing(backing);
    } else {
        backing->next = lingering;
        lingering = backing;
    }
    close_unused();
}

void backing_map(const struct backing *backing, uint64_t address, size_t bytes)
{
    if (!backing->imported || traits.broken != BREAK_IPC) {
        map_or_stop((void *)address, bytes, PROT_NONE, MAP_FIXED | MAP_SHARED, backing->descriptor,
                    getpagesize());
        return;
    }
    /* Under that break an importer gets pages of its own, which hold none of the exporter's bytes. */
    map_or_stop(backing->bytes, bytes, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
                0);
}
