/* Learns the job's end from SLURM_JOB_END_TIME, which Slurm sets from 23.02, and from squeue. */
#include "pmi/protocol/time_limit.h"

#include "base/settings.h"
#include "base/subprocess.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    REPORT_SECONDS = 10,   /* before the limit; slurmctld then acts within another 30 s */
    QUESTION_SECONDS = 10, /* until the first question, so that short runs cost slurmctld nothing */
    SQUEUE_SECONDS = 3,
    NEVER = INT32_MAX,
};

/* "[[DAYS-]HOURS:]MINUTES:SECONDS", or "UNLIMITED". Gives -1 for anything else. */
static int64_t parse_duration(const char *text)
{
    int64_t days = 0, seconds = 0;

    if (strncmp(text, "UNLIMITED", strlen("UNLIMITED")) == 0)
        return NEVER;
    for (char *end;; text = end + 1) {
        int64_t number = strtol(text, &end, 10);

        if (end == text)
            return -1;
        if (*end == '-')
            days = number;
        else
            seconds = 60 * seconds + number;
        if (*end != '-' && *end != ':')
            return days * 24 * 3600 + seconds;
    }
}

/* The last task of an array has the id of the whole array, and squeue lists all of that. */
static int64_t ask_seconds_left(const char *job)
{
    char *arguments[] = {"squeue", "--noheader", "--format=%A %L", "--jobs", (char *)job, NULL}, line[128];
    int file = memfd_create("squeue", MFD_CLOEXEC);
    FILE *output = file >= 0 ? fdopen(file, "r") : NULL;
    size_t length = strlen(job);
    int64_t left = -1;

    if (output && vb_subprocess_run(arguments, file, SQUEUE_SECONDS))
        for (rewind(output); fgets(line, sizeof line, output);)
            if (strncmp(line, job, length) == 0 && line[length] == ' ')
                left = parse_duration(line + length + 1);
    if (output)
        fclose(output);
    return left;
}

struct vb_time_limit vb_time_limit_from_environment(void)
{
    const char *job = vb_foreign_variable("SLURM_JOB_ID"), *end = vb_foreign_variable("SLURM_JOB_END_TIME");
    struct vb_time_limit limit = {.end = end ? strtoll(end, NULL, 10) : 0};

    snprintf(limit.job, sizeof limit.job, "%s", job ? job : "");
    return limit;
}

bool vb_time_limit_await(struct vb_time_limit limit, unsigned interval)
{
    int64_t end = limit.end, lead = REPORT_SECONDS + limit.stagger;

    do {
        int64_t wait = end ? end - lead - time(NULL) : QUESTION_SECONDS + limit.stagger;

        sleep((unsigned)vb_min(wait > 1 ? wait : 1, interval + limit.stagger));
        int64_t left = ask_seconds_left(limit.job);
        if (left >= 0)
            end = time(NULL) + left;
        else if (end < time(NULL)) /* the job still runs, so its limit has been raised */
            return false;
    } while (end - time(NULL) > lead + 1);
    return true;
}
