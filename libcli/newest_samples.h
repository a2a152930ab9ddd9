// SPDX-License-Identifier: GPL-2.0-or-later
/* Bringing a session that is being recorded up to date, before a report reads it. */
#pragma once

#include "libformat/spec/spec.h"

/**
 * If @spec reads the current session of @session_dir beyond its last flush, ask the daemon or operf
 * that records there to write its samples. A failure is only a notice, since the report can go on.
 * Returns whether a request was due.
 */
bool op_ask_for_newest_samples(const struct op_spec *spec, const char *session_dir,
			       const struct op_notices *notices);
