// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/trace.h"

#include "libcollect/runtimes/hotspot/interpreter.h"
#include "libcollect/runtimes/hotspot/step.h"

/*
 * Each sample earns some reads, and those that it does not use are saved up for new code. So no JVM
 * can make its samples cost more than this on average, whatever is in its memory.
 */
enum { READS_PER_SAMPLE = 256, MAX_SAVED_READS = 65536 };

void op_jvm_allow_first_reads(struct op_jvm *jvm)
{
	jvm->reader.reads_left = MAX_SAVED_READS;
}

static void earn_reads(struct op_jvm *jvm)
{
	jvm->reader.reads_left =
		OP_MIN(jvm->reader.reads_left + READS_PER_SAMPLE, (uint32_t)MAX_SAVED_READS);
}

void op_jvm_begin_round(struct op_jvm *jvm)
{
	earn_reads(jvm);
	op_jvm_read_counters(&jvm->reuse, &jvm->reader, &jvm->structs);
}

bool op_jvm_trace_begin(struct op_jvm_trace *trace, struct op_jvm *jvm, uint64_t time)
{
	earn_reads(jvm);
	if (jvm->must_empty_caches)
		op_jvm_empty_caches(jvm);
	if (jvm->reuse.read_at <= time)
		op_jvm_read_counters(&jvm->reuse, &jvm->reader, &jvm->structs);
	trace->jvm = jvm;
	trace->time = time;
	trace->reads_left = jvm->reader.reads_left;
	trace->is_astray = false;
	trace->count = 0;
	return jvm->reuse.read_at > time;
}

struct op_jvm_blob *op_jvm_trace_add(struct op_jvm_trace *trace, struct op_native_frame *frame,
				     size_t host)
{
	struct op_jvm *jvm = trace->jvm;
	struct op_jvm_blob *blob = op_jvm_find_blob(jvm, frame->registers.pc, trace->time);

	if (!blob || trace->count == OP_JVM_MAX_FRAMES)
		return NULL;
	struct op_jvm_frame added = { .host = host, .blob = blob, .label = blob->label };

	if (blob->kind == OP_JVM_INTERPRETER) {
		if (!op_jvm_read_interpreter(jvm))
			return NULL;
		added.places = op_jvm_interpreted_place(jvm, frame, trace->time, &added.method);
		added.place_count = added.places != NULL;
	} else if (op_jvm_is_nmethod(blob)) {
		const uint64_t pc = op_jvm_original_pc(blob, frame);
		const struct op_jvm_scope *scope = op_jvm_scope_at(
			jvm, blob, pc, frame->pc_is_exact && pc == frame->registers.pc,
			trace->time);

		added.places = scope->places;
		added.place_count = scope->count;
	} else if (frame->registers.pc == jvm->call_stub_return) {
		added.label = "[call stub]";
	}
	trace->frames[trace->count++] = added;
	return blob;
}

enum op_step op_jvm_trace_step(struct op_jvm_trace *trace, struct op_jvm_blob *blob,
			       struct op_native_frame *frame)
{
	return op_jvm_step(trace->jvm, blob, frame, trace->time, &trace->is_astray);
}

/* Returns false if the counters cannot be read. */
static bool read_counters_again(struct op_jvm *jvm)
{
	enum { COUNTER_READS = 8 };
	struct op_jvm_reuse *reuse = &jvm->reuse;
	const uint32_t moves = reuse->code.moves + reuse->classes.moves;

	jvm->reader.reads_left += COUNTER_READS;
	op_jvm_read_counters(reuse, &jvm->reader, &jvm->structs);
	/* What this sample put in the caches may be a mix of an old method and a new one. */
	jvm->must_empty_caches |=
		jvm->reader.failed || reuse->code.moves + reuse->classes.moves != moves;
	return !jvm->reader.failed;
}

void op_jvm_trace_end(struct op_jvm_trace *trace, bool is_whole)
{
	struct op_jvm *jvm = trace->jvm;
	size_t kept = 0;

	if (jvm->reader.reads_left != trace->reads_left && !read_counters_again(jvm))
		trace->count = 0;
	for (size_t i = 0; i < trace->count; i++) {
		const struct op_jvm_frame *frame = &trace->frames[i];

		if (!op_jvm_blob_was_there(jvm, frame->blob, trace->time)) {
			/*
			 * The step out of this blob used a frame size that may be another's. The
			 * frames beyond it are believed only if the walk then reached the root.
			 */
			if (!is_whole)
				break;
		} else if (!frame->method ||
			   op_jvm_method_has_stayed(jvm, frame->method, trace->time)) {
			trace->frames[kept++] = *frame;
		}
		/* A wrong step can land on a return address that an earlier call left behind. */
		if (trace->is_astray && !frame->label)
			break;
	}
	trace->count = kept;
}
