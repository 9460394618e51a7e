/* Measures the distance to a peer, and copies for a far one. */
#include "shm/distance.h"

#include <string.h>
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "base/clock.h"

enum {
    FAR_NANOSECONDS = 65, /* between a fetch from a shared cache and one from another die */
    VOTES_MAX = 3,        /* so that one disturbed sample changes nothing */
};

void vb_shm_sound(struct vb_shm_endpoint *endpoint)
{
    uint32_t known = endpoint->freed.slot;
    uint64_t start = vb_nanoseconds();
    endpoint->freed = atomic_load_explicit(&endpoint->rings.out.ring->freed, memory_order_acquire);
    uint64_t loaded = vb_nanoseconds();

    if (endpoint->freed.slot == known)
        return; /* the line came from our own cache */
    uint64_t clock_cost = vb_nanoseconds() - loaded;
    int vote = loaded - start > clock_cost + FAR_NANOSECONDS ? 1 : -1;
    if (endpoint->farness * vote < VOTES_MAX)
        endpoint->farness += vote;
}

#if defined(__x86_64__)
void vb_shm_copy_streaming(void *to, const void *from, size_t length)
{
    __m128i *target = to;
    const __m128i *source = from;
    size_t whole = length / VB_CACHE_LINE * VB_CACHE_LINE;

    for (size_t i = 0; i < whole / sizeof *target; i += 4) {
        __m128i a = _mm_loadu_si128(source + i), b = _mm_loadu_si128(source + i + 1);
        __m128i c = _mm_loadu_si128(source + i + 2), d = _mm_loadu_si128(source + i + 3);
        _mm_stream_si128(target + i, a);
        _mm_stream_si128(target + i + 1, b);
        _mm_stream_si128(target + i + 2, c);
        _mm_stream_si128(target + i + 3, d);
    }
    memcpy((char *)to + whole, (const char *)from + whole, length - whole);
    _mm_sfence(); /* a release store alone does not order streaming stores */
}
#else
void vb_shm_copy_streaming(void *to, const void *from, size_t length)
{
    memcpy(to, from, length);
}
#endif
