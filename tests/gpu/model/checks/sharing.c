/* Memory that another process exports: legacy IPC, VMM and pools. */
#include "fixture.h"

#include <sys/socket.h>

enum { POSIX = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, LAZY = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS };
enum order { ALLOCATE, FREE, TELL_USE, EXPORT_VMM, EXPORT_POOL };

struct answer {
    CUipcMemHandle handle;
    int descriptor;
    size_t used;
};

static int channel;

/* Descriptors travel as SCM_RIGHTS. */
static void transfer(int socket, struct answer *answer, bool sending)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){answer, sizeof *answer},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = (void *)control;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &answer->descriptor, sizeof(int));
    CHECK((sending ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0)) == sizeof *answer);
    memcpy(&answer->descriptor, CMSG_DATA(header), sizeof(int));
}

static void export_vmm(struct answer *answer)
{
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address = in_two_mappings(shareable_on(CU_MEM_LOCATION_TYPE_DEVICE));
    fill(address, 8, GRANULE);
    OK(cuMemRetainAllocationHandle(&handle, (void *)address));
    OK(cuMemExportToShareableHandle(&answer->descriptor, handle, POSIX, 0));
}

static void export_pool(struct answer *answer)
{
    CUmemoryPool pool;
    CUdeviceptr address;
    OK(cuMemPoolCreate(&pool, &(CUmemPoolProps){CU_MEM_ALLOCATION_TYPE_PINNED, POSIX,
                                                .location.type = CU_MEM_LOCATION_TYPE_DEVICE}));
    OK(cuMemAllocFromPoolAsync(&address, BYTES, pool, NULL));
    fill(address, 9, BYTES);
    OK(cuMemPoolExportToShareableHandle(&answer->descriptor, pool, POSIX, 0));
    OK(cuMemPoolExportPointer(&answer->handle, address));
}

/* The other process. Its allocations hold 1, then 2, and so on. */
void exporter(void)
{
    CUdeviceptr address = 0;
    size_t available, total;
    char order, value = 0;
    while (read(STDIN_FILENO, &order, 1) == 1) {
        struct answer answer = {.descriptor = STDERR_FILENO};
        if (order == ALLOCATE)
            OK(cuIpcGetMemHandle(&answer.handle, (address = on_device(BYTES, ++value)) + 10));
        if (order == FREE)
            OK(cuMemFree(address));
        if (order == EXPORT_VMM)
            export_vmm(&answer);
        if (order == EXPORT_POOL)
            export_pool(&answer);
        OK(cuMemGetInfo(&available, &total));
        answer.used = total - available;
        transfer(STDIN_FILENO, &answer, true);
    }
}

static struct answer ask(char order)
{
    int ends[2];
    struct answer answer = {0};
    if (!channel) {
        CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0);
        if (fork() == 0 && dup2(ends[1], STDIN_FILENO) == STDIN_FILENO)
            CHECK(execl("/proc/self/exe", "exporter", "exporter", NULL) == 0);
        close(ends[1]);
        channel = ends[0];
    }
    CHECK(write(channel, &order, 1) == 1);
    transfer(channel, &answer, false);
    return answer;
}

static CUdeviceptr opened(CUipcMemHandle handle)
{
    CUdeviceptr address;
    OK(cuIpcOpenMemHandle(&address, handle, LAZY));
    return address;
}

WORKS(a_handle_opens_the_whole_allocation_and_counts_its_opens, "")
{
    CUipcMemHandle handle = ask(ALLOCATE).handle;
    CUdeviceptr address = opened(handle);
    CHECK(opened(handle) == address && !cpu_can_read(address));
    CHECK(attribute(address, CU_POINTER_ATTRIBUTE_RANGE_SIZE) == BYTES);
    OK(cuIpcCloseMemHandle(address));
    CHECK(peek(address + BYTES - 1) == 1 && gpu_model_count("ipc_bytes") == 1);
    FAILS(cuMemFree(address), INVALID_VALUE);
    OK(cuIpcCloseMemHandle(address));
    FAILS(cuIpcCloseMemHandle(address), INVALID_VALUE);
}

WORKS(a_process_cannot_open_its_own_handle, "")
{
    CUipcMemHandle handle;
    CUdeviceptr address = on_device(BYTES, 0);
    OK(cuIpcGetMemHandle(&handle, address));
    FAILS(cuIpcOpenMemHandle(&address, handle, LAZY), INVALID_CONTEXT);
}

WORKS(a_stale_mapping_keeps_memory_and_blocks_the_next_open, "")
{
    CUipcMemHandle first = ask(ALLOCATE).handle;
    CUdeviceptr stale = opened(first), address;
    CHECK(ask(FREE).used == PAGE && gpu_model_count("stale_ipc_mappings") == 1);
    CUipcMemHandle second = ask(ALLOCATE).handle;
    FAILS(cuIpcOpenMemHandle(&address, second, LAZY), ALREADY_MAPPED);
    OK(cuIpcCloseMemHandle(stale));
    FAILS(cuIpcOpenMemHandle(&address, first, LAZY), INVALID_HANDLE);
    CHECK(ask(TELL_USE).used == PAGE && peek(opened(second)) == 2);
}

MISUSE(copy_through_a_stale_mapping, "", "its exporter has freed the memory")
{
    CUdeviceptr address = opened(ask(ALLOCATE).handle);
    ask(FREE);
    peek(address);
}

MISUSE(closing_a_mapping_in_use, "", "before the copy had completed")
{
    CUdeviceptr address = opened(ask(ALLOCATE).handle);
    OK(cuMemcpyAsync(on_device(BYTES, 0), address, BYTES, stream));
    OK(cuIpcCloseMemHandle(address));
    cuStreamSynchronize(stream);
}

WORKS(another_gpu_needs_the_flag_for_peer_access, "")
{
    CUdeviceptr address;
    CUipcMemHandle handle = ask(ALLOCATE).handle;
    use_device(1);
    FAILS(cuIpcOpenMemHandle(&address, handle, 0), PEER_ACCESS_UNSUPPORTED);
    CHECK(peek(opened(handle)) == 1);
}

WORKS(gpus_without_peer_access_share_nothing, "PEER_ACCESS=0")
{
    CUdeviceptr address;
    use_device(1);
    FAILS(cuIpcOpenMemHandle(&address, ask(ALLOCATE).handle, LAZY), PEER_ACCESS_UNSUPPORTED);
}

WORKS(a_handle_from_another_node_does_not_open, "")
{
    CUdeviceptr address;
    setenv("PMIX_HOSTNAME", "elsewhere", 1);
    FAILS(cuIpcOpenMemHandle(&address, ask(ALLOCATE).handle, LAZY), INVALID_HANDLE);
}

WORKS(ipc_can_be_missing, "IPC=0")
{
    CUdeviceptr address;
    FAILS(cuIpcOpenMemHandle(&address, ask(ALLOCATE).handle, LAZY), MAP_FAILED);
}

WORKS(ipc_can_give_wrong_bytes, "BREAK=ipc")
{
    CHECK(peek(opened(ask(ALLOCATE).handle)) == 0);
}

WORKS(vmm_memory_is_shared_by_descriptor, "")
{
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    int descriptor = ask(EXPORT_VMM).descriptor;
    OK(cuMemImportFromShareableHandle(&handle, (void *)(intptr_t)descriptor, POSIX));
    close(descriptor);
    OK(cuMemAddressReserve(&address, GRANULE, 0, 0, 0));
    OK(cuMemMap(address, GRANULE, 0, handle, 0));
    grant(address, GRANULE, CU_MEM_LOCATION_TYPE_DEVICE);
    CHECK(peek(address + GRANULE - 1) == 8);
}

WORKS(only_memory_made_for_it_can_be_exported, "")
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handle;
    CUmemoryPool pool;
    int descriptor;
    OK(cuMemCreate(&handle, GRANULE, &properties, 0));
    FAILS(cuMemExportToShareableHandle(&descriptor, handle, POSIX, 0), INVALID_VALUE);
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    FAILS(cuMemPoolExportToShareableHandle(&descriptor, pool, POSIX, 0), INVALID_VALUE);
}

WORKS(pool_memory_is_shared_by_descriptor, "")
{
    struct answer answer = ask(EXPORT_POOL);
    CUmemoryPool pool;
    CUdeviceptr address;
    OK(cuMemPoolImportFromShareableHandle(&pool, (void *)(intptr_t)answer.descriptor, POSIX, 0));
    FAILS(cuMemAllocFromPoolAsync(&address, 1, pool, NULL), INVALID_VALUE);
    OK(cuMemPoolImportPointer(&address, pool, &answer.handle));
    CHECK(peek(address + BYTES - 1) == 9 && gpu_model_count("ipc_mappings") == 1);
    OK(cuMemFree(address));
}
