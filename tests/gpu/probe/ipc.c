/* IPC handles between two processes on one device. Each export_ function runs beside the import_ function
 * that follows it. They take turns, so that their lines come in a fixed order. */
#include "probe.h"

#include <sys/socket.h>
#include <sys/wait.h>

static int link_to_peer;

static void send_handle(CUdeviceptr memory)
{
    CUipcMemHandle handle = {0};
    if (memory)
        MUST(cu.IpcGetMemHandle(&handle, memory));
    if (send(link_to_peer, &handle, sizeof handle, MSG_NOSIGNAL) != sizeof handle)
        _exit(1);
}

static CUipcMemHandle receive_handle(void)
{
    CUipcMemHandle handle;
    if (recv(link_to_peer, &handle, sizeof handle, MSG_WAITALL) != sizeof handle)
        _exit(1);
    return handle;
}

static void pass_turn(void)
{
    send_handle(0);
}

static void await_turn(void)
{
    receive_handle();
}

static CUresult open_handle(CUdeviceptr *memory, CUipcMemHandle handle)
{
    return cu.IpcOpenMemHandle(memory, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
}

static void try_each_kind(void)
{
    CUipcMemHandle handle;
    CUdeviceptr opened;
    FOR (kind, KINDS)
        say("a handle of %s memory: %s", kind_names[kind],
            result_name(cu.IpcGetMemHandle(&handle, allocate(kind, GRANULE))));
    MUST(cu.IpcGetMemHandle(&handle, allocate(DEVICE, GRANULE)));
    report("opening one in its own process", open_handle(&opened, handle));
}

/* Small allocations share a block of the driver's, which a handle maps whole. */
static void export_neighbours(void)
{
    CUdeviceptr first = allocate(DEVICE, 1000), second = allocate(DEVICE, 1000);
    fill(first, 1, 1000);
    fill(second, 2, 1000);
    send_handle(first);
    send_handle(second);
    await_turn();
    rely(byte_at(second) == 3, "the exporter sees the importer's write");
}

static void import_neighbours(void)
{
    CUipcMemHandle handle = receive_handle();
    CUdeviceptr first, second, again;
    CUstream busy = new_stream();

    MUST(open_handle(&first, handle));
    describe("opened memory", first);
    CUipcMemHandle next = receive_handle();
    TRY_BESIDE_WORK(busy, "opening", open_handle(&second, next));
    rely(byte_at(first + 999) == 1 && byte_at(second) == 2,
         "handles open at the starts of their allocations");
    if (report("opening one again", open_handle(&again, handle))) {
        say("that gives the same address: %s", yes_no(again == first));
        MUST(cu.IpcCloseMemHandle(again));
    }
    TRY_BESIDE_WORK(busy, "closing", cu.IpcCloseMemHandle(first));
    rely(byte_at(second + 999) == 2, "closing one leaves its neighbour open");
    fill(second, 3, 1);
    MUST(cu.IpcCloseMemHandle(second));
    pass_turn();
}

static void export_and_replace(size_t bytes)
{
    CUdeviceptr first = allocate(DEVICE, bytes);
    fill(first, 1, 1);
    send_handle(first);
    await_turn();
    rely(!cu.MemFree(first), "%zu bytes can be freed while another process has them open", bytes);
    CUdeviceptr second = allocate(DEVICE, bytes);
    say("the next allocation has the same address: %s", yes_no(first == second));
    fill(second, 2, 1);
    send_handle(second);
    await_turn();
}

static void import_replaced(void)
{
    CUdeviceptr stale, fresh;
    MUST(open_handle(&stale, receive_handle()));
    pass_turn();
    CUipcMemHandle handle = receive_handle();
    if (report("opening it beside the stale mapping", open_handle(&fresh, handle))) {
        rely(byte_at(fresh) == 2, "that shows the new bytes");
        MUST(cu.IpcCloseMemHandle(fresh));
    }
    rely(!cu.IpcCloseMemHandle(stale), "a stale mapping can be closed");
    MUST(open_handle(&fresh, handle));
    rely(byte_at(fresh) == 2, "the new handle then shows the new bytes");
    MUST(cu.IpcCloseMemHandle(fresh));
    pass_turn();
}

static void run_exporter(void)
{
    alarm(SECTION_SECONDS); /* A child does not inherit its parent's. */
    try_each_kind();
    export_neighbours();
    export_and_replace(PAGE);
    export_and_replace(4 * MiB);
    _exit(exit_status());
}

void probe_ipc(void)
{
    int ends[2], status;
    pid_t exporter;

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || (exporter = fork()) < 0)
        _exit(1);
    link_to_peer = ends[exporter == 0];
    close(ends[exporter != 0]);
    start_driver();
    if (exporter == 0)
        run_exporter();
    import_neighbours();
    FOR (i, 2)
        import_replaced();
    if (waitpid(exporter, &status, 0) != exporter || status != 0)
        _exit(1);
}
