/* Interns texts, and makes labels. */
#include "mpi/instrument/label.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>

#include "base/message.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *texts;

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Adds a text only while `*room` lasts. NULL if it has run out. */
static const char *intern(const char *text, size_t *room)
{
    pthread_mutex_lock(&mutex);
    const char **found = tfind(text, &texts, compare);

    if (!found && *room) {
        size_t size = strlen(text) + 1;

        found = tsearch(memcpy(vb_allocate_or_die(size, "a name"), text, size), &texts, compare);
        if (!found)
            vb_fatal("out of memory for a name");
        --*room;
    }
    const char *interned = found ? *found : NULL;

    pthread_mutex_unlock(&mutex);
    return interned;
}

const char *vb_intern(const char *text)
{
    return intern(text, &(size_t){1});
}

static const char *label_of(const char *text)
{
    static size_t room = VB_LABELS_MAX;
    const char *label = intern(text, &room);

    return label ? label : vb_intern("all others");
}

/* The name belongs to the shared lock, whereas the caller may hold another. */
const char *vb_comm_make_label(struct vb_comm *comm)
{
    char text[MPI_MAX_OBJECT_NAME + 32];
    struct vb_lock *nested = vb_lock_nest();

    if (*vb_comm_name(comm))
        snprintf(text, sizeof text, "%s", vb_comm_name(comm));
    else
        snprintf(text, sizeof text, "unnamed, of %d rank%s", comm->size, comm->size == 1 ? "" : "s");
    const char *label = label_of(text);

    __atomic_store_n(&comm->label, label, __ATOMIC_RELEASE);
    vb_lock_unnest(nested);
    return label;
}

const char *vb_file_make_label(struct vb_file *file)
{
    char text[PATH_MAX];

    snprintf(text, sizeof text, "file %s", file->storage.name);
    return file->label = label_of(text);
}
