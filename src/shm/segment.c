/* Creates and maps shared segments. */
#include "shm/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/settings.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif

static void path_of(const struct vb_segment_name *name, char path[PATH_MAX])
{
    if (name->pid)
        snprintf(path, PATH_MAX, "/proc/%d/fd/%d", name->pid, name->descriptor);
    else
        snprintf(path, PATH_MAX, "%s/verbena-%016" PRIx64, vb_settings.shm_directory, name->identity);
}

static vb_status create_anonymous(struct vb_segment *segment)
{
    struct vb_segment_name *name = &segment->name;
    struct stat file;

    name->pid = getpid();
    name->descriptor = memfd_create("verbena", MFD_CLOEXEC);
    segment->attachable = name->descriptor >= 0;
    if (!segment->attachable || fchmod(name->descriptor, S_IRUSR | S_IWUSR) != 0 ||
        ftruncate(name->descriptor, (off_t)name->size) != 0 || fstat(name->descriptor, &file) != 0)
        return vb_fail(VB_ERR_NO_MEMORY, "cannot create %" PRIu64 " bytes of shared memory: %s", name->size,
                       strerror(errno));
    name->identity = file.st_ino;
    return VB_OK;
}

/* The space is claimed now, since a page that a full file system refuses later would raise SIGBUS. */
static vb_status create_file(struct vb_segment *segment)
{
    struct vb_segment_name *name = &segment->name;
    char path[PATH_MAX];

    if (getrandom(&name->identity, sizeof name->identity, 0) < 0)
        return vb_fail(VB_ERR_OTHER, "cannot get a random name for shared memory: %s", strerror(errno));
    path_of(name, path);
    name->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    segment->attachable = name->descriptor >= 0;
    int error = segment->attachable ? posix_fallocate(name->descriptor, 0, (off_t)name->size) : errno;
    if (error)
        return vb_fail(VB_ERR_NO_MEMORY,
                       "cannot put %" PRIu64 " bytes of shared memory in %s: %s. Make room there, or unset "
                       "VERBENA_SHM_DIRECTORY",
                       name->size, vb_settings.shm_directory, strerror(error));
    return VB_OK;
}

static vb_status map(struct vb_segment *segment, int descriptor)
{
    void *base = mmap(NULL, segment->name.size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

    if (base == MAP_FAILED)
        return vb_fail(VB_ERR_NO_MEMORY, "cannot map %" PRIu64 " bytes of shared memory: %s",
                       segment->name.size, strerror(errno));
    segment->base = base;
    return VB_OK;
}

vb_status vb_segment_create(size_t size, struct vb_segment *segment)
{
    bool in_file = vb_settings.shm_directory && *vb_settings.shm_directory;

    *segment = (struct vb_segment){.name.size = vb_max(size, 1)};
    vb_status status = in_file ? create_file(segment) : create_anonymous(segment);
    if (status == VB_OK)
        status = map(segment, segment->name.descriptor);
    if (status != VB_OK)
        vb_segment_seal(segment);
    return status;
}

/* A process id or a descriptor may have been reused, and must then not be opened. */
static int open_named(const struct vb_segment_name *name, const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return -1;
    if ((uint64_t)file.st_size != name->size || (name->pid && file.st_ino != name->identity)) {
        errno = ENOENT;
        return -1;
    }
    return open(path, O_RDWR | O_CLOEXEC);
}

vb_status vb_segment_attach(const struct vb_segment_name *name, struct vb_segment *segment)
{
    char path[PATH_MAX];

    path_of(name, path);
    *segment = (struct vb_segment){.name = *name};
    int descriptor = open_named(name, path);
    if (descriptor < 0)
        return vb_fail(VB_ERR_OTHER, "cannot open its shared memory at %s: %s. Either it has ended, or %s",
                       path, strerror(errno),
                       name->pid
                           ? "ranks may not see each other's processes: set VERBENA_SHM_DIRECTORY=/dev/shm"
                           : "ranks do not share VERBENA_SHM_DIRECTORY");
    vb_status status = map(segment, descriptor);
    close(descriptor);
    return status;
}

void vb_segment_populate(void *part, size_t length)
{
    size_t into_page = (uintptr_t)part % (size_t)getpagesize();

    madvise((char *)part - into_page, into_page + length, MADV_POPULATE_WRITE);
}

void vb_segment_seal(struct vb_segment *segment)
{
    char path[PATH_MAX];

    if (!segment->attachable)
        return;
    segment->attachable = false;
    close(segment->name.descriptor);
    if (!segment->name.pid) {
        path_of(&segment->name, path);
        unlink(path);
    }
}

void vb_segment_detach(struct vb_segment *segment)
{
    vb_segment_seal(segment);
    if (segment->base)
        munmap(segment->base, segment->name.size);
    segment->base = NULL;
}
