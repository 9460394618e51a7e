/* What PMI-1 and PMI-2 have in common: requests and replies in text on one socket, a key-value space (KVS)
 * whose values are seen after a fence, and the modex on top of that. Private to this folder. */
#pragma once

#include "pmi/client.h"

enum {
    VB_KVS_COMMAND_MAX = 2 * VB_KIB,
    VB_KVS_KEY_MAX = 32,     /* the longest key that is used, with its terminator */
    VB_KVS_VALUE_MAX = 1002, /* the same for values; no server is given longer ones */
};

/* How one version of PMI spells things. */
struct vb_kvs_protocol {
    const char *server_name;
    char separator; /* between the key=value pairs of a message */
    const char *fence_request, *fence_response;
    bool (*send)(const char *command);
    bool (*receive)(void); /* one message, into `reply` */
    bool (*put)(const char *key, const char *value);
    bool (*get)(const char *key); /* leaves it in the reply's field "value" */
};

struct vb_kvs {
    const struct vb_kvs_protocol *protocol;
    int socket;
    size_t value_max; /* the server's limit, with the terminator */
    char reply[64 * VB_KIB];
};

extern VB_HIDDEN struct vb_kvs vb_kvs;

/* Sets `socket` from PMI_FD. */
vb_status vb_kvs_use_inherited_socket(void);

bool vb_kvs_send_text(const char *text);

/* Reads a line into `reply`, without its newline, and nothing that follows it. */
bool vb_kvs_receive_line(void);

/* Sends a request and receives its reply. False if the connection has ended, or the reply's "rc" is not 0. */
VB_PRINTF(1, 2) bool vb_kvs_ask(const char *format, ...);

/* A field of the latest reply, which the caller frees; "" if there is none. */
char *vb_kvs_field(const char *key);

/* The same as a number; 0 if it is absent or negative. */
uint32_t vb_kvs_number(const char *key);

/* Fails with "... failed to ACTION", and the latest reply. */
vb_status vb_kvs_fail(const char *action);

/* Bytes of any length, under a name of at most four characters and a rank. The second appends to `bytes`. */
bool vb_kvs_put(const char *name, const void *bytes, size_t length);
bool vb_kvs_get(const char *name, uint32_t rank, struct vb_writer *bytes);

/* Blocks until all ranks have come. */
vb_status vb_kvs_fence(void);

/* Sends the last request. Unlike the calls above, this and those below may come from any thread. */
void vb_kvs_leave(const char *command);

vb_status vb_kvs_modex_put(const void *data, size_t length);
vb_status vb_kvs_modex_try_get(uint32_t rank, struct vb_modex_value *value);
vb_status vb_kvs_fence_start(void);
vb_status vb_kvs_fence_test(bool *passed);
