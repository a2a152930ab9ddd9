// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/wait_table.h"

#include <fnmatch.h>

#include "libprofile/views/sort.h"

enum layer { KERNEL, C_LIBRARY, NATIVE, RUNTIME };

/*
 * The parts of glibc, musl and uClibc. The compilers' own libraries count too, since C++ programs
 * reach the C library's locks and sleeps through them.
 */
static const char *const c_libraries[] = {
	"libc.so*",   "libc-[0-9]*",   "libc.musl-*",  "libuClibc-*", "libpthread[.-]*",
	"librt[.-]*", "libdl[.-]*",    "libm.so*",     "libm-[0-9]*", "ld-linux*",
	"ld-musl-*",  "ld-[0-9]*",     "ld.so*",       "ld64.so*",    "libstdc++.so*",
	"libc++.so*", "libc++abi.so*", "libgcc_s.so*",
};

static enum layer layer_of(const struct op_image_ref *image_ref)
{
	const enum op_image_kind kind = image_ref->image->about.kind;

	if (kind == OP_IMAGE_KERNEL || kind == OP_IMAGE_MODULE || kind == OP_IMAGE_BPF)
		return KERNEL;
	if (kind == OP_IMAGE_RUNTIME)
		return RUNTIME;
	if (kind == OP_IMAGE_VDSO)
		return C_LIBRARY;
	for (size_t i = 0; i < OP_COUNT_OF(c_libraries); i++) {
		if (!fnmatch(c_libraries[i], op_base_name(image_ref->path), 0))
			return C_LIBRARY;
	}
	return NATIVE;
}

static bool has_name(const struct op_call_function *function)
{
	return function->function && !function->function->unnamed;
}

/* @layers has the layer of each function of @tree. */
static struct op_wait_site find_site(const struct op_call_tree *tree, const enum layer *layers,
				     const struct op_call_stack *stack)
{
	struct op_wait_site site = { .app = stack->bucket->key.app };
	const bool has_stack = stack->bucket->key.stack_state != OP_STACK_NONE;

	for (uint32_t at = stack->frame; at != OP_CALL_NONE; at = tree->frames.items[at].parent) {
		const struct op_call_function *function =
			op_call_frame_address(tree, at)->steps->function;
		const enum layer layer = layers[function->index];

		if (layer == KERNEL && at == stack->frame)
			site.kernel = function;
		if (layer == C_LIBRARY && !site.function)
			site.call = function;
		if (layer == NATIVE && !site.function && has_stack)
			site.function = function;
		if (layer == NATIVE && site.function && !has_name(site.function) &&
		    !site.named_caller && has_name(function))
			site.named_caller = function;
		if (layer == RUNTIME) {
			site.function = function;
			site.named_caller = NULL;
			break;
		}
	}
	return site;
}

static void add_waiting(struct op_waiting *sum, const struct op_call_stack *stack)
{
	const bool runnable = !strcmp(stack->bucket->key.labels[OP_AXIS_STATE] ?: "", "runnable");

	op_tally_add(runnable ? &sum->runnable : &sum->blocked, stack->tally);
}

static bool add_stacks(struct op_wait_table *table)
{
	const struct op_call_tree *tree = &table->tree;
	OP_AUTO_FREE enum layer *layers = calloc(tree->functions.len + 1, sizeof(*layers));

	if (!layers)
		return false;
	for (size_t i = 0; i < tree->functions.len; i++)
		layers[i] = layer_of(tree->functions.items[i]->image_ref);
	for (size_t i = 0; i < tree->stacks.len; i++) {
		const struct op_call_stack *stack = &tree->stacks.items[i];
		const struct op_wait_site site = find_site(tree, layers, stack);
		struct op_wait_row *row = op_dict_add(&table->index, &site, sizeof(site), NULL);

		if (!row)
			return false;
		row->site = site;
		add_waiting(&row->waiting, stack);
		add_waiting(&table->total, stack);
		if (stack->bucket->key.stack_state == OP_STACK_NONE)
			op_tally_add(&table->without_stack, stack->tally);
		else if (!site.function)
			op_tally_add(&table->without_function, stack->tally);
	}
	return true;
}

static int compare_functions(const struct op_call_function *a, const struct op_call_function *b)
{
	if (!a || !b)
		return OP_COMPARE(!a, !b);
	return strcmp(a->label, b->label) ?: OP_COMPARE(a->index, b->index);
}

static int compare_rows(const void *left, const void *right, void *reverse)
{
	const struct op_wait_row *a = *(struct op_wait_row *const *)left;
	const struct op_wait_row *b = *(struct op_wait_row *const *)right;
	int result = op_tally_compare(op_waiting_total(b->waiting), op_waiting_total(a->waiting));

	if (!result)
		result = op_image_ref_compare(a->site.app, b->site.app);
	if (!result)
		result = compare_functions(a->site.function, b->site.function);
	if (!result)
		result = compare_functions(a->site.named_caller, b->site.named_caller);
	if (!result)
		result = compare_functions(a->site.call, b->site.call);
	if (!result)
		result = compare_functions(a->site.kernel, b->site.kernel);
	return *(const bool *)reverse ? -result : result;
}

static const struct op_profile_event *find_waiting_event(const struct op_profile *profile)
{
	for (size_t i = 0; i < profile->events.len; i++) {
		if (op_event_is_waiting(profile->events.items[i]))
			return profile->events.items[i];
	}
	return NULL;
}

int op_profile_require_waiting(const struct op_profile *profile, struct op_error *err)
{
	if (find_waiting_event(profile))
		return 0;
	for (size_t i = 0; i < profile->recorded_events.len; i++) {
		if (!strcmp(profile->recorded_events.items[i], OP_WAITING_EVENT))
			return op_hint(
				err,
				op_fail(err, ENODATA,
					"--waits needs the event OFF_CPU, which the specification leaves out"),
				"Leave out event:, count: and unit-mask:.");
	}
	return op_hint(
		err,
		op_fail(err, ENODATA, "--waits needs the event OFF_CPU, which was not recorded"),
		"Record with operf --events=TIMER,OFF_CPU, or opcontrol --event=TIMER --event=OFF_CPU.");
}

int op_wait_table_build(const struct op_profile *profile, const struct op_profile_options *loaded,
			struct op_wait_table_options options, struct op_error *err,
			struct op_wait_table *table)
{
	/* An inlined call so near the C library is usually a wrapper from one of its headers. */
	struct op_profile_options naming = *loaded;

	naming.no_inlined_calls = true;
	OP_TRY(op_profile_require_waiting(profile, err));
	table->event = find_waiting_event(profile);
	table->index.value_size = sizeof(struct op_wait_row);
	OP_TRY(op_call_tree_build(profile, &naming,
				  (struct op_call_tree_options){ .event = table->event }, err,
				  &table->tree));
	if (!add_stacks(table))
		return op_fail_memory(err);
	for (size_t i = 0; i < op_dict_len(&table->index); i++) {
		struct op_wait_row *row = op_dict_at(&table->index, i);
		const double share = op_tally_percent(op_waiting_total(row->waiting),
						      op_waiting_total(table->total));

		if (share >= options.threshold && !op_array_push(&table->rows, row))
			return op_fail_memory(err);
	}
	if (table->rows.len > 1)
		qsort_r(table->rows.items, table->rows.len, sizeof(struct op_wait_row *),
			compare_rows, &options.reverse);
	return 0;
}

void op_wait_table_deinit(struct op_wait_table *table)
{
	op_array_deinit(&table->rows);
	op_dict_deinit(&table->index);
	op_call_tree_deinit(&table->tree);
}
