/* The names and attributes of datatypes. */
#include "datatype/datatype.h"
#include "mpi/bodies.h"
#include "mpi/object/attributes.h"
#include "mpi/object/strings.h"

vb_status vb_mpi_type_get_name(struct vb_datatype *datatype, char *type_name, int *resultlen)
{
    *resultlen = vb_string_copy(type_name, vb_string_capacity.object_name,
                                datatype ? vb_datatype_name(datatype) : "MPI_DATATYPE_NULL");
    return VB_OK;
}

vb_status vb_mpi_type_set_name(struct vb_datatype *datatype, const char *type_name)
{
    return vb_name_set(&datatype->name, type_name);
}

vb_status vb_mpi_type_set_attr(struct vb_datatype *datatype, int type_keyval,
                               struct vb_attribute_value attribute_val)
{
    return vb_attribute_set(&datatype->object, &datatype->attributes, type_keyval, attribute_val);
}

vb_status vb_mpi_type_get_attr(struct vb_datatype *datatype, int type_keyval,
                               const struct vb_attribute_value **attribute_val, int *flag)
{
    return vb_attribute_get(&datatype->object, datatype->attributes, type_keyval, attribute_val, flag);
}

vb_status vb_mpi_type_delete_attr(struct vb_datatype *datatype, int type_keyval)
{
    return vb_attribute_delete(&datatype->object, &datatype->attributes, type_keyval);
}
