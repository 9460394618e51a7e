/* Unwinds another process's thread with elfutils. If it can be, the thread is stopped for that with ptrace,
 * which unlike a signal handler does not cut its sleep short. Otherwise it is blocked in the kernel, and the
 * two registers that /proc shows of such a thread are enough for most frames. */
#include "mpirun/inspect.h"

#include "base/debug/stack.h"
#include "mpirun/support.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_MILLISECONDS = 1000 };

/* DWARF's number of the stack pointer. */
#if defined(__x86_64__)
enum { STACK_POINTER = 7 };
#elif defined(__aarch64__)
enum { STACK_POINTER = 31 };
#else
enum { STACK_POINTER = 1 }; /* POWER */
#endif

struct thread {
    pid_t process, id;
    char state;                                /* as in ps; 0 if the thread is gone */
    long system_call;                          /* in which it is blocked, or -1 */
    Dwarf_Word stack_pointer, program_counter; /* 0 unless it is blocked */
    struct vb_stack stack;
};

static void read_task_file(const struct thread *thread, const char *name, char *text, size_t size)
{
    char *path = format_string("/proc/%d/task/%d/%s", thread->process, thread->id, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file >= 0 ? read(file, text, size - 1) : 0;

    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
    free(path);
}

/* "syscall" says "running", or has a number, perhaps its arguments, and then the two registers. */
static void read_state(struct thread *thread)
{
    char text[512], *next;

    read_task_file(thread, "stat", text, sizeof text);
    next = strrchr(text, ')');
    thread->state = next && next[1] ? next[2] : 0;
    read_task_file(thread, "syscall", text, sizeof text);
    thread->system_call = strtol(text, &next, 10);
    if (next == text)
        thread->system_call = -1;
    while (*next == ' ') {
        thread->stack_pointer = thread->program_counter;
        thread->program_counter = strtoull(next + 1, &next, 16);
    }
}

/* After a stop, the kernel resumes these as if nothing had happened. Others fail with EINTR, as epoll_wait
 * does, or return with part of their work done, as a write to a pipe does. */
static bool survives_stop(const struct thread *thread)
{
    static const long calls[] = {
        SYS_nanosleep, SYS_clock_nanosleep, SYS_futex,         SYS_ppoll,           SYS_pselect6,
        SYS_wait4,     SYS_waitid,          SYS_rt_sigsuspend, SYS_restart_syscall,
#ifdef SYS_poll
        SYS_poll,      SYS_select,          SYS_pause,
#endif
    };

    for (size_t i = 0; i < vb_length_of(calls); i++)
        if (thread->system_call == calls[i])
            return true;
    return thread->state == 'T' || (thread->state == 'R' && thread->system_call < 0);
}

/* Gives the signal that the thread was about to take, if any. A thread that does not stop in time cannot be
 * detached, and is released when this process exits. */
static bool stop(pid_t thread, long *pending_signal)
{
    int status;

    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0 || ptrace(PTRACE_INTERRUPT, thread, NULL, NULL) != 0)
        return false;
    for (int waited = 0; waited < STOP_MILLISECONDS; waited++, poll(NULL, 0, 1))
        if (waitpid(thread, &status, __WALL | WNOHANG) == thread) {
            *pending_signal = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);
            errno = ESRCH;
            return WIFSTOPPED(status);
        }
    errno = ETIMEDOUT;
    return false;
}

static bool read_word(pid_t process, uint64_t address, uint64_t *word)
{
    struct iovec local = {word, sizeof *word}, remote = {(void *)(uintptr_t)address, sizeof *word};

    return process_vm_readv(process, &local, 1, &remote, 1, 0) == sizeof *word;
}

static pid_t next_thread(VB_UNUSED Dwfl *session, void *thread, void **cursor)
{
    bool is_first = !*cursor;

    *cursor = thread;
    return is_first ? ((struct thread *)thread)->id : 0;
}

static bool read_memory(VB_UNUSED Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *thread)
{
    return read_word(((struct thread *)thread)->process, address, word);
}

static bool give_registers(Dwfl_Thread *unwound, void *argument)
{
    const struct thread *thread = argument;

    dwfl_thread_state_register_pc(unwound, thread->program_counter);
    return dwfl_thread_state_registers(unwound, STACK_POINTER, 1, &thread->stack_pointer);
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
    struct thread *thread = argument;
    struct vb_code_address address = {"", 0};
    struct vb_build_id build = {0};
    bool is_interrupted;
    Dwarf_Addr bias, unused;

    if (!dwfl_frame_pc(frame, &address.offset, &is_interrupted))
        return DWARF_CB_ABORT;
    address.offset -= !is_interrupted;
    Dwfl_Module *module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), address.offset);
    if (module && dwfl_module_getelf(module, &bias)) {
        int length = dwfl_module_build_id(module, &build.bytes, &unused);
        const char *name = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

        /* The name of the vDSO has the process's id in it. */
        address = (struct vb_code_address){*name == '/' ? name : "vdso", address.offset - bias};
        build.length = length > 0 ? (size_t)length : 0;
    }
    return vb_stack_add(&thread->stack, address, build) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* A container has files of its own at the same paths. */
static int find_module(Dwfl_Module *module, void **process, const char *name, Dwarf_Addr base, char **path,
                       Elf **elf)
{
    char *inside = format_string("/proc/%d/root%s", *(pid_t *)*process, name);
    bool is_there = *name == '/' && access(inside, R_OK) == 0;
    int file = dwfl_linux_proc_find_elf(module, process, is_there ? inside : name, base, path, elf);

    free(inside);
    return file;
}

static int note_process(VB_UNUSED Dwfl_Module *module, void **data, VB_UNUSED const char *name,
                        VB_UNUSED Dwarf_Addr start, void *process)
{
    *data = process;
    return DWARF_CB_OK;
}

static Dwfl *list_modules(pid_t *process)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_module,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);

    if (session && dwfl_linux_proc_report(session, *process) == 0 &&
        dwfl_report_end(session, NULL, NULL) == 0) {
        dwfl_getmodules(session, note_process, process, 0);
        return session;
    }
    dwfl_end(session);
    return NULL;
}

/* Returns why the thread was not stopped, or 0. One that waits for a disk or a file server would not stop. */
static int unwind(Dwfl *session, struct thread *thread, bool may_interrupt)
{
    static const Dwfl_Thread_Callbacks blocked = {
        .next_thread = next_thread, .memory_read = read_memory, .set_initial_registers = give_registers};
    long pending_signal;

    read_state(thread);
    errno = EBUSY;
    if (thread->state && thread->state != 'D' && (may_interrupt || survives_stop(thread)) &&
        stop(thread->id, &pending_signal)) {
        if (dwfl_linux_proc_attach(session, thread->process, true) == 0)
            dwfl_getthread_frames(session, thread->id, add_frame, thread);
        ptrace(PTRACE_DETACH, thread->id, NULL, (void *)pending_signal);
        return 0;
    }
    int error = errno;
    if (thread->program_counter && dwfl_attach_state(session, NULL, thread->process, &blocked, thread))
        dwfl_getthread_frames(session, thread->id, add_frame, thread);
    return error;
}

/* The thread that has started MPI may have ended, or have its id in another PID namespace. */
void inspect_process(struct mpi_process process, bool may_interrupt, struct vb_writer *result)
{
    struct thread thread = {.process = process.pid, .id = (pid_t)process.thread.id};
    uint64_t history = 0;

    read_state(&thread);
    if (process.thread.history && (thread.state || !thread.id))
        read_word(process.pid, process.thread.history, &history);
    thread = (struct thread){.process = process.pid, .id = thread.state ? thread.id : process.pid};

    Dwfl *session = list_modules(&process.pid);
    int error = session ? unwind(session, &thread, may_interrupt) : errno;
    char *details =
        format_string("%s%s",
                      thread.stack.frames                 ? ""
                      : error == EPERM || error == EACCES ? "no stack: ptrace is not permitted\n"
                                                          : "no stack: the process cannot be read\n",
                      vb_history_line_of(history).text);

    vb_write_string(result, details);
    vb_write_string(result, thread.stack.text);
    free(details);
    dwfl_end(session);
}
