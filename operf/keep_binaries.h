// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps copies of the sampled programs and libraries in the session directory, where reports find
 * them after the originals have been rebuilt.
 */
#pragma once

#include "libcollect/options.h"
#include "libcontrol/control_lock.h"

/** The most that the copies in one session directory may take. */
#define KEPT_BINARIES_LIMIT (UINT64_C(256) << 20)

/**
 * Copy the files of the current session, those with the most samples first. The copies that have
 * gone unused for longest make room. What cannot be found or does not fit gets a notice.
 */
int keep_binaries(const struct op_session_lock *lock, const struct op_recorder_options *options,
		  struct op_error *err);
