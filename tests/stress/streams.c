/* A stream of messages from one rank to another, in every send mode and by every way to receive. Sends,
 * receives and completions advance independently, so a message may be expected or unexpected. */
#include "stress.h"

enum { MESSAGES_MAX = 700, CONTROL_TAG = OPERATION_TAGS - 1 };

/* Those from SEND on need the receive to have been posted, and those from RSEND on need to know it. */
enum send_mode {
    ISEND,
    ISSEND,
    IBSEND,
    BSEND,
    SEND_INIT,
    SSEND_INIT,
    ISEND_FREED,
    SEND,
    SSEND,
    RSEND,
    IRSEND,
    SEND_MODES
};

/* Those from RECV on need the message to have been sent. */
enum receive_mode { IRECV, RECV_INIT, RECV, PROBE, IPROBE, MPROBE, IMPROBE, TRUNCATED, RECEIVE_MODES };

struct message {
    int length, tag;
    bool posted;   /* the receive has been posted */
    bool received; /* by a blocking call, whose status has been checked */
    bool freed;    /* its send request was freed, so the buffer is in use until the receiver confirms */
    struct buffer *out, *in;
};

struct stream {
    MPI_Comm comm;
    bool exclusive; /* no other operation uses the communicator, so any tag is ours */
    bool plain;     /* only MPI_Isend and MPI_Irecv */
    bool shuffled;
    int sender, receiver;
    bool sending, receiving, needs_word;
    int count, sent, posted, completed;
    int receive_order[MESSAGES_MAX];
    struct message messages[MESSAGES_MAX];
    MPI_Request sends[MESSAGES_MAX], receives[MESSAGES_MAX];
    MPI_Status statuses[MESSAGES_MAX];
};

static void choose_communicator(struct operation *operation, struct stream *stream)
{
    struct random *common = &operation->common;
    const struct team *team = operation->team;

    stream->sender = random_below(common, team->size);
    stream->receiver =
        (stream->sender +
         (one_in(common, 10) ? 0 : 1 + random_below(common, team->size > 1 ? team->size - 1 : 1))) %
        team->size;
    stream->sending = team->rank == stream->sender;
    stream->receiving = team->rank == stream->receiver;
    stream->exclusive = one_in(common, 5);
    stream->comm = team->comm;
    if (stream->exclusive) {
        MPI_Comm_dup(team->comm, &stream->comm);
        adopt(stream->comm, team->comm);
        leave_team(operation);
        operation->team = team_new(stream->comm);
    } else if (team == operation->thread->teams[0]) {
        stream->comm = everyone; /* which all threads share */
    }
}

/* A burst that overfills a ring, a few long messages, or a mixture. */
static void draw_messages(struct operation *operation, struct stream *stream)
{
    struct random *common = &operation->common;
    bool burst = one_in(common, 5), all_long = !burst && one_in(common, 5);
    int most = !burst ? 300 * KiB : one_in(common, 4) ? 9 * KiB : 64;

    stream->count =
        burst ? random_between(common, 100, MESSAGES_MAX) : random_between(common, 1, all_long ? 3 : 12);
    stream->plain = one_in(common, burst ? 2 : 4);
    stream->shuffled = one_in(common, 4);
    if (stream->shuffled)
        random_permutation(common, stream->receive_order, stream->count);
    FOR (i, stream->count) {
        struct message *message = &stream->messages[i];

        message->length = all_long ? (64 * KiB << random_below(common, 6)) + draw_length(common, 64 * KiB)
                                   : draw_length(common, most);
        message->tag = operation->tag + (stream->shuffled ? i : random_below(common, 3));
        if (!stream->shuffled)
            stream->receive_order[i] = i;
        stream->sends[i] = stream->receives[i] = MPI_REQUEST_NULL;
    }
}

/* Tells the sender that the receiver has got this far. */
static void notify_sender(const struct operation *operation, const struct stream *stream)
{
    if (stream->receiving && !stream->sending)
        MPI_Send(NULL, 0, MPI_BYTE, stream->sender, operation->tag + CONTROL_TAG, stream->comm);
    if (stream->sending && !stream->receiving)
        MPI_Recv(NULL, 0, MPI_BYTE, stream->receiver, operation->tag + CONTROL_TAG, stream->comm,
                 MPI_STATUS_IGNORE);
}

static void call_send(const struct stream *stream, const struct message *message, enum send_mode mode,
                      MPI_Request *request)
{
    static __typeof__(MPI_Send) *const blocking[SEND_MODES] = {
        [SEND] = MPI_Send, [SSEND] = MPI_Ssend, [BSEND] = MPI_Bsend, [RSEND] = MPI_Rsend};
    static __typeof__(MPI_Isend) *const nonblocking[SEND_MODES] = {
        [ISEND] = MPI_Isend,          [ISSEND] = MPI_Issend,     [IBSEND] = MPI_Ibsend,
        [IRSEND] = MPI_Irsend,        [ISEND_FREED] = MPI_Isend, [SEND_INIT] = MPI_Send_init,
        [SSEND_INIT] = MPI_Ssend_init};

    if (blocking[mode])
        blocking[mode](WHOLE(message->out), stream->receiver, message->tag, stream->comm);
    else
        nonblocking[mode](WHOLE(message->out), stream->receiver, message->tag, stream->comm, request);
    if (mode == SEND_INIT || mode == SSEND_INIT)
        MPI_Start(request);
    if (mode == ISEND_FREED)
        MPI_Request_free(request);
}

static void send_next(struct operation *operation, struct stream *stream, enum send_mode mode)
{
    int index = stream->sent++;
    struct message *message = &stream->messages[index];

    stream->needs_word |= message->freed = mode == ISEND_FREED;
    if (mode >= RSEND)
        notify_sender(operation, stream);
    if (!stream->sending)
        return;
    message->out = buffer_of_bytes(operation, message->length);
    buffer_fill_payload(operation, message->out, 0, index, message->length);
    call_send(stream, message, mode, &stream->sends[index]);
    buffer_maybe_free_type(operation, message->out);
    if (stream->sends[index] == MPI_REQUEST_NULL && !message->freed) {
        buffer_check_and_free(operation, message->out, "a blocking send's buffer");
        message->out = NULL;
    }
}

static void receive_truncated(const struct operation *operation, const struct stream *stream,
                              const struct message *message, int source, int tag)
{
    int class;

    MPI_Comm_set_errhandler(stream->comm, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Recv(WHOLE(message->in), source, tag, stream->comm, MPI_STATUS_IGNORE), &class);
    MPI_Comm_set_errhandler(stream->comm, comm_handler);
    if (is_process_failure(class))
        MPI_Comm_call_errhandler(stream->comm, class);
    REQUIRE(operation, class == MPI_ERR_TRUNCATE, "a receive that is too short ended with class %d", class);
}

static void call_receive(struct operation *operation, struct stream *stream, int index,
                         enum receive_mode mode)
{
    struct message *message = &stream->messages[index];
    int source = one_in(&operation->local, 4) ? MPI_ANY_SOURCE : stream->sender, found = false;
    int tag =
        stream->exclusive && !stream->shuffled && one_in(&operation->local, 2) ? MPI_ANY_TAG : message->tag;
    MPI_Request *request = &stream->receives[index];
    MPI_Message matched;
    MPI_Status status;

    switch (mode) {
    case IRECV:
        MPI_Irecv(WHOLE(message->in), source, tag, stream->comm, request);
        return;
    case RECV_INIT:
        MPI_Recv_init(WHOLE(message->in), source, tag, stream->comm, request);
        MPI_Start(request);
        return;
    case TRUNCATED:
        receive_truncated(operation, stream, message, source, tag);
        return;
    case PROBE:
        MPI_Probe(source, tag, stream->comm, &status);
        MPI_Recv(WHOLE(message->in), source, tag, stream->comm, MPI_STATUS_IGNORE);
        break;
    case IPROBE:
        while (!found)
            MPI_Iprobe(source, tag, stream->comm, &found, &status);
        MPI_Irecv(WHOLE(message->in), source, tag, stream->comm, request);
        break;
    case MPROBE:
        MPI_Mprobe(source, tag, stream->comm, &matched, &status);
        MPI_Mrecv(WHOLE(message->in), &matched, MPI_STATUS_IGNORE);
        break;
    case IMPROBE:
        while (!found)
            MPI_Improbe(source, tag, stream->comm, &found, &matched, &status);
        MPI_Imrecv(WHOLE(message->in), &matched, request);
        break;
    default:
        MPI_Recv(WHOLE(message->in), source, tag, stream->comm, &status);
    }
    check_status(operation, &status, stream->sender, message->tag, message->length);
}

static void receive_next(struct operation *operation, struct stream *stream, enum receive_mode mode)
{
    int index = stream->receive_order[stream->posted++];
    struct message *message = &stream->messages[index];
    int room = message->length + (one_in(&operation->local, 3) ? random_below(&operation->local, 200) : 0);

    message->posted = true;
    if (!stream->receiving)
        return;
    if (mode == TRUNCATED && (!stream->exclusive || message->length == 0))
        mode = RECV;
    if (mode == TRUNCATED)
        room = random_below(&operation->local, message->length);
    message->in = buffer_of_bytes(operation, room);
    buffer_expect_payload(operation, message->in, 0, index, room < message->length ? room : message->length);
    call_receive(operation, stream, index, mode);
    buffer_maybe_free_type(operation, message->in);
    message->received = stream->receives[index] == MPI_REQUEST_NULL;
    if (message->received)
        buffer_check(operation, message->in, "a blocking receive's buffer");
}

static void send_some(struct operation *operation, struct stream *stream, int count)
{
    struct random *common = &operation->common;

    while (count-- && stream->sent < stream->count) {
        bool posted = stream->messages[stream->sent].posted;
        bool is_next = !posted && stream->receive_order[stream->posted] == stream->sent;

        if (stream->plain) {
            send_next(operation, stream, ISEND);
        } else if (is_next && stream->sender != stream->receiver && one_in(common, 3)) {
            send_next(operation, stream, random_between(common, SEND, SSEND));
            receive_next(operation, stream, random_between(common, RECV, TRUNCATED));
        } else {
            send_next(operation, stream, random_below(common, posted ? SEND_MODES : SEND));
        }
    }
}

static void receive_some(struct operation *operation, struct stream *stream, int count)
{
    while (count-- && stream->posted < stream->count) {
        bool sent = stream->receive_order[stream->posted] < stream->sent;

        receive_next(operation, stream,
                     stream->plain ? IRECV : random_below(&operation->common, sent ? RECEIVE_MODES : RECV));
    }
}

static void free_if_persistent(MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL)
        MPI_Request_free(request);
}

static void complete_some(struct operation *operation, struct stream *stream, int count)
{
    int first = stream->completed, end = first;

    while (end < first + count && end < stream->sent && stream->messages[end].posted)
        end++;
    stream->completed = end;
    if (stream->sending)
        complete(operation, end - first, stream->sends + first, MPI_STATUSES_IGNORE);
    if (stream->receiving)
        complete(operation, end - first, stream->receives + first, stream->statuses + first);
    for (int i = first; i < end; i++) {
        struct message *message = &stream->messages[i];

        free_if_persistent(&stream->sends[i]);
        free_if_persistent(&stream->receives[i]);
        if (stream->receiving && !message->received)
            check_status(operation, &stream->statuses[i], stream->sender, message->tag, message->length);
        buffer_check_and_free(operation, message->in, "a receive's buffer");
        if (!message->freed)
            buffer_check_and_free(operation, message->out, "a send's buffer");
    }
}

static bool step(struct operation *operation)
{
    static void (*const actions[])(struct operation *, struct stream *, int) = {send_some, receive_some,
                                                                                complete_some};
    struct stream *stream = operation->state;
    struct random *common = &operation->common;

    if (operation->steps_taken == 0) {
        choose_communicator(operation, stream);
        draw_messages(operation, stream);
    }
    int count = one_in(common, 2) ? stream->count : random_between(common, 1, stream->count);

    PICK(common, actions)(operation, stream, count);
    if (stream->sent == stream->count && stream->posted == stream->count && !stream->needs_word)
        leave_team(operation);
    if (stream->completed < stream->count)
        return false;
    if (stream->needs_word)
        notify_sender(operation, stream);
    FOR (i, stream->count)
        if (stream->messages[i].freed)
            buffer_check_and_free(operation, stream->messages[i].out, "the buffer of a freed send");
    return true;
}

const struct kind stream_kind = {"stream", 40, sizeof(struct stream), step};
