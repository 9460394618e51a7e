/* Starts children with posix_spawn, which unlike fork leaves registered memory alone. */
#include "child.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): unistd.h has it only with _GNU_SOURCE */

static size_t count_of(const char *const *words)
{
    size_t count = 0;

    while (words && words[count])
        count++;
    return count;
}

/* One list after the other, for free(). */
static char **concatenate(const char *const *first, const char *const *second)
{
    size_t before = count_of(first), after = count_of(second);
    const char **both = (const char **)allocate((before + after + 1) * sizeof *both);

    for (size_t i = 0; i < before + after; i++)
        both[i] = i < before ? first[i] : second[i - before];
    return (char **)both;
}

/* Of two variables with one name, getenv finds the first. */
struct child child_start_reading(FILE *input, const char *name, const char *const *arguments,
                                 const char *const *settings, FILE *errors)
{
    char *path = sibling_command(name);
    char **command = concatenate((const char *[]){path, NULL}, arguments);
    char **environment = concatenate(settings, (const char *const *)environ);
    posix_spawn_file_actions_t actions;
    struct child child;
    int ends[2];

    if (pipe(ends) != 0 || fcntl(ends[0], F_SETFD, FD_CLOEXEC) != 0 || !(child.output = fdopen(ends[0], "r")))
        job_abort("cannot make a pipe to %s", path);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (input)
        posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    if (errors)
        posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO);
    int error = posix_spawnp(&child.pid, path, &actions, NULL, command, environment);
    if (error)
        job_abort("cannot run %s: %s", path, strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    free((void *)environment);
    free((void *)command);
    free(path);
    return child;
}

struct child child_start(const char *name, const char *const *arguments, const char *const *settings,
                         FILE *errors)
{
    return child_start_reading(NULL, name, arguments, settings, errors);
}

int child_wait(struct child *child)
{
    int status = 0;

    fclose(child->output);
    waitpid(child->pid, &status, 0);
    return status;
}
