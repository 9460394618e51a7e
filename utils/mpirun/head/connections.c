/* Knows which of mpirun's jobs are connected, in the sense of MPI 5.0, 11.10.4. Each rank reports when it
 * becomes connected to another job and when it has disconnected from it. */
#include "mpirun/head/head.h"

#include <stdlib.h>

struct connection {
    struct vb_link link;
    struct head_job *jobs[2];
    uint32_t ranks[2];  /* of each job, those that are connected to the other */
    bool disconnecting; /* the latest report was of a disconnection */
};

static struct vb_list connections;

static struct connection *connection_of(struct vb_link *link)
{
    return vb_container_of(link, struct connection, link);
}

static struct connection *add(struct head_job *a, struct head_job *b)
{
    struct connection *connection = allocate(1, sizeof *connection);

    *connection = (struct connection){.jobs = {a, b}};
    vb_list_append(&connections, &connection->link);
    return connection;
}

static void drop(struct connection *connection)
{
    vb_list_remove(&connections, &connection->link);
    free(connection);
}

static struct connection *find(const struct head_job *a, const struct head_job *b)
{
    vb_list_for_each (link, &connections) {
        struct head_job **jobs = connection_of(link)->jobs;

        if ((jobs[0] == a && jobs[1] == b) || (jobs[0] == b && jobs[1] == a))
            return connection_of(link);
    }
    return NULL;
}

static struct head_job *job_with_mpi_id(uint64_t id)
{
    vb_list_for_each (link, &head.jobs)
        if (job_of(link)->mpi_id == id)
            return job_of(link);
    return NULL;
}

void connections_add(struct head_job *parent, struct head_job *child)
{
    add(parent, child);
}

/* A job that is not found is over, or belongs to another launcher. */
void connections_report(struct head_job *job, uint64_t other_id, bool connected)
{
    struct head_job *other = job_with_mpi_id(other_id);
    struct connection *connection = other ? find(job, other) : NULL;

    if (!connection && other && connected)
        connection = add(job, other);
    if (!connection)
        return;
    uint32_t *ranks = &connection->ranks[connection->jobs[1] == job];
    if (connected)
        ++*ranks;
    else if (*ranks > 0)
        --*ranks;
    connection->disconnecting = !connected;
    if (connection->ranks[0] == 0 && connection->ranks[1] == 0)
        drop(connection);
}

void connections_forget(const struct head_job *job)
{
    vb_list_for_each (link, &connections)
        if (connection_of(link)->jobs[0] == job || connection_of(link)->jobs[1] == job)
            drop(connection_of(link));
}

/* Disconnecting is collective and ends in a barrier. So once all ranks of one job are through it, the other
 * job needs nothing more from them, though its own reports may still be on their way. */
static bool holds(const struct connection *connection)
{
    return !connection->disconnecting || (connection->ranks[0] > 0 && connection->ranks[1] > 0);
}

bool connections_all(const struct head_job *job, bool (*condition)(const struct head_job *))
{
    vb_list_for_each (link, &connections) {
        struct head_job *const *jobs = connection_of(link)->jobs;

        if (holds(connection_of(link)) && (jobs[0] == job || jobs[1] == job) &&
            !condition(jobs[jobs[0] == job]))
            return false;
    }
    return true;
}

bool connections_mark(struct head_job *job)
{
    bool disconnecting = false;

    vb_list_for_each (link, &head.jobs)
        job_of(link)->marked = job_of(link) == job;
    for (bool spreading = true; spreading;) {
        spreading = false;
        vb_list_for_each (link, &connections) {
            const struct connection *connection = connection_of(link);

            if (holds(connection) && connection->jobs[0]->marked != connection->jobs[1]->marked) {
                connection->jobs[0]->marked = connection->jobs[1]->marked = spreading = true;
                disconnecting |= connection->disconnecting;
            }
        }
    }
    return disconnecting;
}
