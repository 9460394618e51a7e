/* Parses the rules that choose algorithms, in a setting's value, and the lines of a tuning file. */
#include "coll/select/tuning.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"

#define HEADER "verbena-tuning"

enum { FORMAT_VERSION = 2, FORMAT_WITH_COSTS = 2, FILE_BYTES_MAX = 4 * VB_MIB, SHOWN_MAX = 40 };

#define SHOWN(text) vb_min_int((text).length, SHOWN_MAX), (text).start

static const struct vb_size_range anything = {0, SIZE_MAX};

/* The list's capacity is its count rounded up to a power of two. */
void vb_rules_add(struct vb_rules *rules, const struct vb_rule *rule)
{
    if ((rules->count & (rules->count - 1)) == 0) {
        struct vb_rule *list = vb_allocate_or_die(vb_max(2 * rules->count, 1) * sizeof *list, "tuning rules");

        if (rules->count)
            memcpy(list, rules->list, rules->count * sizeof *list);
        free(rules->list);
        rules->list = list;
    }
    rules->list[rules->count++] = *rule;
}

const struct vb_rule *vb_rules_match(const struct vb_rules *rules, const struct vb_coll_arguments *arguments,
                                     const struct vb_rank_map *rank_map)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct vb_rule *rule = &rules->list[i];

        if (rule->collective == arguments->collective && vb_size_range_holds(rule->bytes, arguments->bytes) &&
            vb_size_range_holds(rule->ranks, (size_t)rank_map->size) &&
            vb_size_range_holds(rule->nodes, (size_t)rank_map->nodes))
            return rule;
    }
    return NULL;
}

void vb_rules_narrow(const struct vb_rules *rules, const struct vb_coll_arguments *arguments,
                     struct vb_size_range *sizes)
{
    for (size_t i = 0; i < rules->count; i++) {
        struct vb_size_range ruled = rules->list[i].bytes;

        if (rules->list[i].collective != arguments->collective)
            continue;
        if (arguments->bytes < ruled.low)
            sizes->high = vb_min(sizes->high, ruled.low - 1);
        else if (arguments->bytes > ruled.high)
            sizes->low = vb_max(sizes->low, ruled.high + 1);
        else
            *sizes = (struct vb_size_range){vb_max(sizes->low, ruled.low), vb_min(sizes->high, ruled.high)};
    }
}

static bool read_bound(struct vb_text text, bool is_size, size_t *bound)
{
    int64_t count;

    if (is_size)
        return vb_text_to_size(text, bound);
    if (!vb_text_to_integer(text, &count) || count < 0)
        return false;
    *bound = (size_t)count;
    return true;
}

/* "*", "N", "LOW-HIGH", "LOW-" or "-HIGH". A range of sizes excludes HIGH, so that 0-8K and 8K- do not
 * overlap. */
static bool read_range(struct vb_text text, bool is_size, struct vb_size_range *range)
{
    struct vb_text low, high;

    *range = anything;
    if (vb_text_is(text, "*"))
        return true;
    if (!vb_text_next(&text, '-', &low) || (low.length && !read_bound(low, is_size, &range->low)))
        return false;
    if (!vb_text_next(&text, '-', &high)) {
        range->high = range->low;
        return low.length;
    }
    if (high.length && (!read_bound(high, is_size, &range->high) || range->high < range->low + is_size))
        return false;
    range->high -= high.length && is_size;
    return (low.length || high.length) && !vb_text_next(&text, '-', &high);
}

static vb_status parse_sizes(struct vb_text text, struct vb_size_range *range)
{
    if (read_range(text, true, range))
        return VB_OK;
    return vb_fail(VB_ERR_ARGUMENT, "\"%.*s\" is not a range of sizes, such as 0-8K or 8K-", SHOWN(text));
}

static vb_status parse_counts(struct vb_text text, const char *what, struct vb_size_range *range)
{
    if (read_range(text, false, range))
        return VB_OK;
    return vb_fail(VB_ERR_ARGUMENT, "\"%.*s\" is not a range of %s, such as 4, 2-64, 16- or *", SHOWN(text),
                   what);
}

vb_status vb_parse_radix(struct vb_text text, int *radix)
{
    int64_t value = 0;

    if (!vb_text_is(text, "auto") &&
        (!vb_text_to_integer(text, &value) || value < 0 || value == 1 || value > VB_RADIX_MAX))
        return vb_fail(VB_ERR_ARGUMENT, "\"%.*s\" is not a radix from 2 to %d, or 0 for the model's choice",
                       SHOWN(text), VB_RADIX_MAX);
    *radix = (int)value;
    return VB_OK;
}

vb_status vb_parse_segment(struct vb_text text, size_t *segment_size)
{
    *segment_size = 0;
    if (vb_text_is(text, "auto") || vb_text_to_size(text, segment_size))
        return VB_OK;
    return vb_fail(VB_ERR_ARGUMENT,
                   "\"%.*s\" is not a segment size, such as 64K, or 0 for the model's choice", SHOWN(text));
}

vb_status vb_rules_parse_value(struct vb_rules *rules, enum vb_collective collective, struct vb_text value,
                               enum vb_rule_source source)
{
    for (struct vb_text item, name; vb_text_next(&value, ',', &item);) {
        struct vb_rule rule = {collective, anything, anything, anything, .source = source};

        if (item.length == 0)
            continue;
        bool has_range = memchr(item.start, ':', (size_t)item.length);
        vb_text_next(&item, ':', &name);
        vb_status status = vb_algorithm_find(collective, name, &rule.algorithm);
        if (status == VB_OK && has_range)
            status = parse_sizes(item, &rule.bytes);
        if (status != VB_OK)
            return status;
        vb_rules_add(rules, &rule);
    }
    return VB_OK;
}

/* Removes the next word from a line and returns it. At the end of the line it is empty. */
static struct vb_text next_word(struct vb_text *line)
{
    const char *start = line->start, *end = start + line->length, *stop;

    while (start < end && isspace((unsigned char)*start))
        start++;
    for (stop = start; stop < end && !isspace((unsigned char)*stop);)
        stop++;
    *line = (struct vb_text){stop, (int)(end - stop)};
    return (struct vb_text){start, (int)(stop - start)};
}

static vb_status parse_option(struct vb_text word, struct vb_rule *rule)
{
    struct vb_text value = word, name;

    if (memchr(word.start, '=', (size_t)word.length) && vb_text_next(&value, '=', &name)) {
        if (vb_text_is(name, "radix"))
            return vb_parse_radix(value, &rule->radix);
        if (vb_text_is(name, "segment"))
            return vb_parse_segment(value, &rule->segment_size);
    }
    return vb_fail(VB_ERR_ARGUMENT, "\"%.*s\" is neither radix=N nor segment=SIZE", SHOWN(word));
}

static vb_status parse_rule(struct vb_text line, struct vb_rule *rule)
{
    struct vb_text words[5];

    for (size_t i = 0; i < vb_length_of(words); i++)
        words[i] = next_word(&line);
    if (words[4].length == 0)
        return vb_fail(VB_ERR_ARGUMENT, "a rule is COLLECTIVE BYTES RANKS NODES ALGORITHM, parted by spaces");
    vb_status status = vb_collective_find(words[0], &rule->collective);
    if (status == VB_OK)
        status = parse_sizes(words[1], &rule->bytes);
    if (status == VB_OK)
        status = parse_counts(words[2], "ranks", &rule->ranks);
    if (status == VB_OK)
        status = parse_counts(words[3], "nodes", &rule->nodes);
    if (status == VB_OK)
        status = vb_algorithm_find(rule->collective, words[4], &rule->algorithm);
    for (struct vb_text word; status == VB_OK && (word = next_word(&line)).length;)
        status = parse_option(word, rule);
    return status;
}

static vb_status parse_header(struct vb_text line, int64_t *version)
{
    if (!vb_text_is(next_word(&line), HEADER) || !vb_text_to_integer(next_word(&line), version) ||
        next_word(&line).length)
        return vb_fail(VB_ERR_ARGUMENT, "a tuning file is UTF-8 text that begins with \"" HEADER " %d\"",
                       FORMAT_VERSION);
    if (*version < 1 || *version > FORMAT_VERSION)
        return vb_fail(VB_ERR_ARGUMENT, "this release reads formats 1 to %d, not %lld", FORMAT_VERSION,
                       (long long)*version);
    return VB_OK;
}

/* A line after the header: a constant or a rule. */
static vb_status parse_entry(struct vb_text line, int number, int64_t version, struct vb_rules *rules,
                             struct vb_cost_constants *costs)
{
    struct vb_rule rule = {.source = VB_FROM_FILE, .line = number};
    struct vb_text rest = line, time;

    if (!vb_text_is(next_word(&rest), "cost")) {
        vb_status status = parse_rule(line, &rule);

        if (status == VB_OK)
            vb_rules_add(rules, &rule);
        return status;
    }
    if (version < FORMAT_WITH_COSTS)
        return vb_fail(VB_ERR_ARGUMENT, "a file with constants begins with \"" HEADER " %d\"",
                       FORMAT_VERSION);
    struct vb_text name = next_word(&rest);
    vb_text_next(&rest, '\n', &time);
    return vb_costs_parse(costs, name, time);
}

vb_status vb_rules_parse_file(struct vb_rules *rules, struct vb_cost_constants *costs, const char *contents,
                              size_t length)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *end = contents + length;
    int64_t version = 0;
    int number = 0;

    if (length >= strlen(mark) && memcmp(contents, mark, strlen(mark)) == 0)
        contents += strlen(mark);
    for (const char *stop; contents < end;
         contents = stop + 1 + (end - stop > 1 && !memcmp(stop, "\r\n", 2))) {
        for (stop = contents; stop < end && *stop != '\n' && *stop != '\r';)
            stop++;
        const char *comment = memchr(contents, '#', (size_t)(stop - contents));
        struct vb_text line = {contents, (int)((comment ? comment : stop) - contents)}, rest = line;

        number++;
        if (next_word(&rest).length == 0)
            continue;
        vb_status status =
            version ? parse_entry(line, number, version, rules, costs) : parse_header(line, &version);
        if (status != VB_OK)
            return vb_fail(status, "line %d: %s", number, vb_failure_text());
    }
    return version ? VB_OK : parse_header(vb_text_of(""), &version);
}

vb_status vb_rules_read_file(struct vb_rules *rules, struct vb_cost_constants *costs, const char *path)
{
    FILE *file = fopen(path, "rbe");
    vb_status status;

    if (!file)
        return vb_fail(VB_ERR_ARGUMENT, "cannot be opened: %s", strerror(errno));
    char *contents = vb_allocate_or_die(FILE_BYTES_MAX + 2, "a tuning file");
    size_t length = fread(contents, 1, FILE_BYTES_MAX + 1, file);
    if (ferror(file))
        status = vb_fail(VB_ERR_ARGUMENT, "cannot be read: %s", strerror(errno));
    else if (length > FILE_BYTES_MAX)
        status = vb_fail(VB_ERR_ARGUMENT, "is longer than the limit of %d MiB", FILE_BYTES_MAX / VB_MIB);
    else
        status = vb_rules_parse_file(rules, costs, contents, length);
    free(contents);
    fclose(file);
    return status;
}
