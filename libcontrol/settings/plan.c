// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/plan.h"

#include "libcollect/unwind/unwind.h"
#include "libcontrol/safe_path.h"
#include "libcontrol/settings/types.h"
#include "libutil/cleanup.h"

/**
 * Decide who may read the session. A system-wide profile shows what every user ran, so it is
 * restricted to whoever asked for it.
 */
static int plan_access(struct op_store_access *access, const char *group, enum op_scope scope,
		       struct op_error *err)
{
	access->restricted = scope == OP_SCOPE_SYSTEM || group;
	access->group = access->restricted ? op_sudo_id("SUDO_GID") : (gid_t)-1;
	return group ? op_find_group(group, err, &access->group) : 0;
}

static int plan_events(struct op_plan *plan, const op_strings *specs, struct op_error *err)
{
	for (size_t i = 0; i < specs->len; i++)
		OP_TRY(op_event_parse(specs->items[i], err, &plan->events[i]));
	plan->default_event = !specs->len;
	if (plan->default_event)
		plan->events[0] = op_event_default(plan->options.stack_depth > 0);
	plan->options.events = plan->events;
	plan->options.event_count = OP_MAX(specs->len, 1);
	return 0;
}

/** Resolve the links in @images, since the kernel reports a mapping by its real path. */
static int plan_images(struct op_plan *plan, const op_strings *images, struct op_error *err)
{
	if (!images->len)
		return 0;
	const char **paths = op_arena_alloc(&plan->arena, images->len, sizeof(*paths));

	if (!paths)
		return op_fail_memory(err);
	for (size_t i = 0; i < images->len; i++) {
		OP_AUTO_FREE char *real = realpath(images->items[i], NULL);

		paths[i] = real ? op_arena_strdup(&plan->arena, real) : images->items[i];
		if (!paths[i])
			return op_fail_memory(err);
	}
	plan->options.image_filter = paths;
	plan->options.image_filter_count = images->len;
	return 0;
}

/**
 * Size the rings. OProfile has a shared buffer behind the per-CPU ones; here that buffer's size is
 * divided among the CPUs' rings.
 */
static void plan_rings(struct op_recorder_options *options, const struct op_settings *settings)
{
	long online = sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t cpus = online > 0 ? (uint64_t)online : 1;

	options->ring_samples = settings->cpu_buffer_size ?
					settings->cpu_buffer_size :
					(settings->buffer_size + cpus - 1) / cpus;
	options->ring_headroom =
		settings->buffer_size ?
			options->ring_samples * settings->buffer_watershed / settings->buffer_size :
			settings->buffer_watershed;
}

/** By default, a system-wide recording reads no process's memory unless it copies stacks. */
static void plan_runtimes(struct op_recorder_options *options, uint64_t wanted)
{
	options->runtimes_were_named = wanted && wanted != OP_RUNTIMES_AUTO;
	if (options->runtimes_were_named || options->scope != OP_SCOPE_SYSTEM ||
	    op_wants_unwinding(options))
		options->runtimes = (unsigned int)wanted;
}

int op_plan_init(struct op_plan *plan, const struct op_settings *settings, enum op_scope scope,
		 struct op_error *err)
{
	plan->options = (struct op_recorder_options){
		.session_dir = settings->session_dir,
		.backend = (enum op_backend)settings->backend.index,
		.scope = scope,
		.cgroups = settings->cgroups.items,
		.cgroup_count = settings->cgroups.len,
		.frequency = (unsigned int)settings->frequency,
		.precision = (enum op_precision)settings->precision.index,
		.stack_depth = (unsigned int)settings->stack_depth,
		.unwind = (enum op_unwind)settings->unwind.index,
		.stack_copy = (uint32_t)settings->stack_copy,
		.separate = (unsigned int)settings->separate,
		.include_idle = settings->include_idle,
		.vmlinux = settings->vmlinux,
		.kernel_start = settings->kernel_range.start,
		.kernel_end = settings->kernel_range.end,
		.max_memory = settings->max_memory,
		.flush_interval = (unsigned int)settings->flush_interval,
	};
	plan_rings(&plan->options, settings);
	plan_runtimes(&plan->options, settings->runtimes);
	OP_TRY(plan_access(&plan->options.access, settings->group, scope, err));
	OP_TRY(plan_events(plan, &settings->events, err));
	return plan_images(plan, &settings->images, err);
}

void op_plan_deinit(struct op_plan *plan)
{
	if (plan->options.access_finder)
		plan->options.access_finder->destroy(plan->options.access_finder);
	op_arena_deinit(&plan->arena);
}
