/* How functions and variables get their public names. */
#pragma once

#include "base/compiler.h"

#define VB_EXPORT __attribute__((visibility("default")))

/* The MPI_ name is weak, so that a profiler can define its own. */
#define VB_PROFILED(name) extern VB_EXPORT __typeof__(P##name)(name) __attribute__((weak, alias("P" #name)))

#define VB_ALIAS(other, name)                                                        \
    extern VB_EXPORT __typeof__(P##name) P##other __attribute__((alias("P" #name))); \
    VB_PROFILED(other)

/* The head of a function that no header declares, under both of its names. */
#define VB_DEFINE(name, ...)            \
    VB_EXPORT int P##name(__VA_ARGS__); \
    VB_PROFILED(name);                  \
    int P##name(__VA_ARGS__)

/* Another name for a function of this file, which a profiler may define for itself. */
#define VB_NAME(name, function) \
    extern VB_EXPORT __typeof__(function)(name) __attribute__((weak, alias(#function)))

/* For a variable that Fortran programs have as a common symbol. GNU ld takes a library's symbol in .bss for
 * one more such, and gives each shared object its own copy, whereas they all refer to a definition in .data.
 */
#define VB_IN_DATA __attribute__((section(".data")))

/* For a common block. The linker warns if a program's copy is aligned more strictly than the library's. */
#define VB_COMMON_BLOCK VB_IN_DATA __attribute__((aligned(VB_CACHE_LINE)))
