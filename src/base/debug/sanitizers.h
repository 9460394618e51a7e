/* The functions of the sanitizers' run-time libraries that we call. Each is NULL unless the program was built
 * with that sanitizer, so the library itself need not be. */
#pragma once

#include <stddef.h>

#define VB_IF_LOADED(symbol) __asm__(#symbol) __attribute__((weak, visibility("default")))

void *vb_asan_first_poisoned(void *start, size_t length) VB_IF_LOADED(__asan_region_is_poisoned);
void vb_asan_report_read(void *address, size_t length) VB_IF_LOADED(__asan_report_load_n);
void vb_asan_report_write(void *address, size_t length) VB_IF_LOADED(__asan_report_store_n);

/* The first two are for what the calling thread allocates. */
void vb_lsan_disable(void) VB_IF_LOADED(__lsan_disable);
void vb_lsan_enable(void) VB_IF_LOADED(__lsan_enable);
void vb_lsan_ignore(const volatile void *address) VB_IF_LOADED(__lsan_ignore_object);

int vb_sanitizer_install_hooks(void (*on_allocation)(const volatile void *address, size_t size),
                               void (*on_release)(const volatile void *address))
    VB_IF_LOADED(__sanitizer_install_malloc_and_free_hooks);
