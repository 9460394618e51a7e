/* Hides the memory that libpmix leaks from LeakSanitizer, so that a correct program draws no report. A
 * library has no way to add a suppression there. */
#pragma once

/* These enclose PMIx_Init, which must be called with every signal blocked. */
void vb_pmix_leaks_begin(void);
void vb_pmix_leaks_end(void);
