// SPDX-License-Identifier: GPL-2.0-or-later
/* The driver reports no changes. Each of its samples lists the mappings that it ran in instead. */
#pragma once

#include "libcollect/maps/maps.h"

/**
 * Bring the sample's process in line with its `mappings`, so that it can be attributed like any
 * other sample. False when memory runs out.
 */
bool op_maps_apply_sample(struct op_maps *maps, const struct op_sample *sample);
