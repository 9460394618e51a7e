/* mpirun and mpiexec. With --daemon it is instead the daemon that mpirun starts on each node. With
 * --singleton it serves a process that no launcher has started, and that wants to spawn. Under other
 * launchers, ranks run it to have their stacks printed (pmi/protocol/stacks.h), and for fault tolerance
 * (pmi/protocol/attach.h). */
#include "config.h"

#include "base/message.h"
#include "base/settings.h"
#include "base/standard_files.h"
#include "mpirun/daemon/daemon.h"
#include "mpirun/head/head.h"
#include "pmi/protocol/singleton.h"
#include "pmi/protocol/stacks.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREAD_STACK_BYTES = 8 * VB_MIB };

/* By default a thread's stack is as large as ulimit -s, which users raise to gigabytes for their ranks. Under
 * ulimit -v the launcher's threads could then fail to start, so they get a fixed size. */
static void choose_thread_stack_size(void)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

static vb_status read_command_line(struct options *options, int argc, char **argv)
{
    options->serves_singleton = argc == 3 && strcmp(argv[1], VB_SINGLETON_OPTION) == 0;
    if (!options->serves_singleton)
        return options_parse(options, argv + (argc > 0));
    singleton_close_inherited_files();
    return options_parse(options, (char *[]){"--abi", argv[2], "-n", "1", "singleton", NULL});
}

int main(int argc, char **argv)
{
    static struct options options;

    vb_message_set_origin("%s", program_invocation_short_name);
    vb_open_standard_files();
    choose_thread_stack_size();
    if (argc == 2 && (strcmp(argv[1], "--daemon") == 0 || strcmp(argv[1], VB_ATTACH_DAEMON_OPTION) == 0))
        return run_daemon(strcmp(argv[1], VB_ATTACH_DAEMON_OPTION) == 0);
    if (argc == 2 && strcmp(argv[1], VB_ATTACH_HEAD_OPTION) == 0)
        return attach_run_head();
    if (argc == 2 && strcmp(argv[1], "--list-options") == 0)
        return list_options();
    if (argc == 5 && strcmp(argv[1], VB_PRINT_STACK_OPTION) == 0)
        return print_stack(argv[2], argv[3], argv[4]);
    if (argc == 7 && strcmp(argv[1], VB_REPORT_NODE_OPTION) == 0)
        return report_node(argv + 2);

    vb_status status = read_command_line(&options, argc, argv);
    if (status == VB_OK && (options.help || options.version)) {
        fputs(options.help ? usage : "mpirun (Verbena) " PACKAGE_VERSION "\n", stdout);
        return fflush(stdout) == 0 ? 0 : 1;
    }
    if (status != VB_OK || vb_settings_load() != VB_OK || options_choose_hosts(&options) != VB_OK) {
        vb_say("%s", vb_failure_text());
        return EXIT_USAGE;
    }
    for (size_t i = 0; !options.quiet && i < options.notes.count; i++)
        vb_say("%s", options.notes.items[i]);
    return options.dry_run ? dry_run(&options) : run_head(&options);
}
