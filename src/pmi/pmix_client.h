/* What the two files of the PMIx client share. Private to this folder. */
#pragma once

#include "pmi/client.h"
#include "pmi/protocol/pmix_versions.h"

#include <pmix.h>

extern VB_HIDDEN pmix_proc_t vb_pmix_self;

/* A string of the job's data, or NULL. The caller frees it. */
char *vb_pmix_job_string(const char *key);

vb_status vb_pmix_modex_put(const void *data, size_t length);
