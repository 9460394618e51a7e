/* Stores the keys and values of info objects. */
#include "mpi/environment/info.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct vb_info vb_environment_info;

__attribute__((constructor)) static void predefine(void)
{
    vb_object_predefine(&vb_environment_info.object, VB_KIND_INFO, (uintptr_t)MPI_INFO_ENV);
}

static void destroy(struct vb_object *object)
{
    struct vb_info *info = (struct vb_info *)object;

    for (int i = 0; i < info->count; i++)
        free(info->entries[i].key);
    free(info->entries);
}

static const struct vb_class info_class = {VB_KIND_INFO, "info", sizeof(struct vb_info), destroy};

vb_status vb_info_create(struct vb_info **info)
{
    *info = vb_object_new(&info_class);
    return *info ? VB_OK : VB_ERR_NO_MEMORY;
}

vb_status vb_info_finish(struct vb_info **info, vb_status status)
{
    if (status && *info) {
        vb_object_release(&(*info)->object);
        *info = NULL;
    }
    return status;
}

static struct vb_info_entry *find(const struct vb_info *info, const char *key)
{
    for (int i = 0; info && i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return NULL;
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

static struct vb_info_entry *append(struct vb_info *info)
{
    if (info->count == info->capacity) {
        int capacity = info->capacity ? 2 * info->capacity : 4;
        struct vb_info_entry *entries = realloc(info->entries, capacity * sizeof *entries);
        if (!entries)
            return NULL;
        info->entries = entries;
        info->capacity = capacity;
    }
    info->entries[info->count] = (struct vb_info_entry){0};
    return &info->entries[info->count++];
}

/* A NULL entry stands for a new one. */
static vb_status store(struct vb_info *info, struct vb_info_entry *entry, const char *key, const char *value)
{
    size_t key_bytes = strlen(key) + 1, value_bytes = strlen(value) + 1;
    char *both = malloc(key_bytes + value_bytes);

    if (both && !entry)
        entry = append(info);
    if (!both || !entry) {
        free(both);
        return vb_fail_no_memory("an info key");
    }
    memcpy(both, key, key_bytes);
    memcpy(both + key_bytes, value, value_bytes);
    free(entry->key);
    *entry = (struct vb_info_entry){both, both + key_bytes};
    return VB_OK;
}

vb_status vb_info_set(struct vb_info *info, const char *key, const char *value)
{
    return store(info, find(info, key), key, value);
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
    free(entry->key);
    info->count--;
    memmove(entry, entry + 1, (info->entries + info->count - entry) * sizeof *entry);
    return true;
}

vb_status vb_info_merge(struct vb_info *info, const struct vb_info *from)
{
    bool all_new = info->count == 0;
    vb_status status = VB_OK;

    for (int i = 0; from && i < from->count && !status; i++) {
        const struct vb_info_entry *entry = &from->entries[i];
        status = store(info, all_new ? NULL : find(info, entry->key), entry->key, entry->value);
    }
    return status;
}

vb_status vb_info_duplicate(const struct vb_info *info, struct vb_info **copy)
{
    vb_status status = vb_info_create(copy);

    return status ? status : vb_info_finish(copy, vb_info_merge(*copy, info));
}
