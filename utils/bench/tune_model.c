/* Asks the cost model through verbena-info, which rank 0 runs. The library of this job has read its constants
 * in MPI_Init, so only another process can say what the model chooses with the measured ones. */
#include "tune.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "child.h"

struct constants constants_load(void)
{
    struct constants constants = {0};

    if (job.rank == 0) {
        struct child info = child_start("verbena-info", (const char *[]){"--costs", NULL},
                                        (const char *[]){"VERBENA_COLL_FILE=", NULL}, NULL);
        for (struct constant *it = constants.items;
             constants.count < CONSTANTS_MAX && fscanf(info.output, " cost %31s %lf ns # at most %lf",
                                                       it->name, &it->nanoseconds, &it->most) == 3;
             it++)
            constants.count++;
        if (child_wait(&info) != 0 || constants.count == 0)
            job_abort("verbena-info does not list the cost model's constants");
    }
    MPI_Bcast(&constants, sizeof constants, MPI_BYTE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < constants.count; i++)
        constants.items[i].why_default = "tune has no measurement for it";
    return constants;
}

void constants_write(const struct constants *constants, FILE *stream, const char *prefix)
{
    for (const struct constant *it = constants->items; it < constants->items + constants->count; it++) {
        if (it->why_default)
            fprintf(stream, "# %s keeps its default of %g ns: %s.\n", it->name, it->nanoseconds,
                    it->why_default);
        else
            fprintf(stream, "%scost %-17s%12.3f ns%s\n", prefix, it->name, it->nanoseconds,
                    it->clamped ? "  # the limit; the measurement was beyond it" : "");
    }
}

static FILE *temporary_file(void)
{
    FILE *file = tmpfile();

    if (!file)
        job_abort("cannot make a temporary file: %s", strerror(errno));
    return file;
}

/* Leaves the file with what has been written up to here, for a child to read from its start. The child moves
 * the offset that it shares with this process, which stdio allows for if it is flushed first. */
static void finish_writing(FILE *file)
{
    if (fflush(file) != 0 || ftruncate(fileno(file), ftell(file)) != 0)
        job_abort("cannot write a temporary file: %s", strerror(errno));
    rewind(file);
    fflush(file);
}

struct model model_open(const struct constants *constants)
{
    int *nodes = allocate(job.rank == 0 ? (size_t)job.size * sizeof *nodes : 0);
    struct model model = {0};

    MPI_Gather(&job.first_on_node, 1, MPI_INT, nodes, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (job.rank == 0) {
        model = (struct model){temporary_file(), temporary_file(), 0};
        fputs("verbena-tuning 2\n", model.constants);
        constants_write(constants, model.constants, "");
        finish_writing(model.constants);
        fputs("placement", model.questions);
        for (int rank = 0; rank < job.size; rank++)
            fprintf(model.questions, " %d", nodes[rank]);
        fputs(job_ranks_per_cpu() > 1 ? " oversubscribed\n" : "\n", model.questions);
        model.placement_length = ftell(model.questions);
    }
    free(nodes);
    return model;
}

void model_close(struct model *model)
{
    if (job.rank == 0) {
        fclose(model->constants);
        fclose(model->questions);
    }
}

static void ask(const struct model *model, const char *collective, size_t bytes, struct choice *choices,
                int count)
{
    char setting[64];
    int answers = 0;

    fseek(model->questions, model->placement_length, SEEK_SET);
    for (const struct choice *it = choices; it < choices + count; it++)
        fprintf(model->questions, "%s %zu %s %d %zu\n", collective, bytes, it->algorithm, it->radix,
                it->segment);
    finish_writing(model->questions);
    snprintf(setting, sizeof setting, "VERBENA_COLL_FILE=/proc/self/fd/%d", fileno(model->constants));
    struct child info =
        child_start_reading(model->questions, "verbena-info", (const char *[]){"--estimates", NULL},
                            (const char *[]){setting, NULL}, NULL);
    for (struct choice *it = choices; it < choices + count; it++)
        answers += fscanf(info.output, "%47s %d %zu %lf", it->algorithm, &it->radix, &it->segment,
                          &it->estimate) == 4;
    if (child_wait(&info) != 0 || answers != count)
        job_abort("verbena-info --estimates has failed for %s", collective);
}

void model_complete(const struct model *model, const char *collective, size_t bytes, struct choice *choices,
                    int count)
{
    if (job.rank == 0)
        ask(model, collective, bytes, choices, count);
    sleeping_barrier(MPI_COMM_WORLD);
    MPI_Bcast(choices, count * (int)sizeof *choices, MPI_BYTE, 0, MPI_COMM_WORLD);
}
