// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "libutil/text.h"

/** What this virtual machine runs on, such as "KVM"; "" on bare metal. */
struct op_short_text op_hypervisor(void);
