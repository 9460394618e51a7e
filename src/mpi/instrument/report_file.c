/* Opens and closes a report's file, and quotes the program's names for it. */
#include "mpi/instrument/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "core/runtime.h"
#include "pmi/pmi.h"

/* A write past `ulimit -f`, or to a pipe that nobody reads, would otherwise end the rank. */
static const int fatal_signals[] = {SIGXFSZ, SIGPIPE};

static bool warn(const struct vb_report_file *file, const char *consequence)
{
    vb_say("warning: cannot write %s, which %s names: %m. %s", file->path, file->setting, consequence);
    return false;
}

/* A spawned job inherits the setting, so its file has the job's id before the extension, unless that is
 * a device or a pipe. */
static char *path_for(const char *name)
{
    const char *dot = strrchr(basename(name), '.'), *extension = dot ? dot : "";
    char *directory = *name == '/' ? NULL : get_current_dir_name(), *path, job[32] = "";
    struct stat existing;

    if (vb_pmi_parent_port() && (stat(name, &existing) != 0 || S_ISREG(existing.st_mode)))
        snprintf(job, sizeof job, "-%08x", (unsigned)(vb_runtime.job.self.job >> 32));
    if (asprintf(&path, "%s%s%.*s%s%s", directory ? directory : "", directory ? "/" : "",
                 (int)(strlen(name) - strlen(extension)), name, job, extension) < 0)
        vb_fatal("out of memory for a file's name");
    free(directory);
    return path;
}

/* O_NONBLOCK refuses a pipe that has no reader, where the job would otherwise hang. */
static int open_for_writing(const char *path, int flags)
{
    return open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | flags, 0666);
}

void vb_report_file_prepare(struct vb_report_file *file, const char *setting, const char *name)
{
    *file = (struct vb_report_file){setting, .path = path_for(name)};
    int descriptor = open_for_writing(file->path, O_CREAT | O_EXCL);

    if (descriptor >= 0)
        unlink(file->path);
    else if (errno == EEXIST)
        descriptor = open_for_writing(file->path, O_CREAT);
    if (descriptor >= 0)
        close(descriptor);
    else
        warn(file, "The job goes on, and tries again at its end");
}

bool vb_report_file_open(struct vb_report_file *file)
{
    int descriptor = open_for_writing(file->path, O_CREAT | O_TRUNC);

    if (descriptor < 0 || fcntl(descriptor, F_SETFL, 0) != 0 || !(file->stream = fdopen(descriptor, "w")))
        return warn(file, "The job's own results are not affected");
    for (size_t i = 0; i < vb_length_of(fatal_signals); i++)
        sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = SIG_IGN}, &file->old_actions[i]);
    return true;
}

bool vb_report_file_close(struct vb_report_file *file)
{
    bool has_failed = ferror(file->stream);

    has_failed |= fclose(file->stream) != 0;
    if (has_failed)
        warn(file, "The file is incomplete; the job's own results are not affected");
    for (size_t i = 0; i < vb_length_of(fatal_signals); i++)
        sigaction(fatal_signals[i], &file->old_actions[i], NULL);
    return !has_failed;
}

static void write_character(FILE *stream, uint32_t code)
{
    if (code >= ' ' && code < 0x7f && !strchr("\"\\<", (int)code))
        fputc((int)code, stream);
    else if (code < 0x10000)
        fprintf(stream, "\\u%04x", code);
    else
        fprintf(stream, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10), 0xdc00 + (code & 0x3ff));
}

void vb_json_write_string(FILE *stream, const char *text)
{
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    char *next = (char *)text;

    fputc('"', stream);
    for (size_t left = strlen(text); left;) {
        uint32_t code;
        size_t room = sizeof code;

        iconv(decoder, &next, &left, &(char *){(char *)&code}, &room);
        if (room) {
            next++;
            left--;
        }
        write_character(stream, room || code > 0x10ffff ? 0xfffd : code);
    }
    fputc('"', stream);
    iconv_close(decoder);
}
