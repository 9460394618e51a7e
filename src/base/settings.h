/* The settings. One table, settings.def, feeds the parser, verbena-info, MPI_T and the manual. */
#pragma once

#include "base/status.h"

enum vb_setting_type {
    VB_SETTING_FLAG,
    VB_SETTING_INTEGER,
    VB_SETTING_SIZE,
    VB_SETTING_CHOICE,
    VB_SETTING_SET,
    VB_SETTING_TEXT,
    VB_SETTING_PRIVATE,
};

#define VB_STORAGE_FLAG bool
#define VB_STORAGE_INTEGER int
#define VB_STORAGE_SIZE size_t
#define VB_STORAGE_CHOICE int
#define VB_STORAGE_SET unsigned
#define VB_STORAGE_TEXT const char *
#define VB_STORAGE_PRIVATE const char *

struct vb_settings {
#define VB_SETTING(field, name, type, fallback, values, help) VB_STORAGE_##type field;
#include "base/settings.def"
#undef VB_SETTING
};

extern VB_HIDDEN struct vb_settings vb_settings;

enum { VB_ALLOW_SHM = 1, VB_ALLOW_VERBS = 2, VB_ALLOW_TCP = 4 };
enum {
    VB_REPORT_TRANSPORTS = 1,
    VB_REPORT_COLL = 2,
    VB_REPORT_COUNTERS = 4,
    VB_REPORT_MODEX = 8,
    VB_REPORT_BINDINGS = 16,
    VB_REPORT_PROFILE = 32
};
enum { VB_WAIT_AUTO, VB_WAIT_SPIN, VB_WAIT_YIELD };
enum { VB_FT_NO, VB_FT_ULFM };

/* The tools that the settings turn on, at all ranks or at none. */
enum { VB_TOOL_CHECK = 1, VB_TOOL_PROFILE = 2, VB_TOOL_TRACE = 4 };

static inline unsigned vb_settings_tools(void)
{
    bool profiles = vb_settings.report & VB_REPORT_PROFILE || *vb_settings.profile;

    return (vb_settings.check ? VB_TOOL_CHECK : 0) | (profiles ? VB_TOOL_PROFILE : 0) |
           (*vb_settings.trace ? VB_TOOL_TRACE : 0);
}

struct vb_setting {
    const char *name; /* with its VERBENA_ prefix */
    enum vb_setting_type type;
    const char *fallback, *values, *help;
    void *storage;
};

extern const struct vb_setting vb_setting_table[];
extern const size_t vb_setting_count;

/* Reads every setting from the environment. Once that has succeeded, later calls change nothing. */
vb_status vb_settings_load(void);

/* Warns of each VERBENA_* variable that is no setting, and names the nearest one. */
void vb_settings_warn_of_unknown(void);

/* Says of each common variable of another MPI that is set what to use in its place. */
void vb_settings_name_counterparts(void);

const struct vb_setting *vb_setting_find(const char *name);

/* Parses a value into the setting's storage, and nothing more. A text setting keeps pointing at `value`. */
vb_status vb_setting_parse(const struct vb_setting *setting, const char *value);

/* Parses and stores a value. On failure the setting keeps the one it had. */
vb_status vb_setting_assign(const struct vb_setting *setting, const char *value);

/* The present value, as it was written. */
const char *vb_setting_text(const struct vb_setting *setting);

/* A variable that belongs to another program, such as Slurm; NULL if it is unset. */
const char *vb_foreign_variable(const char *name);
