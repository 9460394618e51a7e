/* Blocking reads and writes on a socket to a launcher. They go on after a signal, and raise no SIGPIPE. */
#pragma once

#include "base/compiler.h"

#include <sys/types.h>

/* Both return false if the connection has ended or failed. */
bool vb_send_all(int socket, const void *bytes, size_t length);
bool vb_receive_all(int socket, void *bytes, size_t length);

/* One message on a Unix socket, and with it a descriptor unless that is -1. Both set errno on failure. The
 * second returns the message's length, and gives a descriptor that exec closes. */
bool vb_send_with_descriptor(int socket, const void *bytes, size_t length, int descriptor);
ssize_t vb_receive_with_descriptor(int socket, void *bytes, size_t capacity, int *descriptor);
