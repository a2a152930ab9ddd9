// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/common/verdict.h"

#include <math.h>

#include "libcli/messages.h"

enum { MAX_LISTED = 20 };

struct finding {
	const struct op_compared_row *compared;
	size_t class_index;
	struct op_interval change;
	bool fails;
};

static bool fails_in(const struct report *report, enum op_change_measure measure,
		     const struct op_row *row, size_t class_index)
{
	const struct limit *limit = &report->options->fail_over[measure];

	return limit->is_set &&
	       op_compared_exceeds(report->comparison, row, class_index, measure, limit->percent);
}

bool row_fails(const struct report *report, const struct op_row *row, size_t class_index)
{
	return fails_in(report, OP_CHANGE_OF_SHARE, row, class_index) ||
	       fails_in(report, OP_CHANGE_OF_TIME, row, class_index);
}

/* Find the next change that exceeds sampling noise. Set *@position to 0 before the first call. */
static bool next_finding(const struct report *report, enum op_change_measure measure,
			 size_t *position, struct finding *ret)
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
		if (compared->row.children.len == 1 || !op_difference_significant(change, measure))
			continue;
		*ret = (struct finding){ compared, class_index, op_difference_in(change, measure),
					 fails_in(report, measure, &compared->row, class_index) };
		return true;
	}
	return false;
}

static size_t count_failures(const struct report *report, enum op_change_measure measure)
{
	struct finding finding;
	size_t failures = 0;

	for (size_t position = 0; next_finding(report, measure, &position, &finding);)
		failures += finding.fails;
	return failures;
}

bool comparison_fails(const struct report *report)
{
	return count_failures(report, OP_CHANGE_OF_SHARE) ||
	       count_failures(report, OP_CHANGE_OF_TIME);
}

bool comparison_is_significant(const struct report *report)
{
	struct finding finding;
	size_t position = 0;

	return next_finding(report, options_measure(report->options), &position, &finding);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return OP_COMPARE(b->fails, a->fails) ?:
		       OP_COMPARE(fabs(b->change.estimate), fabs(a->change.estimate)) ?:
		       OP_COMPARE(op_dict_entry_of(a->compared)->index,
				  op_dict_entry_of(b->compared)->index) ?:
		       OP_COMPARE(a->class_index, b->class_index);
}

static const char *shown_path(const struct report *report, const struct op_image_ref *object)
{
	return report->options->long_filenames ? object->path : op_base_name(object->path);
}

static void add_row_name(struct op_buffer *name, const struct report *report,
			 const struct finding *finding)
{
	const struct op_row *row = &finding->compared->row;

	if (report->comparison->class_count > 1)
		op_buffer_printf(
			name, "%s: ",
			report->profile->classes.items[finding->class_index].event->about.key);
	if (row->name)
		op_buffer_printf(name, "%s in ", row->name);
	op_buffer_printf(name, "%s", shown_path(report, row->image_ref ?: row->app));
	if (!row->image_ref)
		op_buffer_printf(name, " with all its images");
	else if (row->image_ref != row->app)
		op_buffer_printf(name, " (%s)", shown_path(report, row->app));
}

static void print_time_change(char mark, const struct op_difference *change, const char *name)
{
	op_print_note("%c %+9.1f ms (%+.1f to %+.1f), from %.1f to %.1f ms: %s", mark,
		      change->weight.estimate / OP_NS_PER_MS, change->weight.low / OP_NS_PER_MS,
		      change->weight.high / OP_NS_PER_MS,
		      (double)change->sides[OP_OLD].tally.weight / OP_NS_PER_MS,
		      (double)change->sides[OP_NEW].tally.weight / OP_NS_PER_MS, name);
}

static void print_exact_change(char mark, const struct op_difference *change, const char *name)
{
	op_print_note("%c %+7.2f points (exact), from a count of %s to %s: %s", mark,
		      change->points.estimate,
		      op_format_count(change->sides[OP_OLD].tally.count).text,
		      op_format_count(change->sides[OP_NEW].tally.count).text, name);
}

static void print_finding(const struct report *report, enum op_change_measure measure,
			  const struct finding *finding)
{
	const struct op_comparison *comparison = report->comparison;
	const struct op_row *row = &finding->compared->row;
	const struct op_interval points = finding->change;
	const char mark = finding->fails ? '!' : ' ';
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	add_row_name(&name, report, finding);
	if (measure == OP_CHANGE_OF_TIME)
		print_time_change(mark, &finding->compared->changes[finding->class_index],
				  op_buffer_text(&name));
	else if (op_compared_event(report->comparison, finding->class_index)->is_exact)
		print_exact_change(mark, &finding->compared->changes[finding->class_index],
				   op_buffer_text(&name));
	else
		op_print_note("%c %+7.2f points (%+.2f to %+.2f), from %.2f%% to %.2f%%: %s", mark,
			      points.estimate, points.low, points.high,
			      op_compared_percent(comparison, row, finding->class_index, OP_OLD),
			      op_compared_percent(comparison, row, finding->class_index, OP_NEW),
			      op_buffer_text(&name));
}

static bool only_share_grew(const struct report *report, const struct finding *finding)
{
	return has_time_unit(&report->profile->classes.items[finding->class_index]) &&
	       finding->compared->changes[finding->class_index].weight.low <= 0;
}

static void print_failures(const struct report *report, enum op_change_measure measure,
			   const struct finding *worst)
{
	const size_t failed = count_failures(report, measure);
	const bool of_time = measure == OP_CHANGE_OF_TIME;

	op_print_note("%zu %s%s (!) grew by more than %s=%g allows.", failed,
		      of_time ? "time" : "share", failed == 1 ? "" : "s",
		      of_time ? "--fail-over-time" : "--fail-over",
		      report->options->fail_over[measure].percent);
	if (!report->options->time && only_share_grew(report, worst))
		op_print_note(
			"A share also grows when other code gets faster. --fail-over-time judges each row's own time.");
}

/* Sampled events come first, so the first says whether there are any. */
static void print_findings_heading(const struct report *report, size_t findings)
{
	const struct op_profile_event *first = op_compared_event(report->comparison, 0);
	const double confidence = 100 * (1 - OP_FALSE_ALARM_RATE);

	if (first->is_counted && findings)
		op_print_note("Changes of share:");
	else if (first->is_exact)
		op_print_note("No share has changed.");
	else if (first->is_counted)
		op_print_note(
			"The changes are not judged, since the noise of these counts is not known.");
	else if (findings)
		op_print_note("Changes beyond sampling noise (%g%% confidence):", confidence);
	else
		op_print_note("No change exceeds sampling noise (%g%% confidence).", confidence);
}

static int print_findings(const struct report *report, enum op_change_measure measure,
			  struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct finding) findings = { 0 };
	struct finding finding;

	for (size_t position = 0; next_finding(report, measure, &position, &finding);) {
		if (!op_array_push(&findings, finding))
			return op_fail_memory(err);
	}
	print_findings_heading(report, findings.len);
	if (!findings.len)
		return 0;
	op_array_sort(&findings, compare_findings);
	for (size_t i = 0; i < OP_MIN(findings.len, MAX_LISTED); i++)
		print_finding(report, measure, &findings.items[i]);
	if (findings.len > MAX_LISTED)
		op_print_note("  and %zu more, which --json lists.", findings.len - MAX_LISTED);
	if (findings.items[0].fails)
		print_failures(report, measure, &findings.items[0]);
	return 0;
}

int print_verdict(const struct report *report, struct op_error *err)
{
	if (!report->options->time)
		return print_findings(report, OP_CHANGE_OF_SHARE, err);
	op_print_note("In all:");
	for (size_t i = 0; i < report->comparison->class_count; i++)
		print_time_change(' ', &report->comparison->totals[i],
				  report->profile->classes.items[i].event->about.key);
	OP_TRY(print_findings(report, OP_CHANGE_OF_TIME, err));
	return count_failures(report, OP_CHANGE_OF_SHARE) ?
		       print_findings(report, OP_CHANGE_OF_SHARE, err) :
		       0;
}
