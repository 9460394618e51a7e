/* Walks this thread's stack with the compiler's unwinder, and writes and reads the text of stacks. */
#include "base/debug/stack.h"

#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#define DELETED " (deleted)"

enum { BUILD_ID_MAX = 32, INLINED_MAX = 16 };

/* The kernel marks the name of a file that has been replaced. The build id tells whether it still serves. */
static int length_of_path(const char *path)
{
    size_t length = strcspn(path, "\n"), mark = strlen(DELETED);

    return (int)(length > mark && strcmp(path + length - mark, DELETED) == 0 ? length - mark : length);
}

bool vb_stack_add(struct vb_stack *stack, struct vb_code_address address, struct vb_build_id build)
{
    char id[2 * BUILD_ID_MAX + 1] = "-", module[sizeof id + PATH_MAX + 2];

    for (size_t i = 0; i < build.length && build.length <= BUILD_ID_MAX; i++)
        snprintf(id + 2 * i, sizeof id - 2 * i, "%02x", build.bytes[i]);
    snprintf(module, sizeof module, " %s %.*s", id, length_of_path(address.module), address.module);
    size_t length = strlen(module), room = sizeof stack->text - stack->length;
    bool is_same =
        length == stack->module_length && memcmp(module, stack->text + stack->module_start, length) == 0;

    if (stack->frames == VB_STACK_FRAMES_MAX || room < length + sizeof "0123456789abcdef\n+\n") {
        snprintf(stack->text + stack->length, room, "+\n");
        return false;
    }
    stack->length += (size_t)snprintf(stack->text + stack->length, room, "%" PRIx64 "%s\n", address.offset,
                                      is_same ? "" : module);
    if (!is_same)
        stack->module_start = stack->length - 1 - length;
    stack->module_length = length;
    stack->frames++;
    return true;
}

static struct vb_build_id find_build_id(const struct dl_phdr_info *module, const ElfW(Phdr) * notes)
{
    const uint8_t *next = (const uint8_t *)(module->dlpi_addr + notes->p_vaddr), *end = next + notes->p_memsz;
    size_t mask = notes->p_align == 8 ? 7 : 3;

    while (next + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)next;
        const uint8_t *value = next + ((sizeof *note + note->n_namesz + mask) & ~mask);

        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return (struct vb_build_id){value, note->n_descsz};
        next = value + ((note->n_descsz + mask) & ~mask);
    }
    return (struct vb_build_id){0};
}

struct frame {
    uint64_t address;
    char path[PATH_MAX];
    struct vb_build_id build;
};

/* The dynamic linker has no name for the executable, and a relative one for what was loaded by such. */
static void make_absolute(char path[static PATH_MAX], const char *name)
{
    if (!*name) {
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);

        path[length > 0 ? length : 0] = '\0';
        return;
    }
    size_t used = *name != '/' && getcwd(path, PATH_MAX) ? strlen(path) : 0;
    snprintf(path + used, PATH_MAX - used, "%s%s", used ? "/" : "", name);
}

static int find_module(struct dl_phdr_info *module, VB_UNUSED size_t size, void *found)
{
    const ElfW(Phdr) *first = module->dlpi_phdr, *end = first + module->dlpi_phnum, *segment = first;
    struct frame *frame = found;
    uint64_t offset = frame->address - module->dlpi_addr;

    while (segment < end && !(segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz))
        segment++;
    if (segment == end)
        return false;
    frame->address = offset;
    make_absolute(frame->path, module->dlpi_name);
    for (segment = first; segment < end && !frame->build.length; segment++)
        if (segment->p_type == PT_NOTE)
            frame->build = find_build_id(module, segment);
    return true;
}

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Ours, for each ABI and language. */
static bool is_mpi_library(const char *path)
{
    static const char *const prefixes[] = {"libmpi.",     "libmpi_",       "libmpich.",
                                           "libmpifort.", "libmpichfort.", "libverbena_"};

    for (size_t i = 0; i < vb_length_of(prefixes); i++)
        if (starts_with(basename(path), prefixes[i]))
            return true;
    return false;
}

struct capture {
    struct vb_stack *stack;
    enum vb_stack_start start;
    bool has_started;
};

/* Every frame but an interrupted one has a return address, which may belong to the line after the call. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct capture *capture = argument;
    int is_interrupted;
    struct frame frame = {.address = _Unwind_GetIPInfo(context, &is_interrupted)};

    if (!frame.address)
        return _URC_END_OF_STACK;
    frame.address -= !is_interrupted;
    dl_iterate_phdr(find_module, &frame);
    capture->has_started |= capture->start == VB_FROM_SIGNAL ? is_interrupted : !is_mpi_library(frame.path);
    if (capture->has_started &&
        !vb_stack_add(capture->stack, (struct vb_code_address){frame.path, frame.address}, frame.build))
        return _URC_END_OF_STACK;
    return _URC_NO_REASON;
}

/* backtrace(3) would load this unwinder at its first call, with dlopen and malloc. */
void vb_stack_capture(struct vb_stack *stack, enum vb_stack_start start)
{
    _Unwind_Backtrace(add_frame, &(struct capture){stack, start, false});
}

struct description {
    char *text;
    size_t length;
    struct vb_source_text pending; /* held back, in case it is repeated */
    unsigned times;
};

static void append(struct description *it, const char *prefix, const char *text)
{
    snprintf(it->text + it->length, VB_STACK_TEXT_MAX - it->length, "%s%s", prefix, text);
    it->length += strlen(it->text + it->length);
}

static void flush_line(struct description *it)
{
    char times[32];

    if (it->times > 0)
        append(it, it->length ? "\n      from " : "\n      at ", it->pending.text);
    snprintf(times, sizeof times, "(%u times)", it->times);
    if (it->times > 1)
        append(it, " ", times);
    it->times = 0;
}

/* Returns false after `main`, and at the C library's frames that start a program or a thread. */
static bool add_lines(struct description *it, struct vb_code_address address, bool looks_up)
{
    struct vb_source_line lines[INLINED_MAX] = {{0}};
    size_t count = looks_up ? vb_source_lines_at(address, lines, vb_length_of(lines)) : 1;
    const char *function = lines[count - 1].function ? lines[count - 1].function : "";

    if (it->times > 0 && (starts_with(function, "__libc_start_") || strcmp(function, "start_thread") == 0))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct vb_source_text line = vb_source_text_of(address, lines[i]);

        if (strcmp(line.text, it->pending.text) != 0)
            flush_line(it);
        it->pending = line;
        it->times++;
    }
    return strcmp(function, "main") != 0;
}

void vb_stack_describe(const char *stack, bool looks_up, char text[static VB_STACK_TEXT_MAX])
{
    struct description it = {.text = text};
    char module[2 * BUILD_ID_MAX + PATH_MAX + 2] = "", *path = module, *rest;
    bool goes_on = true, is_readable = false;

    *text = '\0';
    for (const char *end; goes_on && *stack != '+' && (end = strchr(stack, '\n')); stack = end + 1) {
        uint64_t offset = strtoull(stack, &rest, 16);

        if (rest < end) {
            snprintf(module, sizeof module, "%.*s", (int)(end - rest - 1), rest + 1);
            path = strchrnul(module, ' ');
            if (*path)
                *path++ = '\0';
            is_readable = looks_up && (*module == '-' || vb_module_has_build_id(path, module));
        }
        goes_on = add_lines(&it, (struct vb_code_address){path, offset}, is_readable);
    }
    flush_line(&it);
    if (goes_on && *stack == '+')
        append(&it, "\n      ", "and more");
}
