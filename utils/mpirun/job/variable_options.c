/* The options that set the ranks' variables. */
#include "mpirun/job/parser.h"

#include "base/message.h"
#include "base/settings.h"

#include <stdlib.h>
#include <string.h>

static vb_status assign(struct parser *parser, const char *name, const char *value, bool everywhere)
{
    if (!*name || strchr(name, '='))
        return vb_fail(VB_ERR_ARGUMENT, "%s: \"%s\" is not the name of a variable", parser->name, name);
    variable_format(everywhere ? &parser->options->spec.environment : &parser->program->variables, "%s=%s",
                    name, value);
    if (everywhere && starts_with(name, "VERBENA_"))
        setenv(name, value, 1);
    return VB_OK;
}

/* "NAME=VALUE", or "NAME" for its present value. */
static vb_status assign_joined(struct parser *parser, bool everywhere)
{
    char *name = copy_string(parser->values[0]), *rest = name;
    vb_status status = VB_OK;

    strsep(&rest, "=");
    const char *value = rest ? rest : vb_foreign_variable(name);
    if (value)
        status = assign(parser, name, value, everywhere);
    else
        vb_say("warning: %s %s: there is no such variable to pass on", parser->name, name);
    free(name);
    return status;
}

vb_status export_variable(struct parser *parser)
{
    return assign_joined(parser, is_first_program(parser));
}

vb_status set_global_variable(struct parser *parser)
{
    return parser->values[1] ? assign(parser, parser->values[0], parser->values[1], true)
                             : assign_joined(parser, true);
}

vb_status set_local_variable(struct parser *parser)
{
    return parser->values[1] ? assign(parser, parser->values[0], parser->values[1], false)
                             : assign_joined(parser, false);
}

vb_status set_initial_errhandler(struct parser *parser)
{
    return assign(parser, "VERBENA_INITIAL_ERRHANDLER", parser->values[0], is_first_program(parser));
}

vb_status pass_listed_variables(struct parser *parser)
{
    char *list = copy_string(parser->values[0]), *rest = list;
    vb_status status = VB_OK;

    parser->options->passes_named_only = true;
    for (const char *name; status == VB_OK && (name = strsep(&rest, ","));)
        if (vb_foreign_variable(name))
            status = assign(parser, name, vb_foreign_variable(name), true);
    free(list);
    return status;
}

vb_status set_interface(struct parser *parser)
{
    return assign(parser, "VERBENA_TCP_INTERFACES", parser->values[0], true);
}

/* Hydra's SYSTEM and INFINITE both leave it at the job's slots. */
vb_status set_universe_size(struct parser *parser)
{
    struct vb_text value = vb_text_of(parser->values[0]);
    uint32_t size;

    if (vb_text_is(value, "system") || vb_text_is(value, "infinite"))
        return VB_OK;
    vb_status status = read_count(parser, RANKS_MAX, &size);
    return status == VB_OK ? assign(parser, "VERBENA_UNIVERSE_SIZE", parser->values[0], true) : status;
}

static vb_status set_fault_tolerance(struct parser *parser, bool is_on)
{
    return assign(parser, "VERBENA_FT", is_on ? "ulfm" : "no", true);
}

vb_status enable_fault_tolerance(struct parser *parser)
{
    return set_fault_tolerance(parser, true);
}

vb_status choose_fault_tolerance(struct parser *parser)
{
    enum { CHOICES_THAT_ENABLE = 4 };
    int position;
    vb_status status = read_choice(parser, "ulfm,mpi,yes,true,no,false", &position);

    return status == VB_OK ? set_fault_tolerance(parser, position < CHOICES_THAT_ENABLE) : status;
}

vb_status set_mca_parameter(struct parser *parser)
{
    if (strcmp(parser->values[0], "mpi_ft_enable") == 0) {
        int position;

        parser->name = parser->values[0];
        parser->values[0] = parser->values[1];
        vb_status status = read_choice(parser, "false,true,0,1,no,yes", &position);
        return status == VB_OK ? set_fault_tolerance(parser, position % 2) : status;
    }
    strings_add_owned(
        &parser->options->notes,
        format_string(
            "%s %s %s is ignored: it is a parameter of Open MPI. verbena-info lists this library's settings.",
            parser->name, parser->values[0], parser->values[1]));
    return VB_OK;
}
