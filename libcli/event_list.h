// SPDX-License-Identifier: GPL-2.0-or-later
/* The list of events, as ophelp and opcontrol print it. */
#pragma once

#include "libmachine/event.h"

/** Print the list on stdout, and on stderr why this machine lacks hardware events, if it does. */
int op_print_events(enum op_event_choice which, struct op_error *err);
