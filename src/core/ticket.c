/* The table of tickets. */
#include "core/ticket.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/message.h"

enum { TICKETS_MAX = 1 << 24 };

static struct {
    struct place {
        struct vb_ticket *ticket;
        uint32_t next_free;
    } * places; /* the first is never used */
    uint32_t count, first_free;
} table;

static void grow(void)
{
    uint32_t count = table.count ? 2 * table.count : 64;

    if (count > TICKETS_MAX)
        vb_fatal("%d long messages and one-sided operations are in flight, which is the limit",
                 TICKETS_MAX - 1);
    table.places = reallocarray(table.places, count, sizeof *table.places);
    if (!table.places)
        vb_fatal("out of memory for %u operations in flight", count);
    for (uint32_t number = count; number-- > table.count;) {
        table.places[number] = (struct place){NULL, table.first_free};
        if (number)
            table.first_free = number;
    }
    table.count = count;
}

void vb_ticket_issue(struct vb_ticket *ticket)
{
    if (!table.first_free)
        grow();
    ticket->number = table.first_free;
    table.first_free = table.places[ticket->number].next_free;
    table.places[ticket->number].ticket = ticket;
}

void vb_ticket_retire(struct vb_ticket *ticket)
{
    table.places[ticket->number] = (struct place){NULL, table.first_free};
    table.first_free = ticket->number;
}

static struct vb_ticket *find(const struct vb_peer *peer, uint64_t number, unsigned purposes)
{
    struct vb_ticket *ticket = number < table.count ? table.places[number].ticket : NULL;

    if (!ticket || !(purposes & 1U << ticket->purpose))
        vb_fatal("rank %u refers to an operation or to memory (number %" PRIu64 ") that is no longer here",
                 peer->endpoint->process.rank, number);
    return ticket;
}

struct vb_ticket *vb_ticket_find(const struct vb_peer *peer, uint64_t number, unsigned purpose)
{
    return find(peer, number, 1U << purpose);
}

void vb_ticket_written(struct vb_peer *peer, uint32_t number)
{
    struct vb_ticket *ticket = find(peer, number, 1U << VB_TICKET_RENDEZVOUS | 1U << VB_TICKET_EXPOSURE);

    ticket->written(ticket, peer);
}

struct vb_ticket *vb_ticket_next(uint32_t after)
{
    for (uint32_t number = after + 1; number < table.count; number++)
        if (table.places[number].ticket)
            return table.places[number].ticket;
    return NULL;
}
