/* Checks what the library relies on in the CUDA driver, and prints what the model assumes besides. It runs
 * alike on a GPU and on the model: see docs/internals/gpu-model.md.
 *
 * `probe` runs every section, and `probe SECTION...` those named. The exit status is 77 if there is no driver
 * or no device, and 1 if something relied on does not hold or a section broke off. */
#include "probe.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/wait.h>

enum { NO_GPU = 77 };

static const struct section {
    const char *name;
    void (*run)(void);
} sections[] = {
    {"device", probe_device},
    {"rdma", probe_rdma},
    {"start", probe_start},
    {"pointers", probe_pointers},
    {"reuse", probe_reuse},
    {"vmm", probe_vmm},
    {"host-access", probe_host_access},
    {"contexts", probe_contexts},
    {"copies", probe_copies},
    {"rows", probe_rows},
    {"waits", probe_waits},
    {"kernels", probe_kernels},
    {"ipc", probe_ipc},
};

struct driver cu;
CUcontext primary;
static const struct section *current;
static bool has_failed;

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    printf("%s: %s", current->name, prefix);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void rely(bool holds, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(holds ? "holds: " : "DOES NOT HOLD: ", format, arguments);
    va_end(arguments);
    has_failed |= !holds;
}

int exit_status(void)
{
    return has_failed;
}

const char *result_name(CUresult result)
{
    const char *name;
    if (cu.GetErrorName(result, &name) != CUDA_SUCCESS)
        return "an error with no name";
    return name + strlen(result == CUDA_SUCCESS ? "CUDA_" : "CUDA_ERROR_");
}

const char *yes_no(bool condition)
{
    return condition ? "yes" : "no";
}

bool report(const char *what, CUresult result)
{
    say("%s: %s", what, result_name(result));
    return result == CUDA_SUCCESS;
}

void must(const char *call, CUresult result)
{
    if (result != CUDA_SUCCESS) {
        say("BROKE OFF: %s: %s", call, result_name(result));
        _exit(1);
    }
}

void start_driver(void)
{
    MUST(cu.Init(0));
    MUST(cu.DevicePrimaryCtxRetain(&primary, 0));
    MUST(cu.CtxSetCurrent(primary));
}

static CUresult not_supported(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

static void load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        fprintf(stderr, "probe: no usable CUDA driver: %s\n", dlerror());
        _exit(NO_GPU);
    }
#define F(name, suffix, ...) cu.name = dlsym(library, "cu" #name suffix) ?: (void *)not_supported;
    DRIVER_FUNCTIONS(F)
#undef F
}

static void require_device(void)
{
    CUresult result = cu.Init(0);
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "probe: no usable CUDA device: cuInit gives %d, %s\n", result, result_name(result));
        _exit(NO_GPU);
    }
}

/* Returns the status that wait gives. */
static int run_in_new_process(void (*run)(void))
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        alarm(SECTION_SECONDS);
        load_driver();
        run();
        _exit(exit_status());
    }
    waitpid(child, &status, 0);
    return status;
}

static bool run_section(const struct section *section)
{
    current = section;
    int status = run_in_new_process(section->run);
    if (WIFSIGNALED(status))
        say("BROKE OFF: %s", strsignal(WTERMSIG(status)));
    return status == 0;
}

static const struct section *section_named(const char *name)
{
    FOR (i, LENGTH(sections))
        if (strcmp(sections[i].name, name) == 0)
            return &sections[i];
    fprintf(stderr, "probe: no section is called %s. They are:", name);
    FOR (i, LENGTH(sections))
        fprintf(stderr, " %s", sections[i].name);
    fputc('\n', stderr);
    exit(2);
}

int main(int argc, char **argv)
{
    bool passed = true;
    for (int i = 1; i < argc; i++)
        section_named(argv[i]);
    int status = run_in_new_process(require_device);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_GPU)
        return NO_GPU;
    FOR (i, argc > 1 ? argc - 1 : LENGTH(sections))
        passed &= run_section(argc > 1 ? section_named(argv[i + 1]) : &sections[i]);
    return !passed;
}
