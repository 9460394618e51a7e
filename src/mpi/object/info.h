/* Info objects: keys and values, in the order in which the keys were first set. */
#pragma once

#include "base/list.h"
#include "base/object.h"
#include "base/status.h"

struct vb_info_entry {
    struct vb_link link;
    const char *key; /* follows the entry, in the same allocation */
    char *value;
};

struct vb_info {
    struct vb_object object;
    struct vb_list entries;
    void *by_key; /* a search tree of the entries */
    int count;
    /* The entry that vb_info_nth last returned, or NULL. The next one wanted is usually close to it. */
    struct vb_link *cursor;
    int cursor_index;
};

/* Iterate over the entries in order. They return NULL at the end. */
static inline const struct vb_info_entry *vb_info_first(const struct vb_info *info)
{
    return info ? (const struct vb_info_entry *)info->entries.first : NULL;
}

static inline const struct vb_info_entry *vb_info_next(const struct vb_info_entry *entry)
{
    return (const struct vb_info_entry *)entry->link.next;
}

const struct vb_info_entry *vb_info_nth(struct vb_info *info, int index);

/* MPI_INFO_ENV. */
extern VB_HIDDEN struct vb_info vb_environment_info;

vb_status vb_info_create(struct vb_info **info);

/* Every function that only reads an info object accepts NULL as an empty one. */
vb_status vb_info_duplicate(const struct vb_info *info, struct vb_info **copy);

/* The value, which stays valid until the key is next set or deleted, or NULL. */
const char *vb_info_find(const struct vb_info *info, const char *key);

/* Hints. One that is absent or cannot be read gives `fallback`: the standard lets a hint be ignored. */
bool vb_info_flag(const struct vb_info *info, const char *key, bool fallback);
int64_t vb_info_integer(const struct vb_info *info, const char *key, int64_t fallback);

/* A value that is too long for the program's ABI is cut, and a key that is too long is left out. */
vb_status vb_info_set(struct vb_info *info, const char *key, const char *value);
VB_PRINTF(3, 4) vb_status vb_info_print(struct vb_info *info, const char *key, const char *format, ...);

/* Returns whether the key was there. */
bool vb_info_remove(struct vb_info *info, const char *key);

/* Sets each key of `from` in `info`. */
vb_status vb_info_merge(struct vb_info *info, const struct vb_info *from);

/* If `status` is a failure, frees `*info`, if there is one, and sets it to NULL. Returns `status`. */
vb_status vb_info_release_on_error(struct vb_info **info, vb_status status);
