/* spawning SCENARIO, on three ranks: deaths in MPI_Comm_spawn and after it, in MPI_Comm_accept, and with
 * sessions. */
#include <sys/socket.h>
#include <sys/syscall.h>

#include "recovering.h"

static const char *scenario = "";
static bool is_child;

static bool is(const char *name)
{
    return strcmp(scenario, name) == 0;
}

/* The library's first IP connection in a child on one node is its rank 0's to the parents' port. */
int connect(int socket, const struct sockaddr *address, socklen_t length)
{
    if (is_child && address->sa_family != AF_UNIX && is("child-dies"))
        raise(SIGKILL);
    if (is_child && address->sa_family != AF_UNIX && (is("root-dies") || is("parent-dies")))
        kill(atoi(getenv("VICTIM")), SIGKILL);
    return (int)syscall(SYS_connect, socket, address, length);
}

static int spawn(char **argv, MPI_Comm comm, int victim, MPI_Comm *children)
{
    char variables[64];
    int pid = getpid();
    MPI_Info info;

    CHECK(!MPI_Bcast(&pid, 1, MPI_INT, victim, comm));
    await_survivors(comm);
    snprintf(variables, sizeof variables, "VICTIM=%d\nVERBENA_LAUNCH_SOCKET=yes", pid);
    MPI_Info_create(&info);
    MPI_Info_set(info, "env", variables);
    return MPI_Comm_spawn(argv[0], argv + 1, 2, info, 0, comm, children, MPI_ERRCODES_IGNORE);
}

/* Two parents and two children; one of each dies. */
static void go_on_together(MPI_Comm between)
{
    MPI_Comm merged, shrunk;
    int sum = 1, flag = is_child ? 5 : 6, remote_size;

    MPI_Comm_set_errhandler(between, MPI_ERRORS_RETURN);
    CHECK(!MPI_Intercomm_merge(between, is_child, &merged));
    CHECK(!MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, merged) && sum == 4);
    await_survivors(merged);
    if (rank_in(between) == 0)
        raise(SIGKILL);
    CHECK(class_of(MPI_Barrier(merged)) == MPIX_ERR_PROC_FAILED);
    CHECK(class_of(MPIX_Comm_agree(between, &flag)) == MPIX_ERR_PROC_FAILED && flag == (is_child ? 6 : 5));
    CHECK(!MPIX_Comm_shrink(between, &shrunk) && size_of(shrunk) == 1);
    CHECK(!MPI_Comm_remote_size(shrunk, &remote_size) && remote_size == 1 && !MPI_Barrier(shrunk));
    replace_by_survivors(&merged);
    CHECK(size_of(merged) == 2 && !MPI_Barrier(merged));
    CHECK(!MPI_Comm_disconnect(&between) && between == MPI_COMM_NULL);
    CHECK(!MPI_Comm_disconnect(&shrunk) && !MPI_Comm_disconnect(&merged));
}

static void replace_the_dead(char **argv)
{
    MPI_Comm comm = MPI_COMM_WORLD, children;

    if (rank_in(comm) == 0)
        raise(SIGKILL);
    CHECK(class_of(MPI_Barrier(comm)) == MPIX_ERR_PROC_FAILED);
    CHECK(class_of(MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 1, comm, &children,
                                  MPI_ERRCODES_IGNORE)) == MPIX_ERR_PROC_FAILED);
    replace_by_survivors(&comm);
    CHECK(!spawn(argv, comm, 0, &children));
    go_on_together(children);
}

static void fail_to_spawn(char **argv)
{
    MPI_Comm children;
    int class = class_of(spawn(argv, MPI_COMM_WORLD, is("parent-dies"), &children));

    CHECK(class == (is("child-dies") ? MPI_ERR_SPAWN : MPIX_ERR_PROC_FAILED));
}

static void accept_in_vain(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other;

    MPI_Open_port(MPI_INFO_NULL, port);
    if (rank_in(MPI_COMM_WORLD) == 2)
        die_within(20000);
    CHECK(class_of(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other)) == MPIX_ERR_PROC_FAILED);
    CHECK(class_of(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other)) == MPIX_ERR_PROC_FAILED);
}

static int use_only_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    CHECK(!MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    await_survivors(comm);
    if (rank_in(comm) == 0)
        raise(SIGKILL);
    replace_by_survivors(&comm);
    CHECK(size_of(comm) == 2 && !MPI_Comm_disconnect(&comm));
    CHECK(class_of(MPI_Comm_create_from_group(group, "again", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm)) ==
          MPIX_ERR_PROC_FAILED);
    MPI_Group_free(&group);
    CHECK(!MPI_Session_finalize(&session));
    puts("survived");
    return 0;
}

int main(int argc, char **argv)
{
    MPI_Comm parents;

    scenario = argv[1];
    is_child = getenv("VICTIM");
    if (is("session"))
        return use_only_a_session();
    start(&argc, &argv);
    MPI_Comm_get_parent(&parents);
    CHECK(is_child == (parents != MPI_COMM_NULL));
    if (is_child && is("replacement"))
        go_on_together(parents);
    else if (is_child)
        MPI_Barrier(parents);
    else if (is("replacement"))
        replace_the_dead(argv);
    else if (is("accept"))
        accept_in_vain();
    else
        fail_to_spawn(argv);
    return finish();
}
