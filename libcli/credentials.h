// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Hides passwords in messages: a mistyped command line is quoted back to the user, and may hold a
 * URL.
 */
#pragma once

#include "libutil/buffer.h"

/** Append @text, with `***` for each URL's user and password, and any query but ?database=NAME. */
void op_hide_credentials(struct op_buffer *out, const char *text);
