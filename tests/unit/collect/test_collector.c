// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/check.h"
#include "tests/unit/collect/replay.h"

#define DEFAULTS ((struct op_collector_options){ 0 })

TEST(samples_merge_by_application_image_and_file_offset)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	start_program(collector, 10, "/none/editor");
	start_program(collector, 11, "/none/shell");
	apply(collector, map_change(10, 0x7000, 0x8000, 0x3000, "/none/libc"));
	apply(collector, map_change(11, 0x9000, 0xa000, 0x3000, "/none/libc"));
	hit(collector, 10, 0x7020);
	hit(collector, 10, 0x7010);
	hit(collector, 11, 0x9010);
	hit(collector, 10, 0x7010);
	hit(collector, 10, 0x1fff);
	assert_int_equal(fate_count(collector, OP_FATE_STORED), 5);
	assert_flush(collector, "editor editor+fff x1\n"
				"editor libc+3010 x2\n"
				"editor libc+3020 x1\n"
				"shell libc+3010 x1\n");
	assert_flush(collector, "");
	op_collector_destroy(collector);
}

TEST(a_new_mapping_trims_what_it_overlaps)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	start_program(collector, 10, "/none/app");
	apply(collector, map_change(10, 0x4000, 0x7000, 0, "/none/old"));
	apply(collector, map_change(10, 0x5000, 0x6000, 0, "/none/new"));
	hit(collector, 10, 0x4fff);
	hit(collector, 10, 0x5000);
	hit(collector, 10, 0x6000);
	assert_flush(collector, "app old+fff x1\napp old+2000 x1\napp new+0 x1\n");
	op_collector_destroy(collector);
}

TEST(a_large_mapping_explains_only_its_own_megabytes)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	start_program(collector, 10, "/none/app");
	apply(collector, map_change(10, 0x100000, 0x500000, 0, "/none/large"));
	hit(collector, 10, 0x100001);
	hit(collector, 10, 0x400002);
	apply(collector, map_change(10, 0x500000, 0x900000, 0, "/none/next"));
	hit(collector, 10, 0x500003);
	hit(collector, 10, 0x200004);
	apply(collector, map_change(10, 0x300000, 0x301000, 0, "/none/over"));
	hit(collector, 10, 0x300005);
	assert_flush(collector, "app large+1 x1\napp large+100004 x1\napp large+300002 x1\n"
				"app next+3 x1\napp over+5 x1\n");
	op_collector_destroy(collector);
}

TEST(fork_copies_and_exec_clears)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	start_program(collector, 10, "/none/shell");
	apply(collector, map_change(10, 0x4000, 0x5000, 0, ""));
	apply(collector, task_change(OP_CHANGE_FORK, 11, 11, 10));
	hit(collector, 11, 0x1001);
	hit(collector, 11, 0x4002);
	hit(collector, 10, 0x4002);
	start_program(collector, 11, "/none/ls");
	hit(collector, 11, 0x1001);
	hit(collector, 11, 0x4002);
	assert_int_equal(fate_count(collector, OP_FATE_NO_MAPPING), 1);
	assert_flush(collector, "shell shell+1 x1\n"
				"shell anon (tgid:11 range:0x4000-0x5000)+2 x1\n"
				"shell anon (tgid:10 range:0x4000-0x5000)+2 x1\n"
				"ls ls+1 x1\n");
	op_collector_destroy(collector);
}

TEST(a_process_lives_until_its_last_thread_exits)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	start_program(collector, 10, "/none/app");
	apply(collector, task_change(OP_CHANGE_FORK, 10, 12, 10));
	apply(collector, task_change(OP_CHANGE_EXIT, 10, 10, 1));
	op_collector_reap(collector, 100 * OP_NS_PER_SECOND);
	hit(collector, 10, 0x1001);
	apply(collector, task_change(OP_CHANGE_EXIT, 10, 12, 1));
	op_collector_reap(collector, 100 * OP_NS_PER_SECOND);
	assert_int_equal(collector->maps.processes.by_pid.len, 0);
	assert_flush(collector, "app app+1 x1\n");
	assert_int_equal(collector->maps.images.all.len, 0);
	op_collector_destroy(collector);
}

TEST(nothing_is_trusted_after_lost_changes)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	start_program(collector, 10, "/none/app");
	apply(collector, task_change(OP_CHANGE_LOST, 0, 0, 0));
	hit(collector, 10, 0x1001);
	assert_int_equal(fate_count(collector, OP_FATE_NO_MAPPING), 1);
	assert_flush(collector, "");
	op_collector_destroy(collector);
}

TEST(kernel_keys_are_offsets_and_reveal_no_address)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	map_kernel(collector, OP_IMAGE_KERNEL, KERNEL_TEXT, 0x1000, OP_KERNEL_NAME);
	map_kernel(collector, OP_IMAGE_MODULE, KERNEL_TEXT + 0x8000, 0x1000, "ext4");
	map_kernel(collector, OP_IMAGE_BPF, KERNEL_TEXT + 0xa000, 0x40, "bpf_prog_filter");
	start_program(collector, 10, "/none/app");
	hit(collector, 10, KERNEL_TEXT + 0x10);
	hit(collector, 2, KERNEL_TEXT + 0x10);
	hit(collector, OP_NO_PID, KERNEL_TEXT + 0x10);
	hit(collector, 10, KERNEL_TEXT + 0x8004);
	hit(collector, 10, KERNEL_TEXT + 0xa008);
	hit(collector, 10, KERNEL_TEXT + 0xf123);
	assert_flush(collector, "name bpf_prog_filter 0+40\n"
				"app vmlinux+10 x1\n"
				"vmlinux vmlinux+10 x2\n"
				"app ext4+4 x1\n"
				"app bpf_prog_filter+8 x1\n"
				"app [kernel]+0 x1\n");
	op_collector_destroy(collector);
}

TEST(only_the_idle_loop_is_idle)
{
	struct op_collector *collector = new_collector(DEFAULTS);
	struct op_key_range halt = { KERNEL_TEXT + 0x100, KERNEL_TEXT + 0x110 };

	map_kernel(collector, OP_IMAGE_KERNEL, KERNEL_TEXT, 0x1000, OP_KERNEL_NAME);
	assert_true(op_array_push(&collector->maps.kernel.idle_code, halt));
	hit(collector, 0, KERNEL_TEXT + 0x104);
	assert_true(op_fates_is_quiet(&collector->window.fates));
	hit(collector, 0, KERNEL_TEXT + 0x200);
	collector->options.include_idle = true;
	hit(collector, 0, KERNEL_TEXT + 0x104);
	assert_int_equal(fate_count(collector, OP_FATE_IDLE), 1);
	assert_flush(collector, "vmlinux vmlinux+104 x1\nvmlinux vmlinux+200 x1\n");
	op_collector_destroy(collector);
}

TEST(every_drop_has_its_reason)
{
	const char *const filter[] = { "/none/wanted" };
	struct op_collector *collector = new_collector(
		(struct op_collector_options){ .image_filter = filter, .image_filter_count = 1 });
	const struct op_sample others[] = {
		{ .kind = OP_SAMPLE_GUEST },
		{ .kind = OP_SAMPLE_LOST, .weight = 7 },
		{ .kind = OP_SAMPLE_THROTTLED },
	};

	start_program(collector, 10, "/none/wanted");
	start_program(collector, 11, "/none/other");
	hit(collector, 10, 0x1000);
	hit(collector, 11, 0x1000);
	hit(collector, 12, 0x1000);
	hit(collector, 0, 0x1000);
	for (size_t i = 0; i < OP_COUNT_OF(others); i++)
		op_collector_sample(collector, &others[i]);

	const struct op_event_fates expected = {
		.taken = 5,
		.fates = { [OP_FATE_STORED] = 1,
			   [OP_FATE_IMAGE_FILTER] = 1,
			   [OP_FATE_NO_MAPPING] = 1,
			   [OP_FATE_OTHER_NAMESPACE] = 1,
			   [OP_FATE_GUEST] = 1 },
		.lost = 7,
		.throttled = 1,
	};

	assert_memory_equal(&collector->window.fates.events[0], &expected, sizeof(expected));
	op_collector_destroy(collector);
}

TEST(the_files_of_another_pid_namespace_are_left_alone)
{
	struct op_collector *collector = new_collector(DEFAULTS);
	const struct op_maps *maps = op_collector_maps(collector);

	apply(collector, map_change(0, 0x1000, 0x2000, 0, "/none/app"));
	assert_int_equal(maps->files.sought, 0);
	assert_int_equal(maps->images.all.len, 0);
	apply(collector, map_change(10, 0x1000, 0x2000, 0, "/none/app"));
	assert_int_equal(maps->files.sought, 1);
	op_collector_destroy(collector);
}

TEST(series_keep_events_threads_cpus_and_weights_apart)
{
	struct op_collector *collector =
		new_collector((struct op_collector_options){ .by_cpu = true, .by_thread = true });
	struct op_sample sample = sample_at(10, 0x1001);

	start_program(collector, 10, "/none/app");
	op_collector_sample(collector, &sample);
	sample.weight = 10;
	op_collector_sample(collector, &sample);
	sample.cpu = 3;
	sample.tid = 12;
	op_collector_sample(collector, &sample);
	sample.event = 1;
	op_collector_sample(collector, &sample);
	assert_flush(collector, "app app+1 x2 weight=1010 cpu=0 tid=10\n"
				"app app+1 x1 weight=10 cpu=3 tid=12\n"
				"app app+1 x1 weight=10 PAGE_FAULTS cpu=3 tid=12\n");
	op_collector_destroy(collector);
}

TEST(a_count_goes_past_32_bits)
{
	struct op_collector *collector = new_collector(DEFAULTS);

	start_program(collector, 10, "/none/app");
	hit(collector, 10, 0x1001);
	assert_true(op_count_table_settle(&collector->window.table));
	collector->window.table.cells[0].count = UINT32_MAX;
	hit(collector, 10, 0x1001);
	hit(collector, 10, 0x1001);
	assert_flush(collector, "app app+1 x4294967297\n");
	op_collector_destroy(collector);
}

TEST(a_stack_ends_at_the_first_frame_in_no_code)
{
	struct op_collector *collector = new_collector(DEFAULTS);
	const uint64_t frames[] = { KERNEL_TEXT + 8, KERNEL_TEXT + 0x20, 0x1100, 0x1200, 0xbad00,
				    0x1300 };
	struct op_sample sample = sample_at(10, frames[0]);

	map_kernel(collector, OP_IMAGE_KERNEL, KERNEL_TEXT, 0x1000, OP_KERNEL_NAME);
	start_program(collector, 10, "/none/app");
	sample.frames = frames;
	sample.kernel_depth = 2;
	sample.depth = 4;
	op_collector_sample(collector, &sample);
	op_collector_sample(collector, &sample);
	sample.depth = 6;
	op_collector_sample(collector, &sample);
	assert_flush(collector, "app vmlinux+8<vmlinux+1f<app+100<app+1ff x2\n"
				"app vmlinux+8<vmlinux+1f<app+100<app+1ff x1 stack=cut\n");
	op_collector_destroy(collector);
}

enum { MANY_ADDRESSES = 100000 };

struct address_counts {
	struct op_sink sink;
	uint64_t counts[MANY_ADDRESSES];
	size_t most_in_a_block;
};

static int count_addresses(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct address_counts *seen = OP_CONTAINER_OF(sink, struct address_counts, sink);
	size_t entries = 0;

	for (size_t i = 0; block->kind != OP_BLOCK_PROCESSES && i < block->series_count; i++) {
		for (size_t j = 0; j < block->series[i].len; j++, entries++) {
			const struct op_entry *entry = &block->series[i].entries[j];
			const struct op_node *leaf =
				block->kind == OP_BLOCK_STACKS ? &block->nodes[entry->key] : NULL;
			const uint64_t key = leaf ? leaf->key : entry->key;

			assert_in_range(key, 0, MANY_ADDRESSES - 1);
			assert_true(!leaf || block->nodes[leaf->parent].key == key % 7);
			seen->counts[key] += entry->count;
		}
	}
	seen->most_in_a_block = OP_MAX(seen->most_in_a_block, entries);
	return op_check_block(block, err);
}

TEST(a_large_image_is_emitted_in_parts_that_add_up)
{
	enum { TEXT = 0x100000 };
	OP_AUTO_FREE struct address_counts *seen = calloc(1, sizeof(*seen));
	struct op_collector *collector = new_collector(DEFAULTS);
	const struct op_run run = replay_run();
	struct op_error err;

	assert_non_null(seen);
	start_program(collector, 10, "/none/app");
	apply(collector, map_change(10, TEXT, TEXT + MANY_ADDRESSES, 0, "/none/lib"));
	for (uint64_t key = 0; key < MANY_ADDRESSES; key++) {
		const uint64_t frames[] = { TEXT + key, TEXT + key % 7 + 1 };
		struct op_sample sample = sample_at(10, frames[0]);

		op_collector_sample(collector, &sample);
		sample.frames = frames;
		sample.depth = OP_COUNT_OF(frames);
		for (uint64_t i = 0; i < key % 3; i++)
			op_collector_sample(collector, &sample);
	}
	seen->sink.block = count_addresses;
	assert_ok(op_collector_emit(collector, &run, (struct op_range){ 0 }, &seen->sink, &err));
	for (uint64_t key = 0; key < MANY_ADDRESSES; key++)
		assert_int_equal(seen->counts[key], 1 + key % 3);
	assert_in_range(seen->most_in_a_block, 1, MANY_ADDRESSES / 3);
	op_collector_destroy(collector);
}

TEST(a_name_is_saved_once_for_each_session)
{
	struct op_collector *collector = new_collector(DEFAULTS);
	struct op_packed_symbols *symbols = op_packed_symbols_create();

	map_kernel(collector, OP_IMAGE_KERNEL, KERNEL_TEXT, 0x1000, OP_KERNEL_NAME);
	collector->maps.kernel.vmlinux->image->symbols = symbols;
	assert_true(op_packed_symbols_add(symbols, 0x80, NULL, 0) &&
		    op_packed_symbols_add(symbols, 0x40, "__alias", 1) &&
		    op_packed_symbols_add(symbols, 0x40, "second", 3) &&
		    op_packed_symbols_add(symbols, 0x10, "first", 1) &&
		    op_packed_symbols_finish(symbols, 0x1000));
	hit(collector, 2, KERNEL_TEXT + 0x44);
	hit(collector, 2, KERNEL_TEXT + 0x80);
	assert_flush(collector,
		     "name second 40+40\nvmlinux vmlinux+44 x1\nvmlinux vmlinux+80 x1\n");
	hit(collector, 2, KERNEL_TEXT + 0x48);
	assert_flush(collector, "vmlinux vmlinux+48 x1\n");
	op_collector_forget_saved_names(collector);
	hit(collector, 2, KERNEL_TEXT + 0x48);
	assert_flush(collector, "name second 40+40\nvmlinux vmlinux+48 x1\n");
	op_collector_destroy(collector);
}

TEST(a_sample_that_lists_its_mappings_needs_only_the_files)
{
	struct op_collector *collector = new_collector(DEFAULTS);
	struct op_change file = map_change(0, 0, 0, 0, "/none/app");
	const struct op_area area = { 0x5000, 0x6000, 0x2000, OP_AREA_FILE, .file = 3 };
	const struct op_sample_mappings mappings = { 1, .program = 3, .areas = &area, .count = 1 };
	struct op_sample sample = sample_at(10, 0x5010);

	file.kind = OP_CHANGE_FILE;
	file.file_number = 3;
	sample.mappings = &mappings;
	sample.depth = 1;
	apply(collector, file);
	op_collector_sample(collector, &sample);
	/* The mapping that the first sample left behind must not explain the second. */
	apply(collector, (struct op_change){ OP_CHANGE_FILE_GONE, .file_number = 3 });
	op_collector_sample(collector, &sample);
	assert_int_equal(fate_count(collector, OP_FATE_NO_MAPPING), 1);
	assert_flush(collector, "app app+2010 x1\n");
	op_collector_destroy(collector);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_merge_by_application_image_and_file_offset),
		cmocka_unit_test(a_new_mapping_trims_what_it_overlaps),
		cmocka_unit_test(a_large_mapping_explains_only_its_own_megabytes),
		cmocka_unit_test(fork_copies_and_exec_clears),
		cmocka_unit_test(a_process_lives_until_its_last_thread_exits),
		cmocka_unit_test(nothing_is_trusted_after_lost_changes),
		cmocka_unit_test(kernel_keys_are_offsets_and_reveal_no_address),
		cmocka_unit_test(only_the_idle_loop_is_idle),
		cmocka_unit_test(every_drop_has_its_reason),
		cmocka_unit_test(the_files_of_another_pid_namespace_are_left_alone),
		cmocka_unit_test(series_keep_events_threads_cpus_and_weights_apart),
		cmocka_unit_test(a_count_goes_past_32_bits),
		cmocka_unit_test(a_stack_ends_at_the_first_frame_in_no_code),
		cmocka_unit_test(a_large_image_is_emitted_in_parts_that_add_up),
		cmocka_unit_test(a_name_is_saved_once_for_each_session),
		cmocka_unit_test(a_sample_that_lists_its_mappings_needs_only_the_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
