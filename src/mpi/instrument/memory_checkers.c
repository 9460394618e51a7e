/* The requests to AddressSanitizer and to memcheck. */
#include "mpi/instrument/memory_checkers.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/debug/sanitizers.h"
#include "base/debug/valgrind.h"

enum access { READ, READ_VALUES, WRITE, DEFINE };

/* valgrind's other tools leave this request unanswered. */
static bool runs_under_memcheck(void)
{
    char byte = 0, bits;

    return VALGRIND_GET_VBITS(&byte, &bits, 1);
}

/* libpmix leaks. And a tree of tsearch keeps a flag in each pointer, so that what we still hold in one at
 * exit counts as possibly lost. */
static void suppress_leaks_of_libraries(void)
{
    static const char suppressions[] =
        "{\nlibpmix\nMemcheck:Leak\nmatch-leak-kinds: all\n...\nobj:*/libpmix.so*\n}\n"
        "{\ntsearch\nMemcheck:Leak\nmatch-leak-kinds: possible\n...\nobj:*/libmpi*.so*\n}\n";
    int file = memfd_create("suppressions", MFD_CLOEXEC);
    char option[64];

    if (file < 0)
        return;
    snprintf(option, sizeof option, "--suppressions=/proc/self/fd/%d", file);
    if (dprintf(file, "%s", suppressions) > 0)
        VALGRIND_CLO_CHANGE(option);
    close(file);
}

/* A library that is itself built with the sanitizer is there to have its own short paths checked. */
#ifdef __SANITIZE_ADDRESS__
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

bool vb_memory_checker_attach(void)
{
    if (!runs_under_memcheck())
        return vb_asan_first_poisoned && !IS_SANITIZED;
    suppress_leaks_of_libraries();
    return true;
}

static void tell_of_run(enum access access, char *start, size_t length)
{
    char *poisoned =
        vb_asan_first_poisoned && access != DEFINE ? vb_asan_first_poisoned(start, length) : NULL;

    if (poisoned)
        (access == WRITE ? vb_asan_report_write : vb_asan_report_read)(poisoned,
                                                                       (size_t)(start + length - poisoned));
    if (access == READ_VALUES)
        (void)VALGRIND_CHECK_MEM_IS_DEFINED(start, length);
    else if (access != DEFINE)
        (void)VALGRIND_CHECK_MEM_IS_ADDRESSABLE(start, length);
    if (access == WRITE || access == DEFINE)
        (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(start, length);
}

static void tell(enum access access, const struct vb_buffer *buffer, size_t bytes)
{
    size_t length = vb_min(bytes, vb_buffer_size(buffer));
    struct vb_run run;

    if (!length)
        return;
    for (struct vb_cursor cursor = vb_cursor_at(buffer, 0, length); vb_cursor_next(&cursor, SIZE_MAX, &run);)
        if (run.address) /* a window may span all memory */
            tell_of_run(access, (char *)run.address, run.length);
}

/* A correct program leaves bytes undefined in a long double, and in a structure that it sends as bytes. */
static bool has_no_padding(const struct vb_datatype *type)
{
    return type->basic && type->basic->size > 1 && type->number != VB_NUMBER_LONG_DOUBLE &&
           type->number != VB_NUMBER_LONG_DOUBLE_COMPLEX && type->number != VB_NUMBER_LONG_DOUBLE_INT;
}

/* A receive may have more room than its buffer, as long as no message needs that, so it is checked at its
 * end. The partitions of a send are filled only after its start. */
void vb_memory_operation_starts(const struct vb_user_operation *operation)
{
    for (int i = 0; i < operation->input_count; i++) {
        const struct vb_buffer *input = &operation->buffers[i];
        bool is_filled = !(operation->traits & VB_CALL_PARTITIONED) && has_no_padding(input->type);

        tell(is_filled ? READ_VALUES : READ, input, SIZE_MAX);
    }
    for (int i = 0; i < operation->output_count && !(operation->traits & VB_CALL_RECEIVES); i++)
        tell(WRITE, &vb_operation_outputs(operation)[i], SIZE_MAX);
}

void vb_memory_operation_ends(const struct vb_user_operation *operation, size_t bytes)
{
    for (int i = 0; i < operation->output_count; i++)
        tell(operation->traits & VB_CALL_RECEIVES ? WRITE : DEFINE, &vb_operation_outputs(operation)[i],
             bytes);
}

void vb_memory_define_outputs(const struct vb_user_operation *operation)
{
    for (int i = 0; i < operation->output_count; i++)
        tell(DEFINE, &vb_operation_outputs(operation)[i], SIZE_MAX);
}

bool vb_memory_is_poisoned(const struct vb_buffer *buffer)
{
    struct vb_cursor cursor = vb_cursor_at(buffer, 0, vb_buffer_size(buffer));

    for (struct vb_run run; vb_asan_first_poisoned && vb_cursor_next(&cursor, SIZE_MAX, &run);)
        if (vb_asan_first_poisoned((void *)run.address, run.length))
            return true;
    return false;
}
