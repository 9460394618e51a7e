/* Parses words and numbers, and measures how far a typing mistake is from a known word. */
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { WORD_MAX = 64 };

static struct vb_text trimmed(const char *start, size_t length)
{
    while (length && isspace((unsigned char)*start))
        start++, length--;
    while (length && isspace((unsigned char)start[length - 1]))
        length--;
    return (struct vb_text){start, (int)vb_min(length, INT_MAX)};
}

struct vb_text vb_text_of(const char *string)
{
    return trimmed(string, strlen(string));
}

bool vb_text_is(struct vb_text text, const char *word)
{
    return strlen(word) == (size_t)text.length && strncasecmp(text.start, word, (size_t)text.length) == 0;
}

bool vb_text_next(struct vb_text *rest, char separator, struct vb_text *field)
{
    if (!rest->start)
        return false;
    const char *end = memchr(rest->start, separator, (size_t)rest->length);
    int length = end ? (int)(end - rest->start) : rest->length;

    *field = trimmed(rest->start, (size_t)length);
    *rest = end ? (struct vb_text){end + 1, rest->length - length - 1} : (struct vb_text){0};
    return true;
}

/* Reads a decimal or 0x number and leaves what follows it in `suffix`. A leading 0 does not mean octal. */
static bool leading_integer(struct vb_text text, int64_t *value, struct vb_text *suffix)
{
    char digits[WORD_MAX] = "", *end;

    if (text.length >= WORD_MAX)
        return false;
    memcpy(digits, text.start, (size_t)text.length);
    errno = 0;
    *value = strtoll(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    *suffix = trimmed(text.start + (end - digits), (size_t)(text.length - (end - digits)));
    return errno == 0 && end != digits;
}

bool vb_text_to_integer(struct vb_text text, int64_t *value)
{
    struct vb_text suffix;

    return leading_integer(text, value, &suffix) && suffix.length == 0;
}

bool vb_text_to_size(struct vb_text text, size_t *value)
{
    static const char units[] = {'k', 'm', 'g', 't'};
    struct vb_text suffix;
    int64_t number;

    if (!leading_integer(text, &number, &suffix) || number < 0)
        return false;
    const char *unit =
        suffix.length ? memchr(units, tolower((unsigned char)*suffix.start), sizeof units) : NULL;
    if (unit)
        suffix.start++, suffix.length--;
    if (suffix.length && !vb_text_is(suffix, "b") && !(unit && vb_text_is(suffix, "ib")))
        return false;
    return !__builtin_mul_overflow(number, unit ? (int64_t)1 << 10 * (unit - units + 1) : 1, value);
}

/* Levenshtein's distance, over the first WORD_MAX letters. */
static int edit_distance(struct vb_text a, struct vb_text b)
{
    size_t rows = vb_min((size_t)a.length, WORD_MAX), columns = vb_min((size_t)b.length, WORD_MAX);
    size_t row[WORD_MAX + 1] = {0};

    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < rows; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < columns; j++) {
            bool differs = tolower((unsigned char)a.start[i]) != tolower((unsigned char)b.start[j]);
            size_t best = vb_min(diagonal + differs, vb_min(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return (int)row[columns];
}

void vb_suggest(struct vb_suggestion *suggestion, struct vb_text typed, struct vb_text candidate)
{
    int distance = edit_distance(typed, candidate);

    if (!suggestion->nearest.start || distance < suggestion->distance)
        *suggestion = (struct vb_suggestion){candidate, distance};
}
