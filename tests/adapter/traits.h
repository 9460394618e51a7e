/* How the modelled HCA behaves, as the seed and the environment choose; its random numbers; what it counts;
 * and how it reports a misuse. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* X(field, NAME, whether it differs between hosts, the values that a seed draws from). A draw depends on
 * the row's position, so new rows go last. */
#define TRAITS(X)                                                   \
    X(adapters, "ADAPTERS", false, 1, 1, 2)                         \
    X(ordered, "ORDERED", false, 0, 1, 2)                           \
    X(max_inline, "INLINE", false, 0, 60, 220, 280)                 \
    X(max_message, "MAX_MESSAGE", false, 1 << 30, 1 << 30, 1 << 18) \
    X(max_depth, "MAX_DEPTH", false, 32768, 32768, 1024)            \
    X(atomics, "ATOMICS", false, 1, 1, 1, 0)                        \
    X(grh, "GRH", false, 0, 0, 0, 1)                                \
    X(last_wqe, "LAST_WQE", false, 1, 1, 0)                         \
    X(fork_safe, "FORK_SAFE", false, 1, 0)                          \
    X(late, "LATE", false, 15, 35, 60)                              \
    X(drop, "DROP", false, 0, 5, 20)                                \
    X(duplicate, "DUPLICATE", false, 0, 5, 20)                      \
    X(strays, "STRAYS", false, 0, 10)                               \
    X(routine_events, "ROUTINE_EVENTS", false, 0, 1)                \
    X(mtu, "MTU", true, 1024, 2048, 4096)                           \
    X(read_depth, "READ_DEPTH", true, 1, 4, 16)                     \
    X(pkey_index, "PKEY_INDEX", true, 1, 2, 3)                      \
    X(timeout_ms, "TIMEOUT_MS", false, 1000)                        \
    X(report, "REPORT", false, 0)                                   \
    X(fault_rank, "FAULT_RANK", false, -1)                          \
    X(memlock, "MEMLOCK", false, -1)                                \
    X(enomem, "ENOMEM", false, 0)                                   \
    X(enomem_after, "ENOMEM_AFTER", false, 0)                       \
    X(fail_at, "FAIL_AT", false, -1)                                \
    X(fail_status, "FAIL_STATUS", false, IBV_WC_RETRY_EXC_ERR)      \
    X(port_down_at, "PORT_DOWN_AT", false, -1)                      \
    X(event_at, "EVENT_AT", false, -1)                              \
    X(event, "EVENT", false, IBV_EVENT_DEVICE_FATAL)                \
    X(max_qp, "MAX_QP", false, 131072)                              \
    X(taken_qps, "TAKEN_QPS", false, 0)                             \
    X(fabrics, "FABRICS", false, 1)                                 \
    X(clamps_inline, "CLAMPS_INLINE", false, 0, 0, 1)               \
    X(rtr_failures, "RTR_FAILURES", false, 0, 0, 10)                \
    X(fail_every, "FAIL_EVERY", false, 0)                           \
    X(port_down_ms, "PORT_DOWN_MS", false, 0)                       \
    X(thread_domains, "THREAD_DOMAINS", false, 1, 1, 0)             \
    X(extended_qps, "EXTENDED_QPS", false, 1, 1, 0)                 \
    X(rounds_queues, "ROUNDS_QUEUES", false, 0, 1)                  \
    X(control_us, "CONTROL_US", false, 0)                           \
    X(arp_ms, "ARP_MS", false, 10)                                  \
    X(lossless_class, "LOSSLESS_CLASS", false, 106)                 \
    X(pkey, "PKEY", false, 0x8001)                                  \
    X(max_cqe, "MAX_CQE", false, 0)                                 \
    X(max_srq_depth, "MAX_SRQ_DEPTH", false, 0)                     \
    X(dmabuf, "DMABUF", false, 1)                                   \
    X(pins_queues, "PINS_QUEUES", false, 1)                         \
    X(speed, "SPEED", false, SPEED_EDR)                             \
    X(vendor, "VENDOR", false, 0)                                   \
    X(part, "PART", false, 0)

#define COUNTS(X)             \
    X(work_requests)          \
    X(first_adapter_requests) \
    X(sends)                  \
    X(writes)                 \
    X(immediate_writes)       \
    X(reads)                  \
    X(atomics)                \
    X(datagrams)              \
    X(bytes)                  \
    X(receiver_not_ready)     \
    X(registrations)          \
    X(queue_pairs)            \
    X(pinned_bytes)           \
    X(queue_bytes)            \
    X(locked_posts)           \
    X(locked_polls)           \
    X(registered_bytes)       \
    X(registration_ns)        \
    X(control_ns)             \
    X(rnr_ns)                 \
    X(lossy_requests)

/* The values of `ordered`. */
enum { NEVER_ORDERED, ALWAYS_ORDERED, SOME_ORDERED };

/* The values of `link`. */
enum { INFINIBAND, ROCE };

/* Values of `speed`, which is active_speed. */
enum { SPEED_EDR = 32, SPEED_HDR = 64 };

/* The values of `broken`. */
enum {
    UNBROKEN,
    BREAK_ORDER,
    BREAK_INLINE,
    BREAK_RAIL,
    BREAK_INVALIDATION,
    BREAK_FORK,
    BREAK_RECONNECT,
    BREAK_RELAXED
};

extern struct traits {
#define X(field, ...) int64_t field;
    TRAITS(X)
#undef X
    int64_t seed, rank, link, broken;
} traits;

enum count {
#define X(name) COUNT_##name,
    COUNTS(X)
#undef X
        COUNT_KINDS
};

void traits_choose(void);
/* The position of ADAPTER_MODEL_NAME's value among `words`, which end with NULL. */
int64_t word_setting(const char *name, const char *const *words, int64_t otherwise);
/* profiles.c */
void fix_traits(void);

uint64_t random_below(uint64_t limit);
bool chance(int64_t percent);

void count(enum count kind, int64_t change);
uint64_t counted(enum count kind);
/* For tests, through dlsym: the present value of a count. */
__attribute__((visibility("default"))) uint64_t adapter_model_count(const char *name);

double now(void);
/* Zeroed. */
void *allocate(uint64_t bytes);

__attribute__((noreturn, format(printf, 1, 2))) void stop(const char *format, ...);
/* A rule for the user of verbs. test_model.py sees to it that some test breaks each one. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : stop(__VA_ARGS__))
/* What the model itself needs of the system. */
#define NEED REQUIRE
