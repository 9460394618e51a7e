/* Files. The ranks write interleaved blocks through their views and read each other's, and then append
 * records through the shared pointer. The file is in $TMPDIR, or else in the working directory. */
#include <unistd.h>

#include "stress.h"

enum phase { WRITE, READ, APPEND };
enum way { INDEPENDENT, NONBLOCKING, COLLECTIVE, NONBLOCKING_COLLECTIVE, SPLIT, WAYS };

enum { RECORDS = 3 };

struct file {
    MPI_File handle, *to_close;
    int header, block, gap, length; /* in bytes; `length` is each rank's share */
    enum way way;
    struct buffer *buffer;
    MPI_Request request;
};

/* Few aggregators with small buffers take many rounds. */
static MPI_Info draw_hints(struct random *common)
{
    char number[16];
    MPI_Info info;

    MPI_Info_create(&info);
    snprintf(number, sizeof number, "%d", random_between(common, 1, 7));
    if (one_in(common, 2))
        MPI_Info_set(info, "cb_nodes", number);
    if (one_in(common, 2))
        MPI_Info_set(info, "cb_buffer_size", "65536");
    return info;
}

static void open_file(struct operation *operation, struct file *file)
{
    const char *folder = getenv("TMPDIR");
    int root[] = {getpid(), 0}; /* and its rank, since in PID namespaces all have the same id */
    char path[4096];
    MPI_Info hints = draw_hints(&operation->common);

    MPI_Comm_rank(MPI_COMM_WORLD, &root[1]);
    MPI_Bcast(root, 2, MPI_INT, 0, operation->team->comm);
    snprintf(path, sizeof path, "%s/stress.%d.%d.%d.%llx", folder ? folder : ".", root[0], root[1],
             operation->thread->index, (unsigned long long)operation->seed);
    int error =
        MPI_File_open(operation->team->comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                      hints, &file->handle);
    MPI_Info_free(&hints);
    REQUIRE(operation, error == MPI_SUCCESS, "cannot open %s", path);
    file->to_close = adopt_file(&file->handle);
    file->header = random_below(&operation->common, 5000);
    file->block = 1 + draw_length(&operation->common, 40 * KiB);
    file->gap = random_below(&operation->common, 2) * 3;
    file->length = draw_length(&operation->common, file->block < 64 ? 8 * KiB : 300 * KiB);
}

static void view_share_of(const struct operation *operation, const struct file *file, int owner)
{
    MPI_Aint stride = file->block + file->gap;
    MPI_Datatype block, tile;

    MPI_Type_contiguous(file->block, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, stride * operation->team->size, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file->handle, file->header + owner * stride, MPI_BYTE, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    MPI_Type_free(&block);
}

static void start_writing(struct file *file)
{
    if (file->way == INDEPENDENT)
        MPI_File_write(file->handle, WHOLE(file->buffer), MPI_STATUS_IGNORE);
    else if (file->way == NONBLOCKING)
        MPI_File_iwrite_at(file->handle, 0, WHOLE(file->buffer), &file->request);
    else if (file->way == COLLECTIVE)
        MPI_File_write_at_all(file->handle, 0, WHOLE(file->buffer), MPI_STATUS_IGNORE);
    else if (file->way == NONBLOCKING_COLLECTIVE)
        MPI_File_iwrite_all(file->handle, WHOLE(file->buffer), &file->request);
    else
        MPI_File_write_all_begin(file->handle, WHOLE(file->buffer));
}

static void start_reading(struct file *file)
{
    if (file->way == INDEPENDENT)
        MPI_File_read_at(file->handle, 0, WHOLE(file->buffer), MPI_STATUS_IGNORE);
    else if (file->way == NONBLOCKING)
        MPI_File_iread(file->handle, WHOLE(file->buffer), &file->request);
    else if (file->way == COLLECTIVE)
        MPI_File_read_all(file->handle, WHOLE(file->buffer), MPI_STATUS_IGNORE);
    else if (file->way == NONBLOCKING_COLLECTIVE)
        MPI_File_iread_at_all(file->handle, 0, WHOLE(file->buffer), &file->request);
    else
        MPI_File_read_all_begin(file->handle, WHOLE(file->buffer));
}

static void start_access(struct operation *operation, struct file *file, bool writing)
{
    const struct team *team = operation->team;
    int owner = (team->rank + (writing ? 0 : random_below(&operation->common, team->size))) % team->size;

    view_share_of(operation, file, owner);
    file->way = random_below(&operation->common, WAYS);
    file->request = MPI_REQUEST_NULL;
    file->buffer = buffer_of_bytes(operation, file->length);
    (writing ? buffer_fill_payload : buffer_expect_payload)(operation, file->buffer, 0, owner, file->length);
    (writing ? start_writing : start_reading)(file);
    buffer_maybe_free_type(operation, file->buffer);
}

static void end_access(struct operation *operation, struct file *file, bool writing)
{
    if (file->way == SPLIT && writing)
        MPI_File_write_all_end(file->handle, file->buffer->address, MPI_STATUS_IGNORE);
    else if (file->way == SPLIT)
        MPI_File_read_all_end(file->handle, file->buffer->address, MPI_STATUS_IGNORE);
    complete(operation, 1, &file->request, MPI_STATUSES_IGNORE);
    buffer_check_and_free(operation, file->buffer, writing ? "the buffer written" : "the buffer read");
}

/* What the standard asks for before one rank reads what another has written. */
static void publish_writes(const struct operation *operation, const struct file *file)
{
    MPI_File_sync(file->handle);
    MPI_Barrier(operation->team->comm);
    MPI_File_sync(file->handle);
}

/* A record's first byte is its writer. */
static char *record_of(const struct operation *operation, int writer, int index, int length)
{
    char *record = payload(operation, RANKS_MAX + writer * RECORDS + index, length);

    record[0] = (char)writer;
    return record;
}

static void check_records(const struct operation *operation, const struct file *file, int length,
                          bool ordered)
{
    int size = operation->team->size, seen[RANKS_MAX] = {0};
    char *found = allocate((size_t)size * RECORDS * length);

    MPI_File_read_at(file->handle, 0, found, size * RECORDS * length, MPI_BYTE, MPI_STATUS_IGNORE);
    FOR (i, size * RECORDS) {
        int writer = ordered ? i % size : (unsigned char)found[i * length] % size;
        char *record = record_of(operation, writer, seen[writer]++, length);

        REQUIRE(operation, memcmp(found + i * length, record, length) == 0,
                "record %d of the shared pointer is wrong", i);
        free(record);
    }
    free(found);
}

static void append_records(struct operation *operation, struct file *file)
{
    int length = 8 + draw_length(&operation->common, 5000);
    bool ordered = one_in(&operation->common, 2);

    publish_writes(operation, file); /* no rank still reads what the records will overwrite */
    MPI_File_set_view(file->handle, file->header, MPI_BYTE, MPI_BYTE, strict ? "native" : "NATIVE",
                      MPI_INFO_NULL);
    FOR (i, RECORDS) {
        char *record = record_of(operation, operation->team->rank, i, length);

        (ordered ? MPI_File_write_ordered : MPI_File_write_shared)(file->handle, record, length, MPI_BYTE,
                                                                   MPI_STATUS_IGNORE);
        free(record);
    }
    publish_writes(operation, file);
    check_records(operation, file, length, ordered);
}

static bool step(struct operation *operation)
{
    struct file *file = operation->state;

    if (operation->steps_taken == WRITE) {
        open_file(operation, file);
        start_access(operation, file, true);
        return false;
    }
    end_access(operation, file, operation->steps_taken == READ);
    if (operation->steps_taken == READ) {
        publish_writes(operation, file);
        start_access(operation, file, false);
        return false;
    }
    if (one_in(&operation->common, 2))
        append_records(operation, file);
    MPI_File_close(file->to_close);
    return true;
}

const struct kind file_kind = {"file", 2, sizeof(struct file), step};
