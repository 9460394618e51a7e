/* Fuzzes the launcher's parsers: each either fails with a message, or gives a result that is safe to use. */
#include <criterion/criterion.h>

#include "chance.h"
#include "mpirun/job/options.h"
#include "mpirun/tree/protocol.h"
#include "pmi/protocol/mapping.h"

static void check_hosts(const struct hosts *hosts, vb_status status, const char *text)
{
    size_t slots = 0;
    bool valid = status == VB_OK || *vb_failure_text();

    for (size_t i = 0; i < hosts->count; i++) {
        const struct host *host = hosts->items[i];

        valid = valid && *host->login != '-' && *host->name != '-' && *host->name && host->slots > 0 &&
                !strpbrk(host->login, " \t\r\n'\"\\[](),#=\xff") && hosts_find(hosts, host->name) == host;
        slots += host->slots;
    }
    if (!valid || slots != hosts->slots || hosts->count > HOSTS_MAX)
        cr_assert_fail("invalid hosts from: %s", text);
}

Test(launch, hosts_and_ranges)
{
    static const char *const samples[] = {
        "a:2,me@b:3", "node[01-04,07] slots=2 # x", "r[1-2]n[8-10]:4,c", "a max_slots = 4",
        "fe80::1",    "a:2:mlx5_0 user=me",         "a 2 all.q@a 0,1"};
    int accepted = 0, total = rounds(5000);

    for (int round = 0; round < total; round++) {
        char *text = mutate(samples[below(vb_length_of(samples))]);
        struct hosts hosts = {0};

        vb_failure_clear();
        vb_status status = round % 2 ? hosts_parse_line(&hosts, text) : hosts_parse_list(&hosts, text);
        check_hosts(&hosts, status, text);
        accepted += status == VB_OK;
        hosts_free(&hosts);
        free(text);
    }
    cr_assert(accepted > total / 20 && accepted < total);
}

Test(launch, slurm_allocations)
{
    for (int round = 0; round < rounds(3000); round++) {
        char *nodes = round % 2 ? mutate("n[01-03,7],m") : strdup("n[01-03,7],m"),
             *tasks = mutate("4(x2),3,1(x2)");
        struct hosts hosts = {0};

        vb_failure_clear();
        check_hosts(&hosts, hosts_parse_slurm(&hosts, nodes, tasks), tasks);
        hosts_free(&hosts);
        free(tasks);
        free(nodes);
    }
    struct hosts hosts = {0};
    cr_assert_eq(hosts_parse_slurm(&hosts, "n[01-03,7],m", "4(x2),3,1(x2)"), VB_OK);
    cr_assert(hosts.slots == 13 && hosts_find(&hosts, "n03")->slots == 3 &&
              hosts_find(&hosts, "n7")->slots == 1);
    cr_assert_neq(hosts_parse_slurm(&hosts, "a,b", "4"), VB_OK);
    cr_assert_neq(hosts_parse_slurm(&hosts, "a,b", "4(x3)"), VB_OK);
    hosts_free(&hosts);
}

Test(launch, words_and_policies)
{
    static const char *const samples[] = {"ppr:2:socket:pe=4,hwtcpus", "-n 2 'a b' \"c\\\"\"",
                                          "pe-list=3,0-1:ordered",     "user:0+2,1-3",
                                          "rankfile:file=x",           "bind:0-1"};
    struct strings words = {0};

    cr_assert_eq(strings_split(&words, " a\\ b 'c\"$d' \"e\\\"\\n\" '' f#g # h"), VB_OK);
    const char *expected[] = {"a b", "c\"$d", "e\"\\n", "", "f#g"};
    cr_assert_eq(words.count, vb_length_of(expected));
    for (size_t i = 0; i < words.count; i++)
        cr_assert_str_eq(words.items[i], expected[i]);
    for (int round = 0; round < rounds(3000); round++) {
        char *text = mutate(samples[below(vb_length_of(samples))]);
        struct options options = {0};
        const struct policy *policy = &options.spec.policy;

        strings_free(&words);
        strings_split(&words, text);
        if (policy_parse_map(&options, text) == VB_OK && policy->per_object && policy->map <= LEVEL_NONE)
            cr_assert_fail("ranks on no object from: %s", text);
        policy_parse_bind(&options, text);
        policy_parse_memory(&options, text);
        policy_finish(&options);
        spec_free(&options.spec);
        free(options.rankfile);
        free(text);
    }
    strings_free(&words);
}

Test(launch, process_mappings)
{
    uint32_t nodes[7];
    struct vb_job job = {.self.rank = 5, .size = 7};

    cr_assert(vb_mapping_parse("(vector,(3,2,2),(0,1,1))", nodes, 7));
    cr_assert_eq(vb_mapping_locate(nodes, &job), VB_OK);
    cr_assert_arr_eq(nodes, ((uint32_t[]){0, 0, 1, 1, 2, 0, 0}), sizeof nodes);
    cr_assert(job.node == 0 && job.node_count == 3 && job.local_rank == 2 && job.local_size == 4);
    for (int round = 0; round < rounds(3000); round++) {
        char *text = mutate("(vector,(3,2,2),(0,1,1))");

        if (vb_mapping_parse(text, nodes, 7) &&
            (vb_mapping_locate(nodes, &job) != VB_OK || job.local_rank >= job.local_size))
            cr_assert_fail("no place from: %s", text);
        free(text);
    }
}

Test(launch, a_described_mapping_is_parsed_back)
{
    uint32_t nodes[40], parsed[40];

    for (int round = 0; round < rounds(1000); round++) {
        uint32_t size = 1 + below(40);

        for (uint32_t rank = 0; rank < size; rank++)
            nodes[rank] = rank > 0 && below(4) ? nodes[rank - 1] + below(2) : below(5);
        char *text = vb_mapping_describe(nodes, size, 0);
        if (!vb_mapping_parse(text, parsed, size) || memcmp(nodes, parsed, size * sizeof *nodes) != 0)
            cr_assert_fail("another placement from: %s", text);
        free(text);
    }
}

static struct vb_writer sample_job(void)
{
    struct job_spec spec = {
        .name = "name", .size = 3, .nodes = allocate(3, sizeof(uint32_t)), .abi = ABI_MPICH};
    struct vb_writer writer = {0};

    for (uint32_t count = 1; count <= 2; count++) {
        struct program *program = spec_add_program(&spec);
        program->count = count;
        strings_split(&program->arguments, "program '' argument");
        variable_put(&program->variables, "A=b");
    }
    spec.parent_port = copy_string("port");
    spec_write(&writer, &spec);
    spec_free(&spec);
    return writer;
}

/* Sends a job with that placement, and returns the message's length, or 0 if another placement arrives. */
static size_t round_trip(const uint32_t *nodes, uint32_t size)
{
    struct job_spec sent = {.size = size, .nodes = allocate(size, sizeof *nodes)}, received;
    struct vb_writer writer = {0};

    memcpy(sent.nodes, nodes, size * sizeof *nodes);
    spec_add_program(&sent)->count = size;
    strings_add(&sent.programs->arguments, "program");
    spec_write(&writer, &sent);
    struct vb_reader reader = vb_reader_of(writer.bytes, writer.length);
    bool same = spec_read(&reader, &received) && memcmp(received.nodes, nodes, size * sizeof *nodes) == 0;
    spec_free(&received);
    spec_free(&sent);
    free(writer.bytes);
    return same ? writer.length : 0;
}

Test(launch, any_placement_arrives_and_a_regular_one_is_short)
{
    enum { RANKS = 100000, NODES = 782, SHORT = 256 };
    static uint32_t nodes[RANKS];

    for (int round = 0; round < rounds(2000); round++) {
        uint32_t size = 1 + below(40), period = 1 + below(size), each = 1 + below(3);

        for (uint32_t rank = 0; rank < size; rank++)
            nodes[rank] = rank >= period && below(20) ? nodes[rank - period]
                          : below(4)                  ? 1 + rank / each
                                                      : 1 + below(3);
        if (round_trip(nodes, size) == 0)
            cr_assert_fail("round %d", round);
    }
    for (uint32_t each = 1; each <= 128; each *= 2) {
        for (uint32_t rank = 0; rank < RANKS; rank++)
            nodes[rank] = 1 + rank / each % NODES;
        size_t length = round_trip(nodes, RANKS);
        cr_assert(length > 0 && length < SHORT, "%zu bytes with %u ranks at a time", length, each);
    }
}

Test(launch, a_broadcast_is_queued_without_copies)
{
    static const char body[] = "the job";
    struct evbuffer *outputs[] = {evbuffer_new(), evbuffer_new()};
    struct shared_frame *frame =
        frame_share(&(struct tree_message){MESSAGE_JOB, HEAD, EVERY_DAEMON, vb_reader_of(body, sizeof body)});
    struct tree_message queued[2];
    size_t size;

    for (int i = 0; i < 2; i++) {
        frame_write_shared(outputs[i], frame);
        cr_assert(frame_peek(outputs[i], &queued[i], &size) == FRAME_WHOLE);
    }
    cr_assert(queued[0].body.next == queued[1].body.next);
    frame_release(frame);
    evbuffer_free(outputs[0]);
    cr_assert(queued[1].type == MESSAGE_JOB && strcmp((const char *)queued[1].body.next, body) == 0);
    evbuffer_free(outputs[1]);
}

Test(launch, job_descriptions)
{
    struct vb_writer sample = sample_job();
    struct job_spec spec;

    for (int round = 0; round < rounds(20000); round++) {
        size_t length = round == 0 || below(4) ? sample.length : below(sample.length);
        uint8_t *bytes = memcpy(allocate(length, 1), sample.bytes, length);
        struct vb_reader reader = vb_reader_of(bytes, length);

        for (uint32_t changes = round && length ? 1 + below(3) : 0; changes > 0; changes--)
            bytes[below(length)] = (uint8_t)(below(2) ? below(4) : below(256));
        bool valid = spec_read(&reader, &spec);
        if (round == 0)
            cr_assert(valid && spec.abi == ABI_MPICH &&
                      strcmp(spec.programs[1].arguments.items[2], "argument") == 0);
        if (valid &&
            (!spec_program_of(&spec, spec.size - 1)->arguments.items[0] || spec.policy.map >= LEVELS))
            cr_assert_fail("an unusable job in round %d", round);
        spec_free(&spec);
        free(bytes);
    }
    free(sample.bytes);
}

/* However the stream is cut up, the same messages come out; after damage, none reaches past its frame. */
Test(launch, frames)
{
    static const char banner[] = "Welcome\n--verbena\n" PROTOCOL_MARKER, payload[300] = "payload";

    for (int round = 0; round < rounds(2000); round++) {
        struct evbuffer *sent = evbuffer_new(), *input = evbuffer_new();
        bool damaged = round % 2, marker_seen = false;
        enum frame_result result = FRAME_PARTIAL;
        struct tree_message message;
        uint32_t count = 0;

        evbuffer_add(sent, banner, sizeof banner - 1);
        for (uint32_t i = 0; i < 5; i++)
            frame_write(sent, &(struct tree_message){MESSAGE_PRINT, i, HEAD, vb_reader_of(payload, 70 * i)});
        if (damaged)
            evbuffer_pullup(sent, -1)[below(evbuffer_get_length(sent))] = (uint8_t)below(256);
        while (result != FRAME_MALFORMED && evbuffer_remove_buffer(sent, input, 1 + below(40)) > 0) {
            marker_seen = marker_seen || frame_skip_banner(input);
            for (size_t size; marker_seen && (result = frame_peek(input, &message, &size)) == FRAME_WHOLE;
                 count++) {
                bool same = message.from == count && message.body.left == 70 * count &&
                            memcmp(message.body.next, payload, message.body.left) == 0;
                if ((!damaged && !same) || message.type >= MESSAGE_TYPES || size > evbuffer_get_length(input))
                    cr_assert_fail("a wrong message in round %d", round);
                evbuffer_drain(input, size);
            }
        }
        if (!damaged && count != 5)
            cr_assert_fail("%u messages in round %d", count, round);
        evbuffer_free(input);
        evbuffer_free(sent);
    }
}
