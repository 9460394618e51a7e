/* The mpirun of this installation, which a singleton starts in order to spawn, and a rank to have stacks
 * printed. Private to this folder. */
#pragma once

#include "pmi/client.h"

#include <limits.h>

enum { VB_MPIRUN_PATH_MAX = 2 * PATH_MAX };

struct vb_own_mpirun {
    pid_t pid;
    int socket;
    uint32_t slots;
};

/* own_mpirun.c: the process and its socket. */

/* Asks the dynamic linker where this library is, which a signal handler could not. It reads no file. */
void vb_own_mpirun_note_library(void);

/* After that, gives mpirun's path. Fails in a static program. */
bool vb_own_mpirun_find(char path[static VB_MPIRUN_PATH_MAX]);

/* Returns once mpirun is ready. It starts nothing more until it is asked to spawn. */
vb_status vb_own_mpirun_start(struct vb_own_mpirun *mpirun);

/* Tells mpirun that nothing more will come, and waits for it to exit. The socket stays open. Returns the
 * signal that has killed it, or 0. */
int vb_own_mpirun_stop(const struct vb_own_mpirun *mpirun);

/* Frees the message. If mpirun has gone, vb_own_mpirun_receive is what tells. */
void vb_own_mpirun_send(const struct vb_own_mpirun *mpirun, struct vb_writer *message);

/* Replaces the contents of `message`. False once mpirun has gone. */
bool vb_own_mpirun_receive(const struct vb_own_mpirun *mpirun, struct vb_writer *message);

/* singleton_requests.c: the one mpirun that serves this process from its first spawn until it exits. */

/* Starts that mpirun unless it runs, and gives it the present environment. */
vb_status vb_singleton_prepare_to_spawn(void);
bool vb_singleton_has_mpirun(void);

/* This process has become connected to another job, or has disconnected from it. */
void vb_singleton_note_connection(bool connected);

/* Sends a request (requests.h), frees it and waits for the answer. Any thread may call it. */
vb_status vb_singleton_ask(struct vb_writer *request);

/* Has mpirun end all spawned jobs, and waits for that. Safe in a signal handler. */
void vb_singleton_end_spawned_jobs(void);
