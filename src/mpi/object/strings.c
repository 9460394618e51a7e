/* Copies strings to and from the user. */
#include "mpi/object/strings.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "base/assert.h"

struct vb_string_capacities vb_string_capacity = {.error_string = MPI_MAX_ERROR_STRING,
                                                  .object_name = MPI_MAX_OBJECT_NAME,
                                                  .info_key = MPI_MAX_INFO_KEY,
                                                  .info_value = MPI_MAX_INFO_VAL + 1};

bool vb_string_fits(const char *text, int capacity)
{
    return strnlen(text, capacity) < (size_t)capacity;
}

int vb_string_copy(char *to, size_t capacity, const char *text)
{
    vb_assert(capacity > 0);
    size_t length = strnlen(text, capacity - 1);

    memcpy(to, text, length);
    to[length] = '\0';
    return (int)length;
}

void vb_string_copy_sized(char *to, int *length, const char *text)
{
    if (*length > 0)
        vb_string_copy(to, *length, text);
    *length = (int)strlen(text) + 1;
}

vb_status vb_name_set(char **name, const char *text)
{
    size_t length = strnlen(text, vb_string_capacity.object_name - 1);

    while (length > 0 && text[length - 1] == ' ')
        length--;
    char *copy = strndup(text, length);
    if (!copy)
        return vb_fail_no_memory("a name");
    free(*name);
    *name = copy;
    return VB_OK;
}
