/* Strings between Fortran and C. */
#include <limits.h>
#include <string.h>

#include "bindings/fortran/wrapper.h"

/* Marks a result buffer that the C function has not written. It is not valid UTF-8, so no result equals it.
 */
static const char untouched[] = "\xff";

static size_t without_padding(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

char *vb_string_in(struct vb_fortran_call *call, const char *text, size_t length, bool indented)
{
    length = without_padding(text, length);
    for (; !indented && length > 0 && *text == ' '; length--)
        text++;
    char *copy = vb_call_allocate(call, length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *vb_string_buffer(struct vb_fortran_call *call, MPI_Count length)
{
    char *buffer = vb_call_allocate(call, (length > 0 ? (size_t)length : 0) + sizeof untouched);

    return buffer ? memcpy(buffer, untouched, sizeof untouched) : NULL;
}

void vb_string_out(char *to, size_t length, const char *from)
{
    if (!from || strcmp(from, untouched) == 0)
        return;
    size_t kept = strnlen(from, length);
    memcpy(to, from, kept);
    memset(to + kept, ' ', length - kept);
}

int vb_capacity_in(int length)
{
    return length > 0 && length < INT_MAX ? length + 1 : length;
}

int vb_capacity_out(int length)
{
    return length > 0 ? length - 1 : length;
}

/* `count` strings that lie `stride` bytes apart, and a NULL. */
static char **list_in(struct vb_fortran_call *call, const char *first, size_t length, size_t stride,
                      size_t count)
{
    char **list = vb_call_allocate(call, (count + 1) * sizeof *list);

    if (!list)
        return NULL;
    for (size_t i = 0; i < count; i++)
        list[i] = vb_string_in(call, first + i * stride, length, false);
    list[count] = NULL;
    return list;
}

static char **arguments_in(struct vb_fortran_call *call, const char *first, size_t length, size_t stride)
{
    size_t count = 0;

    while (without_padding(first + count * stride, length) > 0)
        count++;
    return list_in(call, first, length, stride, count);
}

char **vb_commands_in(struct vb_fortran_call *call, const char *commands, size_t length, int count)
{
    return count > 0 ? list_in(call, commands, length, length, (size_t)count) : NULL;
}

char **vb_arguments_in(struct vb_fortran_call *call, const char *arguments, size_t length)
{
    if (VB_IS_SENTINEL(vb_sentinel(arguments), ARGV_NULL))
        return MPI_ARGV_NULL;
    return arguments_in(call, arguments, length, length);
}

/* A command's arguments are a row of the array, and Fortran stores it by columns. */
char ***vb_argument_lists_in(struct vb_fortran_call *call, const char *lists, size_t length, int count)
{
    if (VB_IS_SENTINEL(vb_sentinel(lists), ARGVS_NULL) || count <= 0)
        return MPI_ARGVS_NULL;
    char ***rows = vb_call_allocate(call, (size_t)count * sizeof *rows);
    for (int i = 0; rows && i < count; i++)
        rows[i] = arguments_in(call, lists + (size_t)i * length, length, (size_t)count * length);
    return rows;
}
