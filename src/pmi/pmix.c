/* The PMIx client, for mpirun and for srun --mpi=pmix. It avoids those of PMIx's helper macros that call
 * into the library, since the functions that they need differ between releases. */
#include "pmi/pmix_client.h"

#include "base/clock.h"
#include "base/message.h"
#include "base/settings.h"
#include "pmi/modex.h"
#include "pmi/pmix_leaks.h"
#include "pmi/protocol/home.h"
#include "pmi/protocol/mapping.h"
#include "pmi/protocol/requests.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FENCE_PENDING = 1 }; /* no status of PMIx's is positive */

pmix_proc_t vb_pmix_self;

static atomic_int fence_outcome;
static atomic_bool leaving;

static vb_status fail(const char *action, pmix_status_t status)
{
    return vb_fail(VB_ERR_OTHER, "PMIx could not %s: %s", action, PMIx_Error_string(status));
}

/* Job data that the server sent at PMIx_Init; the server is not asked again. Its type is PMIX_UNDEF if the
 * key is absent. The caller frees a string or a byte object. */
static pmix_value_t get_known(pmix_rank_t rank, const char *key)
{
    pmix_info_t optional = {.key = PMIX_OPTIONAL, .value = {PMIX_BOOL, .data.flag = true}};
    pmix_proc_t process = vb_pmix_self;
    pmix_value_t *found = NULL, value = {PMIX_UNDEF};
    pmix_key_t whole_key; /* which older releases declare as an array */

    process.rank = rank;
    snprintf(whole_key, sizeof whole_key, "%s", key);
    if (PMIx_Get(&process, whole_key, &optional, 1, &found) == PMIX_SUCCESS && found)
        value = *found;
    free(found);
    return value;
}

char *vb_pmix_job_string(const char *key)
{
    pmix_value_t value = get_known(PMIX_RANK_WILDCARD, key);

    return value.type == PMIX_STRING ? value.data.string : NULL;
}

/* Servers do not all keep to the standard's types: Slurm gives PMIX_APPNUM as an int. */
static bool get_number(pmix_rank_t rank, const char *key, uint32_t *number)
{
    pmix_value_t value = get_known(rank, key);
    pmix_status_t status;

    PMIX_VALUE_GET_NUMBER(status, &value, *number, uint32_t);
    return status == PMIX_SUCCESS;
}

/* One string places the whole job, where the server offers it. Otherwise each rank costs a query. */
static vb_status find_nodes(uint32_t size)
{
    uint32_t *nodes = vb_pmi.nodes = vb_allocate_or_die(size * sizeof *nodes, "the job's map of nodes");
    char *map = vb_pmix_job_string(PMIX_ANL_MAP);
    bool mapped = map && vb_mapping_parse(map, nodes, size);

    free(map);
    for (uint32_t rank = 0; !mapped && rank < size; rank++)
        if (!get_number(rank, PMIX_NODEID, &nodes[rank]))
            return vb_fail(VB_ERR_OTHER, "the PMIx server does not say which node rank %u is on", rank);
    return VB_OK;
}

static void on_event(VB_UNUSED size_t handler, pmix_status_t code, VB_UNUSED const pmix_proc_t *source,
                     VB_UNUSED pmix_info_t info[], VB_UNUSED size_t info_count,
                     VB_UNUSED pmix_info_t results[], VB_UNUSED size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *context)
{
    if (code == VB_EVENT_REPORT) {
        vb_pmi_request_report();
    } else if (!atomic_load(&leaving)) {
        /* The daemon has died. That kills its own children, but not a rank behind a wrapper script. */
        _exit(EXIT_FAILURE);
    }
    if (done)
        done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

/* Only mpirun's server has this key, so it also tells mpirun from srun. */
static void read_mpirun_job_data(void)
{
    pmix_value_t value = get_known(PMIX_RANK_WILDCARD, VB_KEY_JOB);

    if (value.type != PMIX_BYTE_OBJECT)
        return;
    struct vb_reader reader = vb_reader_of(value.data.bo.bytes, value.data.bo.size);
    vb_pmi_read_mpirun_job_data(&reader);
    free(value.data.bo.bytes);

    pmix_status_t events[] = {VB_EVENT_REPORT, PMIX_ERR_LOST_CONNECTION};
    PMIx_Register_event_handler(events, vb_length_of(events), NULL, 0, on_event, NULL, NULL);
}

/* PMIx's progress thread inherits this signal mask. If a signal handler of the program's ran on that thread,
 * it could not abort the job, since PMIx_Abort waits for the thread. */
static pmix_status_t start_client(void)
{
    bool home_is_ours = vb_pmix_provide_home();
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    vb_pmix_leaks_begin();
    pmix_status_t status = PMIx_Init(&vb_pmix_self, NULL, 0);
    vb_pmix_leaks_end();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (home_is_ours)
        unsetenv("HOME");
    return status;
}

static vb_status join(void)
{
    struct vb_job *job = &vb_pmi.job;
    pmix_status_t status = start_client();

    if (status != PMIX_SUCCESS)
        return vb_fail(VB_ERR_OTHER,
                       "PMIX_NAMESPACE is set, but its PMIx server does not answer (%s). To run this process "
                       "on its own, set VERBENA_SINGLETON=yes",
                       PMIx_Error_string(status));
    job->self = (struct vb_process){vb_hash_string(vb_pmix_self.nspace), vb_pmix_self.rank};
    if (!get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, &job->size) || vb_pmix_self.rank >= job->size)
        return vb_fail(VB_ERR_OTHER, "the PMIx server does not give the job's size");
    get_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, &job->universe_size);
    read_mpirun_job_data();
    if (!vb_pmi.under_mpirun)
        get_number(vb_pmix_self.rank, PMIX_APPNUM, &job->app_number);
    return find_nodes(job->size);
}

static void leave(void)
{
    atomic_store(&leaving, true);
    PMIx_Finalize(NULL, 0);
}

static void abort_job(int exit_status)
{
    atomic_store(&leaving, true);
    PMIx_Abort(exit_status, "MPI_Abort", NULL, 0);
}

static void on_fence(pmix_status_t status, VB_UNUSED void *context)
{
    atomic_store(&fence_outcome, status);
}

static vb_status fence_start(void)
{
    atomic_store(&fence_outcome, FENCE_PENDING);
    pmix_status_t status = PMIx_Fence_nb(NULL, 0, NULL, 0, on_fence, NULL);

    if (status == PMIX_OPERATION_SUCCEEDED)
        on_fence(PMIX_SUCCESS, NULL);
    else if (status != PMIX_SUCCESS)
        return fail("start a fence", status);
    return VB_OK;
}

static vb_status fence_test(bool *passed)
{
    pmix_status_t status = atomic_load(&fence_outcome);

    *passed = status == PMIX_SUCCESS;
    if (*passed || status == FENCE_PENDING)
        return VB_OK;
    vb_await_launcher(); /* a fence fails when one of its ranks has died */
    return fail("complete a fence", status);
}

/* A fence would wait for ranks that have died. A server may time a query out before rank 0 has published. For
 * the scope, see pmix_modex.c. */
static vb_status broadcast(void *bytes, size_t length)
{
    static const pmix_key_t key = "verbena.broadcast";
    const pmix_info_t directives[] = {
        {.key = PMIX_DATA_SCOPE, .value = {PMIX_SCOPE, .data.scope = PMIX_REMOTE}},
        {.key = PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = (int)vb_settings.launch_timeout}}};
    uint64_t deadline = vb_nanoseconds() + (uint64_t)vb_settings.launch_timeout * VB_SECOND;
    pmix_proc_t first = vb_pmix_self;
    pmix_value_t *found = NULL;
    pmix_status_t status;

    if (first.rank == 0) {
        status = PMIx_Put(PMIX_GLOBAL, key, &(pmix_value_t){PMIX_BYTE_OBJECT, .data.bo = {bytes, length}});
        status = status == PMIX_SUCCESS ? PMIx_Commit() : status;
        return status == PMIX_SUCCESS ? VB_OK : fail("publish mpirun's address", status);
    }
    first.rank = 0;
    while ((status = PMIx_Get(&first, key, directives, vb_length_of(directives), &found)) != PMIX_SUCCESS &&
           vb_nanoseconds() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 100L * VB_MILLISECOND}, NULL);
    if (status != PMIX_SUCCESS || found->type != PMIX_BYTE_OBJECT || found->data.bo.size != length)
        return fail("hear from rank 0 within VERBENA_LAUNCH_TIMEOUT", status);
    memcpy(bytes, found->data.bo.bytes, length);
    free(found->data.bo.bytes);
    free(found);
    return VB_OK;
}

struct answer {
    sem_t arrived;
    pmix_status_t status;
    struct vb_writer message;
};

static void on_answer(pmix_status_t status, pmix_info_t *info, size_t count, void *context,
                      pmix_release_cbfunc_t release_info, void *release_context)
{
    struct answer *answer = context;

    answer->status = status;
    if (count == 1 && info->value.type == PMIX_BYTE_OBJECT)
        vb_write_raw(&answer->message, info->value.data.bo.bytes, info->value.data.bo.size);
    if (release_info)
        release_info(release_context);
    sem_post(&answer->arrived);
}

static vb_status ask_mpirun(const struct vb_writer *request, struct vb_writer *message)
{
    pmix_info_t directive = {
        .key = VB_KEY_REQUEST,
        .value = {PMIX_BYTE_OBJECT, .data.bo = {(char *)request->bytes, request->length}}};
    struct answer answer = {0};

    sem_init(&answer.arrived, 0, 0);
    pmix_status_t sent = PMIx_Job_control_nb(&vb_pmix_self, 1, &directive, 1, on_answer, &answer);
    while (sent == PMIX_SUCCESS && sem_wait(&answer.arrived) != 0 && errno == EINTR) {
    }
    sem_destroy(&answer.arrived);
    *message = answer.message;
    return message->length > 0 ? VB_OK : fail("reach mpirun", sent == PMIX_SUCCESS ? answer.status : sent);
}

const struct vb_pmi_client vb_pmix = {
    .join = join,
    .leave = leave,
    .abort = abort_job,
    .modex_put = vb_pmix_modex_put,
    .modex_try_get = vb_modex_try_get,
    .modex_poll = vb_modex_poll,
    .fence_start = fence_start,
    .fence_test = fence_test,
    .broadcast = broadcast,
    .ask_mpirun = ask_mpirun,
};
