/* The helpers that the generated Fortran entry points call. They use only the C library's exported functions.
 */
#pragma once

#include "base/compiler.h"
#include "bindings/fortran/sentinels.h"
#include "bindings/fortran/services.h"
#include "mpi/object/language.h"

/* The names that gfortran gives to an external procedure, depending on its flags. */
#define VB_NAMES(lower, function) \
    VB_NAME(lower, function);     \
    VB_NAME(lower##_, function);  \
    VB_NAME(lower##__, function)

/* The names that compilers give to an external procedure, and to its PMPI_ name. */
#define VB_SPELLINGS(lower, upper, function, pmpi_function) \
    VB_NAMES(lower, function);                              \
    VB_NAME(upper, function);                               \
    VB_NAME(p##lower, pmpi_function);                       \
    VB_NAME(p##lower##__, pmpi_function);                   \
    VB_NAME(P##upper, pmpi_function)

/* A procedure calls C's MPI_ function, so that a profiler of C sees it, unless it was itself called by its
 * PMPI_ name. One wrapper serves both: the function of that name only leaves its return address here. */
extern VB_HIDDEN _Thread_local const void *vb_pmpi_site __attribute__((tls_model("initial-exec")));

#define VB_SET_PMPI_SITE() (vb_pmpi_site = __builtin_return_address(0))

static inline const void *vb_take_pmpi_site(void)
{
    const void *site = vb_pmpi_site;

    if (vb_unlikely(site))
        vb_pmpi_site = NULL;
    return site;
}

/* The depth is 1 in a wrapper that buffers.f90 calls, which is compiled with frame pointers for this. */
#pragma GCC diagnostic ignored "-Wframe-address"
#define VB_NOTE_SITE(pmpi_site, depth)                                                            \
    (vb_unlikely(verbena_fortran_wants_sites)                                                     \
         ? verbena_fortran_note_site((pmpi_site) ? (pmpi_site) : __builtin_return_address(depth)) \
         : (void)0)

/* The temporaries of one call. After a failure the helpers yield NULL, and the C function is not called. */
struct vb_fortran_call {
    vb_status failure;
    const char *reason;
    struct vb_heap_temporary *heap;
    struct vb_packed_section *copies; /* of array sections */
    struct vb_made_type *types;       /* that describe array sections */
    size_t used;
    _Alignas(max_align_t) char local[VB_KIB];
};

static inline void vb_call_begin(struct vb_fortran_call *call)
{
    call->failure = VB_OK;
    call->heap = NULL;
    call->copies = NULL;
    call->types = NULL;
    call->used = 0;
}

void *vb_call_allocate(struct vb_fortran_call *call, size_t bytes);
VB_COLD void *vb_call_fail(struct vb_fortran_call *call, vb_status class, const char *reason);
VB_COLD int vb_call_raise(const struct vb_fortran_call *call, const char *name);
void vb_call_free_heap(struct vb_fortran_call *call);
void vb_sections_end(struct vb_fortran_call *call);

static inline void vb_call_end(struct vb_fortran_call *call)
{
#if VB_HAS_SECTIONS
    if (vb_unlikely(call->copies || call->types))
        vb_sections_end(call);
#endif
    if (vb_unlikely(call->heap))
        vb_call_free_heap(call);
}

/* Special arguments. */

static inline void *vb_buffer(void *address)
{
    const void *sentinel = vb_sentinel(address);

    if (VB_IS_SENTINEL(sentinel, BOTTOM))
        return MPI_BOTTOM;
    if (VB_IS_SENTINEL(sentinel, IN_PLACE))
        return VB_C_IN_PLACE;
    return VB_IS_SENTINEL(sentinel, BUFFER_AUTOMATIC) ? VB_C_BUFFER_AUTOMATIC : address;
}

static inline void vb_attached_out(void **address)
{
    if (*address == VB_C_BUFFER_AUTOMATIC)
        *address = VB_F08_BUFFER_AUTOMATIC;
}

/* A status has the same layout as in C. */
static inline void *vb_statuses(void *address)
{
    const void *sentinel = vb_sentinel(address);

    if (VB_IS_SENTINEL(sentinel, STATUS_IGNORE) || VB_IS_SENTINEL(sentinel, STATUSES_IGNORE))
        return VB_C_STATUS_IGNORE;
    return address;
}

int *vb_optional_array(int *address);
vb_user_function *vb_callback(vb_user_function *function);

/* Turns C's indices into Fortran's. Leaves MPI_UNDEFINED alone. */
void vb_count_from_one(int *indices, int length);

/* An array of `length` words, or of none if that is negative. */
intptr_t *vb_call_allocate_words(struct vb_fortran_call *call, MPI_Count length);

/* Converts an array of handles for an ABI whose C handles are as wide as pointers, and converts it back. */
void *vb_handles_in(struct vb_fortran_call *call, enum vb_kind kind, const int *handles, MPI_Count length);
void vb_handles_out(enum vb_kind kind, int *handles, const void *from, MPI_Count length);

/* Strings. Fortran's are padded with blanks. */

/* Drops the blanks at the end and, unless it may be `indented`, at the start. */
char *vb_string_in(struct vb_fortran_call *call, const char *text, size_t length, bool indented);

/* A buffer for a result of so many characters. vb_string_out does nothing if none was stored. */
char *vb_string_buffer(struct vb_fortran_call *call, MPI_Count length);
void vb_string_out(char *to, size_t length, const char *from);

/* A buffer's capacity counts the terminating NUL in C, and does not in Fortran. */
int vb_capacity_in(int length);
int vb_capacity_out(int length);

/* The arrays of strings that describe programs to spawn. A blank string ends a list of arguments. */
char **vb_commands_in(struct vb_fortran_call *call, const char *commands, size_t length, int count);
char **vb_arguments_in(struct vb_fortran_call *call, const char *arguments, size_t length);
char ***vb_argument_lists_in(struct vb_fortran_call *call, const char *lists, size_t length, int count);
