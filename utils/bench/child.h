/* Runs a command that is installed beside this one, and reads what it prints. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    FILE *output; /* its standard output, as it comes */
};

/* `settings` are NAME=VALUE, ended by NULL, and may be NULL. They override this process's environment, and an
 * earlier one overrides a later one. Standard error goes to `errors` unless that is NULL. */
struct child child_start(const char *name, const char *const *arguments, const char *const *settings,
                         FILE *errors);

/* The same, with `input` for its standard input. */
struct child child_start_reading(FILE *input, const char *name, const char *const *arguments,
                                 const char *const *settings, FILE *errors);

/* Returns the status of waitpid. */
int child_wait(struct child *child);
