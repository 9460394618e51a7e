/* GPUDirect RDMA: dmabufs, and pinning device memory for the adapter model. */
#include "gpudirect.h"
#include "model.h"

#include <errno.h>
#include <sys/mman.h>

enum { MAGIC = 0x646d6162 };

/* What a dmabuf's memfd holds. */
struct dmabuf {
    uint64_t magic, start, end, newest_buffer;
    int64_t pid;
};

struct pinned_pages {
    struct pinned_pages *next;
    struct gpu_pin *pin;
    uint64_t start, end, newest_buffer;
    char *mapping;
    int backing_count;
    struct backing *backings[];
};

static struct pinned_pages *pinned;

static const struct buffer *next_in(const struct buffer *buffer, uint64_t end)
{
    return buffer->end < end ? first_buffer_in(buffer->end, end) : NULL;
}

/* How many buffers make up these whole pages, or 0 unless they are all on one GPU and fit for RDMA. */
static int capable_buffers(uint64_t start, uint64_t end)
{
    const struct buffer *first = first_buffer_in(start, end);
    int found = 0;
    if (!first || page_below(first->start) > start ||
        (page_above(first->end) < end && !buffers_cover(first, end)))
        return 0;
    for (const struct buffer *buffer = first; buffer; buffer = next_in(buffer, end), found++)
        if (!is_rdma_capable(buffer) || buffer->location != first->location || buffer->location == ON_HOST)
            return 0;
    return found;
}

CUresult model_MemGetHandleForAddressRange(void *descriptor, CUdeviceptr start, size_t bytes, int type,
                                           unsigned long long flags)
{
    if (!traits.dmabuf || flags)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (type != CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD || !bytes || (start | bytes) % getpagesize() ||
        !capable_buffers(start, start + bytes))
        return CUDA_ERROR_INVALID_VALUE;
    struct dmabuf dmabuf = {MAGIC, start, start + bytes, last_buffer_id(), getpid()};
    *(int *)descriptor = memfd_holding("gpu-dmabuf", &dmabuf, sizeof dmabuf);
    return CUDA_SUCCESS;
}

/* Work that is submitted after an RDMA write has completed sees it without a flush, and the model has no
 * kernels that are already running. So there is nothing to do but be counted. */
CUresult model_FlushGPUDirectRDMAWrites(int target, int scope)
{
    bool valid = target == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX &&
                 (scope == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER ||
                  scope == CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_ALL_DEVICES);
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static void map_pages(struct pinned_pages *pages, uint64_t start, uint64_t end)
{
    pages->mapping = map_or_stop(NULL, end - start, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (const struct buffer *buffer = first_buffer_in(start, end); buffer; buffer = next_in(buffer, end)) {
        uint64_t base = page_below(buffer->start), from = MAX(start, base),
                 to = MIN(end, page_above(buffer->end));
        pages->backings[pages->backing_count++] = buffer->backing;
        buffer->backing->users++;
        /* Under that break the HCA reaches other pages than the GPU's, as behind an IOMMU that is set up
         * wrongly. */
        if (traits.broken != BREAK_RDMA)
            map_or_stop(pages->mapping + (from - start), to - from, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_FIXED, buffer->backing->descriptor, getpagesize() + from - base);
    }
}

static int pin_pages(struct gpu_pin *pin, uint64_t address, size_t length, enum count kind)
{
    uint64_t start = page_below(address), end = page_above(address + length);
    int needed = capable_buffers(start, end);
    if (!needed)
        return EFAULT;
    struct pinned_pages *pages = allocate(sizeof *pages + needed * sizeof *pages->backings);
    *pages = (struct pinned_pages){pinned, pin, address, address + length, last_buffer_id(), NULL, 0};
    map_pages(pages, start, end);
    pin->bytes = pages->mapping + (address - start);
    pin->pages = pinned = pages;
    count(kind, 1);
    return 0;
}

static int pin_peer_memory(struct gpu_pin *pin, uint64_t address, size_t length)
{
    model_lock();
    current_call = "ibv_reg_mr";
    int error = traits.peermem ? pin_pages(pin, address, length, COUNT_peermem_registrations) : EFAULT;
    model_unlock();
    return error;
}

static int pin_dmabuf(struct gpu_pin *pin, int descriptor, uint64_t offset, size_t length)
{
    struct dmabuf dmabuf;
    ssize_t bytes = pread(descriptor, &dmabuf, sizeof dmabuf, 0);
    if (bytes < 0 && errno == EBADF)
        return EBADF;
    if (bytes != sizeof dmabuf || dmabuf.magic != MAGIC || dmabuf.pid != getpid() ||
        offset > dmabuf.end - dmabuf.start || length > dmabuf.end - dmabuf.start - offset)
        return EINVAL;
    model_lock();
    current_call = "ibv_reg_dmabuf_mr";
    bool unchanged = capable_buffers(dmabuf.start, dmabuf.end);
    for (const struct buffer *buffer = first_buffer_in(dmabuf.start, dmabuf.end); buffer;
         buffer = next_in(buffer, dmabuf.end))
        unchanged &= buffer->id <= dmabuf.newest_buffer;
    REQUIRE(unchanged, "the dmabuf is stale: the memory at %#lx was freed after it was exported",
            dmabuf.start);
    int error = pin_pages(pin, dmabuf.start + offset, length, COUNT_dmabuf_registrations);
    model_unlock();
    return error;
}

static void unpin(struct gpu_pin *pin)
{
    struct pinned_pages *pages = pin->pages, **link = &pinned;
    model_lock();
    while (*link != pages)
        link = &(*link)->next;
    *link = pages->next;
    munmap(pages->mapping, page_above(pages->end) - page_below(pages->start));
    for (int i = 0; i < pages->backing_count; i++)
        backing_release(pages->backings[i]);
    model_unlock();
    free(pages);
}

void gpudirect_note_free(const struct buffer *buffer)
{
    for (const struct pinned_pages *pages = pinned; pages; pages = pages->next) {
        uint64_t from = MAX(pages->start, page_below(buffer->start)),
                 to = MIN(pages->end, page_above(buffer->end));
        if (from < to && buffer->id <= pages->newest_buffer)
            pages->pin->lost(pages->pin, from - pages->start, to - from);
    }
}

/* Managed memory counts as the GPU's: its pages move, so it cannot be registered without on-demand paging. */
static bool is_gpu_memory(uint64_t address)
{
    model_lock();
    const struct buffer *buffer = first_buffer_in(page_below(address), page_below(address) + getpagesize());
    bool answer = buffer && buffer->location != ON_HOST;
    model_unlock();
    return answer;
}

__attribute__((constructor)) static void attach(void)
{
    static const struct gpudirect driver = {is_gpu_memory, pin_peer_memory, pin_dmabuf, unpin};
    if (adapter_model_attach_gpu)
        adapter_model_attach_gpu(&driver);
}
