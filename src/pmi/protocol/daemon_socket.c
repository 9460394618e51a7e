/* Writes and reads the variable that describes the daemon socket. */
#include "pmi/protocol/daemon_socket.h"

#include "base/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIELDS = 9, TEXT_MAX = FIELDS * sizeof "4294967295" };

static uint32_t inode_at(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 ? (uint32_t)file.st_ino : 0;
}

struct vb_confinement vb_own_confinement(void)
{
    return (struct vb_confinement){.user = geteuid(),
                                   .group = getegid(),
                                   .network_namespace = inode_at("/proc/self/ns/net"),
                                   .user_namespace = inode_at("/proc/self/ns/user"),
                                   .pid_namespace = inode_at("/proc/self/ns/pid"),
                                   .ipc_namespace = inode_at("/proc/self/ns/ipc")};
}

char *vb_daemon_socket_format(const struct vb_daemon_socket *socket)
{
    const struct vb_confinement *daemon = &socket->daemon;
    char *text = vb_allocate_or_die(TEXT_MAX, "a variable");

    snprintf(text, TEXT_MAX, "%u:%u:%u:%u:%u:%u:%u:%u:%u", socket->descriptor, socket->inode,
             socket->has_pmix_server, daemon->user, daemon->group, daemon->network_namespace,
             daemon->user_namespace, daemon->pid_namespace, daemon->ipc_namespace);
    return text;
}

/* A later release may add fields. */
bool vb_daemon_socket_parse(const char *text, struct vb_daemon_socket *socket)
{
    uint32_t fields[FIELDS];

    for (size_t i = 0; i < FIELDS; i++) {
        char *end;

        fields[i] = (uint32_t)strtoul(text, &end, 10);
        if (end == text)
            return false;
        text = end + (*end == ':');
    }
    *socket = (struct vb_daemon_socket){
        fields[0], fields[1], fields[2], {fields[3], fields[4], fields[5], fields[6], fields[7], fields[8]}};
    return true;
}
