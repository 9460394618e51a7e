/* Creates and maps shared segments. */
#include "base/memory/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/list.h"
#include "base/memory/shm_files.h"
#include "base/memory/sysv_segment.h"
#include "base/message.h"
#include "base/settings.h"

#define ANONYMOUS_NAME "verbena"

/* A file that this process has made and not yet removed. */
struct own_file {
    struct vb_link link;
    uint64_t identity;
    pid_t owner; /* a forked child must leave it alone */
    char path[PATH_MAX];
};

static struct vb_list own_files;

static int (*open_outside)(const struct vb_segment_name *name); /* NULL in the launcher's namespaces */
static int32_t pid_outside;

void vb_segments_cross_namespaces(int (*opener)(const struct vb_segment_name *name), int32_t outer_pid)
{
    open_outside = opener;
    pid_outside = outer_pid;
}

static void path_of(const struct vb_segment_name *name, char path[PATH_MAX])
{
    if (name->pid)
        snprintf(path, PATH_MAX, "/proc/%d/fd/%d", name->pid, name->descriptor);
    else
        vb_shm_file_path(vb_settings.shm_directory, name->identity, path);
}

static vb_status create_anonymous(struct vb_segment *segment)
{
    struct vb_segment_name *name = &segment->name;
    struct stat file;

    name->pid = pid_outside ? pid_outside : getpid();
    name->descriptor = memfd_create(ANONYMOUS_NAME, MFD_CLOEXEC);
    segment->attachable = name->descriptor >= 0;
    if (!segment->attachable || fchmod(name->descriptor, S_IRUSR | S_IWUSR) != 0 ||
        ftruncate(name->descriptor, (off_t)name->size) != 0 || fstat(name->descriptor, &file) != 0)
        return vb_fail(VB_ERR_NO_MEMORY, "cannot create %" PRIu64 " bytes of shared memory: %s", name->size,
                       strerror(errno));
    name->identity = file.st_ino;
    return VB_OK;
}

static void remember_file(const struct vb_segment_name *name)
{
    struct own_file *file = vb_allocate_or_die(sizeof *file, "the name of a file of shared memory");

    file->identity = name->identity;
    file->owner = getpid();
    path_of(name, file->path);
    vb_list_append(&own_files, &file->link);
}

static void remove_file(const struct vb_segment_name *name)
{
    vb_list_for_each (link, &own_files) {
        struct own_file *file = vb_container_of(link, struct own_file, link);

        if (file->identity == name->identity) {
            unlink(file->path);
            vb_list_remove(&own_files, link);
            free(file);
        }
    }
}

/* Some segments last as long as the process, and a process may exit without finalizing. */
__attribute__((destructor)) static void remove_files_at_exit(void)
{
    vb_list_for_each (link, &own_files) {
        const struct own_file *file = vb_container_of(link, struct own_file, link);

        if (file->owner == getpid())
            unlink(file->path);
    }
}

/* The space is allocated now, since a page that a full file system refuses later would raise SIGBUS. */
static vb_status create_file(struct vb_segment *segment)
{
    struct vb_segment_name *name = &segment->name;
    char path[PATH_MAX];

    if (getrandom(&name->identity, sizeof name->identity, 0) < 0)
        return vb_fail(VB_ERR_OTHER, "cannot get a random name for shared memory: %s", strerror(errno));
    if (vb_list_is_empty(&own_files)) /* mpirun clears up after a job that is killed, but srun does not */
        vb_shm_files_sweep(vb_settings.shm_directory);
    path_of(name, path);
    name->descriptor = vb_shm_file_create(path);
    segment->attachable = name->descriptor >= 0;
    if (segment->attachable)
        remember_file(name);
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

static bool can_be_anonymous(size_t size)
{
    bool is_reachable = open_outside ? pid_outside != 0 : !vb_process_is_hidden();

    return is_reachable && !vb_sysv_segment_is_needed(size);
}

vb_status vb_segment_create(size_t size, struct vb_segment *segment)
{
    bool in_file = vb_settings.shm_directory && *vb_settings.shm_directory;

    *segment = (struct vb_segment){.name.size = vb_max(size, 1)};
    if (!in_file && !can_be_anonymous(size))
        return vb_sysv_segment_create(segment);
    vb_status status = in_file ? create_file(segment) : create_anonymous(segment);
    if (status == VB_OK)
        status = map(segment, segment->name.descriptor);
    if (status != VB_OK)
        vb_segment_seal(segment);
    return status;
}

/* Whether `path` is still this segment. Its owner's process id or descriptor may have been reused. */
static bool is_at(const struct vb_segment_name *name, const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return false;
    if ((uint64_t)file.st_size != name->size || (name->pid && file.st_ino != name->identity)) {
        errno = ENOENT;
        return false;
    }
    return true;
}

/* The link is read first, so that no device is opened and no file system is waited for. */
int vb_segment_open_for_another(const struct vb_segment_name *name)
{
    char path[PATH_MAX], target[64] = "";
    struct stat file;

    errno = EINVAL;
    if (name->pid <= 0)
        return -1;
    path_of(name, path);
    if (readlink(path, target, sizeof target - 1) < 0)
        return -1;
    errno = ENOENT;
    if (strcmp(target, "/memfd:" ANONYMOUS_NAME " (deleted)") != 0)
        return -1;
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0 || (fstat(descriptor, &file) == 0 && file.st_ino == name->identity))
        return descriptor;
    close(descriptor);
    errno = ENOENT;
    return -1;
}

/* Returns a descriptor, or -1 with errno set. */
static int open_at(const struct vb_segment_name *name, const char *path)
{
    if (is_at(name, path))
        return open(path, O_RDWR | O_CLOEXEC);
    return name->pid && open_outside ? open_outside(name) : -1;
}

static vb_status attach_sysv(struct vb_segment *segment)
{
    if ((segment->base = vb_sysv_segment_attach(&segment->name)))
        return VB_OK;
    if (errno == ENOMEM)
        return vb_fail(VB_ERR_NO_MEMORY, "cannot map %" PRIu64 " bytes of shared memory: %s",
                       segment->name.size, strerror(errno));
    return vb_fail(VB_ERR_OTHER,
                   "cannot find its System V shared memory. Either it has ended, or each rank has an IPC "
                   "namespace of its own: set VERBENA_SHM_DIRECTORY to a folder that they share");
}

vb_status vb_segment_attach(const struct vb_segment_name *name, struct vb_segment *segment)
{
    char path[PATH_MAX];

    *segment = (struct vb_segment){.name = *name};
    if (name->pid == VB_SEGMENT_SYSV)
        return attach_sysv(segment);
    path_of(name, path);
    int descriptor = open_at(name, path);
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

/* If there is no room for the new mapping, the old one stays. */
void vb_segment_make_private(struct vb_segment *segment, size_t kept)
{
    if (!segment->base)
        return;
    size_t size = segment->name.pid == VB_SEGMENT_SYSV ? vb_sysv_segment_mapped_size(&segment->name)
                                                       : segment->name.size;
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (copy == MAP_FAILED)
        return;
    memcpy(copy, segment->base, kept);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, segment->base) == MAP_FAILED)
        munmap(copy, size);
    else
        segment->name = (struct vb_segment_name){.size = size};
}

bool vb_segment_is_gone(const struct vb_segment_name *name)
{
    char path[PATH_MAX];

    if (name->pid == VB_SEGMENT_SYSV) {
        void *base = vb_sysv_segment_attach(name);

        if (base)
            shmdt(base);
        return !base && errno == ENOENT;
    }
    path_of(name, path);
    if (is_at(name, path))
        return false;
    int descriptor = name->pid && open_outside ? open_outside(name) : -1;
    if (descriptor >= 0)
        close(descriptor);
    return descriptor < 0 && errno == ENOENT;
}

void vb_segment_seal(struct vb_segment *segment)
{
    if (!segment->attachable)
        return;
    segment->attachable = false;
    if (segment->name.pid == VB_SEGMENT_SYSV)
        vb_sysv_segment_seal(segment);
    else
        close(segment->name.descriptor);
    if (!segment->name.pid)
        remove_file(&segment->name);
}

void vb_segment_detach(struct vb_segment *segment)
{
    vb_segment_seal(segment);
    if (segment->base && segment->name.pid == VB_SEGMENT_SYSV)
        shmdt(segment->base);
    else if (segment->base)
        munmap(segment->base, segment->name.size);
    segment->base = NULL;
}
