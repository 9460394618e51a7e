/* Serialises and parses a job's spec. */
#include "mpirun/job/spec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct program *spec_add_program(struct job_spec *spec)
{
    spec->programs = grow(spec->programs, spec->program_count, sizeof *spec->programs);
    spec->programs[spec->program_count] = (struct program){0};
    return &spec->programs[spec->program_count++];
}

const struct program *spec_program_of(const struct job_spec *spec, uint32_t rank)
{
    const struct program *program = spec->programs;

    for (; rank >= program->count; program++)
        rank -= program->count;
    return program;
}

char *optional_string(const char *string)
{
    return *string ? copy_string(string) : NULL;
}

static void write_policy(struct vb_writer *writer, const struct policy *policy)
{
    vb_write_number(writer, policy->map);
    vb_write_number(writer, policy->bind);
    vb_write_number(writer, policy->per_object);
    vb_write_number(writer, policy->cpus_per_rank);
    vb_write_number(writer, policy->hwthreads);
    vb_write_number(writer, policy->report);
    vb_write_number(writer, policy->overloads);
    vb_write_number(writer, policy->rank_by);
    vb_write_number(writer, policy->rank_spans);
}

static void read_policy(struct vb_reader *reader, struct policy *policy)
{
    policy->map = vb_read_below(reader, LEVELS);
    policy->bind = vb_read_below(reader, LEVELS);
    policy->per_object = vb_read_below(reader, RANKS_PER_HOST_MAX + 1);
    policy->cpus_per_rank = vb_read_below(reader, RANKS_PER_HOST_MAX + 1);
    policy->hwthreads = vb_read_number(reader);
    policy->report = vb_read_number(reader);
    policy->overloads = vb_read_number(reader);
    policy->rank_by = vb_read_below(reader, LEVELS);
    policy->rank_spans = vb_read_number(reader);
}

static void write_lists(struct vb_writer *writer, const struct job_spec *spec)
{
    vb_write_number(writer, spec->cpu_lists.kind);
    vb_write_strings(writer, spec->cpu_lists.items.items);
    vb_write_number(writer, spec->memory.kind);
    vb_write_string(writer, spec->memory.nodes);
}

static void read_lists(struct vb_reader *reader, struct job_spec *spec)
{
    spec->cpu_lists.kind = vb_read_below(reader, CPU_LISTS_KINDS);
    spec->cpu_lists.items = strings_read(reader);
    reader->failed |= spec->cpu_lists.kind != CPUS_UNLISTED && spec->cpu_lists.items.count == 0;
    spec->memory.kind = vb_read_below(reader, MEMORY_POLICIES);
    spec->memory.nodes = optional_string(vb_read_string(reader));
}

/* Consecutive ranks on nodes with consecutive ids, and the same number on each. */
struct run {
    uint32_t first_node, node_count, ranks_each;
};

static uint32_t ranks_on_same_node(const struct job_spec *spec, uint32_t first)
{
    uint32_t end = first + 1;

    while (end < spec->size && spec->nodes[end] == spec->nodes[first])
        end++;
    return end - first;
}

static struct run run_at(const struct job_spec *spec, uint32_t rank)
{
    struct run run = {spec->nodes[rank], 1, ranks_on_same_node(spec, rank)};

    while ((rank += run.ranks_each) < spec->size && spec->nodes[rank] == run.first_node + run.node_count &&
           ranks_on_same_node(spec, rank) == run.ranks_each)
        run.node_count++;
    return run;
}

/* The placement is sent as runs, then a 0. If the runs cover only some of the ranks, the rest repeat them. So
 * blocks and round-robin take a run or two, whatever the job's size. */
static void write_placement(struct vb_writer *writer, const struct job_spec *spec)
{
    uint32_t rank = 0;

    do {
        struct run run = run_at(spec, rank);

        vb_write_number(writer, run.node_count);
        vb_write_number(writer, run.first_node);
        vb_write_number(writer, run.ranks_each);
        rank += run.node_count * run.ranks_each;
    } while (memcmp(spec->nodes + rank, spec->nodes, (spec->size - rank) * sizeof *spec->nodes) != 0);
    vb_write_number(writer, 0);
}

static bool read_placement(struct vb_reader *reader, struct job_spec *spec)
{
    uint32_t placed = 0;

    spec->nodes = allocate(spec->size, sizeof *spec->nodes);
    for (struct run run; (run.node_count = vb_read_below(reader, HOSTS_MAX + 1)) > 0;) {
        run.first_node = vb_read_below(reader, HOSTS_MAX + 2 - run.node_count);
        run.ranks_each = vb_read_below(reader, (spec->size - placed) / run.node_count + 1);
        for (uint32_t i = 0; i < run.node_count * run.ranks_each; i++)
            spec->nodes[placed++] = run.first_node + i / run.ranks_each;
    }
    for (uint32_t rank = placed; rank < spec->size; rank++)
        spec->nodes[rank] = spec->nodes[rank - placed];
    return placed > 0;
}

void spec_write(struct vb_writer *writer, const struct job_spec *spec)
{
    vb_write_number(writer, spec->id);
    vb_write_string(writer, spec->name);
    vb_write_bytes(writer, spec->secret, sizeof spec->secret);
    vb_write_number(writer, spec->universe_size);
    vb_write_number(writer, spec->total_ranks);
    vb_write_number(writer, spec->size);
    vb_write_number(writer, (uint32_t)spec->program_count);
    for (size_t i = 0; i < spec->program_count; i++) {
        vb_write_number(writer, spec->programs[i].count);
        vb_write_strings(writer, spec->programs[i].arguments.items);
        vb_write_strings(writer, spec->programs[i].variables.items);
        vb_write_string(writer, spec->programs[i].directory);
        vb_write_string(writer, spec->programs[i].path);
    }
    write_placement(writer, spec);
    write_policy(writer, &spec->policy);
    write_lists(writer, spec);
    vb_write_number(writer, spec->abi);
    vb_write_number(writer, spec->input_rank);
    vb_write_number(writer, spec->merges_stderr);
    vb_write_number(writer, spec->terminal);
    vb_write_number(writer, spec->is_debugged);
    vb_write_number(writer, spec->umask);
    vb_write_number(writer, spec->stack_kib);
    vb_write_strings(writer, spec->environment.items);
    vb_write_string(writer, spec->directory);
    vb_write_string(writer, spec->output_folder);
    vb_write_string(writer, spec->parent_port);
}

static bool read_programs(struct vb_reader *reader, struct job_spec *spec)
{
    uint64_t ranks = 0;

    for (uint32_t count = vb_read_count(reader); count > 0; count--) {
        struct program *program = spec_add_program(spec);

        ranks += program->count = vb_read_number(reader);
        program->arguments = strings_read(reader);
        program->variables = strings_read(reader);
        program->directory = optional_string(vb_read_string(reader));
        program->path = optional_string(vb_read_string(reader));
        if (program->arguments.count == 0)
            return false;
    }
    return ranks > 0 && ranks == spec->size;
}

bool spec_read(struct vb_reader *reader, struct job_spec *spec)
{
    size_t length;

    *spec = (struct job_spec){.id = vb_read_number(reader)};
    snprintf(spec->name, sizeof spec->name, "%s", vb_read_string(reader));
    const void *secret = vb_read_bytes(reader, &length);
    memcpy(spec->secret, secret, vb_min(length, sizeof spec->secret));
    spec->universe_size = vb_read_number(reader);
    spec->total_ranks = vb_read_number(reader);
    spec->size = vb_read_below(reader, RANKS_MAX + 1);
    if (!read_programs(reader, spec) || !read_placement(reader, spec))
        return false;
    read_policy(reader, &spec->policy);
    read_lists(reader, spec);
    spec->abi = vb_read_below(reader, ABIS);
    spec->input_rank = vb_read_number(reader);
    spec->merges_stderr = vb_read_number(reader);
    spec->terminal = vb_read_number(reader);
    spec->is_debugged = vb_read_number(reader);
    spec->umask = vb_read_number(reader);
    spec->stack_kib = vb_read_number(reader);
    spec->environment = strings_read(reader);
    spec->directory = copy_string(vb_read_string(reader));
    spec->output_folder = optional_string(vb_read_string(reader));
    spec->parent_port = optional_string(vb_read_string(reader));
    return !reader->failed;
}

void spec_free(struct job_spec *spec)
{
    for (size_t i = 0; i < spec->program_count; i++) {
        strings_free(&spec->programs[i].arguments);
        strings_free(&spec->programs[i].variables);
        free(spec->programs[i].directory);
        free(spec->programs[i].path);
        hosts_free(&spec->programs[i].hosts);
    }
    strings_free(&spec->environment);
    strings_free(&spec->cpu_lists.items);
    free(spec->memory.nodes);
    free(spec->programs);
    free(spec->nodes);
    free(spec->directory);
    free(spec->output_folder);
    free(spec->parent_port);
    *spec = (struct job_spec){0};
}
