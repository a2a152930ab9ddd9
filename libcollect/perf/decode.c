// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/decode.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "libutil/cursor.h"

static struct op_cursor body_of(const struct perf_event_header *record)
{
	return (struct op_cursor){
		.data = (const uint8_t *)(record + 1),
		.len = record->size - sizeof(*record),
		.big_endian = __BYTE_ORDER == __BIG_ENDIAN,
	};
}

static void skip_fields(struct op_cursor *cursor, uint64_t fields)
{
	for (; fields; fields &= fields - 1)
		op_cursor_bytes(cursor, sizeof(uint64_t));
}

uint64_t op_perf_record_time(const struct op_perf_layout *layout,
			     const struct perf_event_header *record)
{
	const uint64_t from_time_on = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				      PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	size_t back =
		sizeof(uint64_t) * (size_t)__builtin_popcountll(layout->sample_type & from_time_on);
	struct op_cursor cursor = body_of(record);

	if (cursor.len < back)
		return 0;
	cursor.pos = cursor.len - back;
	return op_cursor_u64(&cursor);
}

static void decode_stack(const struct op_perf_layout *layout, struct op_cursor *cursor,
			 struct op_perf_stack *stack, struct op_sample *sample)
{
	const uint64_t count = op_cursor_u64(cursor);
	const uint8_t *entries = op_cursor_bytes(cursor, OP_MIN(count, UINT16_MAX) * sizeof(count));
	uint64_t context = PERF_CONTEXT_USER;
	uint32_t depth = 0, kernel_depth = 0;
	uint64_t *frames = stack->frames;

	stack->user.chain_len = 0;
	for (size_t i = 0; entries && i < count && depth < layout->max_depth; i++) {
		uint64_t address;

		memcpy(&address, entries + i * sizeof(address), sizeof(address));
		/*
		 * With a copy of the stack, it is for the unwinder to say which of these are true.
		 */
		if (address == PERF_CONTEXT_USER && layout->sample_type & PERF_SAMPLE_STACK_USER) {
			stack->user.chain = entries + (i + 1) * sizeof(address);
			stack->user.chain_len = (uint32_t)(OP_MIN(count, UINT16_MAX) - i - 1);
			break;
		}
		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			continue;
		}
		/* A return address of 0 is how a thread marks its outermost frame. */
		if (!address || (context != PERF_CONTEXT_KERNEL && context != PERF_CONTEXT_USER))
			continue;
		frames[depth++] = address;
		if (context == PERF_CONTEXT_KERNEL)
			kernel_depth = depth;
		else if (layout->only_user_pc)
			break;
	}
	sample->frames = frames;
	sample->depth = depth;
	sample->kernel_depth = kernel_depth;
	/*
	 * The kernel does not say whether its walk reached the outermost frame or met a bad frame
	 * pointer. So only a stack that is all in the kernel, and below the depth limit, counts as
	 * whole.
	 */
	sample->stack_cut = depth == layout->max_depth || !kernel_depth || depth > kernel_depth;
}

static void decode_user_state(const struct op_perf_layout *layout, struct op_cursor *cursor,
			      struct op_user_state *state, struct op_sample *sample)
{
	const bool has_stack = layout->sample_type & PERF_SAMPLE_STACK_USER;
	const uint64_t abi = op_cursor_u64(cursor);
	const int count = abi ? __builtin_popcountll(op_perf_register_mask()) : 0;
	const void *values = op_cursor_bytes(cursor, (uint64_t)count * sizeof(uint64_t));
	const uint64_t room = has_stack ? op_cursor_u64(cursor) : 0;

	state->stack = op_cursor_bytes(cursor, room);
	state->stack_room = room;
	state->stack_len = room ? op_cursor_u64(cursor) : 0;
	/* A kernel thread has no user registers and no user stack. */
	if (!count || cursor->failed || state->stack_len > room)
		return;
	op_user_state_from_perf(state, op_host_arch(), abi, values);
	op_user_state_fit_to_machine(state);
	sample->user = has_stack ? state : NULL;
	sample->registers = state->arch == &op_arch_x86_64 ? &state->registers : NULL;
	sample->stack_pointer = state->arch ? state->stack_address : 0;
}

static bool decode_taken(const struct op_perf_layout *layout,
			 const struct perf_event_header *record, struct op_perf_stack *stack,
			 struct op_sample *sample)
{
	const uint64_t type = layout->sample_type;
	struct op_cursor cursor = body_of(record);

	sample->kind = layout->switches ? OP_SAMPLE_STOPPED : op_perf_sample_kind(record);
	skip_fields(&cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->address = op_cursor_u64(&cursor);
	sample->pid = op_cursor_u32(&cursor);
	sample->tid = op_cursor_u32(&cursor);
	sample->time = op_cursor_u64(&cursor);
	if (type & PERF_SAMPLE_ADDR)
		sample->data_address = op_cursor_u64(&cursor);
	skip_fields(&cursor, type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = op_cursor_u32(&cursor);
		op_cursor_u32(&cursor);
	}
	sample->weight = type & PERF_SAMPLE_PERIOD ? op_cursor_u64(&cursor) : layout->period;
	if (type & PERF_SAMPLE_CALLCHAIN)
		decode_stack(layout, &cursor, stack, sample);
	if (layout->finds_access)
		sample->access = OP_ACCESS_UNDECODED;
	if (layout->only_stack_pointer)
		sample->stack_pointer = op_cursor_u64(&cursor) ? op_cursor_u64(&cursor) : 0;
	else if (type & PERF_SAMPLE_REGS_USER)
		decode_user_state(layout, &cursor, &stack->user, sample);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = op_cursor_u64(&cursor);
	return !cursor.failed;
}

static bool decode_plain_with_stack(const struct op_perf_layout *layout,
				    const struct perf_event_header *record,
				    struct op_perf_stack *stack, struct op_sample *sample)
{
	struct op_cursor cursor = body_of(record);

	if (record->type != PERF_RECORD_SAMPLE || layout->switches ||
	    (layout->sample_type & ~(uint64_t)PERF_SAMPLE_CGROUP) !=
		    (OP_PERF_PLAIN_FIELDS | PERF_SAMPLE_CALLCHAIN) ||
	    !op_cursor_bytes(&cursor, sizeof(struct op_perf_plain_record) - sizeof(*record)))
		return false;
	op_perf_decode_plain(layout, record, sample);
	decode_stack(layout, &cursor, stack, sample);
	if (layout->sample_type & PERF_SAMPLE_CGROUP)
		sample->cgroup = op_cursor_u64(&cursor);
	return !cursor.failed;
}

/* The switched task is named in the record's trailer, which for our events is pid, tid and time. */
static bool decode_switch(const struct op_perf_layout *layout,
			  const struct perf_event_header *record, struct op_sample *sample)
{
	struct op_cursor cursor = body_of(record);
	const bool preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		op_cursor_u64(&cursor); /* the other task */
	sample->pid = op_cursor_u32(&cursor);
	sample->tid = op_cursor_u32(&cursor);
	sample->time = op_cursor_u64(&cursor);
	sample->weight = layout->period;
	sample->preempted = preempted;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		sample->kind = OP_SAMPLE_RESUMED;
	else if (layout->switches == OP_SWITCHES_ONLY)
		sample->kind = OP_SAMPLE_STOPPED;
	else if (preempted)
		sample->kind = OP_SAMPLE_PREEMPTED;
	else
		return false;
	return layout->switches && sample->pid && !cursor.failed;
}

static bool decode_wakeup(const struct op_perf_layout *layout,
			  const struct perf_event_header *record, struct op_sample *sample)
{
	struct op_cursor cursor = body_of(record);

	sample->kind = OP_SAMPLE_WOKEN;
	skip_fields(&cursor, PERF_SAMPLE_TID); /* that is the waker, not the woken thread */
	sample->time = op_cursor_u64(&cursor);
	op_cursor_u32(&cursor); /* the raw data's size */
	op_cursor_bytes(&cursor, layout->woken_offset);
	sample->tid = op_cursor_u32(&cursor);
	return !cursor.failed;
}

bool op_perf_decode_sample(const struct op_perf_layout *layout,
			   const struct perf_event_header *record, struct op_perf_stack *stack,
			   struct op_sample *sample)
{
	if (decode_plain_with_stack(layout, record, stack, sample))
		return true;
	*sample = (struct op_sample){ .event = sample->event, .cpu = sample->cpu };
	if (record->type == PERF_RECORD_SAMPLE && layout->switches == OP_SWITCHES_WAKEUPS)
		return decode_wakeup(layout, record, sample);
	if (record->type == PERF_RECORD_SAMPLE)
		return decode_taken(layout, record, stack, sample);
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return decode_switch(layout, record, sample);

	struct op_cursor cursor = body_of(record);

	if (record->type == PERF_RECORD_LOST)
		op_cursor_u64(&cursor); /* the event's id */
	else if (record->type != PERF_RECORD_LOST_SAMPLES && record->type != PERF_RECORD_THROTTLE)
		return false;
	sample->kind = record->type == PERF_RECORD_THROTTLE ? OP_SAMPLE_THROTTLED : OP_SAMPLE_LOST;
	sample->weight = op_cursor_u64(&cursor);
	sample->time = op_perf_record_time(layout, record);
	return !cursor.failed;
}

bool op_perf_decode_bpf(const struct perf_event_header *record, struct op_bpf_record *ret)
{
	struct op_cursor cursor = body_of(record);
	struct op_bpf_record header;

	op_cursor_u64(&cursor); /* the time */
	op_cursor_u32(&cursor); /* the raw data's size */
	op_cursor_copy(&cursor, &header, sizeof(header));
	if (record->type != PERF_RECORD_SAMPLE || header.magic != OP_BPF_MAGIC)
		return false;
	if (header.len > OP_MIN(op_cursor_left(&cursor), (size_t)OP_BPF_MAX_FRAME_BYTES))
		header = (struct op_bpf_record){ 0 };
	*ret = header;
	op_cursor_copy(&cursor, ret + 1, header.len);
	return true;
}

static void decode_map(struct op_cursor *cursor, struct op_change *change)
{
	struct op_map *map = &change->map;

	change->pid = op_cursor_u32(cursor);
	change->tid = op_cursor_u32(cursor);
	map->start = op_cursor_u64(cursor);
	map->end = map->start + op_cursor_u64(cursor);
	map->offset = op_cursor_u64(cursor);
	uint32_t major = op_cursor_u32(cursor);
	uint32_t minor = op_cursor_u32(cursor);

	map->device = makedev(major, minor);
	map->inode = op_cursor_u64(cursor);
	op_cursor_u64(cursor); /* the inode's generation */
	uint32_t protection = op_cursor_u32(cursor);

	op_cursor_u32(cursor); /* flags */
	map->path = op_cursor_string(cursor);
	change->kind = protection & PROT_EXEC ? OP_CHANGE_MAP : OP_CHANGE_DATA_MAP;
}

static bool decode_kernel_code(struct op_cursor *cursor, struct op_change *change)
{
	change->map.start = op_cursor_u64(cursor);
	change->map.end = change->map.start + op_cursor_u32(cursor);
	uint16_t type = op_cursor_u16(cursor);
	uint16_t flags = op_cursor_u16(cursor);

	change->kind = flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ? OP_CHANGE_KERNEL_UNMAP :
								      OP_CHANGE_KERNEL_MAP;
	change->map.kernel_kind = OP_IMAGE_BPF;
	change->map.path = op_cursor_string(cursor);
	return type == PERF_RECORD_KSYMBOL_TYPE_BPF;
}

bool op_perf_decode_change(const struct op_perf_layout *layout,
			   const struct perf_event_header *record, struct op_change *ret)
{
	struct op_change change = { .time = op_perf_record_time(layout, record) };
	struct op_cursor cursor = body_of(record);
	bool wanted = true;

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		decode_map(&cursor, &change);
		wanted = change.kind == OP_CHANGE_MAP || layout->data_maps;
		break;
	case PERF_RECORD_KSYMBOL:
		wanted = decode_kernel_code(&cursor, &change);
		break;
	case PERF_RECORD_CGROUP:
		change.kind = OP_CHANGE_CGROUP;
		change.map.inode = op_cursor_u64(&cursor);
		change.map.path = op_cursor_string(&cursor);
		break;
	case PERF_RECORD_COMM:
		change.kind =
			record->misc & PERF_RECORD_MISC_COMM_EXEC ? OP_CHANGE_EXEC : OP_CHANGE_NAME;
		change.pid = op_cursor_u32(&cursor);
		change.tid = op_cursor_u32(&cursor);
		strncpy(change.name.text, op_cursor_string(&cursor), OP_THREAD_NAME_MAX);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		change.kind = record->type == PERF_RECORD_FORK ? OP_CHANGE_FORK : OP_CHANGE_EXIT;
		change.pid = op_cursor_u32(&cursor);
		change.parent_pid = op_cursor_u32(&cursor);
		change.tid = op_cursor_u32(&cursor);
		change.parent_tid = op_cursor_u32(&cursor);
		break;
	default:
		return false;
	}
	*ret = change;
	return wanted && !cursor.failed;
}
