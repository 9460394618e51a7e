/* A rank's side of protocol/attach.h. Private to this folder. */
#pragma once

#include "pmi/client.h"

/* For a rank that has joined its job through vb_pmi.client. Leaves that, and joins through a daemon. */
vb_status vb_attach_to_mpirun(void);

/* While it is on, the kernel kills this process when its daemon dies. Does nothing unless it has attached. */
void vb_attach_bind_to_daemon(bool is_on);

/* A signal handler that has mpirun report what the ranks wait for. */
void vb_attach_forward_quit(int number);
