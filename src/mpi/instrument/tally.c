/* Combines and merges tallies. */
#include "mpi/instrument/tally.h"

#include <stdlib.h>

#include "base/debug/source_line.h"
#include "base/message.h"
#include "mpi/instrument/label.h"
#include "mpi/instrument/tree.h"

enum { FIRST_CAPACITY = 256 };

void vb_tally_add(struct vb_tally *tally, struct vb_tally_row row)
{
    if (tally->count == tally->capacity) {
        tally->capacity = vb_max(2 * tally->capacity, FIRST_CAPACITY);
        if (!(tally->rows = reallocarray(tally->rows, tally->capacity, sizeof row)))
            vb_fatal("out of memory for a report of %zu rows", tally->count);
    }
    row.text = row.text && *row.text ? vb_intern(row.text) : "";
    tally->rows[tally->count++] = row;
}

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_keys(const void *left, const void *right)
{
    const struct vb_tally_row *a = left, *b = right;

    if (a->table != b->table)
        return order(a->table, b->table);
    if (a->number != b->number)
        return order(a->number, b->number);
    return a->detail != b->detail ? order(a->detail, b->detail) : strcmp(a->text, b->text);
}

static void add_row(struct vb_tally_row *sum, const struct vb_tally_row *row)
{
    sum->count += row->count;
    sum->bytes += row->bytes;
    sum->time += row->time;
    sum->waiting += row->waiting;
    sum->elapsed += row->elapsed;
    sum->ranks += row->ranks;
    sum->first_rank = (uint32_t)vb_min(sum->first_rank, row->first_rank);
    sum->least_time = vb_min(sum->least_time, row->least_time);
    if (row->most_time > sum->most_time) {
        sum->most_time = row->most_time;
        sum->slowest_rank = row->slowest_rank;
    }
}

void vb_tally_combine(struct vb_tally *tally)
{
    size_t last = 0;

    if (!tally->count)
        return;
    qsort(tally->rows, tally->count, sizeof *tally->rows, compare_keys);
    for (size_t i = 1; i < tally->count; i++) {
        if (compare_keys(&tally->rows[last], &tally->rows[i]) == 0)
            add_row(&tally->rows[last], &tally->rows[i]);
        else
            tally->rows[++last] = tally->rows[i];
    }
    tally->count = last + 1;
}

static void add_from_child(struct vb_tally *tally, uint32_t child)
{
    struct vb_writer message = {0};

    vb_tree_receive_written(child, &message);
    for (struct vb_reader reader = vb_reader_of(message.bytes, message.length); reader.left;) {
        struct vb_tally_row row;
        size_t length;

        memcpy(&row, vb_read_bytes(&reader, &length), sizeof row);
        row.text = vb_read_string(&reader);
        vb_tally_add(tally, row);
    }
    free(message.bytes);
    vb_tally_combine(tally);
}

static void send_to_parent(const struct vb_tally *tally)
{
    struct vb_writer message = {0};

    for (size_t i = 0; i < tally->count; i++) {
        vb_write_bytes(&message, &tally->rows[i], sizeof *tally->rows);
        vb_write_string(&message, tally->rows[i].text);
    }
    vb_tree_send_written(vb_tree_parent(), &message);
    free(message.bytes);
}

void vb_tally_merge(struct vb_tally *tally)
{
    vb_tally_combine(tally);
    for (size_t i = 0; i < tally->count; i++) {
        struct vb_tally_row *row = &tally->rows[i];

        row->ranks = 1;
        row->first_rank = row->slowest_rank = vb_runtime.job.self.rank;
        row->least_time = row->most_time = row->time;
    }
    vb_tree_for_each_child (child)
        add_from_child(tally, child);
    if (!vb_tree_is_root())
        send_to_parent(tally);
}

void vb_tally_row_name_site(struct vb_tally_row *row)
{
    row->text = vb_intern(vb_source_text_at((struct vb_code_address){row->text, row->number}).text);
    row->number = 0;
}

struct vb_table vb_tally_table(const struct vb_tally *tally, uint32_t table)
{
    size_t first = 0, end;

    while (first < tally->count && tally->rows[first].table < table)
        first++;
    for (end = first; end < tally->count && tally->rows[end].table == table;)
        end++;
    return (struct vb_table){first ? tally->rows + first : tally->rows, end - first};
}

static int compare_times(const void *left, const void *right)
{
    const struct vb_tally_row *a = left, *b = right;

    return a->time != b->time ? order(b->time, a->time) : compare_keys(a, b);
}

struct vb_table vb_table_sort_by_time(struct vb_table table)
{
    if (table.count)
        qsort(table.rows, table.count, sizeof *table.rows, compare_times);
    return table;
}
