/* Blocking reads and writes on a socket to a launcher. They go on after a signal, and raise no SIGPIPE. */
#pragma once

#include "base/compiler.h"

/* Both return false if the connection has ended or failed. */
bool vb_send_all(int socket, const void *bytes, size_t length);
bool vb_receive_all(int socket, void *bytes, size_t length);
