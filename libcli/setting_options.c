// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/setting_options.h"

#include <stdio.h>

#include "libcontrol/settings/types.h"
#include "libutil/cleanup.h"

/*
 * Each setting takes two popt `val`s: one for the option that sets it, and one for the option that
 * restores its default.
 */
enum { SET, RESET, VALUES_PER_SETTING };

static struct poptOption option_for(const struct op_setting *setting, int value)
{
	unsigned int kind = POPT_ARG_STRING;

	if (!setting->value_name)
		kind |= POPT_ARGFLAG_OPTIONAL;
	if (setting->type == &op_unsupported_setting)
		kind |= POPT_ARGFLAG_DOC_HIDDEN;
	return (struct poptOption){ setting->option,
				    setting->letter,
				    kind,
				    NULL,
				    value,
				    setting->help,
				    setting->value_name ? setting->value_name : "0|1" };
}

/* Returns NULL if there is no memory. */
static struct poptOption *table_for(enum op_setting_topic topic)
{
	struct poptOption *table =
		calloc(op_setting_count * VALUES_PER_SETTING + 1, sizeof(*table));
	struct poptOption *next = table;

	if (!table)
		return NULL;
	for (size_t i = 0; i < op_setting_count; i++) {
		const struct op_setting *setting = &op_setting_table[i];
		int value = OP_OPTION_FIRST_SETTING + (int)i * VALUES_PER_SETTING;

		if (setting->topic != topic)
			continue;
		if (setting->option)
			*next++ = option_for(setting, value + SET);
		if (setting->reset_option)
			*next++ = (struct poptOption){ .longName = setting->reset_option,
						       .val = value + RESET,
						       .descrip = "do without it" };
	}
	return table;
}

int op_setting_options_init(struct op_setting_options *options, struct op_error *err)
{
	for (enum op_setting_topic topic = 0; topic < OP_TOPIC_COUNT; topic++) {
		options->tables[topic] = table_for(topic);
		if (!options->tables[topic])
			return op_fail_memory(err);
	}
	return 0;
}

void op_setting_options_deinit(struct op_setting_options *options)
{
	for (size_t i = 0; i < OP_TOPIC_COUNT; i++)
		free(OP_TAKE(options->tables[i]));
	op_array_deinit(&options->given);
}

static int apply(const struct op_given_setting *given, bool again, struct op_error *err,
		 struct op_settings *settings)
{
	char name[64];

	snprintf(name, sizeof(name), "--%s", given->setting->option);
	return op_settings_set(settings, given->setting, name, given->value,
			       again && given->setting->repeatable ? OP_SETTING_ADD : 0, err);
}

int op_setting_options_take(struct op_setting_options *options, int option, const char *value,
			    struct op_error *err)
{
	OP_AUTO(op_settings_deinit) struct op_settings trial = { 0 };
	int number = option - OP_OPTION_FIRST_SETTING;
	struct op_given_setting given = { &op_setting_table[number / VALUES_PER_SETTING],
					  value ? value : "1" };

	if (number % VALUES_PER_SETTING == RESET)
		given.value = given.setting->initial;
	OP_TRY(apply(&given, false, err, &trial));
	options->given_set |= op_setting_bit(given.setting);
	return op_array_push(&options->given, given) ? 0 : op_fail_memory(err);
}

int op_setting_options_apply(const struct op_setting_options *options, struct op_error *err,
			     struct op_settings *settings)
{
	op_setting_set seen = 0;

	for (size_t i = 0; i < options->given.len; i++) {
		const struct op_given_setting *given = &options->given.items[i];

		OP_TRY(apply(given, seen & op_setting_bit(given->setting), err, settings));
		seen |= op_setting_bit(given->setting);
	}
	return 0;
}

int op_option_choices(const char *name, const char *list, const char *const *choices,
		      struct op_error *err)
{
	return op_option_each_choice(name, list, choices, NULL, NULL, err);
}

int op_option_daemon_verbose(const char *list, struct op_error *err)
{
	static const char *const topics[] = { "all",	"sfile", "arcs", "samples",
					      "module", "misc",	 "ext",	 NULL };

	return list ? op_option_choices("--verbose", list, topics, err) : 0;
}
