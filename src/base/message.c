/* Formats messages to the user, and ends the job after a fatal one. */
#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/object.h"

enum { MESSAGE_MAX = 4096 };

static char origin[320] = "verbena";
static void (*end_whole_job)(int exit_status);

void vb_message_set_origin(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(origin, sizeof origin, format, arguments);
    va_end(arguments);
}

void vb_message_on_fatal(void (*end_job)(int exit_status))
{
    end_whole_job = end_job;
}

VB_PRINTF(1, 0) static void say(const char *format, va_list arguments)
{
    char line[MESSAGE_MAX];
    size_t length = (size_t)snprintf(line, sizeof line, "%s: ", origin);

    length += (size_t)vsnprintf(line + length, sizeof line - length, format, arguments);
    length = vb_min(length, sizeof line - 1);
    line[length++] = '\n';
    while (write(STDERR_FILENO, line, length) < 0 && errno == EINTR) {
    }
}

void vb_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

static _Noreturn void end_job_in_failure(void)
{
    if (end_whole_job)
        end_whole_job(EXIT_FAILURE);
    _exit(EXIT_FAILURE);
}

void vb_fatal(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    end_job_in_failure();
}

void vb_await_launcher(void)
{
    for (struct timespec rest = {.tv_sec = 1}; nanosleep(&rest, &rest) != 0 && errno == EINTR;) {
    }
}

void vb_fatal_lost_peer(const char *format, ...)
{
    va_list arguments;

    vb_await_launcher();
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    end_job_in_failure();
}

void *vb_allocate_or_die(size_t bytes, const char *what)
{
    void *memory = calloc(1, vb_max(bytes, 1));

    if (!memory && vb_pools_give_up_headroom())
        memory = calloc(1, vb_max(bytes, 1));
    if (!memory)
        vb_fatal("out of memory: could not get %zu bytes for %s", bytes, what);
    return memory;
}
