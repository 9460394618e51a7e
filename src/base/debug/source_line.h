/* Names the places in a program's code. A process turns an address into a file and an offset, which mean the
 * same in every process. Any process that can read that file can then look up the function and the line. */
#pragma once

#include "base/compiler.h"

enum { VB_SOURCE_TEXT_MAX = 512 };

struct vb_code_address {
    const char *module; /* the path of the executable or shared object; "" if there is none */
    uint64_t offset;    /* the address that it was linked at */
};

/* Of the call that returns to this address. The path lasts for as long as the module is loaded. */
struct vb_code_address vb_code_address_of_call(const void *return_address);

/* The texts last until the process ends. */
struct vb_source_line {
    const char *function; /* NULL if the module has no symbol for it */
    const char *file;     /* NULL if it has no debugging information */
    int line;
};

/* Reads the module the first time that it is named. Any thread may call it, but no signal handler. */
struct vb_source_line vb_source_line_at(struct vb_code_address address);

/* The same for code that may have been inlined: that line, and then each call that it was inlined at. Returns
 * how many it has given, which is at least one. */
size_t vb_source_lines_at(struct vb_code_address address, struct vb_source_line *lines, size_t capacity);

/* Whether the file at that path has this build id, in hexadecimal. It may have been rebuilt since a process
 * loaded it, or be another one on this host. */
bool vb_module_has_build_id(const char *path, const char *id);

struct vb_source_text {
    char text[VB_SOURCE_TEXT_MAX];
};

/* "solver.c:41 in step", or with less to go on "step (app+0x11a9)" or "app+0x11a9". */
struct vb_source_text vb_source_text_at(struct vb_code_address address);

/* The same for a line that has been looked up, or is zeroed. Safe in a signal handler. */
struct vb_source_text vb_source_text_of(struct vb_code_address address, struct vb_source_line line);
