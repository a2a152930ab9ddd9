// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: shows which programs, images and functions a profile's samples fell in. */
#include "libcli/messages.h"
#include "opreport/comparison.h"
#include "opreport/json/json.h"
#include "opreport/tables.h"
#include "opreport/text/text.h"
#include "opreport/xml/xml.h"

static int print_report(const struct options *options, const struct op_profile *profile,
			struct op_error *err)
{
	OP_AUTO(report_deinit) struct report report = { .options = options, .profile = profile };
	bool stats_alone = options->stats && !options->json;
	/*
	 * A function that -i names has a row even if it only calls others and has no samples
	 * itself.
	 */
	bool may_be_empty =
		options->stats || (options_need_stacks(options) && profile->classes.len);

	if (options->waits && profile->window_count)
		OP_TRY(op_profile_require_waiting(profile, err));
	/* --stats accepts an empty profile, since the accounting explains why it is empty. */
	if (!may_be_empty || !profile->events.len)
		OP_TRY(op_profile_require_samples(profile, &options->shared.specs.sides[0], err));
	if (!stats_alone) {
		op_report_print_caveats(profile);
		OP_TRY(build_table(&report, err));
	}
	OP_TRY(op_output_open(options->output_file, err, &report.out));
	if (options->json)
		print_json(&report);
	else if (options->xml)
		print_xml(&report);
	else if (stats_alone)
		print_stats(&report);
	else if (options->shared.profile.timeline)
		print_timeline(&report);
	else if (options->shared.profile.by)
		print_owners(&report);
	else if (options->shared.profile.data)
		print_data(&report);
	else if (options->waits)
		print_waits(&report);
	else if (options->symbols)
		print_symbols(&report);
	else
		print_summary(&report);
	return op_output_close(&report.out, err);
}

int main(int argc, char **argv)
{
	OP_AUTO(options_deinit) struct options options = { 0 };
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = NULL;
	struct op_error err;
	int result = options_parse(argc, argv, &err, &options);

	if (result > 0)
		return op_finish_output(0);
	if (!result && options_compare(&options)) {
		result = run_comparison(&options, &err);
		return result < 0 ? op_print_error(&err) : result;
	}
	if (result < 0 || op_report_load(&options.shared, 0, &err, &profile) < 0 ||
	    print_report(&options, profile, &err) < 0)
		return op_print_error(&err);
	return 0;
}
