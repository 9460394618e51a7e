/* Decides when System V shared memory is needed, and makes and attaches it. */
#include "base/memory/sysv_segment.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/secret.h"

static const ino_t initial_user_namespace =
    0xEFFFFFFD; /* PROC_USER_INIT_INO, which is part of the kernel's ABI */

static bool is_hidden;

/* The session's leader stands for the launcher, and so for the other ranks. */
static bool has_own_user_namespace(pid_t leader)
{
    char path[64];
    struct stat own, leaders;

    snprintf(path, sizeof path, "/proc/%d/ns/user", leader);
    return stat("/proc/self/ns/user", &own) == 0 && own.st_ino != initial_user_namespace &&
           (stat(path, &leaders) != 0 || leaders.st_ino != own.st_ino);
}

/* A leader outside our PID namespace has the id 0. */
static void look_at_namespaces(void)
{
    char self[16] = "";
    pid_t leader = getsid(0);

    is_hidden = readlink("/proc/self", self, sizeof self - 1) < 0 || strtol(self, NULL, 10) != getpid() ||
                leader == 0 || has_own_user_namespace(leader);
}

bool vb_process_is_hidden(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, look_at_namespaces);
    return is_hidden || prctl(PR_GET_DUMPABLE) != 1;
}

/* The limit on the size of files holds for anonymous ones too. */
bool vb_sysv_segment_is_needed(size_t size)
{
    struct rlimit files;

    return getrlimit(RLIMIT_FSIZE, &files) == 0 && size > files.rlim_cur;
}

/* An id may be reused, or mean another segment in another IPC namespace. So the memory ends with the name's
 * random identity, which sealing clears. */
static size_t identity_offset(const struct vb_segment_name *name)
{
    return vb_align_up(name->size, sizeof name->identity);
}

size_t vb_sysv_segment_mapped_size(const struct vb_segment_name *name)
{
    return identity_offset(name) + sizeof name->identity;
}

static _Atomic uint64_t *identity_in(void *base, const struct vb_segment_name *name)
{
    return (void *)((char *)base + identity_offset(name));
}

static void *attach(int id)
{
    void *base = shmat(id, NULL, 0);

    return (intptr_t)base == -1 ? NULL : base;
}

vb_status vb_sysv_segment_create(struct vb_segment *segment)
{
    struct vb_segment_name *name = &segment->name;

    name->pid = VB_SEGMENT_SYSV;
    name->descriptor =
        shmget(IPC_PRIVATE, vb_sysv_segment_mapped_size(name), SHM_NORESERVE | S_IRUSR | S_IWUSR);
    segment->base = name->descriptor < 0 ? NULL : attach(name->descriptor);
    int error = errno;
    if (name->descriptor >= 0)
        shmctl(name->descriptor, IPC_RMID, NULL);
    if (!segment->base)
        return vb_fail(VB_ERR_NO_MEMORY,
                       "cannot create %" PRIu64
                       " bytes of System V shared memory, which a rank needs in a container of "
                       "its own or under ulimit -f: %s. See ipcs -l, or set VERBENA_SHM_DIRECTORY=/dev/shm",
                       name->size, strerror(error));
    vb_random_bytes(&name->identity, sizeof name->identity);
    atomic_store(identity_in(segment->base, name), name->identity |= 1);
    segment->attachable = true;
    return VB_OK;
}

void *vb_sysv_segment_attach(const struct vb_segment_name *name)
{
    struct shmid_ds status;

    if (shmctl(name->descriptor, IPC_STAT, &status) == 0 &&
        status.shm_segsz == vb_sysv_segment_mapped_size(name)) {
        void *base = attach(name->descriptor);

        if (base ? atomic_load(identity_in(base, name)) == name->identity : errno == ENOMEM)
            return base;
        if (base)
            shmdt(base);
    }
    errno = ENOENT;
    return NULL;
}

void vb_sysv_segment_seal(const struct vb_segment *segment)
{
    atomic_store(identity_in(segment->base, &segment->name), 0);
}
