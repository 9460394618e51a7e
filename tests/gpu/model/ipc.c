/* Legacy IPC. A handle names the exporter's memfd, which the importer opens through /proc. */
#include "model.h"

#include <fcntl.h>
#include <stdio.h>

enum { MAGIC = 0x69706368 };

_Static_assert(sizeof(struct exported_buffer) <= sizeof(CUipcMemHandle), "it must fit a handle");

void buffer_export(const struct buffer *buffer, uint64_t pool, char handle[64])
{
    struct exported_buffer exported = {
        MAGIC,    buffer->backing->header->serial, buffer->start, buffer->end, pool,
        getpid(), buffer->backing->descriptor};
    memset(handle, 0, sizeof(CUipcMemHandle));
    memcpy(handle, &exported, sizeof exported);
}

static bool is_backing_of(const struct backing *backing, const struct exported_buffer *exported)
{
    return backing->header->pid == exported->pid && backing->header->serial == exported->serial;
}

/* Once the memory is freed the descriptor's number may name any other file, so that is not opened. */
struct backing *backing_of_export(const struct exported_buffer *exported)
{
    char path[64], target[32] = "";
    snprintf(path, sizeof path, "/proc/%d/fd/%d", exported->pid, exported->descriptor);
    if (exported->magic != MAGIC || readlink(path, target, sizeof target - 1) < 0 ||
        !strstr(target, "memfd:gpu-model"))
        return NULL;
    struct backing *backing = backing_import(open(path, O_RDWR | O_CLOEXEC));
    if (!backing || (is_backing_of(backing, exported) && !backing->header->freed))
        return backing;
    backing_release(backing);
    return NULL;
}

/* The handle of an address inside an allocation is that of the whole allocation. */
CUresult model_IpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    const struct buffer *buffer = buffer_at(address);
    if (!handle || !buffer || buffer->kind != DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    buffer_export(buffer, 0, handle->reserved);
    return CUDA_SUCCESS;
}

/* An open mapping, on this GPU, of the exporter's addresses. It is stale if it has another serial. */
static struct buffer *mapping_of_addresses(const struct exported_buffer *exported, int gpu)
{
    for (int i = 0; i < buffer_count; i++) {
        struct buffer *buffer = buffers[i];
        if (buffer->kind == IPC && buffer->context->gpu == gpu &&
            buffer->backing->header->pid == exported->pid && buffer->exporter_start < exported->end &&
            exported->start < buffer->exporter_start + (buffer->end - buffer->start))
            return buffer;
    }
    return NULL;
}

static CUresult open_mapping(const struct exported_buffer *exported, unsigned flags, struct buffer **buffer)
{
    CUcontext context = current_context();
    struct backing *backing = backing_of_export(exported);
    if (!backing)
        return CUDA_ERROR_INVALID_HANDLE;
    int owner = backing->header->location;
    if (owner != context->gpu && (!flags || !traits.peer_access)) {
        backing_release(backing);
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    }
    *buffer = buffer_map(
        (struct buffer){IPC, .backing = backing, .context = context, .exporter_start = exported->start},
        exported->start - page_below(exported->start), exported->end - exported->start);
    return *buffer ? CUDA_SUCCESS : CUDA_ERROR_MAP_FAILED;
}

CUresult model_IpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    struct exported_buffer exported;
    memcpy(&exported, handle.reserved, sizeof exported);
    if (!address || flags > CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS || exported.magic != MAGIC || exported.pool)
        return CUDA_ERROR_INVALID_VALUE;
    if (exported.pid == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!traits.ipc)
        return CUDA_ERROR_MAP_FAILED;
    struct buffer *buffer = mapping_of_addresses(&exported, current_context()->gpu);
    if (buffer && (!is_backing_of(buffer->backing, &exported) || buffer->context != current_context()))
        return CUDA_ERROR_ALREADY_MAPPED;
    CUresult result = buffer ? CUDA_SUCCESS : open_mapping(&exported, flags, &buffer);
    if (result)
        return result;
    buffer->opened++;
    *address = buffer->start;
    return CUDA_SUCCESS;
}

/* It does not wait for copies that use the mapping. */
CUresult model_IpcCloseMemHandle(CUdeviceptr address)
{
    struct buffer *buffer = buffer_starting_at(address, IPC);
    if (!buffer)
        return CUDA_ERROR_INVALID_VALUE;
    if (buffer->context != current_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--buffer->opened == 0)
        buffer_remove(buffer);
    return CUDA_SUCCESS;
}
