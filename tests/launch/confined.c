/* Two or more ranks exchange long messages and use each kind of window, and check every word. The argument
 * names a restriction that a rank puts on itself. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { WORDS = 1 << 19 };

static int rank, left, right, out[WORDS], in[WORDS];

static void require(int condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "rank %d: %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void forbid_writing_to_peers(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};

    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            "cannot install the filter");
}

static void check(int *words, const char *what)
{
    for (int i = 0; i < WORDS; i++)
        require(words[i] == i + left, what);
    memset(words, 0, sizeof in);
}

static void put_and_check(MPI_Win *win, int *words, const char *what)
{
    MPI_Win_fence(0, *win);
    MPI_Put(out, WORDS, MPI_INT, right, 0, WORDS, MPI_INT, *win);
    MPI_Win_fence(0, *win);
    check(words, what);
    MPI_Win_free(win);
}

int main(int argc, char **argv)
{
    const char *restriction = argc > 1 ? argv[1] : "";
    int size, *base;
    MPI_Win win;

    if (strcmp(restriction, "undumpable") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(restriction, "read-only-cma") == 0)
        forbid_writing_to_peers();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(size > 1, "it is alone");
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    for (int i = 0; i < WORDS; i++)
        out[i] = i + rank;
    for (int round = 0; round < 10; round++) {
        if (rank == 0)
            MPI_Send(out, WORDS, MPI_INT, right, 0, MPI_COMM_WORLD);
        MPI_Recv(in, WORDS, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank != 0)
            MPI_Send(out, WORDS, MPI_INT, right, 0, MPI_COMM_WORLD);
        check(in, "a message is wrong");
        if (round == 5 && strcmp(restriction, "undumpable-later") == 0)
            prctl(PR_SET_DUMPABLE, 0);
    }
    MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    put_and_check(&win, base, "an allocated window is wrong");
    MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (strcmp(restriction, "undumpable-in-window") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    put_and_check(&win, in, "a created window is wrong");
    return MPI_Finalize();
}
