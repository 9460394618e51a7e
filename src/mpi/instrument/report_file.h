/* The file of a profile or a trace, which rank 0 writes. No failure to write it is more than a warning. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "base/compiler.h"

struct vb_report_file {
    const char *setting;
    char *path;
    FILE *stream;
    struct sigaction old_actions[2];
};

/* At the job's start: fixes the path, in case the program changes its directory, and warns if the file cannot
 * be written. An existing file stays as it is until there is a report to replace it. */
void vb_report_file_prepare(struct vb_report_file *file, const char *setting, const char *name);

/* Each warns if it returns false. Only a file that has been opened is closed. */
bool vb_report_file_open(struct vb_report_file *file);
bool vb_report_file_close(struct vb_report_file *file);

/* Writes any bytes as a JSON string, which is also safe inside an HTML script element. A byte that is not
 * part of a UTF-8 character becomes U+FFFD. */
void vb_json_write_string(FILE *stream, const char *text);
