// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "libformat/session/session.h"
#include "libformat/spec/spec.h"
#include "libformat/spec/time_span.h"
#include "libutil/cleanup.h"
#include "tests/unit/scratch.h"

#define SPECS OP_AUTO(op_specs_deinit) struct op_specs

/* @line is the words with one space between them. */
static int try_parse(const char *line, struct op_error *err, struct op_specs *ret)
{
	OP_AUTO_FREE char *copy = strdup(line);
	const char *words[16];
	size_t count = 0;

	for (char *rest = *line ? copy : NULL; rest;)
		words[count++] = strsep(&rest, " ");
	return op_specs_parse(words, count, err, ret);
}

static struct op_specs parse(const char *line)
{
	struct op_error err;
	struct op_specs specs;

	assert_ok(try_parse(line, &err, &specs));
	return specs;
}

static bool takes_image(const char *line, const char *app, const char *path)
{
	SPECS specs = parse(line);

	return op_spec_takes_image(specs.sides, app, path);
}

static bool takes_label(const char *line, const char *key, const char *value)
{
	SPECS specs = parse(line);
	struct op_run run = { .labels = { &(struct op_label){ key, value }, 1 } };

	return op_spec_takes_labels(specs.sides, run.labels) &&
	       op_spec_takes_run(specs.sides, &run);
}

static bool takes_cycles(const char *line)
{
	SPECS specs = parse(line);
	struct op_event event = {
		.key = "CYCLES:2", .name = "CYCLES", .count = 6000, .unit_mask = 65
	};

	return op_spec_takes_event(specs.sides, &event);
}

TEST(no_words_take_all_of_the_current_session)
{
	SPECS specs = parse("");

	assert_int_equal(specs.count, 1);
	assert_int_equal(specs.sides[0].sessions.len, 1);
	assert_string_equal(specs.sides[0].sessions.items[0], "current");
	assert_true(specs.sides[0].span.since == INT64_MIN &&
		    specs.sides[0].span.until == INT64_MAX);
	assert_true(takes_image("", "/a", "/b") && takes_cycles("") && takes_label("", "cpu", "1"));
}

TEST(lists_split_and_a_later_tag_replaces)
{
	SPECS specs = parse("archive:x archive:a.opar,b\\,c session:a,b,a,c session-exclude:b");
	const struct op_spec *spec = specs.sides;

	assert_int_equal(spec->archives.len, 2);
	assert_string_equal(spec->archives.items[1], "b,c");
	assert_int_equal(spec->sessions.len, 2);
	assert_string_equal(spec->sessions.items[1], "c");
}

TEST(words_outside_braces_apply_to_both_sides)
{
	SPECS specs = parse("event:A session:s { session:old } {} cpu:1");

	assert_int_equal(specs.count, 2);
	assert_string_equal(specs.sides[0].sessions.items[0], "old");
	assert_string_equal(specs.sides[1].sessions.items[0], "s");
	for (int i = 0; i < 2; i++)
		assert_true(specs.sides[i].events.len == 1 && specs.sides[i].cpus.len == 1);
}

TEST(image_tags_choose_application_or_binary)
{
	const char *xz = "/usr/bin/xz", *libc = "/lib/libc.so.6";

	assert_true(takes_image("image:*xz", xz, libc));
	assert_false(takes_image("image:*libc*", xz, libc));
	assert_false(takes_image("image:xz", xz, libc));
	assert_true(takes_image("lib-image:/no,*libc*", xz, libc));
	assert_false(takes_image("image:*xz lib-image:*xz", xz, libc));
	assert_false(takes_image("image-exclude:*xz", xz, libc));
	assert_false(takes_image("xz image-exclude:/lib/*", xz, libc));
	assert_true(takes_image("xz", xz, libc) && takes_image("no libc.*", xz, libc));
	assert_false(takes_image("bin", xz, libc));
	assert_true(takes_image("[vdso]", xz, "[vdso]") &&
		    takes_image("image:/a[1]", "/a[1]", libc));
	assert_true(takes_image("/opt/a:b", "/opt/a:b", libc));
}

TEST(a_word_that_names_a_file_means_its_real_path)
{
	assert_int_equal(close(creat("odd:name", 0600)), 0);
	assert_int_equal(symlink("odd:name", "link"), 0);
	OP_AUTO_FREE char *real = realpath("link", NULL);

	assert_true(takes_image("odd:name", real, real));
	assert_true(takes_image("./link", real, real));
	assert_true(takes_image("image:link", real, real));
	assert_false(takes_image("./link", "/other/odd:name", "/x"));
}

TEST(events_and_labels_match_by_value)
{
	assert_true(takes_cycles("event:timer,cycles count:6000 unit-mask:0x41"));
	assert_true(takes_cycles("event:Cycles:2"));
	assert_false(takes_cycles("event:CYCLE") || takes_cycles("count:600") ||
		     takes_cycles("unit-mask:0"));
	assert_true(takes_label("cpu:0,02", "cpu", "2"));
	assert_false(takes_label("cpu:2", "cpu", "21") || takes_label("tid:2", "tgid", "2"));
	assert_true(takes_label("tid:all", "cpu", "2") && takes_label("tgid:1,all", "tgid", "7"));
	assert_true(takes_label("host:db,web*", "host", "web-3"));
	assert_false(takes_label("host:db", "host", "web-3") || takes_label("host:*", "arch", "x"));
}

TEST(each_mistake_has_its_own_message_and_a_hint)
{
	static const char *const cases[][2] = {
		{ "sesion:a", "unknown tag \"sesion:\"" },
		{ "event:", "has no value" },
		{ "event:a,", "empty value" },
		{ "cpu:one", "numbers or \"all\"" },
		{ "count:all", "numbers, not" },
		{ "a a", "twice" },
		{ "a  b", "empty word" },
		{ "session-exclude:current", "no session" },
		{ "{ a", "never closed" },
		{ "}", "before it" },
		{ "{ { a", "nest" },
		{ "{ a }", "only one" },
		{ "{} { a }", "first pair" },
		{ "{ a } {} {}", "more than two" },
		{ "{session:a } {}", "of its own" },
		{ "{ session:a} {}", "of its own" },
		{ "{ a } { since:5 }", "not a date" },
		{ "since:2h5", "not a date" },
		{ "since:03:00+1", "not a date" },
		{ "until:2026-02-29", "no such date" },
		{ "until:24:01", "no such time" },
		{ "since:9999-01-01", "out of range" },
		{ "since:1h until:2h", "not before" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		struct op_error err = { 0 };
		struct op_specs specs;

		if (try_parse(cases[i][0], &err, &specs) != -EINVAL ||
		    !strstr(err.message, cases[i][1]) || !*err.hint)
			fail_msg("%s: got \"%s\"", cases[i][0], err.message);
		if (i == 0)
			assert_non_null(strstr(err.hint, "session: session-exclude:"));
	}
}

static int64_t utc(const char *text)
{
	struct tm fields = { 0 };

	assert_non_null(strptime(text, "%F %T", &fields));
	return timegm(&fields) * OP_NS_PER_SECOND;
}

TEST(times_mean_what_people_expect)
{
	/* It is 10:00 local time on the day when 02:00 +01 became 03:00 +02. */
	static const char *const cases[][4] = {
		{ "1h30m", "90s", "2026-03-29 06:30:00", "2026-03-29 07:58:30" },
		{ "1w", "3d", "2026-03-22 08:00:00", "2026-03-26 08:00:00" },
		{ "2026-03-29", "2026-03-30", "2026-03-28 23:00:00", "2026-03-29 22:00:00" },
		{ "2024-02-29T01:02:03Z", "2024-02-29 04:00-0530", "2024-02-29 01:02:03",
		  "2024-02-29 09:30:00" },
		{ "2026-01-02Z", "2026-01-03+02:00", "2026-01-02 00:00:00", "2026-01-02 22:00:00" },
		{ "23:00", "4:00", "2026-03-28 22:00:00", "2026-03-29 02:00:00" },
		{ "09:00", "17:00", "2026-03-29 07:00:00", "2026-03-29 15:00:00" },
		{ "11:00", "24:00", "2026-03-28 10:00:00", "2026-03-28 23:00:00" },
		{ "08:00Z", "08:00Z", "2026-03-29 08:00:00", "2026-03-30 08:00:00" },
		{ "3d", "11:00", "2026-03-26 08:00:00", "2026-03-28 10:00:00" },
		{ "2026-01-05T23:00", "01:00", "2026-01-05 22:00:00", "2026-01-06 00:00:00" },
		{ "23:00", "2026-01-06", "2026-01-05 22:00:00", "2026-01-05 23:00:00" },
	};
	int64_t now = utc("2026-03-29 08:00:00");
	struct op_error err;
	struct op_span span;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		assert_ok(op_span_parse(cases[i][0], cases[i][1], now, &err, &span));
		if (span.since != utc(cases[i][2]) || span.until != utc(cases[i][3]))
			fail_msg("since:%s until:%s", cases[i][0], cases[i][1]);
	}
	assert_ok(op_span_parse("1970-01-01T00:00:01.25Z", NULL, now, &err, &span));
	assert_true(span.since == 1250 * OP_NS_PER_MS && span.until == INT64_MAX);
	assert_ok(op_span_parse("999999999w", NULL, now, &err, &span));
	assert_true(span.since < 0);
}

TEST(separate_decides_who_is_charged)
{
	/* One letter for each kind of image, from OP_IMAGE_FILE on: application or image. */
	static const char *const cases[][2] = { { "none", "iiiaia" },
						{ "lib", "aiiaia" },
						{ "kernel", "aaaaaa" } };

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		struct op_labels labels = { &(struct op_label){ OP_RUN_SEPARATE, cases[i][0] }, 1 };

		for (enum op_image_kind kind = OP_IMAGE_FILE; kind <= OP_IMAGE_ANON; kind++)
			assert_int_equal(*op_charged_app(labels, kind, "a", "i"),
					 cases[i][1][kind - 1]);
	}
	assert_string_equal(op_charged_app((struct op_labels){ 0 }, OP_IMAGE_FILE, "a", "i"), "i");
}

TEST(sessions_are_found_by_name_or_path)
{
	OP_AUTO_FREE char *named = op_session_path("/d", "old");
	OP_AUTO_FREE char *relative = op_session_path("/d", "./old");

	assert_string_equal(named, "/d/samples/old");
	assert_string_equal(relative, "./old");
	assert_string_equal(op_default_session_dir(), OP_SYSTEM_SESSION_DIR);
	assert_int_equal(mkdir(OP_LOCAL_SESSION_DIR, 0700), 0);
	assert_string_equal(op_default_session_dir(), OP_LOCAL_SESSION_DIR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_words_take_all_of_the_current_session),
		cmocka_unit_test(lists_split_and_a_later_tag_replaces),
		cmocka_unit_test(words_outside_braces_apply_to_both_sides),
		cmocka_unit_test(image_tags_choose_application_or_binary),
		cmocka_unit_test(a_word_that_names_a_file_means_its_real_path),
		cmocka_unit_test(events_and_labels_match_by_value),
		cmocka_unit_test(each_mistake_has_its_own_message_and_a_hint),
		cmocka_unit_test(times_mean_what_people_expect),
		cmocka_unit_test(separate_decides_who_is_charged),
		cmocka_unit_test(sessions_are_found_by_name_or_path),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
