/* Hands out markers from registered pages. */
#include "verbs/marker.h"

#include <stdlib.h>

static struct vb_marker_page *pages;

vb_status vb_markers_reserve(void)
{
    if (pages && pages->used < vb_region_size(&pages->region))
        return VB_OK;
    struct vb_marker_page *page = malloc(sizeof *page);
    if (!page)
        return vb_fail_no_memory("a connection");
    int error = vb_region_allocate(&page->region, VB_MARKER_FIRST + 1, vb_verbs.adapter_count, VB_PIN_REMOTE);
    if (error) {
        free(page);
        return vb_adapter_failure(vb_verbs.adapters, "register a page", error);
    }
    page->region.start[VB_MARKER_ONE] = 1;
    page->used = VB_MARKER_FIRST;
    page->next = pages;
    pages = page;
    return VB_OK;
}

void vb_markers_free(void)
{
    while (pages) {
        struct vb_marker_page *page = pages;

        pages = page->next;
        vb_region_free(&page->region);
        free(page);
    }
}

vb_status vb_marker_assign(struct vb_connection *connection)
{
    vb_status status = vb_markers_reserve();

    if (status == VB_OK) {
        connection->marker_page = pages;
        connection->marker = (_Atomic uint8_t *)pages->region.start + pages->used++;
    }
    return status;
}
