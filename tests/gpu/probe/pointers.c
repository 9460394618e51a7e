/* What the driver says of pointers: before it is ready, of each kind, after a free, and in VMM ranges. */
#include "probe.h"

static bool primary_is_active(void)
{
    unsigned flags;
    int active;
    MUST(cu.DevicePrimaryCtxGetState(0, &flags, &active));
    return active;
}

void probe_start(void)
{
    CUdeviceptr pageable = allocate(PAGEABLE, PAGE), memory;
    struct attributes attributes;
    CUcontext context;

    rely(query(pageable, &attributes) || !attributes.type, "before cuInit, a query finds nothing");
    report("before cuInit, cuCtxGetCurrent", cu.CtxGetCurrent(&context));
    MUST(cu.Init(0));
    rely(!cu.Init(0), "cuInit can be called again");
    rely(query(pageable, &attributes) || !attributes.type, "with no context, a query finds nothing");
    report("with no context, cuMemAlloc", cu.MemAlloc(&memory, PAGE));
    rely(!primary_is_active(), "those calls make no context");
    MUST(cu.DevicePrimaryCtxRetain(&primary, 0));
    MUST(cu.CtxGetCurrent(&context));
    rely(!context, "retaining the primary context does not make it current");
}

static void check_widths(CUdeviceptr pointer)
{
    int narrow[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE};
    FOR (i, LENGTH(narrow)) {
        _Alignas(8) int words[2] = {0, -1};
        MUST(cu.PointerGetAttributes(1, &narrow[i], (void *[]){words}, pointer));
        rely(words[1] == -1, "attribute %d fits an int", narrow[i]);
    }
}

static void check_kind(enum kind kind, CUdeviceptr memory, size_t bytes)
{
    static const unsigned types[KINDS] = {[DEVICE] = CU_MEMORYTYPE_DEVICE,
                                          [PINNED] = CU_MEMORYTYPE_HOST,
                                          [REGISTERED] = CU_MEMORYTYPE_HOST,
                                          [POOL] = CU_MEMORYTYPE_DEVICE,
                                          [VMM] = CU_MEMORYTYPE_DEVICE};
    const char *name = kind_names[kind];
    CUdeviceptr inside = memory + bytes - 1;
    struct attributes it = attributes_of(inside);

    describe(name, inside);
    rely(it.is_managed == (kind == MANAGED) &&
             (kind == MANAGED || kind == HOST_VMM ? it.type : it.type == types[kind]),
         "%s memory is told by its type", name);
    if (kind == PAGEABLE)
        return;
    rely(it.start <= memory && it.start + it.size > inside, "the range of %s memory covers it", name);
    if (kind == DEVICE)
        rely(it.context == primary && it.start == memory && it.size == bytes && it.id,
             "device memory has its context, its exact range and an id");
    if (kind == PINNED || kind == REGISTERED)
        rely(it.context, "%s memory has a context", name);
    if (kind >= POOL)
        rely(!it.context && !it.allows_ipc, "%s memory has no context and no legacy IPC", name);
}

void probe_pointers(void)
{
    start_driver();
    describe("null", 0);
    FOR (kind, KINDS) {
        CUdeviceptr memory = allocate(kind, 2 * GRANULE);
        if (memory)
            check_kind(kind, memory, 2 * GRANULE);
    }
    CUdeviceptr memory = allocate(DEVICE, 100);
    describe("the last of 100 device bytes", memory + 99);
    describe("just past them", memory + 100);
    check_widths(memory);
    memory = allocate(PAGEABLE, PAGE);
    MUST(cu.MemHostRegister((void *)(memory + 100), 100, 0));
    describe("100 registered bytes", memory + 100);
    describe("after them in their page", memory + 200);
}

static void free_and_allocate(enum kind kind, size_t bytes)
{
    CUdeviceptr first = allocate(kind, bytes);
    if (!first)
        return;
    unsigned long long id = attributes_of(first).id;
    MUST(kind == PINNED ? cu.MemFreeHost((void *)first) : cu.MemFree(first));
    struct attributes freed = attributes_of(first);
    say("%zu bytes of %s memory, freed: type %u", bytes, kind_names[kind], freed.type);
    CUdeviceptr second = allocate(kind, bytes);
    say("allocated again, they have the same address: %s", yes_no(first == second));
    if (kind == DEVICE)
        rely((!freed.type || freed.id != id) && attributes_of(second).id != id,
             "the id of freed memory is gone for good");
    else
        say("and the same id: %s", yes_no(attributes_of(second).id == id));
}

void probe_reuse(void)
{
    static const enum kind kinds[] = {DEVICE, PINNED, MANAGED, POOL};

    start_driver();
    CUdeviceptr first = allocate(DEVICE, 100), second = allocate(DEVICE, 100);
    say("two allocations of 100 bytes share a page: %s", yes_no(first / PAGE == second / PAGE));
    rely(attributes_of(first).id != attributes_of(second).id, "they have different ids");
    FOR (i, LENGTH(kinds)) {
        free_and_allocate(kinds[i], PAGE);
        free_and_allocate(kinds[i], 4 * MiB);
    }
}

static bool device_has_access(CUdeviceptr memory)
{
    unsigned long long access = 0;
    return !cu.MemGetAccess(&access, &(CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, 0}, memory) && access;
}

void probe_vmm(void)
{
    start_driver();
    CUdeviceptr range = allocate(VMM, 3 * GRANULE), second = range + GRANULE;
    if (!range)
        return;
    unsigned long long id = attributes_of(second).id;
    say("two mappings in a range have the same id: %s", yes_no(attributes_of(range).id == id));
    fill(second - 1, 7, 2);
    rely(byte_at(second - 1) == 7 && byte_at(second) == 7, "one copy can span two mappings");
    MUST(cu.MemUnmap(second, GRANULE));
    describe("an unmapped part", second);
    MUST(map_granule(second, VMM));
    say("other memory that is mapped there has the same id: %s", yes_no(attributes_of(second).id == id));
    CUdeviceptr host = allocate(HOST_VMM, GRANULE);
    if (host)
        rely(device_has_access(host + 100), "cuMemGetAccess finds the device of host VMM memory");
}
