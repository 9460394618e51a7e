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

/* The loader's name for the library may be relative to a directory that the program has left since, so the
 * folder comes from $ORIGIN. The library is never unloaded from here on, as it will have a thread and an exit
 * handler. */
static vb_status find_library(char real_path[static PATH_MAX])
{
    char origin[PATH_MAX], path[PATH_MAX + NAME_MAX + 1];
    struct link_map *map;
    Dl_info symbol;

    if (!dladdr1(&vb_pmi, &symbol, (void **)&map, RTLD_DL_LINKMAP) || !*map->l_name)
        return vb_fail(VB_ERR_SPAWN, "a program with Verbena linked in statically cannot tell where mpirun "
                                     "is, so it spawns only under mpirun: use mpirun -n 1");
    void *library = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    if (!library || dlinfo(library, RTLD_DI_ORIGIN, origin) != 0)
        return vb_fail(VB_ERR_SPAWN, "cannot tell where %s is: %s", map->l_name, dlerror());
    snprintf(path, sizeof path, "%s/%s", origin, basename(map->l_name));
    if (!realpath(path, real_path))
        return vb_fail(VB_ERR_SPAWN, "cannot find mpirun from %s: %s", path, strerror(errno));
    return VB_OK;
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

/* The standard ABI's library is in libdir. Each other ABI's is in libdir/verbena/NAME, where NAME is its
 * value of --abi. */
static vb_status execute_beside(char *library, int input, pid_t *pid)
{
    char *name = strrchr(library, '/') + 1, path[PATH_MAX + sizeof "/../../" LIB_TO_BIN "/mpirun"];
    bool is_standard = strncmp(name, STANDARD_LIBRARY, strlen(STANDARD_LIBRARY)) == 0;

    name[-1] = '\0';
    snprintf(path, sizeof path, "%s/%s" LIB_TO_BIN "/mpirun", library, is_standard ? "" : "../../");
    int error = execute((char *[]){path, VB_SINGLETON_OPTION, is_standard ? "auto" : basename(library), NULL},
                        input, pid);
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
    char library[PATH_MAX];
    int ends[2];
    vb_status status = find_library(library);

    if (status != VB_OK)
        return status;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return vb_fail(VB_ERR_SPAWN, "cannot make a socket for mpirun: %s", strerror(errno));
    mpirun->socket = ends[0];
    status = execute_beside(library, ends[1], &mpirun->pid);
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
