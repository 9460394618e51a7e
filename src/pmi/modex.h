/* The modex by node, for a server that fetches a rank's value on demand. Private to this folder. */
#pragma once

#include "base/list.h"
#include "pmi/client.h"

/* A request for the list of addresses that one rank has committed. */
struct vb_modex_fetch {
    uint32_t rank;
    /* The rest is not the server's. */
    struct vb_link link;
    struct vb_modex_fetch *next; /* once it has ended */
    uint64_t started;
    const char *failure;
    int file_error;
    bool has_expired;
};

struct vb_modex_server {
    const char *name;
    vb_status (*commit)(const struct vb_writer *list);
    size_t fetch_size; /* of the server's own struct, which begins with a vb_modex_fetch */
    /* Does not block. The server later calls one of the next two functions, on any thread. */
    void (*fetch)(struct vb_modex_fetch *fetch);
    void (*release)(struct vb_modex_fetch *fetch); /* after a fetch that has succeeded. Optional */
};

void vb_modex_fetched(struct vb_modex_fetch *fetch, const void *list, size_t length);

/* `reason` must last. A fetch that has timed out is made again. */
void vb_modex_fetch_failed(struct vb_modex_fetch *fetch, const char *reason, bool timed_out);

/* The operations of a vb_pmi_client. `address_file` is as for vb_address_file_open. */
vb_status vb_modex_put(const struct vb_modex_server *server, int address_file, const void *data,
                       size_t length);
vb_status vb_modex_try_get(uint32_t rank, struct vb_modex_value *value);
uint64_t vb_modex_poll(void);
