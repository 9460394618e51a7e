/* Opening, closing and deleting files. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/worker/failure.h"
#include "mpi/bodies.h"
#include "mpi/io/access.h"
#include "op/operator.h"

static void destroy(struct vb_object *object)
{
    struct vb_file *file = (struct vb_file *)object;

    if (file->storage.descriptor >= 0)
        close(file->storage.descriptor);
    if (file->open_directory >= 0)
        close(file->open_directory);
    vb_shared_pointer_close(file);
    vb_view_release(&file->view);
    vb_object_release(&file->comm->object);
    vb_object_release(&file->errhandler->object);
    free(file->storage.name);
}

static const struct vb_class file_class = {VB_KIND_FILE, "file", sizeof(struct vb_file), destroy};

/* Programs written for ROMIO may name its driver first. Here all file systems are used alike. */
static const char *without_driver(const char *name)
{
    static const char *const drivers[] = {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:"};

    for (size_t i = 0; i < vb_length_of(drivers); i++)
        if (strncmp(name, drivers[i], strlen(drivers[i])) == 0)
            return name + strlen(drivers[i]);
    return name;
}

static vb_status check_amode(int amode)
{
    int access = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    int options = MPI_MODE_APPEND | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_EXCL |
                  MPI_MODE_SEQUENTIAL | MPI_MODE_UNIQUE_OPEN;

    if (amode & ~(access | options))
        return vb_fail(MPI_ERR_AMODE, "amode is %#x, which has bits that are no mode of a file", amode);
    if (access != MPI_MODE_RDONLY && access != MPI_MODE_WRONLY && access != MPI_MODE_RDWR)
        return vb_fail(MPI_ERR_AMODE,
                       "amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (access == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return vb_fail(MPI_ERR_AMODE,
                       "amode has MPI_MODE_RDONLY, which rules out MPI_MODE_CREATE and MPI_MODE_EXCL");
    if (access == MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        return vb_fail(MPI_ERR_AMODE, "amode has MPI_MODE_RDWR, which rules out MPI_MODE_SEQUENTIAL");
    return VB_OK;
}

/* The caller releases `*made`, if it is set, even after a failure. */
static vb_status create(struct vb_comm *comm, const char *name, int amode, struct vb_file **made)
{
    struct vb_file *file = *made = vb_object_new(&file_class);

    if (!file)
        return VB_ERR_NO_MEMORY;
    vb_object_retain(&comm->object);
    file->comm = comm;
    file->errhandler = vb_errhandler_share(vb_null_file.errhandler);
    file->storage =
        (struct vb_storage){.name = strdup(name), .descriptor = -1, .lock_mutex = PTHREAD_MUTEX_INITIALIZER};
    file->amode = amode;
    file->open_directory = -1;
    file->node_count = vb_team_nodes(&comm->team)->count;
    vb_view_init(&file->view);
    if (!file->storage.name)
        return vb_fail_no_memory("a file");
    return vb_file_hints_init(file);
}

/* Rank 0 opens the file before the others. So only it creates the file, and it reads the size for
 * MPI_MODE_APPEND before any rank can write. The others find out whether they see its locks. */
static vb_status open_here(struct vb_file *file, uint64_t *size)
{
    int amode = file->amode, flags = amode & MPI_MODE_RDONLY   ? O_RDONLY
                                     : amode & MPI_MODE_WRONLY ? O_WRONLY
                                                               : O_RDWR;
    bool first = file->comm->rank == 0;
    bool on_first_node = vb_domain_of(vb_team_nodes(&file->comm->team), file->comm->rank) == 0;
    const char *call = vb_drop_lock();

    if (first && amode & MPI_MODE_CREATE)
        flags |= O_CREAT | (amode & MPI_MODE_EXCL ? O_EXCL : 0);
    vb_status status = vb_storage_open(&file->storage, flags, (unsigned)file->hints.permissions);
    if (!status && first && file->node_count > 1)
        vb_storage_set_witness(&file->storage, true);
    if (!status && !(amode & MPI_MODE_RDONLY) && !on_first_node)
        file->storage.lockable = vb_storage_sees_witness(&file->storage);
    if (!status && amode & MPI_MODE_APPEND)
        status = vb_storage_size(&file->storage, size);
    if (!status && first && amode & MPI_MODE_DELETE_ON_CLOSE &&
        (file->open_directory = open(".", O_PATH | O_CLOEXEC)) < 0)
        status = vb_storage_failure("open", ".");
    vb_enter(call);
    return status;
}

static vb_status open_everywhere(struct vb_file *file, const struct vb_info *info)
{
    struct vb_comm *comm = file->comm;
    uint64_t size = 0;
    vb_status status = vb_file_hints_update(file, info);

    if (status || (status = vb_file_agree(comm, comm->rank == 0 ? open_here(file, &size) : VB_OK)) ||
        (status = vb_file_agree(comm, comm->rank == 0 ? VB_OK : open_here(file, &size))))
        return status;
    if (comm->rank == 0 && file->node_count > 1)
        vb_storage_set_witness(&file->storage, false);
    file->position = (MPI_Offset)size;
    status = vb_team_allreduce(&comm->team,
                               vb_host_buffer(&file->storage.lockable, 1, vb_datatype_predefined(MPI_C_BOOL)),
                               vb_op_predefined(MPI_LAND));
    return status ? status : vb_shared_pointer_open(file, file->position);
}

static vb_status open_file(struct vb_comm *parent, const char *name, int amode, const struct vb_info *info,
                           struct vb_file **file)
{
    struct vb_comm *comm = NULL;
    vb_status status = vb_comm_require_intra(parent);

    if (status || (status = vb_comm_dup_private(parent, VB_OK, &comm)))
        return status;
    if (!(status = check_amode(amode)))
        status = create(comm, name, amode, file);
    vb_status agreed = vb_file_agree(comm, status);
    if (!status && !(status = agreed) && !(status = vb_file_require_same(comm, "amode", amode)))
        status = open_everywhere(*file, info);
    vb_object_release(&comm->object);
    return status;
}

vb_status vb_mpi_file_open(struct vb_comm *comm, const char *filename, int amode, struct vb_info *info,
                           struct vb_file **fh)
{
    struct vb_file *file = NULL;
    vb_status status = open_file(comm, without_driver(filename), amode, info, &file);

    if (!status) {
        *fh = file;
        return VB_OK;
    }
    if (file)
        vb_object_release(&file->object);
    vb_error_set_object(&vb_null_file.object);
    return status;
}

static vb_status remove_file(int directory, const char *name)
{
    const char *call = vb_drop_lock();
    vb_status status = unlinkat(directory, name, 0) == 0 ? VB_OK : vb_storage_failure("delete", name);

    vb_enter(call);
    return status;
}

vb_status vb_mpi_file_delete(const char *filename, struct vb_info *info VB_UNUSED)
{
    vb_status status = remove_file(AT_FDCWD, without_driver(filename));

    if (status)
        vb_error_set_object(&vb_null_file.object);
    return status;
}

/* A file that has lost a rank, or has been revoked, is closed by each rank alone. Only its own failure
 * counts. */
static vb_status agree_unless_failed(struct vb_file *file, vb_status own)
{
    struct vb_failure earlier = vb_failure_save();
    vb_status status = vb_file_agree(file->comm, own);

    if (!vb_is_process_failure(status))
        return status;
    vb_failure_restore(&earlier);
    return own;
}

/* If this fails, the file is closed all the same, and a second call frees the handle. */
vb_status vb_mpi_file_close(struct vb_file *fh)
{
    if (fh->storage.descriptor < 0)
        return VB_OK;
    vb_io_thread_stop(fh);
    const char *call = vb_drop_lock();
    vb_status status = vb_storage_close(&fh->storage);
    vb_enter(call);
    status = agree_unless_failed(fh, status);
    if (!(fh->amode & MPI_MODE_DELETE_ON_CLOSE))
        return status;
    if (!status && fh->comm->rank == 0)
        status = remove_file(fh->open_directory, fh->storage.name);
    return agree_unless_failed(fh, status);
}
