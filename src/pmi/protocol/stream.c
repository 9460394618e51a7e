/* Sends and receives whole buffers, and descriptors. */
#include "pmi/protocol/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool vb_send_all(int socket, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(socket, (const char *)bytes + done, length - done, MSG_NOSIGNAL);

        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool vb_receive_all(int socket, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = recv(socket, (char *)bytes + done, length - done, 0);

        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool vb_send_with_descriptor(int socket, const void *bytes, size_t length, int descriptor)
{
    union control control = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, length}, .msg_iovlen = 1};

    if (descriptor >= 0) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.space + CMSG_LEN(0), &descriptor, sizeof descriptor);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == (ssize_t)length;
}

/* The kernel closes the descriptors for which there is no room. */
ssize_t vb_receive_with_descriptor(int socket, void *bytes, size_t capacity, int *descriptor)
{
    union control control = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, capacity},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

    *descriptor = -1;
    if (length >= 0 && control.header.cmsg_len == CMSG_LEN(sizeof(int)) &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(descriptor, control.space + CMSG_LEN(0), sizeof *descriptor);
    return length;
}
