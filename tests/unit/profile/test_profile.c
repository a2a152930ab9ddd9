// SPDX-License-Identifier: GPL-2.0-or-later
/* Made-up samples through the model, to the rows that a report would print. */
#include <inttypes.h>

#include "libprofile/load.h"
#include "libprofile/views/sort.h"
#include "libutil/buffer.h"
#include "tests/unit/profile/made_up.h"
#include "tests/unit/unit.h"

#define IN(app_path, app_letter, image_path, letter) \
	.app = (app_path), .app_build = (app_letter), .path = (image_path), .build = (letter)
#define SERVER IN("/bin/server", 's', "/bin/server", 's')
#define SERVER_LIBC IN("/bin/server", 's', "/lib/libc", 'c')

static const struct op_name names[] = { { 0, 16, "first" }, { 16, 16, "_Z6secondi" } };

static const struct sample mixed[] = {
	{ SERVER, .key = 1, .count = 30 },
	{ SERVER, .key = 17, .count = 10 },
	{ SERVER, .key = 2, .count = 5 },
	{ SERVER, .key = 99, .count = 1 },
	{ SERVER_LIBC, .key = 1, .count = 20 },
	{ IN("/bin/server", 's', "vmlinux", 'K'), .key = 1, .count = 8 },
	{ IN("/bin/tool", 't', "/usr/lib/libc", 'c'), .key = 1, .count = 4 },
	{ IN("vmlinux", 0, "vmlinux", 'K'), .key = 17, .count = 2 },
};

static struct {
	struct op_specs specs;
	struct op_profile_options options;
	struct op_profile *profile;
	struct op_buffer text, notices;
	bool expects_imbalance;
} fixture;

static void keep_notice(OP_UNUSED void *context, const struct op_error *notice)
{
	op_buffer_printf(&fixture.notices, "%s;", notice->message);
}

static int clean_up(OP_UNUSED void **state)
{
	op_profile_destroy(fixture.profile);
	op_specs_deinit(&fixture.specs);
	op_buffer_deinit(&fixture.text);
	op_buffer_deinit(&fixture.notices);
	memset(&fixture, 0, sizeof(fixture));
	return 0;
}

/* Load with fixture.options and the specification @word, if any. It must balance. */
static const struct op_profile *load_inputs(struct op_input *const *inputs, size_t count,
					    const char *word)
{
	static const struct op_notices notices = { .post = keep_notice };
	struct op_error err;

	op_profile_destroy(OP_TAKE(fixture.profile));
	op_specs_deinit(&fixture.specs);
	fixture.notices.len = 0;
	assert_ok(op_specs_parse(&word, word != NULL, &err, &fixture.specs));
	fixture.options.spec = &fixture.specs.sides[0];
	fixture.options.notices = &notices;
	assert_ok(op_profile_load(inputs, count, &fixture.options, &err, &fixture.profile));

	const struct op_accounting *all = &fixture.profile->accounting;

	assert_int_equal(all->taken + all->excess,
			 all->shown + all->filtered + all->expired + all->damaged + all->idle +
				 op_accounting_dropped(all) + all->unaccounted);
	if (!fixture.expects_imbalance)
		assert_true(!all->unaccounted && !all->excess);
	return fixture.profile;
}

static const struct op_profile *load(struct made_up data, const char *word)
{
	struct op_input *input = &data.input;

	return load_inputs(&input, 1, word);
}

static struct made_up with_names(struct made_up data)
{
	data.names = names;
	data.name_count = OP_COUNT_OF(names);
	return data;
}

static void describe_row(const struct op_row *row, const char *name)
{
	const struct op_cell *cell = row->cells;

	op_buffer_printf(&fixture.text, "%s%s", name,
			 (row->image_ref ?: row->app)->collides ? "@" : "");
	for (size_t i = 0; i < fixture.profile->classes.len; i++)
		op_buffer_printf(&fixture.text, " %" PRIu64, op_cell_take(&cell, i).count);
}

/* The sorted rows as "NAME COUNT... (CHILD COUNT...); ". */
static const char *rows(enum op_grouping grouping, bool recorded_apps, double threshold)
{
	struct op_table_options options = { grouping, recorded_apps, OP_DEMANGLE_NORMAL };
	OP_AUTO(op_table_deinit) struct op_table table = { 0 };
	struct op_error err;

	assert_ok(op_table_build(fixture.profile, &options, &err, &table));
	op_table_apply_threshold(&table, threshold, SIZE_MAX);
	op_table_sort(&table, (struct op_sort_order){ 0 });
	fixture.text.len = 0;
	for (size_t i = 0; i < table.rows.len; i++) {
		const struct op_row *row = table.rows.items[i];

		describe_row(row, grouping >= OP_BY_FUNCTION ? op_row_symbol(row) : row->app->path);
		for (size_t j = 0; j < row->children.len; j++) {
			op_buffer_printf(&fixture.text, " (");
			describe_row(row->children.items[j],
				     row->children.items[j]->image_ref->path);
			op_buffer_printf(&fixture.text, ")");
		}
		op_buffer_printf(&fixture.text, "; ");
	}
	return op_buffer_text(&fixture.text);
}

#define assert_summary(text) assert_string_equal(rows(OP_BY_APPLICATION, false, 0), text)
#define assert_symbols(text) assert_string_equal(rows(OP_BY_FUNCTION, false, 0), text)

/* Load three recordings of one build-id, each with its mark or 0, and its size of code. */
static void load_builds(const uint32_t builds[3][2])
{
	static const struct sample samples[] = { { SERVER, .key = 1, .count = 10 } };
	struct made_up data[3];
	struct op_input *inputs[3];

	for (uint8_t i = 0; i < 3; i++) {
		data[i] = MADE_UP(samples);
		data[i].run = i;
		data[i].code = builds[i][0];
		data[i].code_size = builds[i][1];
		inputs[i] = &data[i].input;
	}
	load_inputs(inputs, 3, NULL);
}

TEST(test_an_image_without_a_mark_joins_the_one_with_its_segments)
{
	const char *two = "/bin/server@ 20 (/bin/server@ 20); /bin/server@ 10 (/bin/server@ 10); ";

	load_builds((const uint32_t[][2]){ { 0, 64 }, { 1, 64 }, { 0, 64 } });
	assert_summary("/bin/server 30 (/bin/server 30); ");
	load_builds((const uint32_t[][2]){ { 1, 64 }, { 0, 64 }, { 0, 0 } });
	assert_summary("/bin/server 30 (/bin/server 30); ");
	load_builds((const uint32_t[][2]){ { 0, 64 }, { 1, 64 }, { 2, 64 } });
	assert_summary(two);
	load_builds((const uint32_t[][2]){ { 1, 64 }, { 0, 64 }, { 0, 80 } });
	assert_summary(two);
	/* Either of two images could be meant, so neither is chosen. */
	load_builds((const uint32_t[][2]){ { 1, 64 }, { 2, 64 }, { 0, 64 } });
	assert_int_equal(op_dict_len(&fixture.profile->images), 3);
}

static size_t count_applications(void)
{
	OP_AUTO(op_dict_deinit) struct op_dict seen = { 0 };

	for (size_t i = 0; i < fixture.profile->buckets.len; i++) {
		const struct op_id *id = &fixture.profile->buckets.items[i]->key.app->id;

		assert_non_null(op_dict_add(&seen, id, sizeof(*id), NULL));
	}
	return op_dict_len(&seen);
}

TEST(test_an_application_without_a_description_joins_its_marked_build)
{
	static const struct sample own[] = { { SERVER, .key = 1, .count = 1 } };
	static const struct sample other[] = { { IN("/bin/server", 's', "vmlinux", 'K'), .key = 1,
						 .count = 1 } };
	/* Bit 0 and bit 1 give the inputs samples of their own, and bit 2 says which has marks. */
	for (unsigned int i = 0; i < 8; i++) {
		struct made_up a = i & 1 ? MADE_UP(own) : MADE_UP(other);
		struct made_up b = i & 2 ? MADE_UP(own) : MADE_UP(other);

		b.run = 1;
		(i & 4 ? &a : &b)->code = 1;
		load_inputs((struct op_input *[]){ &a.input, &b.input }, 2, NULL);
		assert_int_equal(count_applications(), 1);
	}
	struct made_up three[] = { MADE_UP(other), MADE_UP(other), MADE_UP(other) };

	/* Either of two marked builds could be meant, so neither is chosen. */
	for (size_t i = 0; i < OP_COUNT_OF(three); i++)
		three[i].code = three[i].run = (uint8_t)i;
	load_inputs((struct op_input *[]){ &three[0].input, &three[1].input, &three[2].input }, 3,
		    NULL);
	assert_int_equal(count_applications(), 3);
}

TEST(test_the_run_says_how_images_nest)
{
	struct made_up data = MADE_UP(mixed);

	load(data, NULL);
	assert_summary("/bin/server 74 (/bin/server 46) (/lib/libc 20) (vmlinux 8); "
		       "/bin/tool 4 (/lib/libc 4); vmlinux 2 (vmlinux 2); ");
	data.separate = "lib";
	load(data, NULL);
	assert_summary("/bin/server 66 (/bin/server 46) (/lib/libc 20); vmlinux 10 (vmlinux 10); "
		       "/bin/tool 4 (/lib/libc 4); ");
	data.separate = "none";
	load(data, NULL);
	assert_summary("/bin/server 46 (/bin/server 46); /lib/libc 24 (/lib/libc 24); "
		       "vmlinux 10 (vmlinux 10); ");
	assert_string_equal(
		rows(OP_BY_IMAGE, true, 0),
		"/bin/server 46; /bin/server 20; /bin/server 8; /bin/tool 4; vmlinux 2; ");
}

TEST(test_filters_change_the_total_and_are_accounted_for)
{
	assert_int_equal(load(MADE_UP(mixed), "lib-image:*libc")->accounting.filtered, 56);
	assert_summary("/bin/server 20 (/lib/libc 20); /bin/tool 4 (/lib/libc 4); ");
	fixture.options.exclude_dependent = true;
	assert_int_equal(load(MADE_UP(mixed), NULL)->accounting.shown, 48);

	const char *wanted[] = { "second(int)", "/bin/server" }, *unwanted[] = { "_Z6secondi" };

	fixture.options.detail = OP_DETAIL_ADDRESSES;
	fixture.options.included_symbols = (op_strings){ wanted, 2, 2 };
	assert_int_equal(load(with_names(MADE_UP(mixed)), NULL)->accounting.shown, 13);
	assert_symbols("second(int) 10; second(int) 2; /bin/server 1; ");
	fixture.options.excluded_symbols = (op_strings){ unwanted, 1, 1 };
	assert_int_equal(load(with_names(MADE_UP(mixed)), NULL)->accounting.filtered, 79);
}

/* Load samples of A::operator*, A::operator+, ns::parse and nameless code, with -i @wanted. */
static const struct op_profile *load_only(const char *wanted, size_t first_sample)
{
	static const struct op_name functions[] = { { 0, 8, "_ZN1AmlES_" },
						    { 8, 8, "_ZN1AplES_" },
						    { 16, 8, "_ZN2ns5parseIiEEvT_" } };
	static const struct sample samples[] = { { SERVER, .key = 0, .count = 1 },
						 { SERVER, .key = 8, .count = 2 },
						 { SERVER, .key = 16, .count = 4 },
						 { SERVER, .key = 99, .count = 8 } };
	static const char *list[1];
	struct made_up data = MADE_UP(samples);

	data.names = functions;
	data.name_count = OP_COUNT_OF(functions);
	data.samples += first_sample;
	data.count -= first_sample;
	list[0] = wanted;
	fixture.options.demangle = OP_DEMANGLE_NORMAL;
	fixture.options.detail = OP_DETAIL_ADDRESSES;
	fixture.options.included_symbols = (op_strings){ list, 1, 1 };
	return load(data, NULL);
}

TEST(test_a_name_is_a_glob_only_where_no_function_has_it)
{
	assert_int_equal(load_only("A::operator*", 0)->accounting.shown, 1);
	assert_int_equal(load_only("A::operator*", 1)->accounting.shown, 2);
	assert_int_equal(load_only("A::*", 0)->accounting.shown, 3);
	assert_int_equal(load_only("ns::p*", 0)->accounting.shown, 4);
	assert_int_equal(load_only("*(A)", 0)->accounting.shown, 3);
	assert_int_equal(load_only("*serv*", 0)->accounting.shown, 0);
	assert_int_equal(load_only("*/serv*", 0)->accounting.shown, 8);
	assert_int_equal(load_only("_*", 0)->accounting.shown, 0);
}

TEST(test_a_near_miss_gets_a_suggestion)
{
	static const char *const cases[][2] = {
		{ "parse", "Did you mean ns::parse<int>?" },
		{ "a::operator-", "Did you mean A::operator* or A::operator+?" },
		{ "A::operator+(B)", "Did you mean A::operator+(A) or A::operator*(A)?" },
		{ "render", "" },
		{ "x", "" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++)
		assert_string_equal(load_only(cases[i][0], 0)->patterns.items[0].suggestion,
				    cases[i][1]);
}

TEST(test_samples_outside_every_symbol_keep_a_row)
{
	fixture.options.detail = OP_DETAIL_ADDRESSES;
	load(with_names(MADE_UP(mixed)), "lib-image:/bin/server");
	assert_symbols("first 35; second(int) 10; /bin/server 1; ");
	assert_string_equal(rows(OP_BY_ADDRESS, false, 50),
			    "first 35 (/bin/server 30) (/bin/server 5); ");
}

TEST(test_weight_orders_rows)
{
	static const struct sample samples[] = { { SERVER, .key = 1, .count = 90, .weight = 100 },
						 { SERVER, .key = 17, .count = 10,
						   .weight = 900 } };

	fixture.options.detail = OP_DETAIL_ADDRESSES;
	load(with_names(MADE_UP(samples)), NULL);
	assert_symbols("second(int) 10; first 90; ");
	assert_string_equal(rows(OP_BY_FUNCTION, false, 50), "second(int) 10; ");
}

TEST(test_two_builds_at_one_path_stay_apart)
{
	static const struct sample samples[] = {
		{ SERVER, .count = 7 },
		{ IN("/bin/server", 'S', "/bin/server", 'S'), .count = 3 },
		{ IN("/bin/server", 'S', "/lib/libc", 'c'), .count = 1 },
		{ IN("/bin/copy", 's', "/bin/copy", 's'), .count = 2 },
	};

	load(MADE_UP(samples), NULL);
	assert_summary(
		"/bin/server@ 7 (/bin/server@ 7); /bin/server@ 4 (/bin/server@ 3) (/lib/libc 1); "
		"/bin/copy 2 (/bin/copy 2); ");
}

TEST(test_rewritten_anonymous_code_is_ambiguous)
{
	static const struct op_name loads[] = { { 0, 16, "old" }, { 8, 16, "new" } };
	static const struct sample samples[] = {
		{ IN("/bin/vm", 'v', "anon", 'J'), .key = 9, .count = 3 },
		{ IN("/bin/vm", 'v', "anon", 'J'), .key = 20, .count = 1 }
	};
	struct made_up data = MADE_UP(samples);

	data.names = loads;
	data.name_count = 2;
	fixture.options.detail = OP_DETAIL_ADDRESSES;
	load(data, NULL);
	assert_symbols("(ambiguous: new | old) 3; new 1; ");
}

TEST(test_one_axis_is_shown_and_the_others_are_merged)
{
	static const struct sample samples[] = {
		{ SERVER, .count = 1, .cpu = "10", .tgid = "7", .tid = "7" },
		{ SERVER, .count = 2, .cpu = "9", .tgid = "7", .tid = "8" },
		{ SERVER, .count = 4, .cpu = "9", .tgid = "20", .tid = "20" },
		{ SERVER, .count = 8, .cpu = "9", .tgid = "20", .tid = "20",
		  .event = "PAGE_FAULTS" },
	};

	assert_int_equal(load(MADE_UP(samples), NULL)->axis, OP_AXIS_COUNT);
	assert_summary("/bin/server 8 7 (/bin/server 8 7); ");
	assert_int_equal(load(MADE_UP(samples), "event:TIMER")->axis, OP_AXIS_TID);
	assert_summary("/bin/server 1 2 4 (/bin/server 1 2 4); ");
	assert_string_equal(op_buffer_text(&fixture.notices),
			    "samples are shown by tid, and merged over cpu;");
	fixture.options.merge.axes[OP_AXIS_TID] = true;
	assert_int_equal(load(MADE_UP(samples), "event:TIMER")->axis, OP_AXIS_TGID);
	assert_summary("/bin/server 3 4 (/bin/server 3 4); ");
	fixture.options.merge.axes[OP_AXIS_TGID] = true;
	assert_int_equal(load(MADE_UP(samples), "event:TIMER")->axis, OP_AXIS_CPU);
	assert_summary("/bin/server 6 1 (/bin/server 6 1); ");
	assert_int_equal(fixture.notices.len, 0);
	fixture.options.split_each_event = true;
	load(MADE_UP(samples), NULL);
	assert_summary("/bin/server 8 6 1 (/bin/server 8 6 1); ");
}

TEST(test_absent_samples_are_filtered_or_damaged_only_if_an_input_says_so)
{
	struct made_up data = MADE_UP(mixed);

	data.extra_stored = 5;
	data.expired = 7;
	data.dropped = 2;
	op_input_status(&data.input)->may_be_cut = true;
	const struct op_accounting *all = &load(data, NULL)->accounting;

	assert_true(all->filtered == 5 && all->damaged == 0 && all->expired == 7 &&
		    all->taken == 94);
	op_input_status(&data.input)->damaged = true;
	all = &load(data, NULL)->accounting;
	assert_true(all->filtered == 0 && all->damaged == 5 && all->shown == 80);
}

TEST(test_a_shortfall_is_unaccounted_even_under_a_filter)
{
	struct made_up data = MADE_UP(mixed);

	fixture.expects_imbalance = true;
	data.extra_stored = 5;
	const struct op_accounting *all = &load(data, "lib-image:*libc")->accounting;

	assert_true(all->unaccounted == 5 && all->filtered == 56 && all->excess == 0);
	assert_string_equal(op_buffer_text(&fixture.notices),
			    "5 TIMER samples are unaccounted for;");

	/* Cutting an archive cannot explain a sample that the recorder gave no fate. */
	data.extra_stored = 0;
	data.extra_taken = 3;
	op_input_status(&data.input)->may_be_cut = true;
	all = &load(data, NULL)->accounting;
	assert_true(all->unaccounted == 3 && all->filtered == 0 && all->taken == 83);
}

TEST(test_an_excess_is_reported_and_changes_no_counter)
{
	struct made_up data = MADE_UP(mixed);

	fixture.expects_imbalance = true;
	data.extra_stored = -2;
	const struct op_accounting *all = &load(data, NULL)->accounting;

	assert_true(all->excess == 2 && all->shown == 80 && all->stored == 78 && all->taken == 78);
	assert_string_equal(op_buffer_text(&fixture.notices),
			    "the data holds 2 more TIMER samples than its accounting says;");
	data.extra_stored = 0;
	data.extra_taken = -3;
	all = &load(data, NULL)->accounting;
	assert_true(all->excess == 3 && all->unaccounted == 0 && all->taken == 77);
}

TEST(test_more_inputs_add_counts_but_no_buckets)
{
	struct made_up data[50];
	struct op_input *inputs[50];
	size_t buckets = load(MADE_UP(mixed), NULL)->buckets.len;
	double idle;

	for (uint8_t i = 0; i < 50; i++) {
		data[i] = MADE_UP(mixed);
		data[i].run = i / 2; /* each run comes twice, and counts once */
		inputs[i] = &data[i].input;
	}
	const struct op_profile *profile = load_inputs(inputs, 50, NULL);

	assert_int_equal(profile->accounting.shown, 25 * 80);
	assert_int_equal(op_dict_len(&profile->bucket_table), buckets);
	assert_true(profile->start == 1000 && profile->end == 1008 && profile->duration_ns == 200);
	assert_true(op_profile_idle_percent(profile, &idle));
	assert_float_equal(idle, 75, 0);
}

TEST(test_stacks_count_at_their_leaves_and_share_one_tree)
{
	static const struct sample samples[] = {
		{ SERVER_LIBC, .key = 1, .count = 3, .caller = 17 },
		{ SERVER_LIBC, .key = 1, .count = 4, .caller = 17 },
		{ SERVER_LIBC, .key = 2, .count = 2, .caller = 17, .cut = true },
		{ SERVER_LIBC, .key = 1, .count = 1 },
	};

	assert_int_equal(op_dict_len(&load(MADE_UP(samples), NULL)->frames), 0);
	assert_summary("/bin/server 10 (/lib/libc 10); ");
	fixture.options.detail = OP_DETAIL_STACKS;
	const struct op_profile *profile = load(with_names(MADE_UP(samples)), NULL);

	assert_symbols("first 10; ");
	assert_true(profile->accounting.whole_stacks == 7 && profile->accounting.cut_stacks == 2);
	assert_int_equal(op_dict_len(&profile->frames), 3);

	const struct op_bucket *bucket = op_dict_at(&profile->bucket_table, 0);
	const struct op_entry *stack = bucket->graph[OP_GRAPH_STACKS].entries.items;
	const struct op_frame *caller =
		op_profile_frame(profile, op_profile_frame(profile, stack->key)->parent);

	assert_true(stack->count == 7 && caller->parent == OP_NO_PARENT);
	assert_string_equal(op_image_function(caller->image, caller->key)->name, "_Z6secondi");
}

TEST(test_an_empty_result_says_why)
{
	static const char *const cases[][2] = {
		{ "event:NOPE", "no event NOPE here; recorded: TIMER, PAGE_FAULTS" },
		{ "count:11", "has that count" },
		{ "cpu:0", "not separated by cpu" },
		{ "/bin/nothing", "leave out all 80" },
		{ "since:2001-01-01", "span of time" },
		{ "host:there", "that host" },
		{ "event:PAGE_FAULTS", "no samples were stored" },
	};
	struct op_error err;

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		const struct op_profile *profile = load(MADE_UP(mixed), cases[i][0]);

		assert_int_equal(op_profile_require_samples(profile, fixture.options.spec, &err),
				 -ENODATA);
		assert_non_null(strstr(err.message, cases[i][1]));
		assert_true(err.hint[0]);
	}
}

#define CASE(name) cmocka_unit_test_teardown(name, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(test_an_image_without_a_mark_joins_the_one_with_its_segments),
		CASE(test_an_application_without_a_description_joins_its_marked_build),
		CASE(test_the_run_says_how_images_nest),
		CASE(test_filters_change_the_total_and_are_accounted_for),
		CASE(test_a_name_is_a_glob_only_where_no_function_has_it),
		CASE(test_a_near_miss_gets_a_suggestion),
		CASE(test_samples_outside_every_symbol_keep_a_row),
		CASE(test_weight_orders_rows),
		CASE(test_two_builds_at_one_path_stay_apart),
		CASE(test_rewritten_anonymous_code_is_ambiguous),
		CASE(test_one_axis_is_shown_and_the_others_are_merged),
		CASE(test_absent_samples_are_filtered_or_damaged_only_if_an_input_says_so),
		CASE(test_a_shortfall_is_unaccounted_even_under_a_filter),
		CASE(test_an_excess_is_reported_and_changes_no_counter),
		CASE(test_more_inputs_add_counts_but_no_buckets),
		CASE(test_stacks_count_at_their_leaves_and_share_one_tree),
		CASE(test_an_empty_result_says_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
