/* Finds the mpirun that was installed with this library, starts it, and exchanges messages with it. PATH is
 * not used: its first mpirun is often another MPI's, as in a conda environment. */
#include "pmi/own_mpirun.h"

#include "config.h"

#include "base/message.h"
#include "pmi/protocol/requests.h"
#include "pmi/protocol/singleton.h"
#include "pmi/protocol/stream.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define STANDARD_LIBRARY "libmpi_abi."

static char library_path[PATH_MAX + NAME_MAX + 1]; /* "" in a static program */

/* The loader's name for the library may be relative to a directory that the program has left since, so the
 * folder comes from $ORIGIN. The library is never unloaded from here on, as it will have signal handlers,
 * threads and an exit handler. */
void vb_own_mpirun_note_library(void)
{
    char origin[PATH_MAX];
    struct link_map *map;
    Dl_info symbol;

    if (*library_path || !dladdr1(&vb_pmi, &symbol, (void **)&map, RTLD_DL_LINKMAP) || !*map->l_name)
        return;
    void *library = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    if (library && dlinfo(library, RTLD_DI_ORIGIN, origin) == 0)
        snprintf(library_path, sizeof library_path, "%s/%s", origin, basename(map->l_name));
}

/* The standard ABI's library is in libdir. Each other ABI's is in libdir/verbena/NAME, where NAME is its
 * value of --abi. Returns that value, which points into `folder`, or NULL. */
static const char *find_beside_library(char path[static VB_MPIRUN_PATH_MAX], char folder[static PATH_MAX])
{
    if (!*library_path || !realpath(library_path, folder))
        return NULL;
    char *name = strrchr(folder, '/') + 1;
    bool is_standard = strncmp(name, STANDARD_LIBRARY, strlen(STANDARD_LIBRARY)) == 0;

    name[-1] = '\0';
    snprintf(path, VB_MPIRUN_PATH_MAX, "%s/%s" LIB_TO_BIN "/mpirun", folder, is_standard ? "" : "../../");
    return is_standard ? "auto" : basename(folder);
}

bool vb_own_mpirun_find(char path[static VB_MPIRUN_PATH_MAX])
{
    char folder[PATH_MAX];

    return find_beside_library(path, folder);
}

/* mpirun gets a session of its own. Ctrl-C then reaches only the program, which may well go on after it. */
static int execute(char *const *arguments, int input, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    if (!error)
        error = posix_spawn(pid, arguments[0], &files, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static vb_status execute_beside_library(int input, pid_t *pid)
{
    char path[VB_MPIRUN_PATH_MAX], folder[PATH_MAX];

    vb_own_mpirun_note_library();
    const char *abi = find_beside_library(path, folder);
    if (!*library_path)
        return vb_fail(VB_ERR_SPAWN, "a program with Verbena linked in statically cannot tell where mpirun "
                                     "is, so it spawns only under mpirun: use mpirun -n 1");
    if (!abi)
        return vb_fail(VB_ERR_SPAWN, "cannot find mpirun from %s: %s", library_path, strerror(errno));
    int error = execute((char *[]){path, VB_SINGLETON_OPTION, (char *)abi, NULL}, input, pid);
    if (error)
        return vb_fail(VB_ERR_SPAWN, "cannot run %s: %s. Start the program with mpirun -n 1 instead", path,
                       strerror(error));
    return VB_OK;
}

static vb_status await_ready(struct vb_own_mpirun *mpirun)
{
    struct vb_writer message = {0};
    bool arrived = vb_own_mpirun_receive(mpirun, &message);
    struct vb_reader reader = vb_reader_of(message.bytes, message.length);
    bool ready = arrived && vb_read_number(&reader) == VB_SINGLETON_READY;

    mpirun->slots = vb_read_number(&reader);
    free(message.bytes);
    if (ready && !reader.failed)
        return VB_OK;
    vb_own_mpirun_stop(mpirun);
    return vb_fail(VB_ERR_SPAWN, "mpirun, which was to start the processes, has failed; see standard error");
}

vb_status vb_own_mpirun_start(struct vb_own_mpirun *mpirun)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return vb_fail(VB_ERR_SPAWN, "cannot make a socket for mpirun: %s", strerror(errno));
    mpirun->socket = ends[0];
    vb_status status = execute_beside_library(ends[1], &mpirun->pid);
    close(ends[1]);
    if (status == VB_OK)
        status = await_ready(mpirun);
    if (status != VB_OK)
        close(ends[0]);
    return status;
}

/* waitpid fails if the program has reaped mpirun itself. */
int vb_own_mpirun_stop(const struct vb_own_mpirun *mpirun)
{
    int status = 0;

    shutdown(mpirun->socket, SHUT_WR);
    while (waitpid(mpirun->pid, &status, 0) < 0 && errno == EINTR) {
    }
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

void vb_own_mpirun_send(const struct vb_own_mpirun *mpirun, struct vb_writer *message)
{
    uint32_t length = (uint32_t)message->length;

    if (vb_send_all(mpirun->socket, &length, sizeof length))
        vb_send_all(mpirun->socket, message->bytes, length);
    free(message->bytes);
}

bool vb_own_mpirun_receive(const struct vb_own_mpirun *mpirun, struct vb_writer *message)
{
    uint32_t length;

    if (!vb_receive_all(mpirun->socket, &length, sizeof length))
        return false;
    free(message->bytes);
    *message = (struct vb_writer){vb_allocate_or_die(length, "a message of mpirun's"), length, length};
    return vb_receive_all(mpirun->socket, message->bytes, length);
}
