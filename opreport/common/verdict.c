// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/common/verdict.h"

#include <math.h>

#include "libcli/messages.h"

enum { MAX_LISTED = 20 };

struct finding {
	const struct op_compared_row *compared;
	size_t class_index;
	bool fails;
};

bool change_fails(const struct options *options, const struct op_difference *change)
{
	return options->has_fail_over && op_difference_exceeds(change, options->fail_over);
}

/* Find the next change that exceeds sampling noise. Set *@position to 0 before the first call. */
static bool next_finding(const struct report *report, size_t *position, struct finding *ret)
{
	const struct op_comparison *comparison = report->comparison;
	size_t classes = comparison->class_count;

	while (*position < op_dict_len(&comparison->rows) * classes) {
		const struct op_compared_row *compared =
			op_dict_at(&comparison->rows, *position / classes);
		size_t class_index = (*position)++ % classes;
		const struct op_difference *change = &compared->changes[class_index];

		/*
		 * Skip an application with only one image: that image's row reports the same
		 * change.
		 */
		if (compared->row.children.len == 1 || !op_difference_significant(change))
			continue;
		*ret = (struct finding){ compared, class_index,
					 change_fails(report->options, change) };
		return true;
	}
	return false;
}

struct verdict count_verdict(const struct report *report)
{
	struct verdict verdict = { 0 };
	struct finding finding;

	for (size_t position = 0; next_finding(report, &position, &finding);) {
		verdict.significant++;
		verdict.failed += finding.fails;
	}
	return verdict;
}

static struct op_interval points_of(const struct finding *finding)
{
	return finding->compared->changes[finding->class_index].points;
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return OP_COMPARE(b->fails, a->fails) ?:
		       OP_COMPARE(fabs(points_of(b).estimate), fabs(points_of(a).estimate)) ?:
		       OP_COMPARE(op_dict_entry_of(a->compared)->index,
				  op_dict_entry_of(b->compared)->index) ?:
		       OP_COMPARE(a->class_index, b->class_index);
}

static const char *shown_path(const struct report *report, const struct op_image_ref *object)
{
	return report->options->long_filenames ? object->path : op_base_name(object->path);
}

static void print_finding(const struct report *report, const struct finding *finding)
{
	const struct op_comparison *comparison = report->comparison;
	const struct op_row *row = &finding->compared->row;
	struct op_interval points = points_of(finding);
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	if (comparison->class_count > 1)
		op_buffer_printf(
			&name, "%s: ",
			report->profile->classes.items[finding->class_index].event->about.key);
	if (row->name)
		op_buffer_printf(&name, "%s in ", row->name);
	op_buffer_printf(&name, "%s", shown_path(report, row->image_ref ?: row->app));
	if (!row->image_ref)
		op_buffer_printf(&name, " with all its images");
	else if (row->image_ref != row->app)
		op_buffer_printf(&name, " (%s)", shown_path(report, row->app));
	op_print_note("%c %+7.2f points (%+.2f to %+.2f), from %.2f%% to %.2f%%: %s",
		      finding->fails ? '!' : ' ', points.estimate, points.low, points.high,
		      op_compared_percent(comparison, row, finding->class_index, OP_OLD),
		      op_compared_percent(comparison, row, finding->class_index, OP_NEW),
		      op_buffer_text(&name));
}

int print_verdict(const struct report *report, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct finding) findings = { 0 };
	double confidence = 100 * (1 - OP_FALSE_ALARM_RATE);
	size_t failed = count_verdict(report).failed;
	struct finding finding;

	for (size_t position = 0; next_finding(report, &position, &finding);) {
		if (!op_array_push(&findings, finding))
			return op_fail_memory(err);
	}
	if (!findings.len) {
		op_print_note("No change exceeds sampling noise (%g%% confidence).", confidence);
		return 0;
	}
	op_array_sort(&findings, compare_findings);
	op_print_note("Changes beyond sampling noise (%g%% confidence):", confidence);
	for (size_t i = 0; i < OP_MIN(findings.len, MAX_LISTED); i++)
		print_finding(report, &findings.items[i]);
	if (findings.len > MAX_LISTED)
		op_print_note("  and %zu more, which --json lists.", findings.len - MAX_LISTED);
	if (failed)
		op_print_note("%zu %s (!) grew by more than --fail-over=%g allows.", failed,
			      failed == 1 ? "share" : "shares", report->options->fail_over);
	return 0;
}
