/* Writes the ranks' output. mpirun's standard output is shared with other processes and so cannot be made
 * nonblocking. A worker writes to it, and the loop stays free to end the job. A daemon gets its credit back
 * only when its bytes have been written, which bounds the memory that a slow reader costs. */
#include "mpirun/head/head.h"

#include "mpirun/tree/worker.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct chunk {
    struct task task;
    struct vb_writer text;
    int file, error;
    uint32_t node, cost; /* the credit to return; node 0 for mpirun's own text */
};

/* Standard output and standard error have one each, unless they are the same file. */
struct output_queue {
    struct worker writer;
    uint64_t open_line; /* the source of an unfinished last line, or 0 */
};

enum { SOURCE_MPIRUN = 1 };

/* The daemons share this much credit, but each gets at least WINDOW_MIN and at most STREAM_WINDOW. */
enum { TOTAL_CREDIT = 64 * VB_MIB, WINDOW_MIN = 4 * VB_KIB };

static struct output_queue queues[2] = {{.writer = WORKER("vb-output")}, {.writer = WORKER("vb-output")}};
static bool same_file;
static size_t backlog;
static _Atomic uint64_t written;

static void on_written(struct task *task)
{
    struct chunk *chunk = vb_container_of(task, struct chunk, task);
    struct node *node = chunk->node != HEAD ? node_at(chunk->node) : NULL;

    backlog--;
    if (node && (node->unreturned_credit += chunk->cost) >= node->output_window / 4) {
        TREE_SEND(MESSAGE_OUTPUT_CREDIT, node->id, node->unreturned_credit);
        node->unreturned_credit = 0;
    }
    if (node && chunk->error == EPIPE)
        head_end(128 + SIGPIPE, NULL);
    else if (node && chunk->error)
        head_end(EXIT_FAILURE, format_string("cannot write the ranks' output: %s", strerror(chunk->error)));
    free(chunk->text.bytes);
    free(chunk);
    head_check_done();
}

/* Writes a little at a time, so that output_progress tells a slow reader from a stuck one. */
static int write_all(int file, const uint8_t *bytes, size_t length)
{
    while (length > 0) {
        ssize_t moved = write(file, bytes, vb_min(length, 4 * (size_t)PIPE_BUF));

        if (moved < 0 && errno == EAGAIN)
            poll(&(struct pollfd){file, POLLOUT, 0}, 1, -1);
        else if (moved < 0 && errno != EINTR)
            return errno;
        if (moved > 0) {
            bytes += moved, length -= (size_t)moved;
            written += (uint64_t)moved;
        }
    }
    return 0;
}

static void write_chunk(struct task *task)
{
    struct chunk *chunk = vb_container_of(task, struct chunk, task);

    chunk->error = write_all(chunk->file, chunk->text.bytes, chunk->text.length);
}

/* Untagged output passes byte for byte. A tag must begin a line, so a newline is inserted if another source
 * has left a line unfinished. */
static void emit(struct chunk *chunk, uint64_t source, const char *tag, const char *bytes, size_t length)
{
    struct output_queue *queue = &queues[chunk->file == STDERR_FILENO && !same_file];

    if (*tag && queue->open_line && queue->open_line != source) {
        vb_write_raw(&chunk->text, "\n", 1);
        queue->open_line = 0;
    }
    while (length > 0) {
        const char *newline = *tag && source != SOURCE_MPIRUN ? memchr(bytes, '\n', length) : NULL;
        size_t piece = newline ? (size_t)(newline - bytes) + 1 : length;

        if (!queue->open_line)
            vb_write_raw(&chunk->text, tag, strlen(tag));
        vb_write_raw(&chunk->text, bytes, piece);
        queue->open_line = bytes[piece - 1] == '\n' ? 0 : source;
        bytes += piece, length -= piece;
    }
    backlog++;
    chunk->task = (struct task){.run = write_chunk, .done = on_written};
    worker_submit(&queue->writer, &chunk->task);
}

/* When mpirun has got the text, so that all hosts' lines are timed by one clock. */
static void append_time(char *tag, size_t room)
{
    struct timespec now;
    struct tm local;

    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(tag, room, "[%F %T", localtime_r(&now.tv_sec, &local));
    snprintf(tag + length, room - length, ".%03ld] ", now.tv_nsec / 1000000);
}

bool output_handle_message(struct tree_message *message)
{
    struct vb_reader *body = &message->body;
    uint32_t job_id = vb_read_below(body, head.job_count), rank = vb_read_below(body, RANKS_MAX);
    bool is_error = vb_read_number(body) == STDERR_FILENO;
    size_t length;
    const char *bytes = vb_read_bytes(body, &length);
    char tag[128] = "";

    if (body->failed)
        return false;
    if (head.options->tag_stream)
        snprintf(tag, sizeof tag, "[%u,%u]<%s>: ", job_id + 1, rank, is_error ? "stderr" : "stdout");
    else if (head.options->tag_rank && job_id > 0)
        snprintf(tag, sizeof tag, "[%u,%u] ", job_id + 1, rank);
    else if (head.options->tag_rank)
        snprintf(tag, sizeof tag, "[%u] ", rank);
    if (head.options->tag_time)
        append_time(tag + strlen(tag), sizeof tag - strlen(tag));
    struct chunk *chunk = allocate(1, sizeof *chunk);
    chunk->file = is_error ? STDERR_FILENO : STDOUT_FILENO;
    chunk->node = message->from;
    chunk->cost = (uint32_t)length + OUTPUT_OVERHEAD;
    emit(chunk, (uint64_t)(job_id + 1) << 32 | rank << 1 | is_error, tag, bytes, length);
    return true;
}

void output_print_as(const char *origin, char *text)
{
    struct chunk *chunk = allocate(1, sizeof *chunk);
    char *tag = format_string("%s: ", origin), *line = format_string("%s\n", text);

    chunk->file = STDERR_FILENO;
    emit(chunk, SOURCE_MPIRUN, tag, line, strlen(line));
    free(line);
    free(tag);
    free(text);
}

void output_print(char *text)
{
    output_print_as(program_invocation_short_name, text);
}

size_t output_backlog(void)
{
    return backlog;
}

uint64_t output_progress(void)
{
    return written;
}

void output_open_window(struct node *node)
{
    node->output_window = (uint32_t)vb_min(vb_max(TOTAL_CREDIT / head.node_count, WINDOW_MIN), STREAM_WINDOW);
    TREE_SEND(MESSAGE_OUTPUT_CREDIT, node->id, node->output_window);
}

void output_open(void)
{
    struct stat output, error;

    same_file = fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
                output.st_dev == error.st_dev && output.st_ino == error.st_ino;
}
