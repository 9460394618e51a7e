/* Ports. Each is a set of listening TCP sockets, and so needs nothing from the process manager. Only the
 * handshake (base/socket/handshake.h) and the address exchange travel over them. */
#pragma once

#include "mpi/dynamic/address_exchange.h"
#include "mpi/dynamic/port_name.h"

vb_status vb_port_open(char name[static VB_PORT_NAME_MAX]);
vb_status vb_port_close(const char *name);

/* These wait for the other side's leader, for at most so many seconds, and exchange addresses with it. 0 is
 * no limit. The wait also ends when the leader's own team fails. */
vb_status vb_port_accept(const char *name, int64_t seconds, struct vb_leader_exchange *leaders);
vb_status vb_port_dial(const char *name, int64_t seconds, struct vb_leader_exchange *leaders);

/* The same as vb_port_accept, for a job of the same launcher. The wait also ends if one of its ranks dies. */
vb_status vb_port_accept_job(const char *name, int64_t seconds, uint64_t job,
                             struct vb_leader_exchange *leaders);

/* For a wait of the leader's that only the kernel or a failure of its team can end. */
static inline struct vb_waiter vb_for_socket(const struct vb_leader_exchange *leaders)
{
    struct vb_waiter waiter = vb_for_system(vb_default_worker());

    waiter.error = &leaders->team->error;
    return waiter;
}

uint64_t vb_deadline_after(int64_t seconds);
