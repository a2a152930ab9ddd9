// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate: a profile's samples beside each source line or instruction. */
#include "libcli/messages.h"
#include "libprofile/views/sort.h"
#include "opannotate/annotation.h"

/* A library's debug file can name dozens of missing sources, which all get the same advice. */
static void print_source_notice(void *context, const struct op_error *notice)
{
	struct op_error *last = context, shown = *notice;

	if (!strcmp(notice->hint, last->hint))
		shown.hint[0] = '\0';
	*last = *notice;
	op_print_error(&shown);
}

static void annotation_deinit(struct annotation *annotation)
{
	op_table_deinit(&annotation->table);
	op_dict_deinit(&annotation->omitted);
	op_buffer_deinit(&annotation->out.text);
	free(annotation->sum);
}

static int annotate(const struct annotate_options *options, const struct op_profile *profile,
		    struct op_error *err)
{
	OP_AUTO(annotation_deinit) struct annotation annotation = {
		.options = options, .profile = profile, .omitted.value_size = sizeof(uint64_t)
	};
	struct op_table_options shape = { .grouping = OP_BY_ADDRESS,
					  .demangle = options->shared.profile.demangle };

	OP_TRY(op_profile_require_samples(profile, &options->shared.specs.sides[0], err));
	op_report_print_caveats(profile);
	annotation.source_notices = (struct op_notices){
		.post = print_source_notice,
		.context = &annotation.last_source_notice,
	};
	annotation.sum = calloc(profile->classes.len, sizeof(*annotation.sum));
	if (!annotation.sum)
		return op_fail_memory(err);
	OP_TRY(op_table_build(profile, &shape, err, &annotation.table));
	op_table_sort(&annotation.table, (struct op_sort_order){ 0 });
	OP_TRY(op_output_open(NULL, err, &annotation.out));
	if (!options->output_dir) {
		add_heading(&annotation, &annotation.out.text);
		op_output_add(&annotation.out, " */\n");
	}
	OP_TRY((options->assembly ? annotate_assembly : annotate_source)(&annotation, err));
	return op_output_close(&annotation.out, err);
}

int main(int argc, char **argv)
{
	OP_AUTO(options_deinit) struct annotate_options options = { 0 };
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = NULL;
	struct op_error err;
	int result = options_parse(argc, argv, &err, &options);

	if (result > 0)
		return op_finish_output(0);
	options.shared.profile.joins_counts = true;
	if (result < 0 || op_report_load(&options.shared, 0, &err, &profile) < 0 ||
	    annotate(&options, profile, &err) < 0)
		return op_print_error(&err);
	return 0;
}
