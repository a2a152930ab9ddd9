// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/order.h"

/* How many queued changes after an exec are searched for the mapping of its program. */
enum { EXEC_LOOKAHEAD = 256 };
/* A queue that has grown beyond this, as in a scan of /proc, is freed once it is empty. */
enum { USUAL_MOST_CHANGES = 2048 };

static int queue_change(struct op_change_sink *sink, const struct op_change *change,
			struct op_error *err)
{
	struct op_order *order = OP_CONTAINER_OF(sink, struct op_order, sink);

	if (change->kind == OP_CHANGE_FILE || change->kind == OP_CHANGE_FILE_GONE)
		return op_collector_change(order->collector, change, err);
	struct op_queued_change queued = { .change = *change, .arrival = order->arrivals++ };
	size_t len = order->queue.len;

	if (!op_array_reserve(&order->queue, len + 1))
		return op_fail_memory(err);
	OP_TRY(op_collector_resolve(order->collector, change, err, &queued.mapped));
	queued.change.map.path = NULL;
	queued.change.map.symbols = NULL;
	order->unsorted |= len && order->queue.items[len - 1].change.time > change->time;
	order->lost_changes |= change->kind == OP_CHANGE_LOST;
	order->queue.items[order->queue.len++] = queued;
	return 0;
}

/* A copy of a file's code is queued as a mapping of that file, over the memory that holds it. */
static int queue_with_original(struct op_change_sink *sink, const struct op_change *change,
			       struct op_error *err)
{
	struct op_order *order = OP_CONTAINER_OF(sink, struct op_order, sink);
	char path[PATH_MAX];
	struct op_map map;

	OP_TRY(queue_change(sink, change, err));
	if (!order->copied_code || !op_copied_code_find(order->copied_code, change, path, &map))
		return 0;
	struct op_change original = *change;

	original.map = map;
	return queue_change(sink, &original, err);
}

void op_order_init(struct op_order *order, struct op_collector *collector)
{
	*order = (struct op_order){ .sink.put = queue_with_original, .collector = collector };
	order->sink.queues_changes = true;
	order->sink.wants_data_maps = op_collector_wants_data_maps(collector);
}

void op_order_deinit(struct op_order *order)
{
	for (size_t i = 0; i < order->queue.len; i++)
		op_mapped_image_release(order->queue.items[i].mapped);
	op_array_deinit(&order->queue);
}

static int compare_changes(const void *left, const void *right)
{
	const struct op_queued_change *a = left;
	const struct op_queued_change *b = right;

	return OP_COMPARE(a->change.time, b->change.time) ?: OP_COMPARE(a->arrival, b->arrival);
}

static void read_streams(struct op_collector *collector, struct op_stream *const *streams,
			 size_t count, uint64_t until)
{
	for (size_t i = 0; i < count; i++) {
		if (streams[i]->next_time < until)
			op_collector_read(collector, streams[i], until);
	}
}

/*
 * The program that the exec of @pid starts, found by looking ahead to its first mapped file. The
 * kernel's work between the exec and that mapping can then be charged to the new program.
 */
static struct op_mapped_image program_after_exec(const struct op_order *order, uint32_t pid)
{
	size_t end = OP_MIN(order->queue.len, order->applied + EXEC_LOOKAHEAD);

	for (size_t i = order->applied; i < end; i++) {
		const struct op_queued_change *next = &order->queue.items[i];

		if (next->change.pid != pid || next->change.kind == OP_CHANGE_DATA_MAP)
			continue;
		if (next->change.kind != OP_CHANGE_MAP)
			break;
		if (next->mapped.image_path &&
		    next->mapped.image_path->image->info.kind == OP_IMAGE_FILE)
			return next->mapped;
	}
	return (struct op_mapped_image){ 0 };
}

static int apply_next(struct op_order *order, struct op_error *err)
{
	const struct op_queued_change *queued = &order->queue.items[order->applied++];
	struct op_mapped_image mapped = queued->change.kind == OP_CHANGE_EXEC ?
						program_after_exec(order, queued->change.pid) :
						queued->mapped;
	int result = op_collector_apply(order->collector, &queued->change, mapped, err);

	op_mapped_image_release(queued->mapped);
	return result;
}

int op_order_run(struct op_order *order, struct op_stream *const *streams, size_t count,
		 uint64_t until, struct op_error *err)
{
	int result = 0;

	if (order->unsorted)
		op_array_sort(&order->queue, compare_changes);
	order->unsorted = false;
	for (size_t i = 0; i < count; i++)
		streams[i]->next_time = 0;

	while (result == 0 && order->applied < order->queue.len) {
		uint64_t time = order->queue.items[order->applied].change.time;

		if (time >= until)
			break;
		read_streams(order->collector, streams, count, time);
		result = apply_next(order, err);
	}
	if (result == 0)
		read_streams(order->collector, streams, count, until);

	if (order->applied) {
		order->queue.len -= order->applied;
		memmove(order->queue.items, order->queue.items + order->applied,
			order->queue.len * sizeof(*order->queue.items));
		order->applied = 0;
	}
	if (!order->queue.len && order->queue.capacity > USUAL_MOST_CHANGES)
		op_array_deinit(&order->queue);
	return result;
}

bool op_order_replaces_process(const struct op_order *order, uint32_t pid)
{
	/* A loss comes after the changes that filled the ring, so the search runs backwards. */
	for (size_t i = order->queue.len; i > order->applied; i--) {
		const struct op_change *waiting = &order->queue.items[i - 1].change;
		const bool starts_process =
			waiting->kind == OP_CHANGE_EXEC ||
			(waiting->kind == OP_CHANGE_FORK && waiting->parent_pid != waiting->pid);

		if (waiting->kind == OP_CHANGE_LOST || (starts_process && waiting->pid == pid))
			return true;
	}
	return false;
}

bool op_order_list_queued_maps(const struct op_order *order, uint32_t pid,
			       struct op_address_space *ranges)
{
	for (size_t i = order->applied; i < order->queue.len; i++) {
		const struct op_change *waiting = &order->queue.items[i].change;

		if (waiting->pid != pid || !op_change_is_map(waiting))
			continue;
		const struct op_mapping range = { .start = waiting->map.start,
						  .end = waiting->map.end };

		if (!op_address_space_map(ranges, &range))
			return false;
	}
	return true;
}
