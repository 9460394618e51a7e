/* Makes a launched process write each line of its standard output at once. A launcher gives it a pipe or a
 * file, which run-time libraries buffer in blocks, and ends it with SIGKILL when another rank fails. No
 * handler could flush then, so whole lines must never wait in the process. */
#include "base/settings.h"
#include "pmi/client.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* glibc passes on a record that fits the buffer with one write. Of a longer one, it writes the last part at
 * every byte that looks like a newline, which slows binary output. Pages that are not used cost nothing. */
enum { BUFFER_BYTES = VB_MIB };

/* The C library forgets it at exit, and a leak checker would then report it. */
static char *volatile buffer;

static bool is_launched(void)
{
    return vb_foreign_variable("PMIX_NAMESPACE") || vb_pmi_has_kvs_server() ||
           vb_foreign_variable("SLURM_STEP_NUM_TASKS");
}

/* This runs before main, so it covers what is printed before MPI_Init, and the program's own setvbuf, or
 * stdbuf(1), overrides it. C++ streams write through stdout unless the program says otherwise. */
__attribute__((constructor)) static void buffer_by_lines(void)
{
    struct stat output;

    if (!is_launched())
        return;
    /* An interpreter may load the library late, with stdout unbuffered on purpose. The buffer is on the heap
     * because it must outlive this library. */
    if (__fbufsize(stdout) != 1 && !__flbf(stdout) && !isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer = malloc(BUFFER_BYTES), _IOLBF, BUFFER_BYTES);
    /* libgfortran buffers only regular files. It is loaded before this library, and so starts after it. */
    if (fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode))
        setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", false);
}
