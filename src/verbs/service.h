/* The service thread. It sleeps until a peer calls, the engine wants a connection or a device has an event,
 * so handshakes are answered while the rank computes. It never touches the engine. */
#pragma once

#include "verbs/connection.h"

/* Completes vb_verbs.address. */
vb_status vb_service_start(void);

/* Tells it that the directory has a request. */
void vb_service_wake(void);

/* Ends the thread, which first has a moment to finish its handshakes. Then, once the connections are no
 * longer needed, `close` destroys them. Both are safe after a failed start. */
void vb_service_stop(void);
void vb_service_close(void);
