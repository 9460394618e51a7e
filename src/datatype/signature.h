/* Type signatures: the sequence of scalar types in any number of elements of a datatype. */
#pragma once

#include "datatype/datatype.h"

/* Units for a position in a signature. */
enum vb_measure { VB_IN_ENTRIES, VB_IN_BYTES, VB_IN_EXTERNAL_BYTES };

/* Converts the length of a signature's prefix from one unit to another. If `amount` ends inside an entry,
 * that entry is left out, and `*exact` (unless NULL) becomes false. The result must fit a size_t. */
size_t vb_signature_convert(const struct vb_datatype *type, size_t amount, enum vb_measure from,
                            enum vb_measure to, bool *exact);

/* Called for `count` consecutive entries of one predefined type, which is never a pair type. A failure ends
 * the walk. */
typedef vb_status vb_signature_visitor(void *state, struct vb_datatype *scalar, size_t count);

/* Visits `count` entries, from entry `first` on. */
vb_status vb_signature_walk(const struct vb_datatype *type, size_t first, size_t count,
                            vb_signature_visitor *visit, void *state);

/* Whether a predefined type has one entry, and is not MPI_BYTE or MPI_PACKED, which may stand for any other.
 */
static inline bool vb_datatype_is_typed_scalar(const struct vb_datatype *type)
{
    return type->entries == 1 && type != &vb_byte_type && type != vb_datatype_predefined(MPI_PACKED);
}

/* Equal for two names of one machine type, such as MPI_LONG and MPI_INT64_T. */
static inline uint16_t vb_scalar_format(const struct vb_datatype *scalar)
{
    return (uint16_t)(scalar->size << 8 | scalar->number);
}
