// SPDX-License-Identifier: GPL-2.0-or-later
/* Turning ClickHouse's refusal of a request into an error, which never shows the user's name. */
#pragma once

#include "libutil/error.h"

/**
 * Fail for the HTTP @status and the body @text that @url answered with. Returns -EAGAIN if a retry
 * may cure it.
 */
int op_fleet_fail_refusal(const char *url, long status, const char *text, struct op_error *err);
