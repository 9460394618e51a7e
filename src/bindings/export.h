/* How functions get their public names. */
#pragma once

#define VB_EXPORT __attribute__((visibility("default")))

/* The MPI_ name is weak, so that a profiler can define its own. */
#define VB_PROFILED(name) extern VB_EXPORT __typeof__(P##name)(name) __attribute__((weak, alias("P" #name)))

#define VB_ALIAS(other, name)                                                        \
    extern VB_EXPORT __typeof__(P##name) P##other __attribute__((alias("P" #name))); \
    VB_PROFILED(other)
