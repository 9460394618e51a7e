/* Gives each thread its records, and keeps its table of call sites. */
#include "mpi/instrument/records.h"

#include <stdlib.h>

#include "base/message.h"
#include "mpi/instrument/label.h"

enum { FIRST_CAPACITY = 64 };

static struct vb_thread_records *all;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t key;
static bool has_key;

static void vacate(void *records)
{
    pthread_mutex_lock(&mutex);
    ((struct vb_thread_records *)records)->is_vacant = true;
    pthread_mutex_unlock(&mutex);
    vb_caller.records = NULL;
}

/* The library may be unloaded before its callers' threads end. */
__attribute__((destructor)) static void delete_key(void)
{
    if (has_key)
        pthread_key_delete(key);
}

static void place(struct vb_thread_records *records, struct vb_site *site)
{
    size_t i = vb_site_hash(site->return_address, site->label, site->region);

    while (records->sites[i & records->site_mask])
        i++;
    records->sites[i & records->site_mask] = site;
}

static void resize(struct vb_thread_records *records, size_t capacity)
{
    struct vb_site **old = records->sites;
    size_t old_capacity = old ? records->site_mask + 1 : 0;

    records->sites = vb_allocate_or_die(capacity * sizeof(struct vb_site *), "a table of call sites");
    records->site_mask = capacity - 1;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            place(records, old[i]);
    free(old);
}

struct vb_thread_records *vb_thread_records_adopt(void)
{
    struct vb_thread_records **records = &all;
    unsigned index = 0;

    pthread_mutex_lock(&mutex);
    for (; *records && !(*records)->is_vacant; index++)
        records = &(*records)->next;
    if (!*records) {
        *records = vb_allocate_or_die(sizeof **records, "a thread's records");
        (*records)->index = index;
        resize(*records, FIRST_CAPACITY);
    }
    (*records)->is_vacant = false;
    vb_caller.records = *records;
    if (has_key || (has_key = pthread_key_create(&key, vacate) == 0))
        pthread_setspecific(key, *records);
    pthread_mutex_unlock(&mutex);
    return vb_caller.records;
}

struct vb_thread_records *vb_thread_records_first(void)
{
    return vb_runtime.users > 1 ? vb_thread_records() : all;
}

struct vb_thread_records *vb_thread_records_next(const struct vb_thread_records *records)
{
    return vb_runtime.users > 1 ? NULL : records->next;
}

/* The module is looked up now, because the program may unload it before the report is made. */
struct vb_site *vb_site_add(struct vb_thread_records *records, const void *return_address,
                            enum vb_function function, const char *label, uint32_t region)
{
    struct vb_site *site = vb_allocate_or_die(sizeof *site, "a call site");

    *site = (struct vb_site){return_address, label, region, function,
                             .code = vb_code_address_of_call(return_address)};
    site->code.module = vb_intern(site->code.module);
    if (++records->site_count > records->site_mask / 2)
        resize(records, 2 * (records->site_mask + 1));
    place(records, site);
    return site;
}
