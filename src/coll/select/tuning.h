/* A tuning holds the user's choices for the collectives, from the settings, a communicator's hints and a
 * tuning file. */
#pragma once

#include "coll/select/catalogue.h"

enum vb_rule_source { VB_FROM_SETTING, VB_FROM_HINT, VB_FROM_FILE };

struct vb_rule {
    enum vb_collective collective;
    struct vb_size_range bytes, ranks, nodes;
    const struct vb_algorithm *algorithm; /* NULL leaves the choice to the cost model */
    int radix;                            /* 0 leaves it to the cost model */
    size_t segment_size;                  /* likewise */
    enum vb_rule_source source;
    int line;
};

/* The first rule that matches a call applies. */
struct vb_rules {
    struct vb_rule *list;
    size_t count;
};

struct vb_tuning {
    unsigned references;
    uint64_t digest; /* equal for tunings that choose alike */
    struct vb_rules rules;
    struct vb_algorithm_parameters parameters; /* 0 where the model decides */
    bool reproducible;
};

/* The tuning of every team that has no hints, and the tuning file's rules, which are tried after those of any
 * tuning. */
extern VB_HIDDEN struct vb_tuning vb_job_tuning;
extern VB_HIDDEN struct vb_rules vb_file_rules;

/* Reads both from the settings, and sets the cost model's constants. */
vb_status vb_tuning_load(void);
void vb_tuning_unload(void);

bool vb_tuning_is_key(const char *key);

/* A copy of `tuning` in which one key, such as verbena_coll_radix, has a new value. */
vb_status vb_tuning_amend(const struct vb_tuning *tuning, const char *key, const char *value,
                          struct vb_tuning **amended);
void vb_tuning_release(struct vb_tuning *tuning);

/* rules.c */

/* Adds the rules in a value such as "binomial:0-8K,chain:8K-". */
vb_status vb_rules_parse_value(struct vb_rules *rules, enum vb_collective collective, struct vb_text value,
                               enum vb_rule_source source);

/* Adds the rules of a tuning file, and stores its constants in `costs`, which starts zeroed. A failure names
 * the line. */
vb_status vb_rules_parse_file(struct vb_rules *rules, struct vb_cost_constants *costs, const char *contents,
                              size_t length);
vb_status vb_rules_read_file(struct vb_rules *rules, struct vb_cost_constants *costs, const char *path);

vb_status vb_parse_radix(struct vb_text text, int *radix);
vb_status vb_parse_segment(struct vb_text text, size_t *segment_size);

void vb_rules_add(struct vb_rules *rules, const struct vb_rule *rule);
const struct vb_rule *vb_rules_match(const struct vb_rules *rules, const struct vb_coll_arguments *arguments,
                                     const struct vb_rank_map *rank_map);

/* Narrows `sizes`, which holds the call's size, until each rule matches all of them or none. */
void vb_rules_narrow(const struct vb_rules *rules, const struct vb_coll_arguments *arguments,
                     struct vb_size_range *sizes);
