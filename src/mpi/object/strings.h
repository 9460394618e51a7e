/* The standard's conventions for strings that are handed to the user. */
#pragma once

#include "base/status.h"

/* The bytes, terminator included, that a program provides for a string of each kind. An ABI whose limits are
 * below the standard one's lowers them when it is loaded. Nothing longer is stored, so nothing longer is
 * returned, and a key that has been read can always be looked up. */
extern VB_HIDDEN struct vb_string_capacities {
    int error_string, object_name, info_key, info_value;
} vb_string_capacity;

bool vb_string_fits(const char *text, int capacity);

/* Copies as much of `text` as fits `capacity` bytes with a terminator. Returns the length copied. */
int vb_string_copy(char *to, size_t capacity, const char *text);

/* `*length` is the capacity of `to` on entry, which may be 0, and on return the capacity that `text` needs,
 * terminator included. */
void vb_string_copy_sized(char *to, int *length, const char *text);

/* Replaces an object's allocated name, which may be NULL. Long names are cut; trailing spaces are dropped. */
vb_status vb_name_set(char **name, const char *text);
