/* Writes a job's events in Chrome's trace format, in which a rank is a process. */
#pragma once

#include <stdio.h>

#include "pmi/protocol/wire.h"

void vb_chrome_begin(FILE *stream);

/* `packed` has the rank's host, whether it has left events out, and then its events. Returns false
 * if the file does not have all that the rank has done. */
bool vb_chrome_write_rank(FILE *stream, uint32_t rank, const struct vb_writer *packed);

void vb_chrome_end(FILE *stream, uint32_t incomplete_ranks);
