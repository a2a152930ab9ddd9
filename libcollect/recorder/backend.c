// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/backend.h"

#include <stdio.h>

#include "libcollect/driver/driver_source.h"
#include "libcollect/perf/perf_source.h"
#include "libcollect/unwind/unwind.h"

static int chosen(struct op_source *source, const char *reason)
{
	snprintf(source->reason, sizeof(source->reason), "%.*s", (int)sizeof(source->reason) - 1,
		 reason);
	return 0;
}

int op_backend_open(const struct op_recorder_options *options, struct op_event_spec *events,
		    struct op_error *err, struct op_source **ret)
{
	struct op_error refusal;

	if (options->stack_depth && options->unwind == OP_UNWIND_CFI && !op_can_unwind())
		return op_hint(err, op_fail(err, EOPNOTSUPP, "this build cannot do --unwind=cfi"),
			       "It needs libdw, and x86, ARM or riscv64. Use --unwind=fp.");
	/*
	 * Only perf_event can unwind. Complete stacks matter more than the driver's advantage,
	 * which is that it leaves idle CPUs alone.
	 */
	if (options->backend == OP_BACKEND_AUTO && op_wants_unwinding(options) &&
	    op_perf_source_create(options, events, err, ret) == 0)
		return chosen(*ret, "only it can unwind without frame pointers");
	if (options->backend == OP_BACKEND_AUTO && options->runtimes_were_named &&
	    op_perf_source_create(options, events, err, ret) == 0)
		return chosen(*ret, "only it can show a runtime's functions");
	if (options->backend == OP_BACKEND_PERF) {
		OP_TRY(op_perf_source_create(options, events, err, ret));
		return chosen(*ret, "it was asked for");
	}

	int result = op_driver_source_create(options, events, &refusal, ret);

	if (result == 0)
		return chosen(*ret, options->backend == OP_BACKEND_AUTO ? "it is loaded" :
									  "it was asked for");
	if (options->backend == OP_BACKEND_DRIVER)
		return op_hint(
			err,
			op_fail(err, -result, "cannot use --backend=driver: %s", refusal.message),
			"%s", refusal.hint[0] ? refusal.hint : "Use --backend=auto.");
	OP_TRY(op_perf_source_create(options, events, err, ret));
	return chosen(*ret, refusal.message);
}
