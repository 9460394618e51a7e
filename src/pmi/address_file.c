/* The file is the header, a position for each rank, and then records in the order of their arrival. A record
 * is the start of a struct vb_modex_value, and never changes once its position has been stored. */
#include "pmi/address_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    POSITION_UNIT = 8,
    ABSENT = 0, /* this position lies inside the header */
    RECORD_HEADER = offsetof(struct vb_modex_value, bytes),
};

static size_t positions_offset(const struct vb_job *job)
{
    return sizeof(struct vb_address_file_header) + job->node_count * sizeof(uint64_t);
}

/* fallocate never shortens a file, so the ranks may come in any order. It also makes sure that a full disk
 * is an error here, and not SIGBUS later. */
static bool map_index(struct vb_address_file *file, const struct vb_job *job)
{
    size_t size = vb_align_up(positions_offset(job) + job->size * sizeof *file->positions, POSITION_UNIT);
    uint64_t unused = 0;
    int result;

    while ((result = fallocate(file->descriptor, 0, 0, (off_t)size)) != 0 && errno == EINTR) {
    }
    char *index =
        result == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0) : MAP_FAILED;
    if (index == MAP_FAILED)
        return false;
    file->header = (struct vb_address_file_header *)index;
    file->positions = (_Atomic uint32_t *)(index + positions_offset(job));
    atomic_compare_exchange_strong(&file->header->bytes_used, &unused, size);
    return true;
}

vb_status vb_address_file_open(struct vb_address_file *file, int descriptor, const struct vb_job *job)
{
    *file = (struct vb_address_file){.descriptor = descriptor, .is_shared = true};
    if (descriptor >= 0) {
        if (map_index(file, job))
            return VB_OK;
        close(descriptor);
    }
    *file = (struct vb_address_file){.descriptor = memfd_create("verbena-addresses", MFD_CLOEXEC)};
    if (file->descriptor < 0 || !map_index(file, job))
        return vb_fail(VB_ERR_OTHER, "cannot make a file in memory for the peers' addresses: %s",
                       strerror(errno));
    return VB_OK;
}

static int append(struct vb_address_file *file, const void *address, size_t length, uint32_t *position)
{
    struct vb_modex_value record;
    size_t size = RECORD_HEADER + length;

    if (length == 0 || length > sizeof record.bytes)
        return EINVAL;
    record.length = length;
    memcpy(record.bytes, address, length);
    uint64_t offset = atomic_fetch_add(&file->header->bytes_used, vb_align_up(size, POSITION_UNIT));
    ssize_t written = pwrite(file->descriptor, &record, size, (off_t)offset);
    if (written != (ssize_t)size)
        return written < 0 ? errno : ENOSPC;
    *position = (uint32_t)(offset / POSITION_UNIT);
    return 0;
}

int vb_address_file_replace(struct vb_address_file *file, uint32_t rank, const void *address, size_t length)
{
    uint32_t position = ABSENT;
    int error = append(file, address, length, &position);

    if (error)
        return error;
    atomic_store(&file->positions[rank], position);
    atomic_fetch_add(&file->header->additions, 1);
    return 0;
}

/* Nothing is claimed before the record is whole, since the rank that adds it may die at any point. Two that
 * add the same address at once waste a record. */
int vb_address_file_add(struct vb_address_file *file, uint32_t rank, const void *address, size_t length)
{
    uint32_t absent = ABSENT, position = ABSENT;

    if (atomic_load(&file->positions[rank]) != ABSENT)
        return 0;
    int error = append(file, address, length, &position);
    if (!error && atomic_compare_exchange_strong(&file->positions[rank], &absent, position))
        atomic_fetch_add(&file->header->additions, 1);
    return error;
}

vb_status vb_address_file_read(const struct vb_address_file *file, uint32_t rank,
                               struct vb_modex_value *address)
{
    uint32_t position = atomic_load(&file->positions[rank]);

    address->length = 0;
    if (position == ABSENT)
        return VB_OK;
    ssize_t got = pread(file->descriptor, address, sizeof *address, (off_t)position * POSITION_UNIT);
    if (got <= RECORD_HEADER || address->length > (size_t)got - RECORD_HEADER)
        return vb_fail(VB_ERR_OTHER, "cannot read this node's file of addresses: %s",
                       got < 0 ? strerror(errno) : "it has been damaged");
    return VB_OK;
}
