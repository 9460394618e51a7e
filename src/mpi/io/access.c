/* The MPI calls that read and write. Each checks its arguments, finds its offset in the view, and passes the
 * access to one of the functions of access.h. */
#include "mpi/io/access.h"

#include "mpi/bodies.h"
#include "mpi/io/representation.h"
#include "mpi/object/arguments.h"

/* A call's arguments. */
struct call {
    enum vb_io_mode mode;
    struct vb_file *file;
    MPI_Offset offset;
    const void *buffer;
    MPI_Count count;
    struct vb_datatype *type;
    bool writing;
};

static bool is_collective(enum vb_io_mode mode)
{
    return mode == VB_IO_OWN_ALL || mode == VB_IO_AT_ALL || mode == VB_IO_ORDERED;
}

static bool uses_own_pointer(enum vb_io_mode mode)
{
    return mode == VB_IO_OWN || mode == VB_IO_OWN_ALL;
}

static vb_status check(const struct call *call)
{
    const struct vb_file *file = call->file;

    if (!call->type || !vb_is_data(call->buffer, call->count, call->type))
        return vb_bad_data("buf", "count", "datatype", call->buffer, call->count, call->type);
    if (!call->writing && file->amode & MPI_MODE_WRONLY)
        return vb_fail(MPI_ERR_ACCESS, "\"%.300s\" was opened with MPI_MODE_WRONLY", file->storage.name);
    vb_status status = call->writing ? vb_file_require_writable(file) : VB_OK;
    if (status || call->mode == VB_IO_SHARED || call->mode == VB_IO_ORDERED)
        return status;
    return vb_file_require_random_access(file);
}

/* The data's length in the file. */
static vb_status measure(const struct call *call, size_t *length)
{
    const struct vb_view *view = &call->file->view;
    size_t element = call->type->size;

    if (view->representation->kind != VB_STORED_NATIVELY) {
        const char *name = vb_drop_lock();
        vb_status status = vb_stored_size(view->representation, call->type, 0, call->type->entries, &element);
        vb_enter(name);
        if (status)
            return status;
    }
    if (__builtin_mul_overflow((size_t)call->count, element, length) || *length > INT64_MAX)
        return vb_fail(MPI_ERR_COUNT, "the data would be larger than the largest possible file");
    if (*length % view->etype_size)
        return vb_fail(MPI_ERR_TYPE,
                       "the data has %zu bytes, which is no whole number of the view's etypes of %zu",
                       *length, view->etype_size);
    return VB_OK;
}

/* Fills in the access, and moves the pointer that it uses past it. */
static vb_status prepare(const struct call *call, struct vb_file_access *access)
{
    struct vb_file *file = call->file;
    MPI_Offset position = uses_own_pointer(call->mode) ? file->position : call->offset;
    size_t length = 0;
    vb_status status = check(call);

    *access = (struct vb_file_access){.file = file, .writing = call->writing, .memory = vb_bytes(NULL, 0)};
    if (!status)
        status = measure(call, &length);
    if (call->mode == VB_IO_ORDERED)
        status = vb_file_agree(file->comm, status);
    if (status)
        return status;

    MPI_Offset etypes = (MPI_Offset)(length / file->view.etype_size);
    if (call->mode == VB_IO_ORDERED)
        status = vb_shared_pointer_advance_in_order(file, etypes, &position);
    else if (call->mode == VB_IO_SHARED)
        status = vb_shared_pointer_advance(file, etypes, &position);
    if (status || (status = vb_view_locate(&file->view, position, length, &access->offset)))
        return status;
    if (uses_own_pointer(call->mode))
        file->position = position + etypes;
    access->memory = vb_user_buffer(call->buffer, call->count, call->type);
    access->length = length;
    return VB_OK;
}

static void fill_status(MPI_Status *status, size_t bytes)
{
    vb_status_fill(status,
                   &(struct vb_completion){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG, .bytes = bytes});
}

static vb_status run(const struct call *call, MPI_Status *user_status)
{
    struct vb_file *file = call->file;
    struct vb_file_access access;
    vb_status status = prepare(call, &access);

    vb_object_retain(&access.memory.type->object); /* another thread may free it while the lock is dropped */
    if (is_collective(call->mode)) {
        status = vb_io_collective(&access, status);
    } else if (!status) {
        const char *name = vb_drop_lock();
        status = vb_io_independent(&access);
        vb_enter(name);
    }
    vb_object_release(&access.memory.type->object);
    if (status)
        access.moved = access.moved_in_memory = 0;
    if (uses_own_pointer(call->mode)) /* a short read or a failure moves it only past what was transferred */
        file->position -=
            (MPI_Offset)(access.length / file->view.etype_size - access.moved / file->view.etype_size);
    fill_status(user_status, access.moved_in_memory);
    return status;
}

/* A nonblocking collective may not wait for the other ranks, so it runs as an independent access. */
static vb_status start(const struct call *call, struct vb_request **request)
{
    struct vb_file_access access;
    vb_status status = prepare(call, &access);

    return status ? status : vb_io_nonblocking(&access, request);
}

/* The standard lets the first half of a split collective do all the work. */
static vb_status begin(const struct call *call)
{
    struct vb_file *file = call->file;
    MPI_Status outcome = {0};

    if (file->split.active)
        return vb_fail(MPI_ERR_IO, "the file has a split collective that has begun and not ended");
    vb_status status = run(call, &outcome);
    file->split.active = !status;
    file->split.writing = call->writing;
    file->split.mode = call->mode;
    file->split.bytes = vb_status_bytes(&outcome);
    return status;
}

static vb_status end(enum vb_io_mode mode, struct vb_file *file, bool writing, MPI_Status *status)
{
    if (!file->split.active && file->comm->team.error) /* its beginning has failed */
        return vb_file_failure(file);
    if (!file->split.active || file->split.mode != mode || file->split.writing != writing)
        return vb_fail(MPI_ERR_IO, "the file has no split collective of this kind that has begun");
    file->split.active = false;
    fill_status(status, file->split.bytes);
    return VB_OK;
}

vb_status vb_mpi_file_read(enum vb_io_mode mode, struct vb_file *fh, MPI_Offset offset, void *buf,
                           MPI_Count count, struct vb_datatype *datatype, MPI_Status *status)
{
    return run(&(struct call){mode, fh, offset, buf, count, datatype, false}, status);
}

vb_status vb_mpi_file_write(enum vb_io_mode mode, struct vb_file *fh, MPI_Offset offset, const void *buf,
                            MPI_Count count, struct vb_datatype *datatype, MPI_Status *status)
{
    return run(&(struct call){mode, fh, offset, buf, count, datatype, true}, status);
}

vb_status vb_mpi_file_iread(enum vb_io_mode mode, struct vb_file *fh, MPI_Offset offset, void *buf,
                            MPI_Count count, struct vb_datatype *datatype, struct vb_request **request)
{
    return start(&(struct call){mode, fh, offset, buf, count, datatype, false}, request);
}

vb_status vb_mpi_file_iwrite(enum vb_io_mode mode, struct vb_file *fh, MPI_Offset offset, const void *buf,
                             MPI_Count count, struct vb_datatype *datatype, struct vb_request **request)
{
    return start(&(struct call){mode, fh, offset, buf, count, datatype, true}, request);
}

vb_status vb_mpi_file_read_begin(enum vb_io_mode mode, struct vb_file *fh, MPI_Offset offset, void *buf,
                                 MPI_Count count, struct vb_datatype *datatype)
{
    return begin(&(struct call){mode, fh, offset, buf, count, datatype, false});
}

vb_status vb_mpi_file_write_begin(enum vb_io_mode mode, struct vb_file *fh, MPI_Offset offset,
                                  const void *buf, MPI_Count count, struct vb_datatype *datatype)
{
    return begin(&(struct call){mode, fh, offset, buf, count, datatype, true});
}

vb_status vb_mpi_file_read_end(enum vb_io_mode mode, struct vb_file *fh, void *buf VB_UNUSED,
                               MPI_Status *status)
{
    return end(mode, fh, false, status);
}

vb_status vb_mpi_file_write_end(enum vb_io_mode mode, struct vb_file *fh, const void *buf VB_UNUSED,
                                MPI_Status *status)
{
    return end(mode, fh, true, status);
}
