/* Parsing settings, and the words and sizes in them. */
#include <criterion/criterion.h>

#include "base/settings.h"
#include "base/text.h"

static vb_status assign(const char *name, const char *value)
{
    return vb_setting_assign(vb_setting_find(name), value);
}

Test(settings, every_default_is_valid)
{
    for (size_t i = 0; i < vb_setting_count; i++)
        cr_assert_eq(vb_setting_assign(&vb_setting_table[i], ""), VB_OK, "%s", vb_failure_text());
}

Test(settings, case_and_spaces_are_ignored)
{
    cr_assert_eq(assign("verbena_transports", " TCP , Shm,"), VB_OK);
    cr_assert_eq(vb_settings.transports, VB_ALLOW_SHM | VB_ALLOW_TCP);
    cr_assert_eq(assign("VERBENA_PROGRESS_THREAD", "On\r"), VB_OK);
    cr_assert(vb_settings.progress_thread);
}

Test(settings, a_refused_value_names_the_nearest_and_changes_nothing)
{
    cr_assert_eq(assign("VERBENA_TRANSPORTS", "tcp"), VB_OK);
    cr_assert_eq(assign("VERBENA_TRANSPORTS", "shm,vrebs"), VB_ERR_ARGUMENT);
    cr_assert_str_eq(vb_failure_text(),
                     "VERBENA_TRANSPORTS: \"vrebs\" is not one of shm,verbs,tcp. Did you mean \"verbs\"?");
    cr_assert_eq(vb_settings.transports, VB_ALLOW_TCP);
    cr_assert_str_eq(vb_setting_text(vb_setting_find("VERBENA_TRANSPORTS")), "tcp");
}

Test(settings, numbers_keep_to_their_range)
{
    cr_assert_eq(assign("VERBENA_SHM_RINGS", "010"), VB_OK);
    cr_assert_eq(vb_settings.shm_rings, 10);
    cr_assert_eq(assign("VERBENA_SHM_RINGS", "257"), VB_ERR_ARGUMENT);
    cr_assert_eq(assign("VERBENA_SHM_RINGS", "-1"), VB_ERR_ARGUMENT);
    cr_assert_eq(assign("VERBENA_SHM_RINGS", "3 rings"), VB_ERR_ARGUMENT);
}

Test(text, sizes)
{
    static const struct {
        const char *text;
        size_t value;
    } good[] = {{"0", 0},          {"12b", 12},  {"8K", 8192},           {"8 kB", 8192},
                {"3MiB", 3 << 20}, {"0x10", 16}, {"2T", (size_t)2 << 40}};
    static const char *const bad[] = {"",    "K",   "-1",           "1.5M",
                                      "8KK", "8iB", "99999999999T", "99999999999999999999"};
    size_t value;

    for (size_t i = 0; i < vb_length_of(good); i++)
        cr_assert(vb_text_to_size(vb_text_of(good[i].text), &value) && value == good[i].value, "%s",
                  good[i].text);
    for (size_t i = 0; i < vb_length_of(bad); i++)
        cr_assert_not(vb_text_to_size(vb_text_of(bad[i]), &value), "%s", bad[i]);
}
