/* The interface between the parser (parser.c), the table of options (options.c) and the files that apply
 * them. */
#pragma once

#include "mpirun/job/options.h"

/* What is said of a program, and settled only once all options are in. */
struct program_notes {
    struct hosts file; /* from its hostfiles; `hosts` of the program itself has its lists */
    char *soft;        /* the standard's list of the sizes that it can run at */
};

struct parser {
    struct options *options;
    struct program *program; /* the one whose options are being read */
    const char *name;        /* the option, as it was typed */
    const char *values[2];
    bool in_config_file;
    struct program_notes *notes; /* one for each program */
    char *directory;             /* of the programs that name none */
};

enum { NAME_AND_VALUE = -1 }; /* two words, or one that holds an equals sign */

struct option {
    const char *names;
    int value_count;
    vb_status (*apply)(struct parser *parser);
    size_t flag; /* without `apply`: the offset of a bool to set, or 0 to accept the option and do nothing */
};

extern const struct option option_table[];
extern const size_t option_count;

static inline bool is_first_program(const struct parser *parser)
{
    return parser->program == parser->options->spec.programs;
}

static inline struct program_notes *notes_of_program(const struct parser *parser)
{
    return &parser->notes[parser->program - parser->options->spec.programs];
}

/* parser.c */
vb_status read_count(const struct parser *parser, uint32_t limit, uint32_t *count);
vb_status read_text(const struct parser *parser, char **text);

/* The value's position among words joined by commas. */
vb_status read_choice(const struct parser *parser, const char *choices, int *position);
vb_status read_config_file(struct parser *parser);

/* variable_options.c */
vb_status export_variable(struct parser *parser);
vb_status set_global_variable(struct parser *parser);
vb_status set_local_variable(struct parser *parser);
vb_status pass_listed_variables(struct parser *parser);
vb_status set_initial_errhandler(struct parser *parser);
vb_status set_interface(struct parser *parser);
vb_status set_universe_size(struct parser *parser);
vb_status choose_fault_tolerance(struct parser *parser);
vb_status enable_fault_tolerance(struct parser *parser);

/* Open MPI's parameters. One has a meaning here, and the others are noted as ignored. */
vb_status set_mca_parameter(struct parser *parser);

/* programs.c: settles each program's size, directory and hosts, and the job's. */
vb_status programs_finish(struct parser *parser);
