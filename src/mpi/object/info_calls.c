/* The MPI_Info functions. */
#include <string.h>

#include "mpi/bodies.h"
#include "mpi/object/info.h"
#include "mpi/object/strings.h"

static vb_status check_key(const char *key)
{
    if (!*key)
        return vb_fail(MPI_ERR_INFO_KEY, "key is empty");
    if (!vb_string_fits(key, vb_string_capacity.info_key))
        return vb_fail(MPI_ERR_INFO_KEY, "key \"%.40s...\" is longer than %d characters", key,
                       vb_string_capacity.info_key - 1);
    return VB_OK;
}

static vb_status check_changeable(const struct vb_info *info)
{
    return info == &vb_environment_info ? vb_fail(MPI_ERR_INFO, "MPI_INFO_ENV cannot be changed or freed")
                                        : VB_OK;
}

static vb_status look_up(const struct vb_info *info, const char *key, const char **value, int *flag)
{
    vb_status status = check_key(key);

    *value = status ? NULL : vb_info_find(info, key);
    *flag = *value != NULL;
    return status;
}

vb_status vb_mpi_info_create(struct vb_info **info)
{
    return vb_info_create(info);
}

vb_status vb_mpi_info_dup(struct vb_info *info, struct vb_info **newinfo)
{
    return vb_info_duplicate(info, newinfo);
}

vb_status vb_mpi_info_free(struct vb_info *info)
{
    return check_changeable(info);
}

vb_status vb_mpi_info_set(struct vb_info *info, const char *key, const char *value)
{
    vb_status status = check_changeable(info);

    if (!status)
        status = check_key(key);
    if (!status && !vb_string_fits(value, vb_string_capacity.info_value))
        status = vb_fail(MPI_ERR_INFO_VALUE, "the value for \"%s\" is longer than %d characters", key,
                         vb_string_capacity.info_value - 1);
    return status ? status : vb_info_set(info, key, value);
}

vb_status vb_mpi_info_delete(struct vb_info *info, const char *key)
{
    vb_status status = check_changeable(info);

    if (!status)
        status = check_key(key);
    if (!status && !vb_info_remove(info, key))
        status = vb_fail(MPI_ERR_INFO_NOKEY, "key \"%s\" is not set", key);
    return status;
}

vb_status vb_mpi_info_get(struct vb_info *info, const char *key, int valuelen, char *value, int *flag)
{
    if (valuelen < 0)
        return vb_fail(MPI_ERR_ARG, "valuelen is %d, which is negative", valuelen);
    const char *found;
    vb_status status = look_up(info, key, &found, flag);
    if (found)
        vb_string_copy(value, (size_t)valuelen + 1, found);
    return status;
}

vb_status vb_mpi_info_get_valuelen(struct vb_info *info, const char *key, int *valuelen, int *flag)
{
    const char *found;
    vb_status status = look_up(info, key, &found, flag);

    if (found)
        *valuelen = (int)strlen(found);
    return status;
}

vb_status vb_mpi_info_get_string(struct vb_info *info, const char *key, int *buflen, char *value, int *flag)
{
    if (*buflen < 0)
        return vb_fail(MPI_ERR_ARG, "buflen is %d, which is negative", *buflen);
    if (*buflen > 0 && !value)
        return vb_fail(MPI_ERR_ARG, "value is NULL, but buflen is %d", *buflen);
    const char *found;
    vb_status status = look_up(info, key, &found, flag);
    if (found)
        vb_string_copy_sized(value, buflen, found);
    return status;
}

vb_status vb_mpi_info_get_nkeys(struct vb_info *info, int *nkeys)
{
    *nkeys = info->count;
    return VB_OK;
}

vb_status vb_mpi_info_get_nthkey(struct vb_info *info, int n, char *key)
{
    if (n < 0 || n >= info->count)
        return vb_fail(MPI_ERR_ARG, "n is %d, but the info object has %d keys", n, info->count);
    vb_string_copy(key, vb_string_capacity.info_key, vb_info_nth(info, n)->key);
    return VB_OK;
}
