// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps out of a frame of 32-bit ARM code. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libcollect/unwind/arm/layout.h"
#include "libcollect/unwind/rule.h"

/** Replace @frame, which has @rule and @layout, by its caller. */
enum op_step op_arm_step(struct op_native_frame *frame, const struct op_address_space *space,
			 const struct op_unwind_rule *rule, const struct op_arm_layout *layout);
