/* The library's collective algorithms, as verbena-info lists them. */
#pragma once

#include <stdbool.h>

struct algorithm {
    char collective[32], name[48];
    bool has_radix, has_segment;
};

struct algorithms {
    struct algorithm *items; /* for free() */
    int count;
};

/* Every rank calls. Ends the job if the library is not Verbena. */
struct algorithms algorithms_load(void);

int algorithms_count_for(const struct algorithms *algorithms, const char *collective);
