// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's tracepoints, which tracefs lists and numbers. */
#pragma once

#include "libmachine/event.h"
#include "libutil/text.h"

/**
 * Return a descriptor of tracefs's top directory. If it is not mounted, root gets a mount that no
 * other process sees, and that ends when the descriptor is closed.
 */
int op_tracefs_open(struct op_error *err);

/** Append the name of every tracepoint, as SYSTEM:NAME and sorted. They are kept in @arena. */
int op_tracepoints_list(struct op_arena *arena, struct op_error *err, op_strings *names);

/** Give the tracepoint @event its number on this kernel, and the kernel's spelling of its name. */
int op_tracepoint_find(struct op_event_spec *event, struct op_error *err);
