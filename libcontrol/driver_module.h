// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading and unloading opsample.ko. */
#pragma once

#include <stdbool.h>

#include "libutil/error.h"

bool op_driver_is_loaded(void);

/** Load the driver with modprobe, which knows where modules are and how they are compressed. */
int op_driver_load(struct op_error *err);

/** Unload the driver. This also succeeds if the driver is not loaded. */
int op_driver_unload(struct op_error *err);
