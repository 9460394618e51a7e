/* Writes each row as soon as it is measured, to standard output and to the results file. */
#include "report.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job.h"

enum { FIRST_WIDTH = 10, WIDTH = 20 };

static struct output {
    FILE *stream;
    enum format format;
} outputs[2];

static int output_count, row_count;
static struct atomic_file stored;
static struct row about; /* what CSV repeats in every row, and JSON says once */

static struct cell *add_cell(struct row *row, const char *key, const char *heading)
{
    struct cell *cell = &row->cells[row->count++];

    *cell = (struct cell){0};
    snprintf(cell->key, sizeof cell->key, "%s", key);
    snprintf(cell->heading, sizeof cell->heading, "%s", heading);
    return cell;
}

void row_add(struct row *row, const char *key, const char *heading, double number)
{
    struct cell *cell = add_cell(row, key, heading);

    cell->number = isfinite(number) ? number : 0;
    cell->decimals = 2;
}

void row_add_whole(struct row *row, const char *key, const char *heading, double number)
{
    add_cell(row, key, heading)->number = number;
}

void row_add_text(struct row *row, const char *key, const char *heading, const char *text)
{
    add_cell(row, key, heading)->text = text;
}

static void write_quoted(FILE *stream, enum format format, const char *text)
{
    fputc('"', stream);
    for (; *text; text++) {
        if (format == FORMAT_JSON && (*text == '"' || *text == '\\' || (unsigned char)*text < ' '))
            fprintf(stream, "\\u%04x", *text);
        else
            fprintf(stream, *text == '"' ? "\"%c" : "%c", *text);
    }
    fputc('"', stream);
}

/* Stored figures get more decimals than OSU's two, which cannot tell 0.085 microseconds from 0.094. */
static void write_cells(const struct output *output, const struct row *row)
{
    for (int i = 0; i < row->count; i++) {
        const struct cell *cell = &row->cells[i];
        if (output->format == FORMAT_JSON)
            fprintf(output->stream, "%s\"%s\": ", i ? ", " : "", cell->key);
        else if (i)
            fputc(',', output->stream);
        if (cell->text)
            write_quoted(output->stream, output->format, cell->text);
        else
            fprintf(output->stream, "%.*f", 2 * cell->decimals, cell->number);
    }
}

static void write_csv_row(const struct output *output, const struct row *row)
{
    for (int i = 0; row_count == 0 && i < about.count + row->count; i++)
        fprintf(output->stream, "%s%c",
                i < about.count ? about.cells[i].key : row->cells[i - about.count].key,
                i + 1 < about.count + row->count ? ',' : '\n');
    write_cells(output, &about);
    fputc(',', output->stream);
    write_cells(output, row);
    fputc('\n', output->stream);
}

/* The first column is flush left and the rest flush right, always with a space between. */
static void write_table_line(FILE *stream, const struct row *row, bool headings)
{
    bool first = true;

    for (const struct cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        char text[MPI_MAX_PROCESSOR_NAME + 1];
        if (!cell->heading[0])
            continue;
        if (headings)
            snprintf(text, sizeof text, "%s%s", first ? "# " : "", cell->heading);
        else if (cell->text)
            snprintf(text, sizeof text, "%s", cell->text);
        else
            snprintf(text, sizeof text, "%.*f", cell->decimals, cell->number);
        int width = strlen(cell->heading) + 2 > FIRST_WIDTH ? (int)strlen(cell->heading) + 2 : FIRST_WIDTH;
        if (first)
            fprintf(stream, "%*s", cell->decimals ? width : cell->text ? -WIDTH : -width, text);
        else
            fprintf(stream, " %*s", WIDTH - 1, text);
        first = false;
    }
    if (!first)
        fputc('\n', stream);
}

void report_row(const struct row *row)
{
    for (const struct output *output = outputs; output < outputs + output_count; output++) {
        if (output->format == FORMAT_CSV) {
            write_csv_row(output, row);
        } else if (output->format == FORMAT_JSON) {
            fputs(row_count ? ",\n  {" : "\n  {", output->stream);
            write_cells(output, row);
            fputc('}', output->stream);
        } else {
            if (row_count == 0)
                write_table_line(output->stream, row, true);
            write_table_line(output->stream, row, false);
        }
        fflush(output->stream);
    }
    row_count++;
}

void report_line(const char *format, ...)
{
    char line[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (int i = 0; i < output_count; i++)
        if (outputs[i].format == FORMAT_TABLE)
            fprintf(outputs[i].stream, "%s\n", line);
}

void report_begin(const struct bench_options *options, const char *title)
{
    if (options->output)
        stored = atomic_file_open(options->output);
    if (job.rank != 0)
        return;
    outputs[output_count++] = (struct output){stdout, options->output ? FORMAT_TABLE : options->format};
    if (options->output)
        outputs[output_count++] = (struct output){stored.stream, options->format};

    row_add_whole(&about, "format_version", "", REPORT_FORMAT_VERSION);
    row_add_text(&about, "benchmark", "", options->benchmark);
    row_add_text(&about, "library", "", job.library);
    row_add_whole(&about, "ranks", "", job.size);
    row_add_whole(&about, "nodes", "", job.nodes);
    row_add_whole(&about, "touch", "", options->touch);
    if (options->root != -1)
        row_add_whole(&about, "root", "", options->root == ROOT_ROTATES ? -1 : (double)options->root);
    if (options->pairs > 0)
        row_add_whole(&about, "pairs", "", (double)options->pairs);
    if (options->separate_buffers)
        row_add_whole(&about, "multiple_buffers", "", true);
    const struct output *last = &outputs[output_count - 1];
    if (last->format == FORMAT_JSON) {
        fputc('{', last->stream);
        write_cells(last, &about);
        fputs(", \"rows\": [", last->stream);
    }
    report_line("\n# Verbena MPI %s Test", title);
    report_line("# Library: %s; ranks: %d; nodes: %d", job.library, job.size, job.nodes);
}

void report_end(void)
{
    if (job.rank != 0)
        return;
    if (outputs[output_count - 1].format == FORMAT_JSON)
        fputs("\n]}\n", outputs[output_count - 1].stream);
    if (stored.stream)
        atomic_file_commit(&stored);
}

struct atomic_file atomic_file_open(const char *path)
{
    struct atomic_file atomic_file = {.path = path};
    struct stat existing;
    int error = 0;

    if (job.rank == 0) {
        if (lstat(path, &existing) != 0 || S_ISREG(existing.st_mode)) {
            size_t size = strlen(path) + 32;
            atomic_file.temporary = allocate(size);
            snprintf(atomic_file.temporary, size, "%s.partial-%ld", path, (long)getpid());
        }
        atomic_file.stream = atomic_file.temporary ? fopen(atomic_file.temporary, "wx") : fopen(path, "w");
        error = atomic_file.stream ? 0 : errno;
    }
    MPI_Bcast(&error, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (error)
        job_usage_error("cannot write %s: %s", path, strerror(error));
    return atomic_file;
}

void atomic_file_commit(struct atomic_file *atomic_file)
{
    bool failed = ferror(atomic_file->stream);

    if (fclose(atomic_file->stream) != 0 || failed ||
        (atomic_file->temporary && rename(atomic_file->temporary, atomic_file->path))) {
        int error = errno;
        if (atomic_file->temporary)
            unlink(atomic_file->temporary);
        job_abort("cannot write %s: %s", atomic_file->path, strerror(error));
    }
    free(atomic_file->temporary);
    *atomic_file = (struct atomic_file){0};
}
