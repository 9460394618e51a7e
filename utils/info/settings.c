/* Shows the settings table, for a terminal and for the manual. */
#include "info.h"

#include <stdio.h>
#include <string.h>

#include "base/settings.h"

enum { INDENT = 4, WIDTH = 100 };

static void describe_values(const struct vb_setting *setting, char *text, size_t size)
{
    const char *values = setting->values;
    int low = (int)strcspn(values, ",");
    size_t used;

    switch (setting->type) {
    case VB_SETTING_FLAG:
        snprintf(text, size, "yes or no");
        break;
    case VB_SETTING_INTEGER:
    case VB_SETTING_SIZE:
        snprintf(text, size, "%.*s to %s%s", low, values, values + low + 1,
                 setting->type == VB_SETTING_SIZE ? " bytes" : "");
        break;
    case VB_SETTING_CHOICE:
    case VB_SETTING_SET:
        used = (size_t)snprintf(text, size, "%s of ", setting->type == VB_SETTING_SET ? "any" : "one");
        for (; *values && used + 3 <= size; values++)
            used += (size_t)snprintf(text + used, size - used, *values == ',' ? "%c " : "%c", *values);
        break;
    default:
        snprintf(text, size, "text");
    }
}

static void print_wrapped(const char *text)
{
    for (int column = 0; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > 0 && column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column ? 1 : INDENT, "", length, text);
        text += length;
    }
    putchar('\n');
}

void print_settings(void)
{
    for (const struct vb_setting *row = vb_setting_table; row < vb_setting_table + vb_setting_count; row++) {
        char values[256], text[1024];
        if (row->type == VB_SETTING_PRIVATE)
            continue;
        printf("%s=%s", row->name, vb_setting_text(row));
        if (strcmp(vb_setting_text(row), row->fallback) != 0)
            printf("    (default: %s)", *row->fallback ? row->fallback : "empty");
        putchar('\n');
        describe_values(row, values, sizeof values);
        if (row->type == VB_SETTING_TEXT)
            snprintf(text, sizeof text, "%s", row->help);
        else
            snprintf(text, sizeof text, "%s Values: %s.", row->help, values);
        print_wrapped(text);
    }
}

static void print_markdown_cell(const char *text)
{
    putchar(' ');
    for (; *text; text++)
        printf(strchr("\\|*<", *text) ? "\\%c" : "%c", *text);
    fputs(" |", stdout);
}

void print_settings_page(void)
{
    puts("# Settings\n\n"
         "<!-- Written by `verbena-info --markdown` from src/base/settings/. -->\n\n"
         "Settings are environment variables. Their values ignore letter case and outer spaces, and an empty "
         "one\n"
         "means the default. A size takes K, M, G or T (powers of 1024); yes is also 1, on or true. A bad "
         "value stops\n"
         "the job at its start, and a `VERBENA_` variable that is no setting gets a warning. `verbena-info "
         "--settings`\n"
         "shows the values in force.\n\n"
         "| Setting | Default | Values | Meaning |\n"
         "|---|---|---|---|");
    for (const struct vb_setting *row = vb_setting_table; row < vb_setting_table + vb_setting_count; row++) {
        char values[256];
        if (row->type == VB_SETTING_PRIVATE)
            continue;
        describe_values(row, values, sizeof values);
        printf(*row->fallback ? "| `%s` | `%s` |" : "| `%s` | %s|", row->name, row->fallback);
        print_markdown_cell(values);
        print_markdown_cell(row->help);
        putchar('\n');
    }
}
