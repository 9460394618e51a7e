/* Holds the listener for events. */
#include "base/events.h"

void (*vb_event_listener)(enum vb_event event, int first, int second);
