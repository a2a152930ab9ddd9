// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Handles --objdump-params. opannotate does not run objdump, so it implements the options that
 * apply. options.h declares the function.
 */
#include "opannotate/options.h"

static int take_dialect(struct annotate_options *options, const char *list, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_strings items = { 0 };

	OP_TRY(op_option_list("-M in --objdump-params", list, &options->shared.arena, err, &items));
	for (size_t i = 0; i < items.len; i++) {
		if (!op_disassembler_knows(items.items[i]))
			return op_hint(err,
				       op_fail(err, EINVAL, "the disassembler has no option -M %s",
					       items.items[i]),
				       "`objdump --help` lists them for each architecture.");
		op_buffer_printf(&options->dialect, "%s%s", options->dialect.len ? "," : "",
				 items.items[i]);
	}
	return options->dialect.failed ? op_fail_memory(err) : 0;
}

static int take_flag(struct annotate_options *options, const char *word, struct op_error *err)
{
	bool always;
	const struct {
		const char *name, *short_name;
		bool *flag, value;
	} flags[] = {
		{ "--show-raw-insn", "", &options->raw_bytes, true },
		{ "--no-show-raw-insn", "", &options->raw_bytes, false },
		{ "--line-numbers", "-l", &options->line_numbers, true },
		{ "--demangle", "-C", &options->demangle_targets, true },
		{ "--source", "-S", &options->source, true },
		{ "--disassemble", "-d", &always, true },
		{ "--disassemble-zeroes", "-z", &always, true },
		{ "--reloc", "-r", &always, true },
		{ "--wide", "-w", &always, true },
	};

	for (size_t i = 0; i < OP_COUNT_OF(flags); i++) {
		if (!strcmp(word, flags[i].name) || !strcmp(word, flags[i].short_name)) {
			*flags[i].flag = flags[i].value;
			return 0;
		}
	}
	return op_hint(
		err, op_fail(err, EINVAL, "--objdump-params cannot take \"%s\"", word),
		"The disassembler is built in. It takes -M LIST, --show-raw-insn, -l, -C and -S.");
}

int take_objdump_params(struct annotate_options *options, const char *params, struct op_error *err)
{
	char *rest = op_arena_strdup(&options->shared.arena, params);

	if (!rest)
		return op_fail_memory(err);
	options->has_objdump_params = true;
	for (const char *word; (word = strtok_r(rest, " \t,", &rest));) {
		const char *list = op_skip_prefix(word, "-M") ?:
					   op_skip_prefix(word, "--disassembler-options=");

		if (!strcmp(word, "-M") || !strcmp(word, "--disassembler-options"))
			list = strtok_r(rest, " \t,", &rest) ?: "";
		/*
		 * Commas separate the arguments and also the items of -M, so a word without a dash
		 * continues an earlier -M.
		 */
		else if (word[0] != '-' && options->dialect.len)
			list = word;
		OP_TRY(list ? take_dialect(options, list, err) : take_flag(options, word, err));
	}
	return 0;
}
