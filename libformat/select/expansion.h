// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Refuses inputs that would take far more memory or time than their size suggests. limits.h bounds
 * each chunk, and this bounds their sum. docs/limits.md states the rule.
 */
#pragma once

#include "libformat/input.h"

/**
 * Fail with EFBIG, naming the worst of @inputs, if together they expand past the limit.
 * $OPSAMPLE_MAX_EXPANSION sets that. An input is weighed only once, and an ordinary one without
 * being read.
 */
int op_check_expansion(struct op_input *const *inputs, size_t count, struct op_error *err);

/**
 * A session's commits are applied before it is an input. Fail in the same way if @unpacked bytes of
 * them are too many for the journal @name, which has @stored bytes.
 */
int op_check_commit_expansion(const char *name, uint64_t stored, uint64_t unpacked,
			      struct op_error *err);
