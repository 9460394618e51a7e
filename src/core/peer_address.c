/* Writes and checks peer addresses. */
#include "core/peer_address.h"

#include <string.h>

#include "base/message.h"
#include "base/topology.h"

/* Raised whenever an address, a packet or a shared structure changes. */
enum { WIRE_VERSION = 5 };

enum { SIZE_LIMIT = sizeof(struct vb_peer_address) + (size_t)VB_TRANSPORTS * VB_ADDRESS_MAX + VB_HOST_MAX };

_Static_assert((int)SIZE_LIMIT <= (int)VB_MODEX_VALUE_MAX, "an address fits the modex");

const char *vb_peer_address_part(const struct vb_peer_address *address, enum vb_transport_id id)
{
    const char *text = address->parts;

    for (unsigned before = 0; before < id; before++)
        text += address->lengths[before];
    return text;
}

size_t vb_peer_address_size(const struct vb_peer_address *address)
{
    return (size_t)(vb_peer_address_host(address) - (const char *)address) + address->lengths[VB_TRANSPORTS];
}

struct vb_peer_address *vb_peer_address_make(const struct vb_transport_address parts[VB_TRANSPORTS],
                                             uint64_t agreement)
{
    const struct vb_job *job = &vb_runtime.job;
    struct vb_peer_address *address = vb_allocate_or_die(SIZE_LIMIT, "this process's address");
    char *text = address->parts;

    address->version = WIRE_VERSION;
    address->job = job->self.job;
    address->rank = job->self.rank;
    address->node = job->node;
    address->agreement = agreement;
    address->oversubscribed = job->oversubscribed;
    address->announces_switch = vb_runtime.announces_switch;
    memcpy(address->secret, job->secret, sizeof address->secret);
    if (job->local_size > 2 && !job->oversubscribed) { /* loading the topology takes milliseconds */
        struct vb_locality locality = vb_topology_locality();
        address->numa = locality.numa;
        address->cache = locality.cache;
    }
    for (unsigned id = 0; id < VB_TRANSPORTS; id++) {
        address->open_transports |= (uint8_t)(parts[id].open << id);
        address->lengths[id] = (uint16_t)parts[id].length;
        text = mempcpy(text, parts[id].text, parts[id].length);
    }
    address->lengths[VB_TRANSPORTS] = (uint16_t)(stpcpy(text, job->host) + 1 - text);
    return address;
}

static bool is_well_formed(const struct vb_peer_address *address, size_t length)
{
    size_t expected = offsetof(struct vb_peer_address, parts);

    for (unsigned part = 0; part <= VB_TRANSPORTS; part++) {
        expected += address->lengths[part];
        if (expected > length)
            return false;
        bool is_address = part < VB_TRANSPORTS && vb_peer_address_has(address, part);
        if (!is_address && (!address->lengths[part] || ((const char *)address)[expected - 1]))
            return false;
    }
    return expected == length;
}

vb_status vb_peer_address_check(const struct vb_modex_value *value)
{
    const struct vb_peer_address *address = (const struct vb_peer_address *)value->bytes;

    if (value->length < sizeof *address || address->version != WIRE_VERSION ||
        !is_well_formed(address, value->length))
        return vb_fail(VB_ERR_OTHER, "its address is not one that this version of Verbena can read. All "
                                     "processes must use the same version");
    return VB_OK;
}
