/* The exchange of switches in a job that outlives its ranks. */
#pragma once

#include "coll/team.h"

/* Takes the place of vb_coll_exchange_switches. A death may leave only some ranks with the result, and their
 * plans would then differ from the others'. So `holds_at_all`, which is collective over the survivors,
 * decides whether it is used. */
vb_status vb_coll_exchange_switches_with_survivors(struct vb_team *world, bool (*holds_at_all)(bool));
