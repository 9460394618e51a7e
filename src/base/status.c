/* Keeps each thread's latest failure. */
#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct vb_failure latest;

void vb_describe_failure(vb_status status, const char *format, ...)
{
    char text[VB_FAILURE_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(latest.text, text, strlen(text) + 1);
    latest.status = status;
}

const char *vb_failure_text(void)
{
    return latest.text;
}

vb_status vb_failure_status(void)
{
    return latest.status;
}

void vb_failure_clear(void)
{
    latest.status = VB_OK;
    latest.text[0] = '\0';
}

struct vb_failure vb_failure_save(void)
{
    return latest;
}

void vb_failure_restore(const struct vb_failure *saved)
{
    latest = *saved;
}
