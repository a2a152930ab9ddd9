// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/options.h"

#include <inttypes.h>
#include <stdio.h>

#include "libutil/buffer.h"
#include "libutil/cleanup.h"

OP_DEFINE_CLEANUP(struct poptContext_s, poptFreeContext)

static void print_tags(const struct op_tag *tag, FILE *out)
{
	enum { TAGS_IN_A_LINE = 7 };

	fprintf(out, "\nThe tags of a specification, as in since:10m:");
	for (size_t i = 0; tag[i].name; i++)
		fprintf(out, "%s %s:", i % TAGS_IN_A_LINE ? "" : "\n ", tag[i].name);
}

static void print_options(const struct op_command *command, bool in_full)
{
	const char *argv[] = { program_invocation_short_name, NULL };
	OP_AUTO(poptFreeContext_at)
	poptContext parser = poptGetContext(NULL, 1, argv, command->options, 0);
	FILE *out = command->help_to_stderr ? stderr : stdout;

	if (!parser)
		return;
	if (!in_full) {
		poptSetOtherOptionHelp(parser, command->synopsis);
		poptPrintUsage(parser, out, 0);
		return;
	}
	OP_AUTO(op_buffer_deinit) struct op_buffer opening = { 0 };

	/* popt prints only this text between the command's name and the options. */
	op_buffer_printf(&opening, "%s\n\nExample:\n%s", command->synopsis, command->example);
	poptSetOtherOptionHelp(parser, op_buffer_text(&opening));
	fprintf(out, "%s\n\n", command->summary);
	poptPrintHelp(parser, out, 0);
	if (command->tags)
		print_tags(command->tags, out);
	fprintf(out, "\nThe manual has more: man %s\n", program_invocation_short_name);
}

void op_command_print_help(const struct op_command *command)
{
	print_options(command, true);
}

static int take_words(poptContext parser, struct op_error *err, struct op_command_line *line)
{
	for (const char *word; (word = poptGetArg(parser));) {
		word = op_arena_strdup(&line->arena, word);
		if (!word || !op_array_push(&line->words, word))
			return op_fail_memory(err);
	}
	if (!op_array_push(&line->words, NULL))
		return op_fail_memory(err);
	line->words.len--;
	return 0;
}

int op_command_parse(const struct op_command *command, int argc, char **argv, void *context,
		     struct op_error *err, struct op_command_line *line)
{
	unsigned int flags = command->stop_at_first_word ? POPT_CONTEXT_POSIXMEHARDER : 0;
	OP_AUTO(poptFreeContext_at)
	poptContext parser =
		poptGetContext(NULL, argc, (const char **)argv, command->options, flags);
	int option;

	if (!parser)
		return op_fail_memory(err);
	while ((option = poptGetNextOpt(parser)) > 0) {
		OP_AUTO_FREE char *given = poptGetOptArg(parser);
		const char *value = given ? op_arena_strdup(&line->arena, given) : NULL;

		if (given && !value)
			return op_fail_memory(err);
		if (option >= OP_OPTION_HELP && option <= OP_OPTION_VERSION)
			line->printed = option;
		if (option == OP_OPTION_VERSION) {
			printf("%s: " PACKAGE_STRING "\n", program_invocation_short_name);
			return 1;
		}
		if (option == OP_OPTION_HELP || option == OP_OPTION_USAGE) {
			print_options(command, option == OP_OPTION_HELP);
			return 1;
		}
		OP_TRY(command->take_option(context, option, value, err));
	}
	if (option < -1)
		return op_hint(err,
			       op_fail(err, EINVAL, "%s: %s",
				       poptBadOption(parser, POPT_BADOPTION_NOALIAS),
				       poptStrerror(option)),
			       "Run %s --help for the options.", program_invocation_short_name);
	return take_words(parser, err, line);
}

void op_command_line_deinit(struct op_command_line *line)
{
	op_array_deinit(&line->words);
	op_arena_deinit(&line->arena);
}

int op_option_number(const char *name, const char *value, uint64_t min, uint64_t max,
		     struct op_error *err, uint64_t *ret)
{
	uint64_t number;

	if (!op_parse_u64(value, 0, &number) || number < min || number > max)
		return op_hint(err, op_fail(err, EINVAL, "%s cannot be \"%s\"", name, value),
			       "Give a whole number from %" PRIu64 " to %" PRIu64 ".", min, max);
	*ret = number;
	return 0;
}

int op_option_path(const char *name, const char *value, struct op_error *err, const char **ret)
{
	if (!*value)
		return op_hint(err, op_fail(err, EINVAL, "%s is empty", name),
			       "Give a path. Is a shell variable unset?");
	*ret = value;
	return 0;
}

int op_option_percent(const char *name, const char *value, struct op_error *err, double *ret)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || strcmp(end, *end ? "%" : "") != 0 || !(percent >= 0 && percent <= 100))
		return op_hint(err, op_fail(err, EINVAL, "%s cannot be \"%s\"", name, value),
			       "Give a percentage from 0 to 100.");
	*ret = percent;
	return 0;
}

int op_option_choice(const char *name, const char *value, const char *const *choices,
		     struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer list = { 0 };

	for (int i = 0; choices[i]; i++) {
		if (!strcmp(value, choices[i]))
			return i;
		op_buffer_printf(&list, "%s%s", i ? ", " : "", choices[i]);
	}
	return op_hint(err, op_fail(err, EINVAL, "%s cannot be \"%s\"", name, value),
		       "Choose from: %s.", op_buffer_text(&list));
}

int op_option_list(const char *name, const char *list, struct op_arena *arena, struct op_error *err,
		   op_strings *items)
{
	if (!op_split_list(list, arena, items))
		return op_fail_memory(err);
	for (size_t i = 0; i < items->len; i++) {
		if (!items->items[i][0])
			return op_hint(
				err,
				op_fail(err, EINVAL, "%s has an empty item in \"%s\"", name, list),
				"Separate the items with single commas; \\, is a comma inside one.");
	}
	return 0;
}

int op_option_each_choice(const char *name, const char *list, const char *const *choices,
			  void (*take)(void *context, int choice), void *context,
			  struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings items = { 0 };

	OP_TRY(op_option_list(name, list, &arena, err, &items));
	for (size_t i = 0; i < items.len; i++) {
		int choice = op_option_choice(name, items.items[i], choices, err);

		OP_TRY(choice);
		if (take)
			take(context, choice);
	}
	return 0;
}

int op_option_report_verbose(const char *list, struct op_error *err)
{
	static const char *const choices[] = { "all",	"debug", "bfd", "level1",
					       "sfile", "stats", "xml", NULL };

	return op_option_each_choice("--verbose", list, choices, NULL, NULL, err);
}
