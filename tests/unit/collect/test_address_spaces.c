// SPDX-License-Identifier: GPL-2.0-or-later
/* The collector's address spaces against a naive model, which has a slot for every page. */
#include "libcollect/core/order.h"
#include "libutil/cleanup.h"
#include "tests/unit/collect/replay.h"

enum { PIDS = 5, PAGES = 24, PAGE = 4096, SEEDS = 40, ROUNDS = 150, MOST_IN_A_ROUND = 12 };

static const char *const paths[] = { "", "/a", "/b", "/c" };

struct naive_process {
	bool alive;
	const char *app;
	struct {
		const char *path; /* NULL if nothing is mapped */
		uint64_t offset;
	} pages[PAGES];
};

struct model {
	struct naive_process processes[PIDS + 1];
	uint64_t seed, time;
};

static uint32_t below(struct model *model, uint32_t limit)
{
	return (uint32_t)(next_random(&model->seed) % limit);
}

static struct op_change random_map(struct model *model, uint32_t pid)
{
	struct naive_process *process = &model->processes[pid];
	uint64_t first = below(model, PAGES);
	uint64_t count = 1 + below(model, PAGES - (uint32_t)first);
	uint64_t offset = below(model, 100);
	/* As after a real exec, the program comes first. */
	const char *path = paths[process->app ? below(model, 4) : 1 + below(model, 3)];

	process->app = process->app ?: path;
	for (uint64_t i = 0; i < count; i++) {
		process->pages[first + i].path = path;
		process->pages[first + i].offset = (offset + i) * PAGE;
	}
	return map_change(pid, first * PAGE, (first + count) * PAGE, offset * PAGE, path);
}

/* Makes a change that a kernel could report next, and applies it to the model. */
static struct op_change random_change(struct model *model)
{
	const uint32_t pid = 1 + below(model, PIDS), parent = 1 + below(model, PIDS);
	struct naive_process *process = &model->processes[pid];
	const uint32_t choice = below(model, 12);

	if (!process->alive && model->processes[parent].alive && model->processes[parent].app) {
		*process = model->processes[parent];
		return task_change(OP_CHANGE_FORK, pid, pid, parent);
	}
	if (!process->alive || (process->app && choice == 0)) {
		*process = (struct naive_process){ .alive = true };
		return task_change(OP_CHANGE_EXEC, pid, pid, 0);
	}
	if (process->app && choice == 1) {
		process->alive = false;
		return task_change(OP_CHANGE_EXIT, pid, pid, 0);
	}
	if (process->app && choice <= 3)
		return task_change(choice == 2 ? OP_CHANGE_FORK : OP_CHANGE_EXIT, pid,
				   pid + 100 * (1 + below(model, 2)), pid);
	return random_map(model, pid);
}

static void assert_same(const struct naive_process *naive, const struct op_process *process)
{
	assert_non_null(process);
	if (naive->app)
		assert_string_equal(process->app->path, naive->app);
	for (uint64_t page = 0; page < PAGES; page++) {
		const uint64_t address = page * PAGE + (page % 2 ? PAGE - 1 : 0);
		const struct op_mapping *mapping = op_address_space_find(&process->space, address);
		const char *path = naive->pages[page].path;

		assert_int_equal(mapping != NULL, path != NULL);
		if (!mapping || !path)
			continue;
		assert_string_equal(mapping->anonymous ? "" : mapping->mapped.image_path->path,
				    path);
		if (*path)
			assert_int_equal(page * PAGE - mapping->start + mapping->offset,
					 naive->pages[page].offset);
	}
}

static uint64_t count_at(struct op_collector *collector, const struct op_series_key *key,
			 uint64_t offset)
{
	const void *series = op_dict_find(&collector->window.series, key, sizeof(*key));
	struct op_count_table *table = &collector->window.table;

	if (!series)
		return 0;
	assert_true(op_count_table_settle(table));
	const uint32_t number = op_dict_entry_of(series)->index;
	const size_t at = op_count_table_seek(table, number, offset);

	return at < op_count_table_seek(table, number, offset + 1) ? table->cells[at].count : 0;
}

/* Always at one address, so that a shortcut which has outlived its mapping would be taken. */
static void assert_sample_follows_mapping(struct op_collector *collector, uint32_t pid)
{
	const uint64_t address = (uint64_t)PAGES / 2 * PAGE;
	const struct op_process *process = op_processes_find(&collector->maps.processes, pid);
	const struct op_mapping *mapping = op_address_space_find(&process->space, address);
	const uint64_t dropped = fate_count(collector, OP_FATE_NO_MAPPING);

	hit(collector, pid, address);
	assert_int_equal(fate_count(collector, OP_FATE_NO_MAPPING), dropped + !mapping);
	if (!mapping)
		return;
	const struct op_series_key key = { mapping->mapped.image_path, .app = process->app };
	const uint64_t offset = address - mapping->start + mapping->offset;
	const uint64_t before = count_at(collector, &key, offset);

	hit(collector, pid, address);
	assert_int_equal(count_at(collector, &key, offset), before + 1);
}

/* Changes arrive in any order, as they do from the rings of many CPUs. */
static void play_round(struct model *model, struct op_order *order)
{
	OP_AUTO_FREE struct op_change *changes = calloc(MOST_IN_A_ROUND, sizeof(*changes));
	uint32_t count = 1 + below(model, MOST_IN_A_ROUND);
	struct op_error err;

	assert_non_null(changes);
	for (uint32_t i = 0; i < count; i++) {
		changes[i] = random_change(model);
		changes[i].time = model->time += 1000000000;
	}
	while (count) {
		uint32_t at = below(model, count);

		assert_ok(order->sink.put(&order->sink, &changes[at], &err));
		changes[at] = changes[--count];
	}
	assert_ok(op_order_run(order, NULL, 0, model->time + 1, &err));
	op_collector_reap(order->collector, model->time);
}

TEST(random_changes_give_what_the_naive_model_gives)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct op_collector *collector = new_collector((struct op_collector_options){ 0 });
		struct model model = { .seed = seed };
		struct op_order order;

		op_order_init(&order, collector);
		for (int round = 0; round < ROUNDS; round++) {
			play_round(&model, &order);
			for (uint32_t pid = 1; pid <= PIDS; pid++) {
				if (!model.processes[pid].alive)
					continue;
				assert_same(&model.processes[pid],
					    op_processes_find(&collector->maps.processes, pid));
				assert_sample_follows_mapping(collector, pid);
			}
		}
		/* Once the processes are forgotten, nothing may hold an image. */
		apply(collector, task_change(OP_CHANGE_LOST, 0, 0, 0));
		op_collector_clear(collector);
		op_images_sweep(
			&collector->maps.images); /* anonymous code held its program until now */
		assert_int_equal(collector->maps.images.all.len, 0);
		op_order_deinit(&order);
		op_collector_destroy(collector);
	}
}

/* Short ranges make many groups of mappings, and long ones then cut across several. */
TEST(test_thousands_of_mappings_agree_with_a_table_of_pages)
{
	enum { MANY_PAGES = 4000, STEPS = 20000, UNMAPPED = 0 };
	OP_AUTO(op_address_space_deinit) struct op_address_space space = { 0 };
	static uint64_t offsets[MANY_PAGES];
	uint64_t seed = 1;
	size_t most_groups = 0;

	for (uint64_t step = 1; step <= STEPS; step++) {
		const uint64_t start = next_random(&seed) % MANY_PAGES;
		const uint64_t pages = 1 + next_random(&seed) % (step % 499 ? 3 : MANY_PAGES / 2);
		const struct op_mapping mapping = { .start = start,
						    .end = OP_MIN(start + pages, MANY_PAGES),
						    .offset = step * MANY_PAGES };
		const bool maps = step % 3;

		assert_true(maps ? op_address_space_map(&space, &mapping) :
				   op_address_space_unmap(&space, start, mapping.end));
		for (uint64_t page = start; page < mapping.end; page++)
			offsets[page] = maps ? mapping.offset + page - start : UNMAPPED;
		most_groups = OP_MAX(most_groups, space.groups.len);
		if (step % 499)
			continue;
		OP_AUTO(op_address_space_deinit) struct op_address_space child = { 0 };
		size_t count = 0;

		assert_true(op_address_space_fork(&child, &space));
		for (uint64_t page = 0; page < MANY_PAGES; page++) {
			const struct op_mapping *found = op_address_space_find(&child, page);

			assert_int_equal(found ? found->offset + page - found->start : UNMAPPED,
					 offsets[page]);
			count += found && found->start == page;
		}
		assert_int_equal(space.len, count);
	}
	assert_true(most_groups > 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_thousands_of_mappings_agree_with_a_table_of_pages),
		cmocka_unit_test(random_changes_give_what_the_naive_model_gives),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
