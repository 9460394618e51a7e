/* mpirun and mpiexec. With --daemon it is instead the daemon that mpirun starts on each node. */
#include "config.h"

#include "base/message.h"
#include "base/settings.h"
#include "mpirun/daemon/daemon.h"
#include "mpirun/head/head.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

/* Or the next file to be opened would be taken for one of them. */
static void open_standard_files(void)
{
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            vb_fatal("cannot open /dev/null: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    static struct options options;

    vb_message_set_origin("%s", program_invocation_short_name);
    open_standard_files();
    if (argc == 2 && strcmp(argv[1], "--daemon") == 0)
        return run_daemon();

    vb_status status = options_parse(&options, argv + (argc > 0));
    if (status == VB_OK && (options.help || options.version)) {
        fputs(options.help ? usage : "mpirun (Verbena) " PACKAGE_VERSION "\n", stdout);
        return fflush(stdout) == 0 ? 0 : 1;
    }
    if (status != VB_OK || vb_settings_load() != VB_OK || options_choose_hosts(&options) != VB_OK) {
        vb_say("%s", vb_failure_text());
        return EXIT_USAGE;
    }
    return run_head(&options);
}
