/* Stores the keys and values of info objects. */
#include "mpi/object/info.h"

#include <mpi.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/assert.h"
#include "base/text.h"
#include "mpi/object/strings.h"

struct vb_info vb_environment_info;

__attribute__((constructor)) static void predefine(void)
{
    vb_object_predefine(&vb_environment_info.object, VB_KIND_INFO, (uintptr_t)MPI_INFO_ENV);
}

static void free_entry(void *entry)
{
    free(((struct vb_info_entry *)entry)->value);
    free(entry);
}

static void destroy(struct vb_object *object)
{
    tdestroy(((struct vb_info *)object)->by_key, free_entry);
}

static const struct vb_class info_class = {VB_KIND_INFO, "info", sizeof(struct vb_info), destroy};

vb_status vb_info_create(struct vb_info **info)
{
    *info = vb_object_new(&info_class);
    return *info ? VB_OK : VB_ERR_NO_MEMORY;
}

vb_status vb_info_release_on_error(struct vb_info **info, vb_status status)
{
    if (status && *info) {
        vb_object_release(&(*info)->object);
        *info = NULL;
    }
    return status;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct vb_info_entry *)left)->key, ((const struct vb_info_entry *)right)->key);
}

static struct vb_info_entry *find(const struct vb_info *info, const char *key)
{
    void **found = info ? tfind(&(struct vb_info_entry){.key = key}, &info->by_key, compare_keys) : NULL;

    return found ? *found : NULL;
}

/* Walks from whichever is nearest: the first entry, the last, or the cursor. */
const struct vb_info_entry *vb_info_nth(struct vb_info *info, int index)
{
    int from_end = info->count - 1 - index;

    vb_assert(index >= 0 && from_end >= 0);
    if (!info->cursor || abs(index - info->cursor_index) > (index < from_end ? index : from_end)) {
        info->cursor = index < from_end ? info->entries.first : info->entries.last;
        info->cursor_index = index < from_end ? 0 : info->count - 1;
    }
    for (; info->cursor_index < index; info->cursor_index++)
        info->cursor = info->cursor->next;
    for (; info->cursor_index > index; info->cursor_index--)
        info->cursor = info->cursor->previous;
    return (const struct vb_info_entry *)info->cursor;
}

const char *vb_info_find(const struct vb_info *info, const char *key)
{
    const struct vb_info_entry *entry = find(info, key);

    return entry ? entry->value : NULL;
}

bool vb_info_flag(const struct vb_info *info, const char *key, bool fallback)
{
    const char *value = vb_info_find(info, key);

    return value && vb_text_is(vb_text_of(value), fallback ? "false" : "true") ? !fallback : fallback;
}

int64_t vb_info_integer(const struct vb_info *info, const char *key, int64_t fallback)
{
    const char *value = vb_info_find(info, key);
    int64_t integer;

    return value && vb_text_to_integer(vb_text_of(value), &integer) ? integer : fallback;
}

/* An entry with no value yet, or NULL for lack of memory. */
static struct vb_info_entry *append(struct vb_info *info, const char *key)
{
    size_t key_bytes = strlen(key) + 1;
    struct vb_info_entry *entry = malloc(sizeof *entry + key_bytes);

    if (!entry)
        return NULL;
    *entry = (struct vb_info_entry){.key = memcpy(entry + 1, key, key_bytes)};
    if (!tsearch(entry, &info->by_key, compare_keys)) {
        free(entry);
        return NULL;
    }
    vb_list_append(&info->entries, &entry->link);
    info->count++;
    return entry;
}

vb_status vb_info_set(struct vb_info *info, const char *key, const char *value)
{
    if (!vb_string_fits(key, vb_string_capacity.info_key))
        return VB_OK;
    struct vb_info_entry *entry = find(info, key);
    char *copy = strndup(value, vb_string_capacity.info_value - 1);

    if (!copy || (!entry && !(entry = append(info, key)))) {
        free(copy);
        return vb_fail_no_memory("an info key");
    }
    free(entry->value);
    entry->value = copy;
    return VB_OK;
}

vb_status vb_info_print(struct vb_info *info, const char *key, const char *format, ...)
{
    char value[MPI_MAX_INFO_VAL];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    return vb_info_set(info, key, value);
}

bool vb_info_remove(struct vb_info *info, const char *key)
{
    struct vb_info_entry *entry = find(info, key);

    if (!entry)
        return false;
    info->cursor = info->cursor == &entry->link ? entry->link.next : NULL;
    tdelete(entry, &info->by_key, compare_keys);
    vb_list_remove(&info->entries, &entry->link);
    info->count--;
    free_entry(entry);
    return true;
}

vb_status vb_info_merge(struct vb_info *info, const struct vb_info *from)
{
    vb_status status = VB_OK;

    for (const struct vb_info_entry *entry = vb_info_first(from); entry && !status;
         entry = vb_info_next(entry))
        status = vb_info_set(info, entry->key, entry->value);
    return status;
}

vb_status vb_info_duplicate(const struct vb_info *info, struct vb_info **copy)
{
    vb_status status = vb_info_create(copy);

    return status ? status : vb_info_release_on_error(copy, vb_info_merge(*copy, info));
}
