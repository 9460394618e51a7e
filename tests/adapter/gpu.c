/* MRs in the memory of the GPU model, through a dmabuf or as with nvidia_peermem. That model attaches itself
 * when it is loaded, pins the pages, and says when the process has freed them. */
#include "../gpu/model/gpudirect.h"
#include "model.h"

#include <errno.h>
#include <stdlib.h>

/* What a CQE of 64 bytes has room for. */
enum { SCATTER_BYTES = 32 };

struct gpu_mr {
    struct ibv_mr verbs;
    struct gpu_pin pin;
    struct region *_Atomic region;
};

static const struct gpudirect *_Atomic gpu;

void adapter_model_attach_gpu(const struct gpudirect *driver)
{
    gpu = driver;
}

bool is_gpu_memory(uint64_t address)
{
    return gpu && gpu->is_gpu_memory(address);
}

static void note_loss(struct gpu_pin *pin, uint64_t offset, uint64_t length)
{
    struct region *region = ((struct gpu_mr *)((char *)pin - offsetof(struct gpu_mr, pin)))->region;
    if (region)
        region_lose(region, region->start + offset, region->start + offset + length);
}

/* `source` is an offset in the dmabuf, or without one an address. */
static struct ibv_mr *register_pages(struct ibv_pd *pd, const int *dmabuf, uint64_t source, size_t length,
                                     uint64_t iova, unsigned access)
{
    struct gpu_mr *mr = allocate(sizeof *mr);
    mr->pin.lost = note_loss;
    int error = dmabuf ? gpu->pin_dmabuf(&mr->pin, *dmabuf, source, length)
                       : gpu->pin_peer_memory(&mr->pin, source, length);
    if (!error && region_create(&mr->verbs, pd, iova, length, access, (uintptr_t)mr->pin.bytes)) {
        mr->verbs.addr = (void *)source;
        mr->region = &self->regions[mr->verbs.handle];
        return &mr->verbs;
    }
    if (!error)
        gpu->unpin(&mr->pin);
    free(mr);
    errno = error ? error : ENOMEM;
    return NULL;
}

struct ibv_mr *register_peer_memory(struct ibv_pd *pd, uint64_t start, size_t length, unsigned access)
{
    return register_pages(pd, NULL, start, length, start, access);
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
                                 int descriptor, int access)
{
    check_registration(length, access);
    errno = !traits.dmabuf                            ? EOPNOTSUPP
            : descriptor < 0                          ? EBADF
            : !gpu || (offset - iova) % getpagesize() ? EINVAL
                                                      : 0;
    return errno ? NULL : register_pages(pd, &descriptor, offset, length, iova, access);
}

void release_gpu_pages(struct ibv_mr *mr)
{
    gpu->unpin(&((struct gpu_mr *)mr)->pin);
}

/* mlx5 delivers a short payload inside the CQE, and the CPU then copies it to the buffers. */
void check_scatter_to_cqe(const struct host *host, const struct ibv_sge *list, int count, uint32_t length)
{
    for (int i = 0; length && length <= SCATTER_BYTES && i < count; i++)
        REQUIRE(
            !local_region(host, list[i].lkey)->gpu_pages,
            "%u bytes for GPU memory on rank %d would come in the CQE, and the CPU would fault copying them",
            length, host->rank);
}
