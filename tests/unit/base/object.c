/* Handles: valid exactly while the user holds them. */
#include <criterion/criterion.h>

#include "base/object.h"

static int destroyed;

static void destroy(VB_UNUSED struct vb_object *object)
{
    destroyed++;
}

static const struct vb_class thing = {VB_KIND_WIN, "thing", 64, destroy};

static void free_handle(struct vb_object *object)
{
    vb_object_withdraw(object);
    vb_object_release(object);
}

Test(object, a_freed_handle_is_stale_while_the_object_lives_and_after_its_slot_is_reused)
{
    struct vb_object *object = vb_object_new(&thing);
    uint32_t handle = vb_object_publish(object);

    cr_assert_eq(vb_object_find(VB_KIND_WIN, handle), object);
    vb_object_retain(object);
    free_handle(object);
    cr_assert(!destroyed && !vb_object_find(VB_KIND_WIN, handle));
    vb_object_release(object);
    cr_assert_eq(destroyed, 1);
    cr_assert_eq(vb_object_new(&thing), object);
    cr_assert_neq(vb_object_publish(object), handle);
    cr_assert_null(vb_object_find(VB_KIND_WIN, handle));
}

Test(object, other_kinds_and_garbage_name_nothing)
{
    static const struct vb_class other = {VB_KIND_FILE, "other", 32, NULL};
    uint32_t handle = vb_object_publish(vb_object_new(&thing));

    vb_object_publish(vb_object_new(&other));
    cr_assert_null(vb_object_find(VB_KIND_FILE, handle));
    cr_assert_null(vb_object_find(VB_KIND_WIN, 0));
    cr_assert_null(vb_object_find(VB_KIND_WIN, UINT32_MAX));
    cr_assert_null(vb_object_find(VB_KIND_WIN, handle + 100000));
}

Test(object, a_predefined_handle_survives_being_freed)
{
    static struct vb_object object;

    vb_object_predefine(&object, VB_KIND_WIN, 0x111);
    free_handle(&object);
    cr_assert_eq(vb_object_find(VB_KIND_WIN, 0x111), &object);
}
