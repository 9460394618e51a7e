/* Which node each rank is on, and the text in which process managers say that:
 * "(vector,(first node,nodes,ranks on each),...)". */
#pragma once

#include "base/job.h"
#include "base/status.h"

/* Expands the text, repeating it until every rank has a node. */
bool vb_mapping_parse(const char *text, uint32_t *nodes, uint32_t size);

/* The text for nodes that are numbered from `lowest`, which it calls 0. The caller frees it. */
char *vb_mapping_describe(const uint32_t *nodes, uint32_t size, uint32_t lowest);

/* Renumbers nodes from 0 in order of appearance, and fills in the job's node and local fields. */
vb_status vb_mapping_locate(uint32_t *nodes, struct vb_job *job);
