// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/hotspot.h"

#include "libcollect/maps/processes.h"
#include "libcollect/runtimes/hotspot/trace.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"

/* A JVM that has not started is tried again at this interval, so many times. */
#define RETRY_INTERVAL (10 * OP_NS_PER_MS)
enum { MAX_TRIES = 100 };

struct java_recording {
	struct op_jvm_trace trace; /* samples are handled in turn, so all JVMs share it */
	bool has_advised;
};

struct library {
	struct op_runtime_symbol symbols[OP_JVM_SYMBOL_COUNT];
};

struct java_process {
	struct op_jvm jvm;
	struct op_runtime_process *process;
	uint32_t tries;
	uint64_t next_try;
	/* The state of the sample in hand, which `finish` clears. */
	enum { NOT_BEGUN, TRACING, UNREADABLE } sample;
};

static bool is_named(const char *base_name)
{
	return !strcmp(base_name, "libjvm.so");
}

static struct java_recording *recording_of(const struct java_process *java)
{
	return java->process->context->state;
}

static int start(struct op_runtime_context *context, struct op_error *err)
{
	context->state = calloc(1, sizeof(struct java_recording));
	return context->state ? 0 : op_fail_memory(err);
}

static void stop(struct op_runtime_context *context)
{
	free(context->state);
}

static int open_build(OP_UNUSED struct op_runtime_context *context,
		      const struct op_runtime_file *file, struct op_error *err, void **ret)
{
	OP_AUTO_FREE struct library *library = calloc(1, sizeof(*library));

	if (!library)
		return op_fail_memory(err);
	for (size_t i = 0; i < OP_JVM_SYMBOL_COUNT; i++)
		library->symbols[i].name = op_jvm_symbol_names[i];
	OP_TRY(op_runtime_find_symbols(file, library->symbols, OP_JVM_SYMBOL_COUNT, err));
	*ret = OP_TAKE(library);
	return 0;
}

static void close_build(OP_UNUSED struct op_runtime_context *context, void *build)
{
	free(build);
}

static bool read_memory(struct op_jvm_reader *reader, uint64_t address, size_t len, void *ret)
{
	const struct java_process *java = OP_CONTAINER_OF(reader, struct java_process, jvm.reader);

	return op_runtime_read(java->process, address, len, ret);
}

static uint64_t read_clock(OP_UNUSED struct op_jvm_reader *reader)
{
	return (uint64_t)op_record_clock();
}

static int attach(struct op_runtime_process *process, struct op_error *err)
{
	const struct library *library = process->build;
	struct java_process *java = calloc(1, sizeof(*java));

	if (!java)
		return op_fail_memory(err);
	java->process = process;
	java->jvm.reader = (struct op_jvm_reader){ .read = read_memory, .now = read_clock };
	for (size_t i = 0; i < OP_JVM_SYMBOL_COUNT; i++) {
		if (library->symbols[i].address)
			java->jvm.symbols[i] = library->symbols[i].address + process->bias;
	}
	process->state = java;
	return 0;
}

static void detach(struct op_runtime_process *process)
{
	struct java_process *java = process->state;

	op_jvm_deinit(&java->jvm);
	free(java);
}

static void shed(struct op_runtime_process *process, OP_UNUSED enum op_memory_use use)
{
	struct java_process *java = process->state;

	/* Memory can run short in the middle of a sample, whose frames point into the caches. */
	if (java->sample == TRACING)
		java->jvm.must_empty_caches = true;
	else
		op_jvm_empty_caches(&java->jvm);
}

static int open_afresh(struct op_jvm *jvm, struct op_error *err)
{
	op_jvm_allow_first_reads(jvm);
	OP_TRY(op_jvm_read_tables(jvm, err));
	return op_jvm_open(jvm, err);
}

/*
 * The JVM fills in its tables as it is loaded, so they are judged only once it @has_run. Without
 * that knowledge, a first opening serves only to show that it has started.
 */
static void try_to_open(struct java_process *java, bool has_run)
{
	struct op_error err;
	int result = open_afresh(&java->jvm, &err);

	if (result == 0 && !has_run)
		result = open_afresh(&java->jvm, &err);
	java->tries++;
	if (!has_run)
		return;
	java->next_try = read_clock(NULL) + RETRY_INTERVAL;
	if (result < 0 && result != -EAGAIN)
		op_runtime_leave_native(java->process, result, &err);
}

static void begin_round(struct op_runtime_process *process, OP_UNUSED uint64_t now)
{
	struct java_process *java = process->state;
	struct op_jvm *jvm = &java->jvm;

	if (!java->tries)
		try_to_open(java, false);
	if (jvm->is_open)
		op_jvm_begin_round(jvm);
}

static bool is_in_code_cache(struct java_process *java, uint64_t pc)
{
	if (!java->jvm.is_open && java->tries < MAX_TRIES) {
		const struct op_mapping *mapping =
			op_address_space_find(&java->process->process->space, pc);

		if (mapping && mapping->anonymous && read_clock(NULL) >= java->next_try)
			try_to_open(java, true);
	}
	return java->jvm.is_open && op_jvm_heap_at(&java->jvm, pc);
}

static void advise_on_counters(struct java_process *java)
{
	if (recording_of(java)->has_advised || java->jvm.reuse.classes.address)
		return;
	recording_of(java)->has_advised = true;
	op_notify(
		java->process->context->notices,
		"Replace -XX:-UsePerfData by -XX:+PerfDisableSharedMem, which writes no file either.",
		"a JVM has no performance counters, so most of its interpreted frames have no name");
}

static struct op_jvm_blob *add_to_trace(struct java_process *java,
					const struct op_runtime_stack *stack,
					struct op_native_frame *frame, size_t host)
{
	struct op_jvm_trace *trace = &recording_of(java)->trace;

	if (java->sample == NOT_BEGUN) {
		java->jvm.allowance = java->process->context->allowance;
		java->sample = op_jvm_trace_begin(trace, &java->jvm, stack->sample->time) ?
				       TRACING :
				       UNREADABLE;
	}
	if (java->sample != TRACING)
		return NULL;
	struct op_jvm_blob *blob = op_jvm_trace_add(trace, frame, host);

	if (blob && blob->kind == OP_JVM_INTERPRETER)
		advise_on_counters(java);
	return blob;
}

static bool step(struct op_runtime_process *process, struct op_runtime_stack *stack,
		 struct op_unwind_cursor *cursor, enum op_step *ret)
{
	struct java_process *java = process->state;
	struct op_native_frame *frame = &cursor->frame;
	const size_t host = stack->native_count - 1;

	if (frame->state->arch != &op_arch_x86_64 || !is_in_code_cache(java, frame->registers.pc))
		return false;
	struct op_jvm_blob *blob = add_to_trace(java, stack, frame, host);

	/* The unwinder must not follow rbp, in which compiled code may keep anything. */
	*ret = OP_STEP_FAILED;
	if (blob && (!stack->leaf_only || (blob->label && host)))
		*ret = op_jvm_trace_step(&recording_of(java)->trace, blob, frame);
	return true;
}

/* With no copy of the stack there are only pcs, which is enough for all but the interpreter. */
static void add_addresses(struct java_process *java, const struct op_runtime_stack *stack)
{
	static const struct op_user_state no_stack = { .arch = &op_arch_x86_64 };

	for (size_t i = 0; i < stack->native_count; i++) {
		struct op_native_frame frame = { .state = &no_stack,
						 .registers.pc = stack->native[i].pc,
						 .pc_is_exact = i == 0 };

		if (is_in_code_cache(java, frame.registers.pc))
			add_to_trace(java, stack, &frame, i);
	}
}

static bool add_frames(struct op_runtime_stack *stack, const struct op_jvm_frame *frame)
{
	/* A flat profile wants the Java method that native code runs for, not the stub between. */
	if (frame->label && (!stack->leaf_only || !frame->host))
		return op_runtime_add_frame(stack, frame->host,
					    &(struct op_runtime_function){ frame->label, "", 0 },
					    0);
	for (uint32_t i = 0; i < frame->place_count; i++) {
		const struct op_jvm_place *place = &frame->places[i];
		const struct op_runtime_function function = { place->name, place->file, 0 };

		if (!op_runtime_add_frame(stack, frame->host, &function, place->line))
			return false;
	}
	return true;
}

static void finish(struct op_runtime_process *process, struct op_runtime_stack *stack)
{
	struct java_process *java = process->state;
	struct op_jvm_trace *trace = &recording_of(java)->trace;

	if (!stack->sample->user)
		add_addresses(java, stack);
	if (java->sample == TRACING) {
		op_jvm_trace_end(trace, stack->reached_root || !stack->sample->user);
		for (size_t i = 0; i < trace->count && add_frames(stack, &trace->frames[i]); i++)
			continue;
	}
	java->sample = NOT_BEGUN;
}

const struct op_runtime op_hotspot_runtime = {
	.id = OP_RUNTIME_JAVA,
	.symbol = "gHotSpotVMStructs",
	.elf_machines = { EM_X86_64 },
	.needs_live_process = true,
	.launcher = "java",
	.library = "../lib/server/libjvm.so",
	.is_named = is_named,
	.start = start,
	.stop = stop,
	.open_build = open_build,
	.close_build = close_build,
	.attach = attach,
	.detach = detach,
	.begin_round = begin_round,
	.step = step,
	.finish = finish,
	.shed = shed,
};
