/* Writes and maps the file that holds the log of deaths. */
#include "pmi/protocol/death_log.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t size_with(size_t count)
{
    return sizeof(struct vb_death_log) + count * sizeof(struct vb_process);
}

bool vb_death_log_create(struct vb_death_log_file *file, const char *job_name)
{
    char name[NAME_MAX];
    void *header = MAP_FAILED;

    snprintf(name, sizeof name, VB_DEATH_LOG_PREFIX "%s", job_name);
    if ((file->descriptor = memfd_create(name, MFD_CLOEXEC)) < 0)
        return false;
    if (ftruncate(file->descriptor, (off_t)size_with(0)) == 0)
        header = mmap(NULL, size_with(0), PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    if (header == MAP_FAILED)
        close(file->descriptor);
    else
        file->header = header;
    return header != MAP_FAILED;
}

bool vb_death_log_append(struct vb_death_log_file *file, const struct vb_process *deaths, uint32_t count)
{
    uint32_t before = atomic_load_explicit(&file->header->count, memory_order_relaxed);
    size_t length = count * sizeof *deaths;

    errno = ENOSPC; /* for a short write too */
    if (count > VB_DEATHS_MAX - before ||
        (count > 0 && pwrite(file->descriptor, deaths, length, (off_t)size_with(before)) != (ssize_t)length))
        return false;
    atomic_store_explicit(&file->header->count, before + count, memory_order_release);
    syscall(SYS_futex, &file->header->count, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    return true;
}

void vb_death_log_close(struct vb_death_log_file *file)
{
    if (!file->header)
        return;
    munmap(file->header, size_with(0));
    close(file->descriptor);
    file->header = NULL;
}

const struct vb_death_log *vb_death_log_map(int descriptor)
{
    void *log = mmap(NULL, size_with(VB_DEATHS_MAX), PROT_READ, MAP_SHARED, descriptor, 0);

    return log == MAP_FAILED ? NULL : log;
}

void vb_death_log_await(const struct vb_death_log *log, uint32_t count)
{
    while (atomic_load_explicit(&log->count, memory_order_acquire) == count)
        syscall(SYS_futex, &log->count, FUTEX_WAIT, count, NULL, NULL, 0);
}
