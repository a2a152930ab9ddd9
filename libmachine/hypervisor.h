// SPDX-License-Identifier: GPL-2.0-or-later
/* Detects the hypervisor that this machine runs under. */
#pragma once

#include "libutil/text.h"

/** Return the hypervisor's name, such as "KVM", or "" on bare metal. */
struct op_short_text op_hypervisor(void);
