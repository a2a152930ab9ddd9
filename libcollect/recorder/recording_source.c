// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/recording_source.h"

#include <sys/resource.h>

#include "libcollect/kernel/kernel_scan.h"
#include "libcollect/recorder/backend.h"
#include "libcollect/unwind/unwind.h"
#include "libimage/binary.h"
#include "libmachine/privileges.h"
#include "libutil/cleanup.h"

static int check_vmlinux(const char *path, struct op_error *err)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	struct op_id running;

	if (op_binary_open(path, err, &binary) < 0)
		return op_hint(
			err, -EINVAL,
			"Give the uncompressed kernel, or none: kallsyms has the names too.");
	const struct op_id *found = &op_binary_image(binary)->id;

	if (!op_kernel_build_id(&running) || op_id_same_build(&running, found))
		return 0;
	return op_hint(err,
		       op_fail(err, EINVAL,
			       "%s is not the running kernel (build-id %.8s, found %.8s)", path,
			       op_id_text(&running).text, op_id_text(found).text),
		       "Give the right vmlinux, or none: kallsyms has the names too.");
}

/*
 * Raise the limit on descriptors, since every mapped file is held open. The profiled command was
 * forked before this, so it keeps its original limit.
 */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static void explain_frame_pointers_on_arm(const struct op_recorder_options *options)
{
	if (options->unwind == OP_UNWIND_FP)
		op_notify(
			&options->notices, "Leave out --unwind=fp for any other code.",
			"on 32-bit ARM, frame pointers give true callers only in code built with -marm -mapcs-frame");
	else if (!op_can_unwind())
		op_notify(
			&options->notices,
			"Use a build with libdw, or --unwind=fp for code built with -marm -mapcs-frame.",
			"programs' callers are left out: this build has no unwinder");
}

static void mention_unused_precision(const struct op_recorder_options *options)
{
	for (size_t i = 0; i < options->event_count; i++) {
		if (op_event_is_hardware(&options->events[i]))
			return;
	}
	op_notify(&options->notices, NULL,
		  "--precise has no effect on %s: it is for hardware events",
		  options->events[0].name);
}

int op_recording_source_open(const struct op_recorder_options *options,
			     struct op_event_spec *events, struct op_error *err,
			     struct op_source **ret)
{
	if (options->vmlinux)
		OP_TRY(check_vmlinux(options->vmlinux, err));
	if (!options->event_count || options->event_count > OP_MAX_EVENTS)
		return op_fail(err, EINVAL, "from 1 to %d events can be sampled at once, not %zu",
			       OP_MAX_EVENTS, options->event_count);
	for (size_t i = 0; i < options->event_count; i++) {
		const struct op_event_spec *event = &options->events[i];
		const uint64_t period = op_event_spec_period(event, options->frequency);
		const uint64_t least = op_event_min_count(event, options->stack_depth > 0);

		OP_TRY(op_event_check_count(event, options->stack_depth > 0, err));
		events[i] = *event;
		events[i].count = OP_MAX(period, least);
		events[i].rate = op_event_expected_rate(&events[i]);
	}
	allow_many_files();
	OP_TRY(op_backend_open(options, events, err, ret));
	if (options->events[0].kernel && !events[0].kernel)
		op_notify(&options->notices, op_advice_for(OP_REACH_KERNEL).text,
			  "time in the kernel is left out: kernel.perf_event_paranoid forbids it");
	for (size_t i = 0; i < options->event_count; i++) {
		if (events[i].off_cpu && !events[i].kernel)
			op_notify(
				&options->notices, op_advice_for(OP_REACH_KERNEL).text,
				"OFF_CPU gives how long threads wait, but no stacks: the kernel may not be sampled");
	}
	if (options->precision > OP_PRECISE_0)
		mention_unused_precision(options);
	if (options->stack_depth && op_kernel_invents_callers())
		explain_frame_pointers_on_arm(options);
	if (options->scope == OP_SCOPE_SYSTEM)
		op_notify_missing_privileges(&options->notices);
	return 0;
}
