/* Writes on their way from the target's adapter to its memory. The sender may have its completion already.
 * Each is cut in two at a word boundary, and the pieces land in any order unless order was promised. */
#include "model.h"

enum { MAX_PIECES = 16 };

static struct piece {
    uint64_t serial; /* 0 while unused */
    const struct queue_pair *pair;
    struct host *host;
    const struct region *region;
    uint64_t region_serial, address;
    pid_t pid;
    uint32_t length;
    bool ordered;
} pieces[MAX_PIECES];

static char contents[MAX_PIECES][HELD_LIMIT];
static int held;

bool any_held(void)
{
    return held > 0;
}

static void hold_piece(struct piece piece, const struct work *work, uint32_t offset, uint32_t length)
{
    static uint64_t serial;
    if (length == 0)
        return;
    int index = 0;
    while (pieces[index].serial)
        index++;
    piece.serial = ++serial;
    piece.address += offset;
    piece.length = length;
    pieces[index] = piece;
    held++;
    struct iovec parts[MAX_SGE];
    char *end = contents[index];
    for (int i = 0, count = slice(work->list, work->request.num_sge, offset, length, parts); i < count; i++)
        end = mempcpy(end, parts[i].iov_base, parts[i].iov_len);
}

void hold_write(const struct queue_pair *pair, struct host *host, const struct region *region,
                const struct work *work, bool ordered)
{
    uint64_t start = work->request.wr.rdma.remote_addr;
    uint64_t boundary = (start + random_below(work->length)) / 8 * 8, cut = MAX(start, boundary);
    struct piece piece = {.pair = pair,
                          .host = host,
                          .region = region,
                          .region_serial = region->serial,
                          .address = start,
                          .pid = host->pid,
                          .ordered = ordered};
    hold_piece(piece, work, 0, cut - start);
    hold_piece(piece, work, cut - start, work->length - (cut - start));
}

/* Two writes to the same bytes keep their order on any card. */
void make_room_for_write(const struct queue_pair *pair, uint64_t address, uint64_t length)
{
    for (const struct piece *piece = pieces; held && piece < pieces + MAX_PIECES; piece++)
        if (piece->serial && piece->pair == pair && address < piece->address + piece->length &&
            piece->address < address + length)
            land_all(pair);
    while (held > MAX_PIECES - 2)
        land_one(NULL);
}

static struct piece *choose(const struct queue_pair *pair)
{
    struct piece *chosen = NULL;
    for (int i = 0, seen = 0; i < MAX_PIECES; i++)
        if (pieces[i].serial && (!pair || pieces[i].pair == pair) && random_below(++seen) == 0)
            chosen = &pieces[i];
    if (!chosen || !chosen->ordered)
        return chosen;
    for (int i = 0; i < MAX_PIECES; i++)
        if (pieces[i].serial && pieces[i].pair == chosen->pair && pieces[i].serial < chosen->serial)
            chosen = &pieces[i];
    return chosen;
}

bool land_one(const struct queue_pair *pair)
{
    struct piece *piece = held ? choose(pair) : NULL;
    if (!piece)
        return false;
    char *content = contents[piece - pieces];
    uint32_t tail = last_word(piece->address, piece->length), body = piece->length - tail;
    host_lock(piece->host);
    /* A target that has deregistered the memory cannot miss the bytes. */
    if (piece->host->pid == piece->pid && piece->region->serial == piece->region_serial)
        host_write(piece->host, (struct iovec[]){{content, body}, {content + body, tail}}, 2,
                   &(struct iovec){(void *)piece->address, piece->length}, 1);
    host_unlock(piece->host);
    piece->serial = 0;
    held--;
    return true;
}

void land_all(const struct queue_pair *pair)
{
    while (land_one(pair))
        continue;
}
