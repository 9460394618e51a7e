/* Error classes and codes: the standard's, which are what the library returns, and those that users add. */
#include "mpi/object/error_codes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/bodies.h"
#include "mpi/object/errors.h"
#include "mpi/object/strings.h"

static const struct standard_class {
    int code;
    const char *name, *meaning;
} standard_classes[] = {
#define VB_ERROR_CLASS(code, meaning) {code, #code, meaning},
#include "mpi/object/error_classes.def"
#undef VB_ERROR_CLASS
};

enum { FIRST_USER_CODE = MPI_ERR_LASTCODE + 1, USER_CODES_MAX = 1 << 20 };

struct user_code {
    bool in_use;
    int class;      /* for a class, its own number */
    int code_count; /* of a class */
    char *text;
};

static struct {
    struct user_code *codes;
    int count, capacity;
    int lowest_free; /* every index below it is in use */
} added;

struct vb_attribute_value vb_last_used_code = {.form = VB_ATTRIBUTE_INT, .integer = MPI_ERR_LASTCODE};

static int unchanged(int code)
{
    return code;
}

int (*vb_user_error_code)(int code) = unchanged;

static const struct standard_class *find_standard(int code)
{
    for (size_t i = 0; i < vb_length_of(standard_classes); i++)
        if (standard_classes[i].code == code)
            return &standard_classes[i];
    return NULL;
}

static struct user_code *find_added(int code)
{
    if (code < FIRST_USER_CODE || code - FIRST_USER_CODE >= added.count)
        return NULL;
    struct user_code *found = &added.codes[code - FIRST_USER_CODE];
    return found->in_use ? found : NULL;
}

const char *vb_error_name(int code)
{
    const struct standard_class *class = find_standard(code);

    return class ? class->name : "an error of the program's own";
}

void vb_error_remember(int code, const char *call, const char *detail)
{
    struct vb_failure *raised = vb_failure_raised();

    raised->status = code;
    snprintf(raised->text, sizeof raised->text, "%s%s%s", call ? call : "", call && *detail ? ": " : "",
             detail);
}

/* If the text must be cut, the detail is cut so that the class still follows it. */
static void write_text(int code, char *text, int capacity)
{
    enum { ROOM_FOR_CLASS = 82 };
    const struct standard_class *class = find_standard(code);
    const struct user_code *own = find_added(code);
    const char *detail = code == vb_failure_raised()->status ? vb_failure_raised()->text : "";
    int longest = capacity - ROOM_FOR_CLASS;

    if (class && *detail)
        snprintf(text, capacity, "%.*s (%s, %s)", longest, detail, class->name, class->meaning);
    else if (class)
        snprintf(text, capacity, "%s (%s)", class->meaning, class->name);
    else if (own && own->text)
        snprintf(text, capacity, "%.200s (error code %d, %.280s)", detail, code, own->text);
    else
        snprintf(text, capacity, "%.*s (error code %d)", longest, detail, code);
}

void vb_error_text(int code, char text[MPI_MAX_ERROR_STRING])
{
    write_text(code, text, MPI_MAX_ERROR_STRING);
}

static vb_status fail_unknown(int code)
{
    return vb_fail(MPI_ERR_ARG, "%d is not an error code", code);
}

vb_status vb_mpi_error_string(int errorcode, char *string, int *resultlen)
{
    const struct user_code *own = find_added(errorcode);

    if (own)
        vb_string_copy(string, vb_string_capacity.error_string, own->text ? own->text : "");
    else if (find_standard(errorcode))
        write_text(errorcode, string, vb_string_capacity.error_string);
    else
        return fail_unknown(errorcode);
    *resultlen = (int)strlen(string);
    return VB_OK;
}

vb_status vb_mpi_error_class(int errorcode, int *errorclass)
{
    const struct user_code *own = find_added(errorcode);

    if (!own && !find_standard(errorcode))
        return fail_unknown(errorcode);
    *errorclass = own ? own->class : errorcode;
    return VB_OK;
}

/* Adds a class. It takes the lowest free number, so that ranks that add and remove in the same order get the
 * same numbers. */
static vb_status add(int *code)
{
    int at = added.lowest_free;

    while (at < added.count && added.codes[at].in_use)
        at++;
    if (at == USER_CODES_MAX)
        return vb_fail(MPI_ERR_OTHER, "%d error classes and codes have been added, which is the limit", at);
    if (at == added.capacity) {
        int capacity = at ? 2 * at : 16;
        struct user_code *codes = realloc(added.codes, capacity * sizeof *codes);
        if (!codes)
            return vb_fail_no_memory("another error code");
        added.codes = codes;
        added.capacity = capacity;
    }
    added.count += at == added.count;
    added.lowest_free = at + 1;
    *code = FIRST_USER_CODE + at;
    added.codes[at] = (struct user_code){.in_use = true, .class = *code};
    vb_last_used_code.integer = MPI_ERR_LASTCODE + added.count;
    return VB_OK;
}

static vb_status remove_code(struct user_code *own, int code)
{
    if (own->text)
        return vb_fail(MPI_ERR_ARG, "%d still has a string; call MPI_Remove_error_string first", code);
    struct user_code *class = own->class == code ? NULL : find_added(own->class);
    if (class)
        class->code_count--;
    own->in_use = false;
    added.lowest_free = (int)vb_min(added.lowest_free, code - FIRST_USER_CODE);
    while (added.count > 0 && !added.codes[added.count - 1].in_use)
        added.count--;
    vb_last_used_code.integer = MPI_ERR_LASTCODE + added.count;
    return VB_OK;
}

vb_status vb_mpi_add_error_class(int *errorclass)
{
    return add(errorclass);
}

vb_status vb_mpi_add_error_code(int errorclass, int *errorcode)
{
    const struct user_code *class = find_added(errorclass);

    if (class ? class->class != errorclass : errorclass == MPI_SUCCESS || !find_standard(errorclass))
        return vb_fail(MPI_ERR_ARG, "errorclass is %d, which is not an error class", errorclass);
    vb_status status = add(errorcode);
    if (status)
        return status;
    added.codes[*errorcode - FIRST_USER_CODE].class = errorclass;
    if (errorclass >= FIRST_USER_CODE)
        added.codes[errorclass - FIRST_USER_CODE].code_count++;
    return VB_OK;
}

vb_status vb_mpi_add_error_string(int errorcode, const char *string)
{
    struct user_code *own = find_added(errorcode);

    if (!own)
        return vb_fail(MPI_ERR_ARG, "errorcode is %d, which the program has not added", errorcode);
    if (!vb_string_fits(string, vb_string_capacity.error_string))
        return vb_fail(MPI_ERR_ARG, "string is longer than %d characters",
                       vb_string_capacity.error_string - 1);
    char *text = strdup(string);
    if (!text)
        return vb_fail_no_memory("an error string");
    free(own->text);
    own->text = text;
    return VB_OK;
}

vb_status vb_mpi_remove_error_class(int errorclass)
{
    struct user_code *own = find_added(errorclass);

    if (!own || own->class != errorclass)
        return vb_fail(MPI_ERR_ARG, "errorclass is %d, which MPI_Add_error_class did not give", errorclass);
    if (own->code_count)
        return vb_fail(MPI_ERR_ARG, "class %d still has %d codes; call MPI_Remove_error_code first",
                       errorclass, own->code_count);
    return remove_code(own, errorclass);
}

vb_status vb_mpi_remove_error_code(int errorcode)
{
    struct user_code *own = find_added(errorcode);

    if (!own || own->class == errorcode)
        return vb_fail(MPI_ERR_ARG, "errorcode is %d, which MPI_Add_error_code did not give", errorcode);
    return remove_code(own, errorcode);
}

vb_status vb_mpi_remove_error_string(int errorcode)
{
    struct user_code *own = find_added(errorcode);

    if (!own || !own->text)
        return vb_fail(MPI_ERR_ARG, "errorcode is %d, to which no string has been added", errorcode);
    free(own->text);
    own->text = NULL;
    return VB_OK;
}
