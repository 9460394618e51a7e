/* The address file, with a rank that dies while it adds to it. */
#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmi/address_file.h"

static void die(VB_UNUSED int signal)
{
    raise(SIGKILL);
}

Test(address_file, an_address_that_a_dead_rank_was_adding_can_be_added_by_another)
{
    struct vb_address_file file;
    struct vb_modex_value address;
    int status;

    cr_assert_eq(vb_address_file_open(&file, -1, &(struct vb_job){.size = 4, .node_count = 2}), VB_OK);
    pid_t child = fork();
    if (child == 0) { /* it dies in the write of the record */
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1});
        _exit(vb_address_file_add(&file, 2, "lost", 5));
    }
    cr_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    cr_assert_eq(vb_address_file_add(&file, 2, "first", 6), 0);
    cr_assert_eq(vb_address_file_add(&file, 2, "second", 7), 0);
    cr_assert_eq(vb_address_file_read(&file, 2, &address), VB_OK);
    cr_assert(address.length == 6 && strcmp(address.bytes, "first") == 0);
}
