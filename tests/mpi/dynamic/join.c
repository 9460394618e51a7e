/* Two processes become an intercommunicator through a socket of their own, which they can then use again.
 * Ranks: 2
 * Not in lab: the socket is on loopback
 */
#include <arpa/inet.h>
#include <sys/socket.h>

#include "harness.h"

static int connect_ranks(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    int own = socket(AF_INET, SOCK_STREAM, 0);
    if (rank == 0)
        CHECK(bind(own, any, length) == 0 && listen(own, 1) == 0 && getsockname(own, any, &length) == 0);
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, WORLD);
    if (rank == 1) {
        CHECK_EQ(connect(own, any, length), 0);
        return own;
    }
    int accepted = accept(own, NULL, NULL);
    close(own);
    return accepted;
}

static void joining(void)
{
    int stream = connect_ranks(), other = -1;
    MPI_Comm inter;
    CHECK_OK(MPI_Comm_join(stream, &inter));
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &other, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE),
        CHECK_EQ(other, !rank);
    CHECK_EQ(write(stream, &size, sizeof size), sizeof size);
    CHECK_EQ(recv(stream, &other, sizeof other, MSG_WAITALL), sizeof other), CHECK_EQ(other, size);
    MPI_Comm_disconnect(&inter), close(stream);
}

static void the_other_end_hangs_up(void)
{
    int stream = connect_ranks();
    MPI_Comm inter;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0)
        CHECK_CLASS(MPI_Comm_join(stream, &inter), MPI_ERR_PORT);
    close(stream);
}

TEST_MAIN(CASE(joining), CASE(the_other_end_hangs_up))
