// SPDX-License-Identifier: GPL-2.0-or-later
/* The samples that a profile specification selects from sessions, archives or a fleet. */
#pragma once

#include "libcli/report_options.h"
#include "optop/samples/source.h"

/**
 * @options must outlive *@ret, which is set even after a failure. The first load fails as opreport
 * does if there are no samples.
 */
int stored_source_open(struct op_report_options *options, const op_strings *words,
		       struct op_error *err, struct source **ret);
