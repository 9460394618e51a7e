/* Attribute keys, and each owner's list of attributes, the newest first. One index for all lists finds an
 * attribute by its list and key. A callback may change the very list that it was called for, so no pointer
 * into a list is kept across one. */
#include "mpi/object/attributes.h"

#include <stdlib.h>

#include "core/runtime.h"
#include "core/worker/queue.h"
#include "mpi/bodies.h"
#include "mpi/object/errors.h"

struct keyval {
    struct vb_object object;
    enum vb_kind applies_to;
    struct vb_callback copy, delete;
    void *extra_state;
};

struct vb_attribute {
    struct vb_entry entry;             /* in `by_list_and_key` */
    struct vb_attribute *next, **link; /* `*link` points to this one */
    uint64_t list_id;                  /* the same throughout a list, and never used for another */
    struct keyval *key;                /* referenced */
    struct vb_attribute_value value;
    bool deleting; /* its delete callback is running, and may still read it */
};

static struct vb_queue by_list_and_key;

static const struct vb_class keyval_class = {VB_KIND_KEYVAL, "attribute key", sizeof(struct keyval), NULL};

static int number_of(const struct keyval *key)
{
    return (int)(key->object.handle & ~VB_HANDLE_WITHDRAWN);
}

vb_status vb_mpi_create_keyval(enum vb_kind kind, struct vb_callback copy, struct vb_callback delete,
                               int *keyval, void *extra_state)
{
    struct keyval *key = vb_object_new(&keyval_class);

    if (!key)
        return VB_ERR_NO_MEMORY;
    *key = (struct keyval){key->object, kind, copy, delete, extra_state};
    *keyval = (int)vb_object_publish(&key->object);
    return VB_OK;
}

/* A key that the user has freed still names the attributes that were set with it. */
static vb_status find_key(enum vb_kind kind, int keyval, bool even_if_freed, struct keyval **key)
{
    if (keyval == MPI_KEYVAL_INVALID)
        return vb_fail(MPI_ERR_KEYVAL, "the key is MPI_KEYVAL_INVALID");
    if ((keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE) || keyval == MPIX_FT ||
        (keyval >= MPI_WIN_BASE && keyval <= MPI_WIN_MODEL))
        return vb_fail(MPI_ERR_KEYVAL, "key %d is predefined: it can only be read, on its own kind of object",
                       keyval);
    *key = vb_object_find(VB_KIND_KEYVAL, (uint32_t)keyval);
    if (!*key && even_if_freed)
        *key = vb_object_find(VB_KIND_KEYVAL, (uint32_t)keyval | VB_HANDLE_WITHDRAWN);
    if (!*key || !(*key)->object.references || number_of(*key) != keyval)
        return vb_fail(MPI_ERR_KEYVAL, "%d is not an attribute key, or has been freed", keyval);
    if ((*key)->applies_to != kind)
        return vb_fail(MPI_ERR_KEYVAL, "key %d was made for another kind of object", keyval);
    return VB_OK;
}

/* Attributes that use the key stay until they are deleted. */
vb_status vb_mpi_free_keyval(enum vb_kind kind, int *keyval)
{
    struct keyval *key;
    vb_status status = find_key(kind, *keyval, true, &key);

    if (status)
        return status;
    if (key->object
            .user_references) { /* a delete callback that frees its key does so once for each attribute */
        vb_object_withdraw(&key->object);
        vb_object_release(&key->object);
    }
    *keyval = MPI_KEYVAL_INVALID;
    return VB_OK;
}

/* A delete callback may set its key again, so an attribute that is being deleted has a different index key.
 */
static struct vb_header index_key(uint64_t list_id, const struct keyval *key, bool deleting)
{
    return (struct vb_header){list_id, (uintptr_t)key + deleting};
}

static struct vb_attribute *find(const struct vb_attribute *list, const struct keyval *key, bool deleting)
{
    return list ? (struct vb_attribute *)vb_queue_find(&by_list_and_key,
                                                       index_key(list->list_id, key, deleting))
                : NULL;
}

static void enter_in_index(struct vb_attribute *attribute)
{
    vb_queue_append(&by_list_and_key, &attribute->entry,
                    index_key(attribute->list_id, attribute->key, attribute->deleting));
}

static void set_deleting(struct vb_attribute *attribute, bool deleting)
{
    vb_queue_remove(&by_list_and_key, &attribute->entry);
    attribute->deleting = deleting;
    enter_in_index(attribute);
}

static struct vb_attribute *new_attribute(struct keyval *key, struct vb_attribute_value value)
{
    struct vb_attribute *attribute = malloc(sizeof *attribute);

    if (attribute) {
        *attribute = (struct vb_attribute){.key = key, .value = value};
        vb_object_retain(&key->object);
    }
    return attribute;
}

static void push(struct vb_attribute **list, struct vb_attribute *attribute)
{
    attribute->next = *list;
    attribute->link = list;
    if (*list)
        (*list)->link = &attribute->next;
    *list = attribute;
}

static struct vb_attribute *pop(struct vb_attribute **list)
{
    struct vb_attribute *first = *list;

    *list = first->next; /* NOLINT(clang-analyzer-core.NullDereference): the list is not empty */
    if (*list)
        (*list)->link = list;
    return first;
}

static void add(struct vb_attribute **list, struct vb_attribute *attribute)
{
    static uint64_t lists_created;

    attribute->list_id = *list ? (*list)->list_id : ++lists_created;
    push(list, attribute);
    enter_in_index(attribute);
}

static void free_attribute(struct vb_attribute *attribute)
{
    vb_object_release(&attribute->key->object);
    free(attribute);
}

/* Runs the delete callback. The attribute stays if that fails, unless `regardless`. */
static vb_status erase(struct vb_object *owner, struct vb_attribute *attribute, bool regardless)
{
    const struct keyval *key = attribute->key;

    if (key->delete.function) {
        int keyval = number_of(key);
        set_deleting(attribute, true);
        const char *call = vb_drop_lock();
        vb_status code = key->delete.language->delete_attribute(key->delete.function, owner, keyval,
                                                                &attribute->value, key->extra_state);
        vb_enter(call);
        set_deleting(attribute, false);
        if (code && !regardless)
            return vb_callback_outcome(code, "attribute's delete");
    }
    vb_queue_remove(&by_list_and_key, &attribute->entry);
    free_attribute(pop(attribute->link));
    return VB_OK;
}

vb_status vb_attribute_set(struct vb_object *owner, struct vb_attribute **list, int keyval,
                           struct vb_attribute_value value)
{
    struct keyval *key;
    vb_status status = find_key(owner->kind, keyval, false, &key);

    if (status)
        return status;
    struct vb_attribute *fresh = new_attribute(key, value), *former;
    if (!fresh)
        return vb_fail_no_memory("an attribute");
    while (!status && (former = find(*list, key, false)))
        status = erase(owner, former, false);
    if (status)
        free_attribute(fresh);
    else
        add(list, fresh);
    return status;
}

vb_status vb_attribute_get(const struct vb_object *owner, const struct vb_attribute *list, int keyval,
                           const struct vb_attribute_value **value, int *flag)
{
    struct keyval *key;
    vb_status status = find_key(owner->kind, keyval, true, &key);

    if (status)
        return status;
    const struct vb_attribute *found = find(list, key, false);
    if (!found)
        found = find(list, key, true);
    *flag = found != NULL;
    if (found)
        *value = &found->value;
    return VB_OK;
}

vb_status vb_attribute_delete(struct vb_object *owner, struct vb_attribute **list, int keyval)
{
    struct keyval *key;
    vb_status status = find_key(owner->kind, keyval, true, &key);

    if (status)
        return status;
    struct vb_attribute *found = find(*list, key, false);
    return found ? erase(owner, found, false) : VB_OK;
}

/* Turns a snapshot of an attribute into the duplicate's. */
static vb_status copy_one(struct vb_object *original, struct vb_attribute *copy, bool *keep)
{
    const struct keyval *key = copy->key;

    *keep = key->copy.function == VB_DUPLICATE_FUNCTION;
    if (*keep)
        return VB_OK;
    struct vb_attribute_value value = copy->value;
    int keyval = number_of(key);
    const char *call = vb_drop_lock();
    vb_status code = key->copy.language->copy_attribute(key->copy.function, original, keyval,
                                                        key->extra_state, &value, &copy->value, keep);
    vb_enter(call);
    return vb_callback_outcome(code, "attribute's copy");
}

vb_status vb_attributes_copy(struct vb_object *original, const struct vb_attribute *list,
                             struct vb_attribute **copies)
{
    struct vb_attribute *snapshot = NULL; /* the oldest first */
    vb_status status = VB_OK;

    for (const struct vb_attribute *each = list; each && !status; each = each->next) {
        if (!each->key->copy.function || each->deleting)
            continue;
        struct vb_attribute *copy = new_attribute(each->key, each->value);
        if (copy)
            push(&snapshot, copy);
        else
            status = vb_fail_no_memory("an attribute");
    }
    while (snapshot) {
        struct vb_attribute *copy = pop(&snapshot);
        bool keep = false;
        if (!status)
            status = copy_one(original, copy, &keep);
        if (!status && keep)
            add(copies, copy);
        else
            free_attribute(copy);
    }
    return status;
}

vb_status vb_attributes_clear(struct vb_object *owner, struct vb_attribute **list)
{
    vb_status status = VB_OK;

    while (*list && !status)
        status = (*list)->deleting
                     ? vb_fail(MPI_ERR_OTHER, "an attribute's delete callback freed its own object")
                     : erase(owner, *list, false);
    return status;
}

void vb_attributes_discard(struct vb_object *owner, struct vb_attribute **list)
{
    vb_object_publish(owner);
    while (*list)
        erase(owner, *list, true);
    vb_object_withdraw(owner);
}
