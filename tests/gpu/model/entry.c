/* The exported functions. Each takes the lock, is counted, checks the state that its row in driver_api.h
 * needs, and calls the model's function of the same name. Also what needs no cuInit. */
#include "model.h"

enum need { NOTHING, INIT, CONTEXT };

_Thread_local const char *current_call;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUresult state = CUDA_ERROR_NOT_INITIALIZED;
static bool has_traits, is_forked;

void model_lock(void)
{
    pthread_mutex_lock(&lock);
}

void model_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static CUresult enter(const char *function, enum count kind, enum need need)
{
    model_lock();
    current_call = function;
    if (!has_traits)
        traits_read();
    has_traits = true;
    count(COUNT_calls, 1);
    CUresult fault = injected_fault(function, count(kind, 1));
    if (fault || need == NOTHING)
        return fault;
    return state || need == INIT ? state : check_context();
}

/* PARAMETERS(int, char) is "int p2, char p1", and ARGUMENTS(int, char) is "p2, p1". */
#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, chosen, ...) chosen
#define P1(type) type p1
#define P2(type, ...) type p2, P1(__VA_ARGS__)
#define P3(type, ...) type p3, P2(__VA_ARGS__)
#define P4(type, ...) type p4, P3(__VA_ARGS__)
#define P5(type, ...) type p5, P4(__VA_ARGS__)
#define P11(a, b, c, d, e, f, ...) a p11, b p10, c p9, d p8, e p7, f p6, P5(__VA_ARGS__)
#define PARAMETERS(...) TWELFTH(__VA_ARGS__, P11, , , , , , P5, P4, P3, P2, P1, )(__VA_ARGS__)
#define ARGUMENTS(...)                                                                                   \
    TWELFTH(__VA_ARGS__, (p11, p10, p9, p8, p7, p6, p5, p4, p3, p2, p1), , , , , , (p5, p4, p3, p2, p1), \
            (p4, p3, p2, p1), (p3, p2, p1), (p2, p1), (p1), )

#define ENTRY_POINT(name, need, arguments, ...)                    \
    CUresult cu##name(__VA_ARGS__)                                 \
    {                                                              \
        CUresult result = enter("cu" #name, COUNT_cu##name, need); \
        if (!result)                                               \
            result = model_##name arguments;                       \
        model_unlock();                                            \
        return result;                                             \
    }
#define F(name, suffix, since, need, ...) \
    ENTRY_POINT(name, need, ARGUMENTS(__VA_ARGS__), PARAMETERS(__VA_ARGS__))
FUNCTIONS_WITH_PARAMETERS(F)
#undef F
ENTRY_POINT(CtxSynchronize, CONTEXT, (), void)

/* The older symbols that a driver also exports, where they can still be used. The others take 32-bit sizes,
 * and are left out so that looking one up by mistake fails. */
#pragma GCC visibility push(default)
CUresult first_get_uuid(CUuuid *uuid, CUdevice device) __asm__("cuDeviceGetUuid");
CUresult first_get_address(const char *name, void **function, int version,
                           uint64_t flags) __asm__("cuGetProcAddress");
#pragma GCC visibility pop

CUresult first_get_uuid(CUuuid *uuid, CUdevice device)
{
    return cuDeviceGetUuid(uuid, device);
}

CUresult first_get_address(const char *name, void **function, int version, uint64_t flags)
{
    CUresult result = cuGetProcAddress(name, function, version, flags, NULL);
    return result || *function ? result : CUDA_ERROR_NOT_FOUND;
}

/* The symbols before and after those of the table, and the versions of CUDA that give them. */
static const struct other_symbol {
    const char *name;
    int since, until;
    void *function; /* NULL if the model has none with that signature */
} other_symbols[] = {
    {"cuDeviceGetUuid", 9020, 11040, first_get_uuid},
    {"cuGetProcAddress", 11030, 12000, first_get_address},
    {"cuCtxCreate", 11040, INT_MAX, NULL},
    {"cuEventElapsedTime", 12080, INT_MAX, cuEventElapsedTime},
    {"cuCtxGetDevice", 13000, INT_MAX, NULL},
    {"cuCtxSynchronize", 13000, INT_MAX, NULL},
};

static int find_function(const char *name, int version, void **function)
{
    static const struct {
        const char *name;
        int since;
        void *function;
    } table[] = {
#define F(name, suffix, since, ...) {"cu" #name, since, cu##name},
        DRIVER_FUNCTIONS(F)
#undef F
    };
    for (size_t i = 0; i < sizeof other_symbols / sizeof *other_symbols; i++) {
        const struct other_symbol *other = &other_symbols[i];
        if (strcmp(name, other->name) != 0 || version < other->since || version >= other->until)
            continue;
        REQUIRE(other->function, "for version %d, %s has other parameters, which the model lacks", version,
                name);
        *function = other->function;
        return CU_GET_PROC_ADDRESS_SUCCESS;
    }
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (strcmp(name, table[i].name) != 0 || table[i].since > traits.driver_version)
            continue;
        if (table[i].since > version)
            return CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        *function = table[i].function;
        return CU_GET_PROC_ADDRESS_SUCCESS;
    }
    return CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

CUresult model_GetProcAddress(const char *name, void **function, int version, uint64_t flags, int *status)
{
    if (!name || !function || version > traits.driver_version)
        return CUDA_ERROR_INVALID_VALUE;
    if (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_NOT_SUPPORTED;
    *function = NULL;
    int found = find_function(name, version, function);
    if (status)
        *status = found;
    return CUDA_SUCCESS;
}

static void shut_down(void)
{
    model_lock();
    state = CUDA_ERROR_DEINITIALIZED;
    model_unlock();
}

static void disable_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state = CUDA_ERROR_NOT_INITIALIZED;
    is_forked = true;
    traits.report = 0;
}

/* The driver is gone for the exit handlers that were registered before this call, and in a child. */
CUresult model_Init(unsigned flags)
{
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (state != CUDA_ERROR_NOT_INITIALIZED || is_forked)
        return state;
    CUresult result = devices_find();
    if (result)
        return result;
    atexit(shut_down);
    pthread_atfork(NULL, NULL, disable_in_child);
    return state = CUDA_SUCCESS;
}

CUresult model_DriverGetVersion(int *version)
{
    if (!version)
        return CUDA_ERROR_INVALID_VALUE;
    *version = (int)traits.driver_version;
    return CUDA_SUCCESS;
}

CUresult model_GetErrorName(CUresult result, const char **name)
{
    *name = result ? NULL : "CUDA_SUCCESS";
#define X(error, value)    \
    if (result == (value)) \
        *name = "CUDA_ERROR_" #error;
    DRIVER_RESULTS(X)
#undef X
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult model_GetErrorString(CUresult result, const char **text)
{
    return model_GetErrorName(result, text);
}
