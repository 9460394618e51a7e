/* Chooses how this rank takes part in the reports of crashes and hangs. */
#include "pmi/diagnostics.h"

#include "base/settings.h"
#include "pmi/attach.h"
#include "pmi/failure_stack.h"
#include "pmi/inherited_socket.h"
#include "pmi/node_report.h"
#include "pmi/own_mpirun.h"

#include <signal.h>

/* A singleton may be one of a farm of thousands, or run by hand in an interactive step. */
void vb_pmi_start_diagnostics(void)
{
    bool under_slurm = vb_foreign_variable("SLURM_STEP_ID") && vb_pmi.client != &vb_singleton;

    vb_own_mpirun_note_library();
    if (vb_settings.backtrace)
        vb_crash_watch();
    if (vb_pmi.under_mpirun)
        vb_inherited_socket_introduce();
    if (vb_pmi.under_mpirun && under_slurm)
        vb_node_report_take_quit(vb_pmi.is_attached ? vb_attach_forward_quit : SIG_IGN);
    if (!vb_pmi.under_mpirun && (under_slurm || vb_settings.stall || vb_settings.check))
        vb_node_report_start(under_slurm);
}
