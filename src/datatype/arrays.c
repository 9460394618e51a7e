/* The subarray and darray constructors. Both build the type one dimension at a time, from the fastest-varying
 * to the slowest. Each step takes a row whose elements are the type so far, selects some of them, and resizes
 * the result to the extent of the whole row. */
#include <inttypes.h>

#include "datatype/contents.h"
#include "datatype/layout.h"

int vb_darg_for_19 = -MPI_DISTRIBUTE_DFLT_DARG;

/* What to select from a row of `size` elements: `count` blocks of `length` elements, `period` apart from
 * index `first` on, and then one shorter block of `tail` elements where the next block would begin. */
struct selection {
    int64_t size, first, count, length, period, tail;
};

/* Replaces `*type` by a new type made of `parts`, which refer to it. The caller releases `*type` even after a
 * failure. */
static vb_status wrap(struct vb_datatype **type, const struct vb_part *parts, size_t part_count,
                      size_t repeat, ptrdiff_t stride)
{
    struct vb_datatype *outer = vb_datatype_new(part_count);

    if (!outer)
        return VB_ERR_NO_MEMORY;
    for (size_t i = 0; i < part_count; i++)
        vb_datatype_add(outer, parts[i]);
    outer->repeat = repeat;
    outer->stride = stride;
    vb_object_release(&(*type)->object);
    *type = outer;
    return vb_datatype_finish(outer);
}

static vb_status select_from_row(struct vb_datatype **type, struct selection row)
{
    struct vb_datatype *element = *type;
    ptrdiff_t extent = element->extent, row_extent;
    vb_status status = vb_datatype_scale(row.size, extent, &row_extent);

    if (status)
        return status;
    /* What is selected lies within the row, so no product below overflows. */
    struct vb_part block = {row.count ? row.first * extent : 0, (size_t)row.length, element};
    status = wrap(type, &block, 1, (size_t)row.count, row.count > 1 ? row.period * extent : 0);
    if (!status && row.tail) {
        struct vb_part parts[] = {{0, 1, *type},
                                  {(row.first + row.count * row.period) * extent, (size_t)row.tail, element}};
        status = wrap(type, parts, 2, 1, 0);
    }
    return status ? status : vb_datatype_resize(*type, 0, row_extent);
}

/* Checks `order`, which is the last argument of both constructors, and sets `*type` to the old type. */
static vb_status begin(const struct vb_type_contents *contents, struct vb_datatype **type, bool *row_major)
{
    int64_t order = contents->values[contents->value_count - 1];

    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return vb_fail(MPI_ERR_ARG, "order is %" PRId64 ", but must be MPI_ORDER_C or MPI_ORDER_FORTRAN",
                       order);
    *row_major = order == MPI_ORDER_C;
    *type = contents->types[0];
    vb_object_retain(&(*type)->object);
    return VB_OK;
}

static vb_status check_range(const char *array, int64_t index, int64_t value, int64_t low, int64_t high)
{
    if (value < low)
        return vb_fail(MPI_ERR_ARG, "%s[%" PRId64 "] is %" PRId64 ", but must be at least %" PRId64, array,
                       index, value, low);
    if (value > high)
        return vb_fail(MPI_ERR_ARG, "%s[%" PRId64 "] is %" PRId64 ", but only %" PRId64 " fits the array",
                       array, index, value, high);
    return VB_OK;
}

vb_status vb_build_subarray(const struct vb_type_contents *contents, struct vb_datatype **type)
{
    int64_t dimensions = contents->values[0];
    const int64_t *sizes = contents->values + 1, *subsizes = sizes + dimensions,
                  *starts = subsizes + dimensions;
    bool row_major = false;
    vb_status status = begin(contents, type, &row_major);

    for (int64_t step = 0; step < dimensions && !status; step++) {
        int64_t i = row_major ? dimensions - 1 - step : step;

        if ((status = check_range("array_of_sizes", i, sizes[i], 1, INT64_MAX)) ||
            (status = check_range("array_of_subsizes", i, subsizes[i], 0, sizes[i])) ||
            (status = check_range("array_of_starts", i, starts[i], 0, sizes[i] - subsizes[i])))
            return status;
        status = select_from_row(
            type,
            (struct selection){.size = sizes[i], .first = starts[i], .count = 1, .length = subsizes[i]});
    }
    return status;
}

/* One dimension of a distributed array. */
struct axis {
    int64_t index, size, distribution, argument, processes;
};

/* NONE and BLOCK are special cases of CYCLIC, so all three come down to a block length. */
static vb_status find_block_length(struct axis axis, int64_t *length)
{
    int64_t even_share = (axis.size - 1) / axis.processes + 1;

    if (axis.distribution == MPI_DISTRIBUTE_NONE) {
        *length = axis.size;
        return axis.processes == 1 ? VB_OK
                                   : vb_fail(MPI_ERR_ARG,
                                             "array_of_psizes[%" PRId64 "] is %" PRId64
                                             ", but must be 1 for MPI_DISTRIBUTE_NONE",
                                             axis.index, axis.processes);
    }
    if (axis.distribution != MPI_DISTRIBUTE_BLOCK && axis.distribution != MPI_DISTRIBUTE_CYCLIC)
        return vb_fail(MPI_ERR_ARG,
                       "array_of_distribs[%" PRId64 "] is %" PRId64 ", which is no MPI_DISTRIBUTE_ constant",
                       axis.index, axis.distribution);
    int64_t least = axis.distribution == MPI_DISTRIBUTE_BLOCK ? even_share : 1;
    *length = axis.argument == MPI_DISTRIBUTE_DFLT_DARG ? least : axis.argument;
    if (axis.argument == -MPI_DISTRIBUTE_DFLT_DARG || axis.argument == vb_darg_for_19)
        *length = MPI_DISTRIBUTE_DFLT_DARG;
    return check_range("array_of_dargs", axis.index, *length, least, INT64_MAX);
}

static vb_status distribute(struct vb_datatype **type, struct axis axis, int64_t coordinate)
{
    int64_t length = 0;
    vb_status status = check_range("array_of_gsizes", axis.index, axis.size, 1, INT64_MAX);

    if (status || (status = find_block_length(axis, &length)))
        return status;
    int64_t whole_blocks = axis.size / length;
    int64_t last_owner = whole_blocks % axis.processes;

    return select_from_row(type, (struct selection){
                                     .size = axis.size,
                                     .first = coordinate <= whole_blocks ? coordinate * length : 0,
                                     .count = whole_blocks / axis.processes + (coordinate < last_owner),
                                     .length = length,
                                     .period = axis.processes <= whole_blocks ? axis.processes * length : 0,
                                     .tail = coordinate == last_owner ? axis.size % length : 0,
                                 });
}

static vb_status check_grid(int64_t size, int64_t rank, int64_t dimensions, const int64_t *grid)
{
    int64_t places = 1;

    if (rank < 0 || rank >= size)
        return vb_fail(MPI_ERR_RANK, "rank is %" PRId64 ", but size is %" PRId64, rank, size);
    for (int64_t i = 0; i < dimensions && places <= size; i++) {
        vb_status status = check_range("array_of_psizes", i, grid[i], 1, INT64_MAX);
        if (status)
            return status;
        places *= grid[i];
    }
    if (places != size)
        return vb_fail(MPI_ERR_ARG, "the product of array_of_psizes differs from size, which is %" PRId64,
                       size);
    return VB_OK;
}

vb_status vb_build_darray(const struct vb_type_contents *contents, struct vb_datatype **type)
{
    int64_t size = contents->values[0], rank = contents->values[1], dimensions = contents->values[2];
    const int64_t *sizes = contents->values + 3, *distributions = sizes + dimensions;
    const int64_t *arguments = distributions + dimensions, *grid = arguments + dimensions;
    int64_t passed = 1; /* processes in the dimensions that are done */
    bool row_major = false;
    vb_status status = check_grid(size, rank, dimensions, grid);

    if (!status)
        status = begin(contents, type, &row_major);
    for (int64_t step = 0; step < dimensions && !status; step++) {
        int64_t i = row_major ? dimensions - 1 - step : step;
        /* The grid of processes is row-major, whatever the array's order. */
        int64_t rank_stride = row_major ? passed : size / (passed * grid[i]);

        status = distribute(type, (struct axis){i, sizes[i], distributions[i], arguments[i], grid[i]},
                            rank / rank_stride % grid[i]);
        passed *= grid[i];
    }
    return status;
}
