/* Gives the modex (modex.h) its address file, its commit and its fetches under a PMIx server. */
#include "pmi/pmix_client.h"

#include "pmi/modex.h"
#include "pmi/protocol/requests.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct fetch {
    struct vb_modex_fetch base;
    pmix_proc_t process;
};

static const pmix_key_t list_key = "verbena.addresses";

/* mpirun's daemon makes the file in memory, and gives its path under /proc. In a container with process ids
 * of its own, that path may lead to some other file. */
static int open_daemons_file(void)
{
    char *path = vb_pmix_job_string(VB_KEY_ADDRESS_FILE), target[PATH_MAX] = "", expected[PATH_MAX];

    snprintf(expected, sizeof expected, "/memfd:%s (deleted)", vb_pmix_self.nspace);
    bool is_ours = path && readlink(path, target, sizeof target - 1) > 0 && strcmp(target, expected) == 0;
    int descriptor = is_ours ? open(path, O_RDWR | O_CLOEXEC) : -1;
    free(path);
    return descriptor;
}

/* Other servers give the job a directory, which they remove when it ends. Addresses hold secrets, so a file
 * that another user could read is not used. */
static int open_file_in_job_directory(const struct vb_job *job)
{
    char *directory = vb_pmix_job_string(PMIX_NSDIR), path[PATH_MAX];
    struct stat status;

    if (!directory)
        return -1;
    snprintf(path, sizeof path, "%s/verbena-addresses.%llx.%u", directory, (unsigned long long)job->self.job,
             job->node);
    free(directory);
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
                           !(status.st_mode & (S_IRWXG | S_IRWXO))))
        return descriptor;
    close(descriptor);
    return -1;
}

static vb_status commit(const struct vb_writer *list)
{
    pmix_value_t value = {PMIX_BYTE_OBJECT, .data.bo = {(char *)list->bytes, list->length}};
    pmix_status_t status = PMIx_Put(PMIX_GLOBAL, list_key, &value);

    if (status == PMIX_SUCCESS)
        status = PMIx_Commit();
    return status == PMIX_SUCCESS ? VB_OK
                                  : vb_fail(VB_ERR_OTHER, "PMIx could not publish this rank's address: %s",
                                            PMIx_Error_string(status));
}

/* The standard has the library free `value`, and most releases do not. Emptying it is right for both. */
static void on_list(pmix_status_t status, pmix_value_t *value, void *fetch)
{
    if (status == PMIX_SUCCESS && (!value || value->type != PMIX_BYTE_OBJECT))
        status = PMIX_ERR_TYPE_MISMATCH;
    if (status != PMIX_SUCCESS) {
        vb_modex_fetch_failed(fetch, PMIx_Error_string(status), status == PMIX_ERR_TIMEOUT);
        return;
    }
    pmix_byte_object_t list = value->data.bo;

    value->data.bo = (pmix_byte_object_t){0};
    vb_modex_fetched(fetch, list.bytes, list.size);
    free(list.bytes);
}

/* A server that keeps its node's data in shared memory, as Slurm's does, holds the copy for other nodes
 * apart. If a local peer publishes after this client has looked there and before the server gets the
 * query, PMIx 4.2 sees only that copy, and says "not found" as it is out of scope. So we ask for that copy
 * always. */
static void fetch_list(struct vb_modex_fetch *base)
{
    static const pmix_info_t scope = {.key = PMIX_DATA_SCOPE,
                                      .value = {PMIX_SCOPE, .data.scope = PMIX_REMOTE}};
    struct fetch *fetch = vb_container_of(base, struct fetch, base);

    fetch->process = vb_pmix_self;
    fetch->process.rank = base->rank;
    pmix_status_t status = PMIx_Get_nb(&fetch->process, list_key, &scope, 1, on_list, base);
    if (status != PMIX_SUCCESS)
        on_list(status, NULL, base);
}

/* libpmix keeps a copy of all that it has fetched, for good. Storing another value under the key frees it. */
static void drop_libpmix_copy(struct vb_modex_fetch *base)
{
    PMIx_Store_internal(&vb_container_of(base, struct fetch, base)->process, list_key,
                        &(pmix_value_t){PMIX_BOOL, .data.flag = true});
}

vb_status vb_pmix_modex_put(const void *data, size_t length)
{
    static const struct vb_modex_server server = {"PMIx", commit, sizeof(struct fetch), fetch_list,
                                                  drop_libpmix_copy};
    int address_file = vb_pmi.under_mpirun ? open_daemons_file() : open_file_in_job_directory(&vb_pmi.job);

    return vb_modex_put(&server, address_file, data, length);
}
