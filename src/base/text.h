/* Parsing of the words and numbers that users type. All of it ignores letter case and outer spaces. */
#pragma once

#include "base/compiler.h"

/* A piece of a longer string; not terminated. Print it with "%.*s". */
struct vb_text {
    const char *start;
    int length;
};

struct vb_text vb_text_of(const char *string);
bool vb_text_is(struct vb_text text, const char *word);

/* Cuts the next field off `rest`, trimmed. Returns false once the last field has been taken. */
bool vb_text_next(struct vb_text *rest, char separator, struct vb_text *field);

bool vb_text_to_integer(struct vb_text text, int64_t *value);

/* A number of bytes, with an optional K, M, G or T (powers of 1024) and an optional B or iB. */
bool vb_text_to_size(struct vb_text text, size_t *value);

/* Finds the nearest of several candidates for a "did you mean": start zeroed and offer each one. */
struct vb_suggestion {
    struct vb_text nearest;
    int distance;
};

void vb_suggest(struct vb_suggestion *suggestion, struct vb_text typed, struct vb_text candidate);
