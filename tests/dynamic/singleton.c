/* A process that no launcher has started, and the copies of it that it spawns. The first argument names the
 * parent's part, and a child's says what it does. */
#include <mpi.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *program;

static MPI_Comm spawn_on(MPI_Comm comm, const char *role, int count)
{
    MPI_Comm children;

    MPI_Comm_spawn(program, (char *[]){(char *)role, NULL}, count, MPI_INFO_NULL, 0, comm, &children,
                   MPI_ERRCODES_IGNORE);
    return children;
}

static void spawn_and_disconnect(MPI_Comm comm, const char *role)
{
    MPI_Comm children = spawn_on(comm, role, 1);

    MPI_Comm_disconnect(&children);
}

static void print_universe(void)
{
    int *size, found;

    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &size, &found);
    printf("%d\n", found ? *size : -1);
}

static void print_library(void)
{
    Dl_info symbol;

    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Init"), &symbol);
    puts(symbol.dli_fname);
}

static void receive_for_ever(MPI_Comm comm, int source)
{
    MPI_Recv(NULL, 0, MPI_INT, source, 0, comm, MPI_STATUS_IGNORE);
}

static int be_child(MPI_Comm parent, const char *role)
{
    if (strcmp(role, "wait") == 0)
        receive_for_ever(parent, 0);
    else if (strcmp(role, "universe") == 0)
        print_universe();
    else if (strcmp(role, "library") == 0)
        print_library();
    else if (strcmp(role, "gift") == 0)
        puts(getenv("GIFT"));
    MPI_Comm_disconnect(&parent);
    MPI_Finalize();
    if (strcmp(role, "late") == 0) {
        usleep(800000);
        fputs("late\n", stderr);
    }
    return 0;
}

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

/* The thread that has started mpirun ends long before the process, as in mpi4py.futures. */
static void *spawn_from_thread(void *comm)
{
    for (int i = 0; i < 2; i++)
        spawn_and_disconnect(*(MPI_Comm *)comm, "gift");
    return NULL;
}

static void spawn_from_threads(void)
{
    pthread_t threads[3];
    MPI_Comm comms[3];

    for (int i = 0; i < 3; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        pthread_create(&threads[i], NULL, spawn_from_thread, &comms[i]);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    spawn_and_disconnect(MPI_COMM_SELF, "gift");
}

/* The forked process lives until the input ends. */
static void spawn_and_fork(void)
{
    MPI_Comm children = spawn_on(MPI_COMM_SELF, "wait", 2);

    if (fork() == 0)
        exit(getchar() != EOF);
    say_ready();
    receive_for_ever(children, MPI_ANY_SOURCE);
}

static void spawn_with_a_pipe_open(void)
{
    int ends[2];
    char byte;

    if (pipe(ends) != 0)
        abort();
    spawn_and_disconnect(MPI_COMM_SELF, "nothing");
    close(ends[1]);
    printf("%zd\n", read(ends[0], &byte, 1));
}

static int be_parent(const char *part)
{
    if (strcmp(part, "universe") == 0) {
        print_universe();
        puts(wait(NULL) < 0 && errno == ECHILD ? "childless" : "has a child");
        fflush(stdout);
        spawn_and_disconnect(MPI_COMM_SELF, part);
    } else if (strcmp(part, "environment") == 0) {
        spawn_and_disconnect(MPI_COMM_SELF, "gift");
        setenv("GIFT", "second", 1);
        spawn_and_disconnect(MPI_COMM_SELF, "gift");
    } else if (strcmp(part, "twice") == 0) {
        spawn_and_disconnect(MPI_COMM_SELF, "nothing");
        say_ready();
        getchar();
        spawn_and_disconnect(MPI_COMM_SELF, "gift");
    } else if (strcmp(part, "elsewhere") == 0 && chdir("/") == 0) {
        spawn_and_disconnect(MPI_COMM_SELF, "library");
    } else if (strcmp(part, "threads") == 0) {
        spawn_from_threads();
    } else if (strcmp(part, "fork") == 0) {
        spawn_and_fork();
    } else if (strcmp(part, "pipe") == 0) {
        spawn_with_a_pipe_open();
    } else if (strcmp(part, "finalize") == 0 || strcmp(part, "fail") == 0) {
        spawn_on(MPI_COMM_SELF, "wait", 1);
    } else {
        spawn_and_disconnect(MPI_COMM_SELF, part);
    }
    MPI_Finalize();
    if (strcmp(part, "finalize") == 0)
        puts("finalized");
    return strcmp(part, "fail") == 0 ? 6 : 0;
}

static void spawn_in_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "singleton", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    spawn_and_disconnect(comm, "gift");
    MPI_Comm_disconnect(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    int level;

    program = argv[0];
    if (strcmp(argv[1], "sessions") == 0) {
        spawn_in_a_session();
        spawn_in_a_session();
        return 0;
    }
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_get_parent(&parent);
    return parent == MPI_COMM_NULL ? be_parent(argv[1]) : be_child(parent, argv[1]);
}
