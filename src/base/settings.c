/* Reads the settings from the environment and explains the values that it refuses. */
#include "base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"

#define PREFIX "VERBENA_"

struct vb_settings vb_settings;

const struct vb_setting vb_setting_table[] = {
#define VB_SETTING(field, name, type, fallback, values, help) \
    {PREFIX name, VB_SETTING_##type, fallback, values, help, &vb_settings.field},
#include "base/settings.def"
#undef VB_SETTING
};

const size_t vb_setting_count = vb_length_of(vb_setting_table);

static char *written[vb_length_of(vb_setting_table)];

static vb_status parse_word(const struct vb_setting *setting, struct vb_text typed, int *position)
{
    struct vb_text rest = vb_text_of(setting->values), word;
    struct vb_suggestion suggestion = {0};

    for (int i = 0; vb_text_next(&rest, ',', &word); i++) {
        vb_suggest(&suggestion, typed, word);
        if (suggestion.distance == 0) {
            *position = i;
            return VB_OK;
        }
    }
    return vb_fail(VB_ERR_ARGUMENT, "%s: \"%.*s\" is not one of %s. Did you mean \"%.*s\"?", setting->name,
                   typed.length, typed.start, setting->values, suggestion.nearest.length,
                   suggestion.nearest.start);
}

static vb_status parse_set(const struct vb_setting *setting, struct vb_text rest, unsigned *set)
{
    unsigned mask = 0;

    for (struct vb_text word; vb_text_next(&rest, ',', &word);) {
        int position;
        if (word.length == 0)
            continue;
        vb_status status = parse_word(setting, word, &position);
        if (status != VB_OK)
            return status;
        mask |= 1U << position;
    }
    *set = mask;
    return VB_OK;
}

static vb_status parse_flag(const struct vb_setting *setting, struct vb_text typed, bool *flag)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};

    for (size_t i = 0; i < vb_length_of(words); i++) {
        if (vb_text_is(typed, words[i])) {
            *flag = i % 2;
            return VB_OK;
        }
    }
    return vb_fail(VB_ERR_ARGUMENT, "%s: \"%.*s\" is neither yes (1, on, true) nor no (0, off, false)",
                   setting->name, typed.length, typed.start);
}

static bool read_number(const struct vb_setting *setting, struct vb_text text, int64_t *number)
{
    size_t size;

    if (setting->type == VB_SETTING_INTEGER)
        return vb_text_to_integer(text, number);
    if (!vb_text_to_size(text, &size) || size > INT64_MAX)
        return false;
    *number = (int64_t)size;
    return true;
}

static vb_status parse_number(const struct vb_setting *setting, struct vb_text typed)
{
    struct vb_text high = vb_text_of(setting->values), low;
    int64_t number, least, most;

    vb_text_next(&high, ',', &low);
    if (!read_number(setting, low, &least) || !read_number(setting, high, &most))
        return vb_fail(VB_ERR_INTERNAL, "%s has no range in the settings table", setting->name);
    if (!read_number(setting, typed, &number) || number < least || number > most)
        return vb_fail(VB_ERR_ARGUMENT, "%s: \"%.*s\" is not %s from %.*s to %.*s", setting->name,
                       typed.length, typed.start,
                       setting->type == VB_SETTING_SIZE ? "a size" : "a whole number", low.length, low.start,
                       high.length, high.start);
    if (setting->type == VB_SETTING_SIZE)
        *(size_t *)setting->storage = (size_t)number;
    else
        *(int *)setting->storage = (int)number;
    return VB_OK;
}

vb_status vb_setting_parse(const struct vb_setting *setting, const char *value)
{
    switch (setting->type) {
    case VB_SETTING_FLAG:
        return parse_flag(setting, vb_text_of(value), setting->storage);
    case VB_SETTING_INTEGER:
    case VB_SETTING_SIZE:
        return parse_number(setting, vb_text_of(value));
    case VB_SETTING_CHOICE:
        return parse_word(setting, vb_text_of(value), setting->storage);
    case VB_SETTING_SET:
        return parse_set(setting, vb_text_of(value), setting->storage);
    default:
        *(const char **)setting->storage = value;
        return VB_OK;
    }
}

vb_status vb_setting_assign(const struct vb_setting *setting, const char *value)
{
    struct vb_text text = vb_text_of(value);
    char *copy = text.length ? strndup(text.start, (size_t)text.length) : strdup(setting->fallback);

    if (!copy)
        return vb_fail_no_memory("a setting");
    vb_status status = vb_setting_parse(setting, copy);
    if (status != VB_OK) {
        free(copy);
        return status;
    }
    free(written[setting - vb_setting_table]);
    written[setting - vb_setting_table] = copy;
    return VB_OK;
}

const char *vb_setting_text(const struct vb_setting *setting)
{
    const char *text = written[setting - vb_setting_table];

    return text ? text : setting->fallback;
}

/* A refused value leaves its default in place, so that the caller can go on far enough to report it. */
vb_status vb_settings_load(void)
{
    static bool loaded;
    vb_status outcome = VB_OK;

    for (size_t i = 0; !loaded && i < vb_setting_count; i++) {
        const char *value = getenv(vb_setting_table[i].name);
        vb_status status = vb_setting_assign(&vb_setting_table[i], value ? value : "");

        if (status != VB_OK) {
            outcome = status;
            vb_setting_assign(&vb_setting_table[i], "");
        }
    }
    loaded = outcome == VB_OK;
    return outcome;
}

const struct vb_setting *vb_setting_find(const char *name)
{
    for (size_t i = 0; i < vb_setting_count; i++)
        if (strcasecmp(vb_setting_table[i].name, name) == 0)
            return &vb_setting_table[i];
    return NULL;
}

static void warn_if_unknown(struct vb_text name)
{
    struct vb_suggestion suggestion = {0};

    for (size_t i = 0; i < vb_setting_count; i++) {
        struct vb_text known = vb_text_of(vb_setting_table[i].name);
        if (known.length == name.length && memcmp(known.start, name.start, (size_t)name.length) == 0)
            return;
        if (vb_setting_table[i].type != VB_SETTING_PRIVATE)
            vb_suggest(&suggestion, name, known);
    }
    vb_say("warning: %.*s is not a setting, and is ignored. Did you mean %s? verbena-info lists them all.",
           name.length, name.start, suggestion.nearest.start);
}

void vb_settings_warn_of_unknown(void)
{
    for (char **variable = environ; *variable; variable++)
        if (strncasecmp(*variable, PREFIX, strlen(PREFIX)) == 0)
            warn_if_unknown((struct vb_text){*variable, (int)strcspn(*variable, "=")});
}

const char *vb_foreign_variable(const char *name)
{
    return getenv(name);
}
