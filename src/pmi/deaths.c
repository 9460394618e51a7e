/* Keeps the log of deaths. No launcher announces any yet. */
#include "pmi/deaths.h"

static const _Atomic uint32_t none;

const _Atomic uint32_t *vb_pmi_death_counter = &none;

struct vb_process vb_pmi_death(VB_UNUSED uint32_t position)
{
    __builtin_unreachable();
}

enum vb_pmi_fate vb_pmi_kill(VB_UNUSED struct vb_process process, VB_UNUSED const char *cause)
{
    return VB_PMI_UNKNOWN;
}
