/* What the CPU and the kernel can do with each kind of memory. */
#include "probe.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/uio.h>

enum { VALUE = 7 };

static sigjmp_buf after_fault;

static void on_fault(int number)
{
    siglongjmp(after_fault, number);
}

static const char *by_load(CUdeviceptr memory)
{
    if (sigsetjmp(after_fault, 1))
        return "faults";
    return *(volatile char *)memory == VALUE ? "works" : "gives a wrong byte";
}

static const char *by_cma(CUdeviceptr memory)
{
    char byte = 0;
    if (process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1, &(struct iovec){(void *)memory, 1}, 1, 0) !=
        1)
        return strerror(errno);
    return byte == VALUE ? "works" : "gives a wrong byte";
}

/* The device writes before each attempt, so that managed memory is resident there. */
static const char *attempt(const char *(*way)(CUdeviceptr), CUdeviceptr memory)
{
    MUST(cu.MemsetD8(memory, VALUE, GRANULE));
    MUST(cu.CtxSynchronize());
    return way(memory);
}

void probe_host_access(void)
{
    start_driver();
    signal(SIGSEGV, on_fault);
    signal(SIGBUS, on_fault);
    for (enum kind kind = DEVICE; kind < KINDS; kind++) {
        CUdeviceptr memory = allocate(kind, GRANULE);
        if (!memory)
            continue;
        if (kind == PINNED || kind == REGISTERED || kind == MANAGED)
            rely(strcmp(attempt(by_load, memory), "works") == 0, "the CPU can load %s memory",
                 kind_names[kind]);
        else
            say("%s memory, a load: %s", kind_names[kind], attempt(by_load, memory));
        say("%s memory, process_vm_readv: %s", kind_names[kind], attempt(by_cma, memory));
    }
}
