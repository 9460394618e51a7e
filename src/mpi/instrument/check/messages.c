/* Compares the type signatures of a send and its receive, and finds messages that nobody receives. */
#include "mpi/instrument/check/messages.h"

#include <inttypes.h>

#include "coll/plan/hash.h"
#include "core/context_view.h"
#include "datatype/signature.h"
#include "mpi/instrument/check/check.h"
#include "mpi/instrument/check/held_send.h"
#include "mpi/instrument/check/warning.h"

/* A signature is hashed as runs of one machine format, so that neither the way in which a type was built
 * matters, nor which of two names, such as MPI_LONG and MPI_INT64_T, an integer has. */
struct hasher {
    struct vb_signature_digest digest;
    uint64_t format, run;
};

static void end_run(struct hasher *hasher)
{
    hasher->digest.hash = vb_mix(vb_mix(hasher->digest.hash, hasher->format), hasher->run);
    hasher->run = 0;
}

static vb_status add_entries(void *state, struct vb_datatype *scalar, size_t count)
{
    struct hasher *hasher = state;
    uint64_t format = vb_scalar_format(scalar);

    hasher->digest.is_untyped |= !vb_datatype_is_typed_scalar(scalar);
    if (hasher->run && format != hasher->format)
        end_run(hasher);
    hasher->format = format;
    hasher->run += count;
    return VB_OK;
}

/* Of the first `bytes` of any number of elements. If those end inside an entry, it equals no sender's. */
static struct vb_signature_digest digest_of(const struct vb_datatype *type, size_t bytes)
{
    struct hasher hasher = {.digest.basic = type->basic ? type->basic->object.handle : 0};
    bool is_exact = true;

    if (!bytes)
        return (struct vb_signature_digest){.is_untyped = true};
    vb_signature_walk(type, 0, vb_signature_convert(type, bytes, VB_IN_BYTES, VB_IN_ENTRIES, &is_exact),
                      add_entries, &hasher);
    end_run(&hasher);
    hasher.digest.hash += !is_exact;
    return hasher.digest;
}

static const char *name_of(struct vb_signature_digest digest)
{
    bool is_predefined = digest.basic && digest.basic < VB_HANDLE_PREDEFINED_END;

    return is_predefined ? vb_datatype_label(vb_datatype_predefined((MPI_Datatype)(uintptr_t)digest.basic))
                         : "a derived type";
}

void vb_check_describe_send(struct vb_user_operation *operation, struct vb_annotation *annotation)
{
    annotation->function = operation->site->function;
    annotation->site = operation->site->code;
    annotation->rank = vb_runtime.job.self.rank;
    annotation->bytes = vb_buffer_size(operation->buffers);
    annotation->signature = digest_of(operation->buffers->type, annotation->bytes);
    operation->held_send = vb_held_send_new(operation, annotation->id);
    annotation->wants_match = operation->held_send;
}

static struct vb_call_place sender_of(const struct vb_annotation *annotation)
{
    return (struct vb_call_place){annotation->function, annotation->site};
}

static bool is_ready_send(enum vb_function function)
{
    return function == VB_MPI_RSEND || function == VB_MPI_IRSEND || function == VB_MPI_RSEND_INIT;
}

void vb_check_received(const struct vb_user_operation *operation, const struct vb_annotation *annotation,
                       size_t bytes)
{
    struct vb_signature_digest sent = annotation->signature;
    struct vb_call_place receive = vb_place_of(operation->site);

    if (annotation->was_unexpected && is_ready_send(annotation->function))
        vb_check_warn(receive,
                      "was posted after its message had come, but rank %u has sent that with %s. A ready "
                      "send may start only once its receive is posted; use a standard send",
                      annotation->rank, vb_place_text(sender_of(annotation)).text);
    if (bytes != annotation->bytes) /* the call fails, and says so itself */
        return;
    struct vb_signature_digest received = digest_of(vb_operation_outputs(operation)->type, bytes);

    if (!sent.is_untyped && !received.is_untyped && sent.hash != received.hash)
        vb_check_warn(receive,
                      "receives %s, but rank %u has sent %zu bytes of %s with %s. The type signatures must "
                      "match",
                      name_of(received), annotation->rank, bytes, name_of(sent),
                      vb_place_text(sender_of(annotation)).text);
}

/* The call that this rank is in may be a wait for the collective. */
void vb_check_collective_types(const char *function, const struct vb_rank_type types[2])
{
    if (vb_caller.current)
        vb_check_warn(vb_place_of(vb_caller.current->site),
                      "completes an %s in which rank %d has %s, but rank %d has "
                      "%s. The type signatures must match",
                      function, types[0].rank,
                      name_of((struct vb_signature_digest){.basic = types[0].handle}), types[1].rank,
                      name_of((struct vb_signature_digest){.basic = types[1].handle}));
}

static void report_unreceived(const struct vb_unexpected *message)
{
    struct vb_annotation annotation;

    if (vb_annotation_take_unexpected(message, &annotation))
        vb_check_warn(sender_of(&annotation),
                      "of rank %u has sent this rank %" PRIu64 " bytes with tag %d on %s, which it has "
                      "never received",
                      annotation.rank, annotation.bytes, vb_envelope_tag(message->entry.key),
                      vb_context_view_of(message->entry.key.context).name);
}

void vb_check_unreceived_messages(void)
{
    vb_for_each_worker (worker) {
        while (vb_progress_alone(vb_enter_worker(worker)))
            continue;
        struct vb_lock *nested = vb_lock_nest();

        vb_list_for_each (link, &worker->matching.unexpected.entries)
            report_unreceived((const struct vb_unexpected *)link);
        vb_lock_unnest(nested);
    }
    vb_enter_worker(vb_default_worker());
}
