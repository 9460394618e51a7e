/* Type contents: the combiner and the arguments of a constructor's call. A derived type is built from its
 * contents and keeps them, to answer MPI_Type_get_contents and to be rebuilt in a file's data representation.
 * */
#pragma once

#include "datatype/datatype.h"

struct vb_type_contents {
    int combiner; /* MPI_COMBINER_* */
    bool large;   /* the call was the _c form */
    size_t type_count, value_count;
    struct vb_datatype **types; /* referenced */
    int64_t values[]; /* all the other arguments, in the call's order, with the arrays spelled out */
};

/* Empty contents with room for that many arguments, or NULL with the failure described. */
struct vb_type_contents *vb_type_contents_new(int combiner, bool large, size_t values, size_t types);
void vb_type_contents_free(struct vb_type_contents *contents);

static inline void vb_type_contents_add_value(struct vb_type_contents *contents, int64_t value)
{
    contents->values[contents->value_count++] = value;
}

static inline void vb_type_contents_add_type(struct vb_type_contents *contents, struct vb_datatype *type)
{
    vb_object_retain(&type->object);
    contents->types[contents->type_count++] = type;
}

/* Checks the arguments and makes an uncommitted type. It takes ownership of `contents`, even if it fails. */
vb_status vb_datatype_from_contents(struct vb_type_contents *contents, struct vb_datatype **type);

/* The subarray and darray cases of that. The caller releases `*type`, if it is set, even after a failure. */
vb_status vb_build_subarray(const struct vb_type_contents *contents, struct vb_datatype **type);
vb_status vb_build_darray(const struct vb_type_contents *contents, struct vb_datatype **type);

/* A new type with the same type map, committed if `old` is. */
vb_status vb_datatype_duplicate(struct vb_datatype *old, struct vb_datatype **copy);

/* In the standard ABI, MPI_DISTRIBUTE_DFLT_DARG is 19, which is also a valid block length, so a program asks
 * for blocks of 19 by passing -19. The bindings of another ABI exchange its default with 19, and set this to
 * the value that a 19 then arrives as. */
extern int vb_darg_for_19;
