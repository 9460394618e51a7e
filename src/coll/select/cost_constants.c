/* The cost model's constants: their defaults, their names and limits, and how a tuning file spells them. */
#include "coll/select/cost_constants.h"

#include <ctype.h>

#include "coll/plan/planner.h"

#define NS INT64_C(1000)
#define US (1000 * NS)

enum { SHOWN_MAX = 40 };

#define SHOWN(text) vb_min_int((text).length, SHOWN_MAX), (text).start

/* Assumptions about a cluster with 100 Gb/s InfiniBand. */
#define DEFAULTS                                                                                            \
    {                                                                                                       \
        .local_latency = 150000, .network_latency = 900000, .local_overhead = 30000,                        \
        .network_overhead = 100000, .link_gap = 10000, .link_byte = 80, .copy_byte = 80, .reduce_byte = 20, \
    }

struct vb_cost_constants vb_costs = DEFAULTS;

#define NAMED(member) #member, offsetof(struct vb_cost_constants, member)

/* The limits admit TCP on 1 Gb/s Ethernet, where a byte takes 8.5 ns. With every constant at its limit, the
 * model's sums still fit 63 bits for a million ranks and 384 a node: tests/unit/coll/costs.c checks that. */
const struct vb_cost_constant vb_cost_constant_table[] = {
    {NAMED(local_latency), 100 * US}, {NAMED(local_overhead), 50 * US},    {NAMED(copy_byte), 2 * NS},
    {NAMED(reduce_byte), 2 * NS},     {NAMED(network_latency), 1000 * US}, {NAMED(network_overhead), 50 * US},
    {NAMED(link_gap), 50 * US},       {NAMED(link_byte), 10 * NS},         {0},
};

/* The unit at the end of `time`, which is cut off, or 0 if there is none. */
static vb_picoseconds take_unit(struct vb_text *time)
{
    static const struct {
        const char *name;
        vb_picoseconds value;
    } units[] = {{"ps", 1}, {"ns", NS}, {"us", US}, {"\xc2\xb5s", US}, {"\xce\xbcs", US}, {"ms", 1000 * US}};
    struct vb_text rest = *time, unit;

    while (rest.length && (isdigit((unsigned char)*rest.start) || *rest.start == '.'))
        rest.start++, rest.length--;
    time->length -= rest.length;
    for (size_t i = 0; i < vb_length_of(units); i++)
        if (vb_text_next(&(struct vb_text){rest.start, rest.length}, '\n', &unit) &&
            vb_text_is(unit, units[i].name))
            return units[i].value;
    return 0;
}

/* strtod would take the decimal mark from the application's locale, which may differ between ranks. Parts of
 * a picosecond are dropped, and a time beyond `most` comes out as some other one beyond it. */
static bool read_time(struct vb_text text, vb_picoseconds most, vb_picoseconds *time)
{
    vb_picoseconds unit = take_unit(&text), place = unit;
    int digits = 0, points = 0;

    *time = 0;
    for (int i = 0; i < text.length; i++) {
        if (text.start[i] == '.') {
            points++;
            continue;
        }
        digits++;
        place /= points ? 10 : 1;
        if (*time <= most)
            *time = *time * (points ? 1 : 10) + (text.start[i] - '0') * place;
    }
    return unit && digits && points <= 1;
}

static vb_status parse_value(const struct vb_cost_constant *row, struct vb_text text, vb_picoseconds *value)
{
    vb_picoseconds time;

    if (*value)
        return vb_fail(VB_ERR_ARGUMENT, "%s is given twice", row->name);
    if (!read_time(text, row->most, &time))
        return vb_fail(VB_ERR_ARGUMENT,
                       "\"%.*s\" is not a time such as 0.9 us: it takes no comma, and needs ps, ns, us or ms",
                       SHOWN(text));
    if (time < 1 || time > row->most)
        return vb_fail(VB_ERR_ARGUMENT, "%s is from 1 ps to %lld ns, not %.*s", row->name,
                       (long long)(row->most / NS), SHOWN(text));
    *value = time;
    return VB_OK;
}

vb_status vb_costs_parse(struct vb_cost_constants *given, struct vb_text name, struct vb_text time)
{
    struct vb_suggestion suggestion = {0};

    for (const struct vb_cost_constant *row = vb_cost_constant_table; row->name; row++) {
        if (vb_text_is(name, row->name))
            return parse_value(row, time, vb_cost_in(given, row));
        vb_suggest(&suggestion, name, vb_text_of(row->name));
    }
    return vb_fail(VB_ERR_ARGUMENT,
                   "\"%.*s\" is not a constant. Did you mean \"%s\"? verbena-info --costs lists them",
                   SHOWN(name), suggestion.nearest.start);
}

void vb_costs_set(struct vb_cost_constants given)
{
    vb_costs = (struct vb_cost_constants)DEFAULTS;
    for (const struct vb_cost_constant *row = vb_cost_constant_table; row->name; row++)
        if (*vb_cost_in(&given, row))
            *vb_cost_in(&vb_costs, row) = *vb_cost_in(&given, row);
}
