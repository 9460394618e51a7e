/* Builds a tuning from the settings, and amends it with a communicator's hints. */
#include "coll/select/tuning.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/settings.h"
#include "coll/plan/hash.h"

#define KEY_PREFIX "verbena_coll_"

struct vb_tuning vb_job_tuning;
struct vb_rules vb_file_rules;

static uint64_t digest_range(uint64_t digest, struct vb_size_range range)
{
    return vb_mix(vb_mix(digest, range.low), range.high);
}

/* Only the order within each collective matters, so hints may be given in any order. */
static uint64_t digest_rules(uint64_t digest, const struct vb_rules *rules)
{
    uint64_t each[VB_COLLECTIVES] = {0};

    for (size_t i = 0; i < rules->count; i++) {
        const struct vb_rule *rule = &rules->list[i];
        uint64_t *it = &each[rule->collective];

        *it = digest_range(digest_range(digest_range(*it, rule->bytes), rule->ranks), rule->nodes);
        *it = vb_mix(*it, rule->algorithm ? (uint64_t)(rule->algorithm - vb_algorithms) + 1 : 0);
        *it = vb_mix(vb_mix(*it, (uint64_t)rule->radix), rule->segment_size);
    }
    for (int i = 0; i < VB_COLLECTIVES; i++)
        digest = vb_mix(digest, each[i]);
    return digest;
}

static void compute_digest(struct vb_tuning *tuning)
{
    uint64_t digest = digest_rules(digest_rules(0, &tuning->rules), &vb_file_rules);

    for (const struct vb_cost_constant *row = vb_cost_constant_table; row->name; row++)
        digest = vb_mix(digest, (uint64_t)*vb_cost_in(&vb_costs, row));
    digest = vb_mix(vb_mix(digest, (uint64_t)tuning->parameters.radix), tuning->parameters.segment_size);
    tuning->digest = vb_mix(vb_mix(digest, tuning->parameters.hierarchy), tuning->reproducible);
}

static vb_status load_rules(enum vb_collective collective, const char *name, const char *value)
{
    vb_status status =
        vb_rules_parse_value(&vb_job_tuning.rules, collective, vb_text_of(value), VB_FROM_SETTING);

    return status == VB_OK ? VB_OK : vb_fail(status, "%s: %s", name, vb_failure_text());
}

vb_status vb_tuning_load(void)
{
    struct vb_cost_constants costs = {0};
    vb_status status = VB_OK;

    vb_tuning_unload();
#define X(upper, lower)  \
    if (status == VB_OK) \
        status = load_rules(VB_##upper, "VERBENA_COLL_" #upper, vb_settings.coll_##lower);
    VB_COLLECTIVE_LIST(X)
#undef X
    if (status != VB_OK)
        return status;
    if (vb_settings.coll_radix == 1)
        return vb_fail(VB_ERR_ARGUMENT,
                       "VERBENA_COLL_RADIX: a radix is at least 2, or 0 for the model's choice");
    if (*vb_settings.coll_file &&
        (status = vb_rules_read_file(&vb_file_rules, &costs, vb_settings.coll_file)) != VB_OK)
        return vb_fail(status, "VERBENA_COLL_FILE: %s: %s", vb_settings.coll_file, vb_failure_text());
    vb_costs_set(costs);
    vb_job_tuning.parameters = (struct vb_algorithm_parameters){
        vb_settings.coll_radix, vb_settings.coll_segment, (enum vb_hierarchy)vb_settings.coll_hierarchy};
    vb_job_tuning.reproducible = vb_settings.coll_reproducible;
    compute_digest(&vb_job_tuning);
    return VB_OK;
}

void vb_tuning_unload(void)
{
    free(vb_job_tuning.rules.list);
    free(vb_file_rules.list);
    vb_job_tuning = (struct vb_tuning){0};
    vb_file_rules = (struct vb_rules){0};
}

/* A hint's key is the name of its setting, in any letter case. VERBENA_COLL_FILE has no hint. */
static const struct vb_setting *setting_of(const char *key)
{
    const struct vb_setting *setting =
        strncasecmp(key, KEY_PREFIX, strlen(KEY_PREFIX)) == 0 ? vb_setting_find(key) : NULL;

    return setting && setting->storage != &vb_settings.coll_file ? setting : NULL;
}

bool vb_tuning_is_key(const char *key)
{
    return setting_of(key);
}

/* Parses a value as the setting's own, but stores it elsewhere. */
static vb_status parse_like(const struct vb_setting *setting, const char *value, void *storage)
{
    struct vb_setting like = *setting;

    like.storage = storage;
    return vb_setting_parse(&like, value);
}

static vb_status assign(struct vb_tuning *tuning, const struct vb_setting *setting, const char *value,
                        const struct vb_rules *inherited)
{
    enum vb_collective replaced = VB_COLLECTIVES;
    int hierarchy = (int)tuning->parameters.hierarchy;
    vb_status status;

    if (setting->storage == &vb_settings.coll_radix)
        status = vb_parse_radix(vb_text_of(value), &tuning->parameters.radix);
    else if (setting->storage == &vb_settings.coll_segment)
        status = vb_parse_segment(vb_text_of(value), &tuning->parameters.segment_size);
    else if (setting->storage == &vb_settings.coll_hierarchy)
        status = parse_like(setting, value, &hierarchy);
    else if (setting->storage == &vb_settings.coll_reproducible)
        status = parse_like(setting, value, &tuning->reproducible);
    else if ((status = vb_collective_find(vb_text_of(setting->name + strlen(KEY_PREFIX)), &replaced)) ==
             VB_OK)
        status = vb_rules_parse_value(&tuning->rules, replaced, vb_text_of(value), VB_FROM_HINT);
    tuning->parameters.hierarchy = (enum vb_hierarchy)hierarchy;
    for (size_t i = 0; i < inherited->count; i++)
        if (inherited->list[i].collective != replaced)
            vb_rules_add(&tuning->rules, &inherited->list[i]);
    return status;
}

vb_status vb_tuning_amend(const struct vb_tuning *tuning, const char *key, const char *value,
                          struct vb_tuning **amended)
{
    struct vb_tuning *copy = malloc(sizeof *copy);

    if (!copy)
        return vb_fail_no_memory("a communicator's hints");
    *copy = (struct vb_tuning){1, .parameters = tuning->parameters, .reproducible = tuning->reproducible};
    vb_status status = assign(copy, setting_of(key), value, &tuning->rules);
    if (status != VB_OK) {
        vb_tuning_release(copy);
        return vb_fail(MPI_ERR_INFO_VALUE, "info key %s: %s", key, vb_failure_text());
    }
    compute_digest(copy);
    *amended = copy;
    return VB_OK;
}

void vb_tuning_release(struct vb_tuning *tuning)
{
    if (!tuning || --tuning->references > 0)
        return;
    free(tuning->rules.list);
    free(tuning);
}
