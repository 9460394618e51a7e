/* The traits that a profile, a link layer or a break fixes. They replace the seed's draws, and the user's own
 * settings replace them. docs/internals/adapter-model.md gives the source of each value in a profile. */
#include "model.h"

static void be_connectx(void)
{
    traits.vendor = 0x02c9;
    traits.part = 4123;
    traits.max_qp = 131072;
    traits.max_depth = 32768;
    traits.max_srq_depth = 32767;
    traits.max_cqe = 4194303;
    traits.max_message = 1 << 30;
    traits.max_inline = 828;
    traits.clamps_inline = 0;
    traits.ordered = SOME_ORDERED;
    traits.atomics = IBV_ATOMIC_HCA;
    traits.thread_domains = traits.extended_qps = traits.rounds_queues = traits.pins_queues = 1;
    traits.dmabuf = 1;
    traits.speed = SPEED_HDR;
    traits.pkey = 0xffff;
}

static void be_omni_path(void)
{
    traits.vendor = 0x1175;
    traits.part = 0x24f0;
    traits.max_qp = 32768;
    traits.max_depth = 0x3fff;
    traits.max_srq_depth = 0x1ffff;
    traits.max_cqe = 0x2fffff;
    traits.max_message = 1L << 31;
    traits.max_inline = 0;
    traits.clamps_inline = 1;
    traits.ordered = NEVER_ORDERED;
    traits.atomics = IBV_ATOMIC_GLOB;
    traits.thread_domains = traits.extended_qps = traits.rounds_queues = traits.pins_queues = 0;
    traits.dmabuf = 0;
    traits.speed = SPEED_EDR;
    traits.pkey = 0x8001;
}

static void choose_profile(void)
{
    enum { NONE, CONNECTX_IB, CONNECTX_ROCE, OMNI_PATH };
    static const char *const names[] = {"none", "connectx-ib", "connectx-roce", "omni-path", NULL};
    int64_t profile = word_setting("PROFILE", names, NONE);

    if (profile == NONE)
        return;
    if (profile == OMNI_PATH)
        be_omni_path();
    else
        be_connectx();
    traits.mtu = 4096;
    traits.read_depth = 16;
    traits.last_wqe = 1;
    traits.grh = traits.pkey_index = traits.rtr_failures = 0;
    traits.arp_ms = 1000;
    traits.link = profile == CONNECTX_ROCE ? ROCE : INFINIBAND;
}

static void choose_link(void)
{
    static const char *const names[] = {"infiniband", "roce", NULL};

    traits.link = word_setting("LINK", names, traits.link);
    if (traits.link != ROCE)
        return;
    traits.grh = 1;
    traits.mtu = 1024; /* the most that an Ethernet frame of 1500 bytes holds */
    traits.pkey = 0xffff;
    traits.pkey_index = traits.routine_events = 0;
}

/* A break needs a device that has what it breaks. */
static void choose_break(void)
{
    static const char *const names[] = {"none", "order",     "inline",  "rail", "invalidation",
                                        "fork", "reconnect", "relaxed", NULL};

    traits.broken = word_setting("BREAK", names, UNBROKEN);
    if (traits.broken == BREAK_ORDER)
        traits.ordered = ALWAYS_ORDERED;
    if (traits.broken == BREAK_INLINE)
        traits.max_inline = MAX(traits.max_inline, 220);
    if (traits.broken == BREAK_RAIL)
        traits.adapters = MAX(traits.adapters, 2);
}

void fix_traits(void)
{
    choose_profile();
    choose_link();
    choose_break();
}
