/* What each option means, in the spellings of the standard's mpiexec, Open MPI, MPICH and Intel MPI. */
#include "mpirun/job/parser.h"

#include <string.h>

static vb_status set_size(struct parser *parser)
{
    return read_count(parser, RANKS_MAX, &parser->program->count);
}

static vb_status set_soft_sizes(struct parser *parser)
{
    return read_text(parser, &notes_of_program(parser)->soft);
}

static vb_status set_per_node(struct parser *parser)
{
    return read_count(parser, RANKS_PER_HOST_MAX, &parser->program->per_node);
}

static vb_status set_one_per_node(struct parser *parser)
{
    parser->program->per_node = 1;
    return VB_OK;
}

static vb_status set_per_socket(struct parser *parser)
{
    struct policy *policy = &parser->options->spec.policy;

    policy->map = LEVEL_SOCKET;
    return read_count(parser, RANKS_PER_HOST_MAX, &policy->per_object);
}

static vb_status set_cpus_per_rank(struct parser *parser)
{
    return read_count(parser, RANKS_PER_HOST_MAX, &parser->options->spec.policy.cpus_per_rank);
}

static vb_status add_hosts(struct parser *parser)
{
    return hosts_parse_list(&parser->program->hosts, parser->values[0]);
}

static vb_status add_hydra_hosts(struct parser *parser)
{
    parser->program->hosts.in_order = true;
    return add_hosts(parser);
}

static vb_status add_hostfile(struct parser *parser)
{
    return hosts_load(&notes_of_program(parser)->file, parser->values[0]);
}

static vb_status add_hydra_hostfile(struct parser *parser)
{
    notes_of_program(parser)->file.in_order = true;
    return add_hostfile(parser);
}

static vb_status set_launcher(struct parser *parser)
{
    static const enum launcher launchers[] = {LAUNCHER_AUTO, LAUNCHER_LOCAL, LAUNCHER_SSH, LAUNCHER_SLURM,
                                              LAUNCHER_LOCAL};
    int position;
    vb_status status = read_choice(parser, "auto,local,ssh,slurm,fork", &position);

    if (status == VB_OK)
        parser->options->launcher = launchers[position];
    return status;
}

static vb_status set_agent(struct parser *parser)
{
    strings_free(&parser->options->agent);
    return strings_split(&parser->options->agent, parser->values[0]);
}

static vb_status set_map(struct parser *parser)
{
    return policy_parse_map(parser->options, parser->values[0]);
}

static vb_status set_map_by_node(struct parser *parser)
{
    return policy_parse_map(parser->options, "node");
}

static vb_status set_bind(struct parser *parser)
{
    return policy_parse_bind(parser->options, parser->values[0]);
}

static vb_status set_rank_order(struct parser *parser)
{
    return policy_parse_rank_by(parser->options, parser->values[0]);
}

static vb_status set_cpus(struct parser *parser)
{
    return policy_parse_cpus(parser->options, parser->values[0]);
}

static vb_status set_memory(struct parser *parser)
{
    return policy_parse_memory(parser->options, parser->values[0]);
}

static vb_status set_rankfile(struct parser *parser)
{
    return read_text(parser, &parser->options->rankfile);
}

static vb_status show_map(struct parser *parser)
{
    parser->options->shows_map = parser->options->spec.policy.report = true;
    return VB_OK;
}

static vb_status show_all(struct parser *parser)
{
    parser->options->shows_allocation = true;
    return show_map(parser);
}

static vb_status set_display(struct parser *parser)
{
    for (struct vb_text rest = vb_text_of(parser->values[0]), word; vb_text_next(&rest, ',', &word);)
        if (vb_text_is(word, "map"))
            show_map(parser);
        else if (vb_text_is(word, "bind") || vb_text_is(word, "bindings"))
            parser->options->spec.policy.report = true;
        else if (vb_text_is(word, "alloc") || vb_text_is(word, "allocation"))
            parser->options->shows_allocation = true;
        else
            return vb_fail(VB_ERR_ARGUMENT, "%s takes allocation, map and bindings; not \"%.*s\"",
                           parser->name, word.length, word.start);
    return VB_OK;
}

static vb_status set_global_directory(struct parser *parser)
{
    return read_text(parser, &parser->directory);
}

static vb_status set_directory(struct parser *parser)
{
    return read_text(parser, &parser->program->directory);
}

static vb_status set_path(struct parser *parser)
{
    return read_text(parser, &parser->program->path);
}

static vb_status set_output_folder(struct parser *parser)
{
    return read_text(parser, &parser->options->spec.output_folder);
}

static vb_status set_input(struct parser *parser)
{
    bool is_all = strcmp(parser->values[0], "all") == 0;
    int64_t rank = is_all ? EVERY_RANK : NO_RANK;

    if (!is_all && strcmp(parser->values[0], "none") != 0 &&
        (!vb_text_to_integer(vb_text_of(parser->values[0]), &rank) || rank < 0 || rank >= RANKS_MAX))
        return vb_fail(VB_ERR_ARGUMENT, "%s must be a rank, all or none, not \"%s\"", parser->name,
                       parser->values[0]);
    parser->options->spec.input_rank = (uint32_t)rank;
    return VB_OK;
}

static vb_status set_timeout(struct parser *parser)
{
    return read_count(parser, INT32_MAX, &parser->options->timeout);
}

static vb_status set_abi(struct parser *parser)
{
    int position;
    vb_status status = read_choice(parser, "auto,native,mpich,ompi,any", &position);

    parser->options->spec.abi = (enum abi)position;
    return status;
}

#define FLAG(field) 0, NULL, offsetof(struct options, field)

const struct option option_table[] = {
    {"n,np,c", 1, set_size, 0},
    {"N,ppn,npernode,perhost", 1, set_per_node, 0},
    {"pernode", 0, set_one_per_node, 0},
    {"soft", 1, set_soft_sizes, 0},
    {"usize", 1, set_universe_size, 0},
    {"H,host", 1, add_hosts, 0},
    {"hosts,hostlist", 1, add_hydra_hosts, 0},
    {"hostfile,machinefile", 1, add_hostfile, 0},
    {"f", 1, add_hydra_hostfile, 0},
    {"iface", 1, set_interface, 0},
    {"launcher,bootstrap", 1, set_launcher, 0},
    {"launch-agent,launcher-exec,bootstrap-exec", 1, set_agent, 0},
    {"map-by", 1, set_map, 0},
    {"bynode,rr", 0, set_map_by_node, 0},
    {"npersocket", 1, set_per_socket, 0},
    {"cpus-per-proc,cpus-per-rank", 1, set_cpus_per_rank, 0},
    {"bind-to", 1, set_bind, 0},
    {"rank-by", 1, set_rank_order, 0},
    {"cpu-list,cpu-set", 1, set_cpus, 0},
    {"rankfile,rf", 1, set_rankfile, 0},
    {"mem-bind,membind", 1, set_memory, 0},
    {"oversubscribe", FLAG(spec.policy.overloads)},
    {"display", 1, set_display, 0},
    {"display-map,print-rank-map", 0, show_map, 0},
    {"display-allocation", FLAG(shows_allocation)},
    {"v,verbose", 0, show_all, 0},
    {"dry-run,do-not-launch", FLAG(dry_run)},
    {"report-bindings", FLAG(spec.policy.report)},
    {"use-hwthread-cpus", FLAG(spec.policy.hwthreads)},
    {"x", 1, export_variable, 0},
    {"genv", NAME_AND_VALUE, set_global_variable, 0},
    {"env", NAME_AND_VALUE, set_local_variable, 0},
    {"genvlist", 1, pass_listed_variables, 0},
    {"genvnone", FLAG(passes_named_only)},
    {"gwdir", 1, set_global_directory, 0},
    {"wdir,wd", 1, set_directory, 0},
    {"path", 1, set_path, 0},
    {"initial-errhandler", 1, set_initial_errhandler, 0},
    {"l,prepend-rank", FLAG(tag_rank)},
    {"tag-output", FLAG(tag_stream)},
    {"timestamp-output", FLAG(tag_time)},
    {"merge-stderr-to-stdout", FLAG(spec.merges_stderr)},
    {"print-all-exitcodes", FLAG(shows_exit_statuses)},
    {"q,quiet", FLAG(quiet)},
    {"output-filename", 1, set_output_folder, 0},
    {"stdin,s", 1, set_input, 0},
    {"timeout", 1, set_timeout, 0},
    {"with-ft", 1, choose_fault_tolerance, 0},
    {"disable-auto-cleanup,enable-recovery", 0, enable_fault_tolerance, 0},
    {"configfile,app", 1, read_config_file, 0},
    {"abi", 1, set_abi, 0},
    {"mca,gmca,prtemca,pmixmca", 2, set_mca_parameter, 0},
    {"allow-run-as-root,genvall,envall,noprefix", 0, NULL, 0},
    {"prefix", 1, NULL, 0},
    {"h,help", FLAG(help)},
    {"V,version", FLAG(version)},
};

const size_t option_count = vb_length_of(option_table);
