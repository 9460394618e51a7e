/* Stdin forwarding, mpirun's half: sends standard input to the daemons of the ranks that read it, as far as
 * all of them have given credit. A worker does the reading, since a plain file always polls as ready, however
 * slow it is. */
#include "mpirun/head/head.h"

#include "mpirun/tree/worker.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { BACKGROUND_RETRY_MILLISECONDS = 200 };

static struct worker reader = WORKER("vb-input");
static uint32_t destination; /* a node, or EVERY_DAEMON */
static uint32_t node_count;
static uint64_t *limits; /* by node: how much in all it has room for; UINT64_MAX if no rank there reads */
static uint64_t sent;
static bool awaits_credit;

static struct {
    struct task task;
    size_t length; /* the most to read, and then what was read: 0 at the end */
    char bytes[STREAM_CHUNK];
} block;

/* With SIGTTIN blocked, a background process's read of the terminal fails with EIO. It is tried again, as
 * mpirun may be brought to the foreground. */
static void read_block(VB_UNUSED struct task *task)
{
    ssize_t length;

    while ((length = read(STDIN_FILENO, block.bytes, block.length)) < 0)
        if (errno == EAGAIN || errno == EINTR)
            poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
        else if (errno == EIO && isatty(STDIN_FILENO))
            poll(NULL, 0, BACKGROUND_RETRY_MILLISECONDS);
        else
            break;
    block.length = length > 0 ? (size_t)length : 0;
}

/* Once no rank reads, the rest of the input is left unread. */
static uint64_t least_credit(void)
{
    uint64_t least = UINT64_MAX;

    for (uint32_t node = 1; node <= node_count; node++)
        least = vb_min(least, limits[node]);
    return least == UINT64_MAX ? 0 : least - sent;
}

static void read_more(void)
{
    uint64_t credit = least_credit();

    awaits_credit = credit == 0;
    block.length = vb_min(sizeof block.bytes, credit);
    if (!awaits_credit)
        worker_submit(&reader, &block.task);
}

static void send_block(VB_UNUSED struct task *task)
{
    struct vb_writer body = {0};

    vb_write_bytes(&body, block.bytes, block.length);
    tree_send(MESSAGE_INPUT, destination, &body);
    sent += block.length;
    if (block.length > 0)
        read_more();
}

void input_open(const struct job_spec *spec)
{
    destination = spec->input_rank == EVERY_RANK ? EVERY_DAEMON : spec->nodes[spec->input_rank];
    node_count = head.node_count;
    limits = allocate(node_count + 1, sizeof *limits);
    for (uint32_t node = 1; node <= node_count; node++)
        limits[node] = UINT64_MAX;
    for (uint32_t rank = 0; rank < spec->size; rank++)
        if (spec_gives_input_to(spec, rank))
            limits[spec->nodes[rank]] = STREAM_WINDOW;
    block.task = (struct task){.run = read_block, .done = send_block};
    read_more();
}

void input_forget_node(uint32_t node)
{
    if (node > node_count)
        return;
    limits[node] = UINT64_MAX;
    if (awaits_credit)
        read_more();
}

bool input_handle_credit(struct tree_message *message)
{
    uint32_t credit = vb_read_number(&message->body);

    if (message->from > node_count || limits[message->from] == UINT64_MAX)
        return false;
    limits[message->from] = credit ? limits[message->from] + credit : UINT64_MAX;
    if (awaits_credit)
        read_more();
    return !message->body.failed;
}
