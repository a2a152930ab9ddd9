// SPDX-License-Identifier: GPL-2.0-or-later
/* ophelp lists the available events, and checks event specifications. */
#include <inttypes.h>
#include <strings.h>

#include "libcli/event_list.h"
#include "libcli/messages.h"
#include "libcli/options.h"
#include "libcollect/recorder/recorder.h"
#include "libcontrol/settings/settings.h"
#include "libmachine/tracefs.h"
#include "libutil/cleanup.h"
#include "ophelp/xml.h"

enum { OPTION_CALLGRAPH = 256 };

static const struct poptOption common_options[] = {
	{ "check-events", 'e', POPT_ARG_NONE, NULL, 'e', "check the events, and number them",
	  NULL },
	{ "tracepoints", 't', POPT_ARG_NONE, NULL, 't', "list the kernel's tracepoints", NULL },
	{ "get-default-event", 'd', POPT_ARG_NONE, NULL, 'd', "show the default event", NULL },
	POPT_TABLEEND,
};

static const struct poptOption script_options[] = {
	{ "get-cpu-type", 'r', POPT_ARG_NONE, NULL, 'r', "show the CPU's name", NULL },
	{ "cpu-type", 'c', POPT_ARG_STRING, NULL, 'c', "use another CPU's events", "TYPE" },
	{ "ignore-count", 'i', POPT_ARG_NONE, NULL, 'i', "the events have no COUNT field", NULL },
	{ "callgraph", 0, POPT_ARG_STRING, NULL, OPTION_CALLGRAPH,
	  "check the counts as for call graphs", "DEPTH" },
	{ "unit-mask", 'u', POPT_ARG_NONE, NULL, 'u', "show each event's mask", NULL },
	{ "extra-mask", 'E', POPT_ARG_NONE, NULL, 'E', "show the other bits that its mask sets",
	  NULL },
	{ "xml", 'X', POPT_ARG_NONE, NULL, 'X', "list the events as XML", NULL },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	OP_STANDARD_OPTIONS('?', 0),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(script_options, "For scripts:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

struct job {
	int action; /* the letter of the option that chose the action, or 0 */
	const char *cpu_word;
	struct cpu_type cpu;
	bool without_counts;
	uint64_t stack_depth;
};

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct job *job = context;

	switch (option) {
	case 'c':
		job->cpu_word = value;
		return 0;
	case 'i':
		job->without_counts = true;
		return 0;
	case OPTION_CALLGRAPH:
		return op_option_number("--callgraph", value, 0, OP_MAX_STACK_DEPTH, err,
					&job->stack_depth);
	default:
		if (job->action && job->action != option)
			return op_hint(err,
				       op_fail(err, EINVAL, "-%c and -%c do not go together",
					       job->action, option),
				       "Ask one thing at a time.");
		job->action = option;
		return 0;
	}
}

static int parse_event(const struct job *job, const char *word, struct op_error *err,
		       struct op_event_spec *ret)
{
	OP_TRY((job->without_counts ? op_event_parse_without_count : op_event_parse)(word, err,
										     ret));
	if (job->cpu.events == OP_EVENTS_OF_SOFTWARE && op_event_is_hardware(ret))
		return op_hint(err, op_fail(err, ENOENT, "the CPU type timer has no %s", ret->name),
			       "Use TIMER.");
	return op_event_check_count(ret, job->stack_depth > 0, err);
}

/*
 * Return x86's edge, invert and threshold fields, which lie above the mask. On other architectures
 * those bits are part of the event's code.
 */
static uint64_t extra_bits(OP_UNUSED const struct op_event_spec *event)
{
#if defined(__x86_64__) || defined(__i386__)
	return event->config & 0xffff0000;
#else
	return 0;
#endif
}

struct search {
	const char *word;
	bool found;
	uint64_t code;
};

/*
 * The last match wins: a CPU model's own event is listed after a generic one of the same name, and
 * has the code that the user wants.
 */
static void match_name(const struct op_event_entry *entry, void *context)
{
	struct search *search = context;
	const size_t len = strcspn(search->word, ":.");

	if (!strncasecmp(entry->name, search->word, len) && !entry->name[len]) {
		search->found = true;
		search->code = entry->code;
	}
}

static int find_code(const struct job *job, const char *word, struct op_error *err, uint64_t *ret)
{
	const bool of_software = job->cpu.events == OP_EVENTS_OF_SOFTWARE;
	struct search search = { .word = word };
	struct op_event_spec event = { 0 };
	const bool is_event = op_event_parse(word, NULL, &event) == 0;

	if (is_event && op_event_is_tracepoint(&event)) {
		OP_TRY(op_tracepoint_find(&event, err));
		*ret = event.config;
		return 0;
	}
	OP_TRY(op_event_list(of_software ? OP_EVENTS_OF_SOFTWARE : OP_EVENTS_ALL, match_name,
			     &search, err));
	/* A raw code is on no list. */
	*ret = search.found ? search.code : event.config;
	if (search.found || (is_event && op_event_is_hardware(&event) && !of_software))
		return 0;
	return op_hint(err, op_fail(err, EINVAL, "there is no event called \"%s\"", word),
		       "Run ophelp with no event for the list.");
}

static int answer(const struct job *job, const char *word, size_t index, struct op_error *err,
		  uint64_t *ret)
{
	struct op_event_spec event;

	if (!job->action)
		return find_code(job, word, err, ret);
	OP_TRY(parse_event(job, word, err, &event));
	if (job->action != 'e') {
		*ret = job->action == 'u' ? event.unit_mask : extra_bits(&event);
		return 0;
	}
	if (index == OP_MAX_EVENTS)
		return op_hint(err, op_fail(err, E2BIG, "too many events"),
			       "At most %d can be sampled at once.", OP_MAX_EVENTS);
	*ret = index;
	return job->cpu_word ? 0 : op_event_check(&event, err);
}

/* Answer for each event in @words. Nothing is printed unless all of them are valid. */
static int answer_each(const struct job *job, const op_strings *words, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

	for (size_t i = 0; i < words->len; i++) {
		uint64_t number = 0;

		OP_TRY(answer(job, words->items[i], i, err, &number));
		op_buffer_printf(&text, "%" PRIu64 "%c", number,
				 job->action == 'e' && i + 1 < words->len ? ' ' : '\n');
	}
	fputs(op_buffer_text(&text), stdout);
	return text.failed ? op_fail_memory(err) : 0;
}

static int print_default_event(const struct job *job, struct op_error *err)
{
	OP_AUTO(op_settings_deinit) struct op_settings defaults = { 0 };
	struct op_event_spec event;

	OP_TRY(op_settings_init(&defaults, err));
	if (job->cpu_word)
		OP_TRY(op_event_parse(job->cpu.events == OP_EVENTS_ALL ? "CYCLES" : "TIMER", err,
				      &event));
	else
		event = op_event_default(job->stack_depth > 0);
	printf("%s:%" PRIu64 ":0:1:1\n", event.name,
	       op_event_spec_period(&event, (unsigned int)defaults.frequency));
	return 0;
}

static int print_tracepoints(struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings names = { 0 };

	OP_TRY(op_tracepoints_list(&arena, err, &names));
	for (size_t i = 0; i < names.len; i++)
		puts(names.items[i]);
	return 0;
}

static int act(const struct job *job, const op_strings *words, struct op_error *err)
{
	const bool needs_events = job->action && strchr("euE", job->action);

	if (words->len && (needs_events || !job->action))
		return answer_each(job, words, err);
	if (words->len || needs_events)
		return op_hint(err,
			       op_fail(err, EINVAL, "-%c takes %s", job->action,
				       needs_events ? "one event or more" : "no event"),
			       "See ophelp --help.");
	switch (job->action) {
	case 'r':
		puts(job->cpu.name);
		return 0;
	case 'd':
		return print_default_event(job, err);
	case 't':
		return print_tracepoints(err);
	case 'X':
		return print_events_xml(&job->cpu, err);
	default:
		return op_print_events(job->cpu.events, err);
	}
}

static int run(int argc, char **argv, struct op_error *err)
{
	static const struct op_command command = {
		.synopsis = "[OPTION...] [EVENT...]",
		.summary = "List the events that work on this machine, or show or check some.",
		.example =
			"  ophelp                                     # list the events\n"
			"  ophelp --check-events CYCLES CACHE_MISSES  # can these be sampled here?",
		.options = options,
		.take_option = take_option,
	};
	OP_AUTO(op_command_line_deinit) struct op_command_line line = { 0 };
	struct job job = { 0 };
	int parsed = op_command_parse(&command, argc, argv, &job, err, &line);

	if (parsed != 0)
		return parsed;
	OP_TRY(cpu_type_choose(job.cpu_word, err, &job.cpu));
	return act(&job, &line.words, err);
}

int main(int argc, char **argv)
{
	struct op_error err;

	return op_finish_output(run(argc, argv, &err) < 0 ? op_print_error(&err) : 0);
}
