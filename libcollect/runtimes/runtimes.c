// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/runtimes.h"

#include "libcollect/runtimes/builds.h"
#include "libcollect/runtimes/process_memory.h"
#include "libutil/dict.h"
#include "libutil/text.h"

/* A process that is left native gets its notice at this sample, so a short script gets none. */
enum { NOTICED_SAMPLE = 100, MAX_NOTICES = 16 };

struct op_attached_runtime {
	struct op_runtime_process shared;
	struct op_runtimes *runtimes;
	struct op_runtime_build *build;
	struct op_process_memory memory;
	bool was_attached; /* the runtime's `attach` has succeeded */
	/* Once it is left native: the negative errno, the notice to post, and its samples since. */
	int refusal;
	char *message, *hint;
	uint64_t native_samples;
};

struct op_runtimes {
	struct op_runtime_context contexts[OP_RUNTIME_COUNT]; /* by id; zero unless it is wanted */
	struct op_image_path *images[OP_RUNTIME_COUNT]; /* held for as long as `maps` lives */
	bool awaits_samples;
	struct op_maps *maps;
	struct op_helpers *helpers;
	struct op_runtime_builds builds;
	struct op_intmap attached; /* by pid; each belongs to its op_process */
	struct op_dict notices; /* the messages that were posted */
	struct op_frame_names names;
	uint64_t urgent_samples;
	struct op_mixed_stack *mixed; /* made for the first process that needs it */
};

static struct op_attached_runtime *attached_of(struct op_runtime_process *process)
{
	return OP_CONTAINER_OF(process, struct op_attached_runtime, shared);
}

struct op_runtimes *op_runtimes_create(const struct op_runtimes_options *options,
				       uint32_t stack_depth, struct op_maps *maps,
				       struct op_helpers *helpers)
{
	struct op_runtimes *runtimes = calloc(1, sizeof(*runtimes));

	if (!runtimes)
		return NULL;
	runtimes->awaits_samples = options->awaits_samples;
	runtimes->maps = maps;
	runtimes->helpers = helpers;
	for (const struct op_runtime *const *known = options->known; known && *known; known++) {
		if (options->wanted & 1U << (*known)->id)
			runtimes->contexts[(*known)->id] =
				(struct op_runtime_context){ .runtime = *known,
							     .source = options->source,
							     .notices = options->notices,
							     .stack_depth = stack_depth };
	}
	return runtimes;
}

void op_runtimes_destroy(struct op_runtimes *runtimes)
{
	if (!runtimes)
		return;
	op_runtime_builds_deinit(&runtimes->builds);
	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++) {
		struct op_runtime_context *context = &runtimes->contexts[id];

		if (runtimes->builds.is_started[id] && context->runtime->stop)
			context->runtime->stop(context);
	}
	op_intmap_deinit(&runtimes->attached);
	op_dict_deinit(&runtimes->notices);
	op_frame_names_deinit(&runtimes->names);
	free(runtimes->mixed);
	free(runtimes);
}

void op_runtimes_limit_memory(struct op_runtimes *runtimes, struct op_allowance *allowance)
{
	runtimes->names.allowance = allowance;
	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++)
		runtimes->contexts[id].allowance = allowance;
}

struct op_frame_names *op_runtimes_names(struct op_runtimes *runtimes)
{
	return &runtimes->names;
}

/* ---- Giving up ---- */

void op_runtime_leave_native(struct op_runtime_process *process, int result,
			     const struct op_error *err)
{
	struct op_attached_runtime *attached = attached_of(process);

	if (attached->refusal)
		return;
	attached->refusal = result < 0 ? result : -ENOTSUP;
	attached->message = strdup(err->message);
	attached->hint = err->hint[0] ? strdup(err->hint) : NULL;
}

static void post_notice(const struct op_attached_runtime *attached)
{
	const struct op_runtime_context *context = attached->shared.context;
	const struct op_runtime_words *words = &op_runtime_words[context->runtime->id];
	struct op_dict *posted = &attached->runtimes->notices;
	struct op_error advice;
	bool is_new;

	if (!attached->message || op_dict_len(posted) >= MAX_NOTICES ||
	    !op_dict_add(posted, attached->message, strlen(attached->message), &is_new) || !is_new)
		return;
	op_error_set_hint(&advice, "%s %s.",
			  attached->refusal == -EPERM ? "Run with sudo, or" : "To name them,",
			  words->other_way);
	op_notify(context->notices, attached->hint ?: advice.hint, "%s functions are not shown: %s",
		  words->title, attached->message);
}

void op_runtimes_count_left_native(const struct op_process *process, bool has_jit_names,
				   struct op_left_native *counts)
{
	struct op_attached_runtime *attached = process->runtime;

	if (!attached || !attached->refusal)
		return;
	counts += attached->shared.context->runtime->id;
	if (attached->refusal == -EPERM)
		counts->forbidden++;
	else
		counts->unsupported++;
	if (++attached->native_samples == NOTICED_SAMPLE && !has_jit_names)
		post_notice(attached);
}

bool op_runtime_read(struct op_runtime_process *process, uint64_t address, size_t len, void *ret)
{
	struct op_attached_runtime *attached = attached_of(process);

	if (attached->refusal || len > OP_RUNTIME_MAX_READ)
		return false;
	const int result = op_process_memory_read(&attached->memory, address, len, ret);
	struct op_error err;

	if (result == -EPERM)
		op_runtime_leave_native(
			process, op_fail(&err, EPERM, "the process's memory may not be read"),
			&err);
	return result == 0;
}

/* ---- Following processes ---- */

static void detach(struct op_attached_runtime *attached)
{
	const struct op_runtime *runtime = attached->shared.context->runtime;

	if (attached->was_attached && runtime->detach)
		runtime->detach(&attached->shared);
	op_intmap_remove(&attached->runtimes->attached, attached->memory.pid);
	op_process_memory_deinit(&attached->memory);
	attached->build->users--;
	free(attached->message);
	free(attached->hint);
	free(attached);
}

static void attach(struct op_runtimes *runtimes, struct op_process *process,
		   struct op_runtime_build *build, uint64_t bias)
{
	const struct op_runtime *runtime = build->context->runtime;
	struct op_attached_runtime *attached = malloc(sizeof(*attached));
	struct op_error err = { .message = "out of memory" };
	int result = build->result;

	if (!attached || !op_intmap_put(&runtimes->attached, process->pid, attached)) {
		free(attached);
		return;
	}
	*attached = (struct op_attached_runtime){
		.shared = { build->context, build->state, .process = process, .bias = bias },
		.runtimes = runtimes,
		.build = build,
		.memory = { runtimes->helpers, process->pid, .fd = -1 },
	};
	build->users++;
	process->runtime = attached;
	process->detach_runtime = detach;
	if (result == 0 && runtime->attach)
		result = runtime->attach(&attached->shared, &err);
	attached->was_attached = result == 0;
	if (result < 0)
		op_runtime_leave_native(&attached->shared, result, build->failure ?: &err);
}

/* The runtime that the name of the @mapped file suggests, or NULL. */
static struct op_runtime_context *suggested_by(struct op_runtimes *runtimes,
					       struct op_mapped_image mapped)
{
	if (!mapped.file)
		return NULL;
	const char *name = op_base_name(mapped.image_path->path);

	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++) {
		struct op_runtime_context *context = &runtimes->contexts[id];

		if (context->runtime && context->runtime->is_named(name))
			return context;
	}
	return NULL;
}

/* Attach to the first runtime that @process has mapped. */
static void examine(struct op_runtimes *runtimes, struct op_process *process)
{
	process->may_have_runtime = false;
	for (const struct op_mapping *mapping = op_address_space_next(&process->space, 0);
	     mapping && !process->runtime;
	     mapping = op_address_space_next(&process->space, mapping->end)) {
		struct op_runtime_context *context = suggested_by(runtimes, mapping->mapped);
		struct op_file *file = mapping->mapped.file;
		uint64_t bias = 0;

		/* A file that a helper has yet to identify is tried again later. */
		if (context && file->find_job)
			process->may_have_runtime = true;
		if (!context || !file->is_elf)
			continue;
		struct op_runtime_build *build =
			op_runtime_builds_get(&runtimes->builds, context, file);

		if (build && build->result != -ENOEXEC &&
		    (build->result < 0 || op_runtime_build_bias(build, mapping, &bias)))
			attach(runtimes, process, build, bias);
	}
}

void op_runtimes_follow(struct op_runtimes *runtimes, const struct op_change *change,
			struct op_mapped_image mapped)
{
	const struct op_processes *processes = &runtimes->maps->processes;
	struct op_process *process = op_processes_find(processes, change->pid);

	if (!process || process->runtime)
		return;
	if (change->kind == OP_CHANGE_FORK ?
		    !op_may_have_runtime(op_processes_find(processes, change->parent_pid)) :
		    !suggested_by(runtimes, mapped))
		return;
	process->may_have_runtime = true;
	if (!runtimes->awaits_samples)
		examine(runtimes, process);
}

void op_runtimes_take_answers(struct op_runtimes *runtimes)
{
	const struct op_intmap *processes = &runtimes->maps->processes.by_pid;

	for (size_t i = 0; !runtimes->awaits_samples && i < processes->slot_count; i++) {
		struct op_process *process = processes->slots[i].value;

		if (process && process->may_have_runtime)
			examine(runtimes, process);
	}
}

/* The process in the slot @index of `attached`, or NULL if there is none that is being read. */
static struct op_runtime_process *readable_at(const struct op_runtimes *runtimes, size_t index)
{
	struct op_attached_runtime *attached = runtimes->attached.slots[index].value;

	return attached && !attached->refusal ? &attached->shared : NULL;
}

void op_runtimes_begin_round(struct op_runtimes *runtimes, uint64_t now)
{
	for (size_t i = 0; i < runtimes->attached.slot_count; i++) {
		struct op_runtime_process *process = readable_at(runtimes, i);

		if (process && process->context->runtime->begin_round)
			process->context->runtime->begin_round(process, now);
	}
}

void op_runtimes_shed(struct op_runtimes *runtimes, enum op_memory_use use)
{
	for (size_t i = 0; i < runtimes->attached.slot_count; i++) {
		struct op_runtime_process *process = readable_at(runtimes, i);

		if (process && process->context->runtime->shed)
			process->context->runtime->shed(process, use);
	}
}

/* ---- Samples ---- */

uint64_t op_runtimes_urgent_samples(const struct op_runtimes *runtimes)
{
	return runtimes->urgent_samples;
}

struct op_mixed_stack *op_runtimes_begin_stack(struct op_runtimes *runtimes,
					       const struct op_sample *sample)
{
	struct op_process *process = op_processes_find(&runtimes->maps->processes, sample->pid);

	if (!process->runtime)
		examine(runtimes, process);
	if (!process->runtime || process->runtime->refusal)
		return NULL;
	if (!runtimes->mixed && !(runtimes->mixed = malloc(sizeof(*runtimes->mixed))))
		return NULL;
	runtimes->urgent_samples += process->runtime->shared.context->runtime->needs_live_process;
	op_mixed_stack_begin(runtimes->mixed, &process->runtime->shared, &runtimes->names, sample);
	return runtimes->mixed;
}

void op_runtimes_finish_stack(struct op_runtimes *runtimes, struct op_live_stack *stack)
{
	struct op_mixed_stack *mixed = runtimes->mixed;
	const struct op_runtime *runtime = mixed->process->context->runtime;
	const struct op_attached_runtime *attached = attached_of(mixed->process);
	struct op_images *images = &runtimes->maps->images;

	if (runtime->finish && !attached->refusal)
		runtime->finish(mixed->process, &mixed->stack);
	if (attached->refusal)
		return;
	struct op_image_path **where = &runtimes->images[runtime->id];

	if (!*where) {
		const struct op_image image = op_runtime_image(op_runtime_words[runtime->id].image);

		*where = op_image_path_hold(
			op_images_add_path(images, op_images_add(images, &image), image.name));
	}
	if (*where)
		op_mixed_stack_join(mixed, *where, stack);
}
