// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/callgrind/parse.h"

#include <inttypes.h>

#include "libread/callgrind/costs.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "libutil/hash.h"
#include "libutil/text.h"

#define FORMAT_LINE "# callgrind format"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* What the first header says. Later parts do not repeat it. */
struct origin {
	const char *creator, *command_line, *pid; /* NULL if not given */
	bool names_its_format; /* by a line that Cachegrind never writes */
};

struct stated_counts {
	bool given;
	uint64_t counts[OP_CALLGRIND_MAX_EVENTS];
};

/* What is known of the part being read, besides its counts. */
struct progress {
	struct op_digest digest;
	bool has_body, ends_the_program;
	struct stated_counts summary, totals;
};

struct parser {
	struct op_callgrind_file *file;
	struct op_callgrind_lines lines;
	struct op_callgrind_body body;
	struct op_callgrind_part part;
	struct origin origin;
	struct progress progress;
	struct op_dict descriptions; /* of events, by their names */
	struct op_dict ids; /* of the parts that were kept */
	bool was_unchecked, program_ended;
};

static void parser_deinit(struct parser *p)
{
	op_callgrind_lines_deinit(&p->lines);
	op_callgrind_body_deinit(&p->body);
	op_callgrind_part_deinit(&p->part);
	op_dict_deinit(&p->descriptions);
	op_dict_deinit(&p->ids);
}

void op_callgrind_file_deinit(struct op_callgrind_file *file)
{
	for (size_t i = 0; i < file->parts.len; i++)
		op_callgrind_part_deinit(&file->parts.items[i]);
	op_array_deinit(&file->parts);
	op_dict_deinit(&file->strings);
}

bool op_callgrind_has_header(const uint8_t *head, size_t len)
{
	static const char *const starts[] = { FORMAT_LINE, "version: 1", "version: 0", "creator: ",
					      "desc: ",	   "cmd: ",	 "events: ",   "event: ",
					      "pid: ",	   "positions: " };
	char text[512] = "", *rest = text;

	memcpy(text, head, OP_MIN(len, sizeof(text) - 1));
	if (op_skip_prefix(text, "\xef\xbb\xbf"))
		rest += 3;
	for (char *line; (line = op_next_line(&rest));) {
		line = op_trim(line);
		for (size_t i = 0; i < OP_COUNT_OF(starts); i++) {
			if (op_skip_prefix(line, starts[i]))
				return true;
		}
		if (*line && *line != '#')
			break;
	}
	return false;
}

static bool is_by(const struct parser *p, const char *creator)
{
	return p->origin.creator && op_skip_prefix(p->origin.creator, creator);
}

/* Cachegrind signs nothing. Its header has only descriptions, the command and the events. */
static bool is_by_cachegrind(const struct parser *p)
{
	return p->origin.command_line && !p->origin.names_its_format;
}

static int keep(struct parser *p, const char *text, const char **ret)
{
	*ret = op_dict_intern(&p->file->strings, text);
	return *ret ? 0 : op_fail_memory(p->lines.err);
}

/* ---- The end of a part ---- */

static void start_part(struct parser *p)
{
	op_callgrind_part_init(&p->part);
	op_callgrind_body_restart(&p->body);
	p->progress = (struct progress){ 0 };
	op_digest_init(&p->progress.digest);
}

static int check_totals(struct parser *p)
{
	const struct stated_counts *totals = &p->progress.totals;

	for (size_t i = 0; i < p->body.columns; i++) {
		const struct op_callgrind_event *event = &p->part.events.items[i];

		if (event->total != totals->counts[i])
			return op_callgrind_fail(&p->lines,
						 "the counts of %.30s add up to %" PRIu64
						 ", but their total is given as %" PRIu64,
						 event->name, event->total, totals->counts[i]);
	}
	return 0;
}

/*
 * Callgrind's summary, which callgrind_annotate shows as the total, includes the last few
 * instructions of a program, which it charges to no function. A summary that has wrapped below zero
 * is ignored.
 */
static int count_rest_of_summary(struct parser *p)
{
	for (size_t i = 0; i < p->body.columns; i++) {
		const uint64_t summary = p->progress.summary.counts[i];
		const uint64_t total = p->part.events.items[i].total;

		if (summary > total && summary <= INT64_MAX)
			OP_TRY(op_callgrind_body_count_outside(&p->body, i, summary - total));
	}
	return 0;
}

/* Stored sessions recognise a repeated import by these, so their ingredients must never change. */
static int identify_part(struct parser *p)
{
	const char *command_line = p->origin.command_line ?: "", *pid = p->origin.pid ?: "";
	OP_AUTO_FREE char *command = strndup(command_line, strcspn(command_line, " \t"));
	uint8_t process[OP_DIGEST_SIZE];
	struct op_digest digest;

	if (!command)
		return op_fail_memory(p->lines.err);
	op_digest_init(&digest);
	op_digest_add(&digest, command_line, strlen(command_line) + 1);
	op_digest_add(&digest, pid, strlen(pid));
	op_digest_finish(&digest, process);
	op_digest_add(&p->progress.digest, process, sizeof(process));
	op_digest_finish(&p->progress.digest, p->part.id.bytes);
	p->part.process = op_load_le64(*pid ? process : p->part.id.bytes);
	p->part.is_exact = p->body.by_callgrind || is_by_cachegrind(p);
	return keep(p, command, &p->part.command);
}

static int require_end(struct parser *p)
{
	const char *last = is_by_cachegrind(p) ? "summary:" : "totals:";

	if (!p->part.events.len)
		return op_callgrind_fail(&p->lines, "the header ends without an events: line");
	if (p->progress.totals.given)
		return check_totals(p);
	if (p->lines.is_unfinished)
		return op_callgrind_fail(&p->lines, "no %s line ends it", last);
	if (p->body.by_callgrind || is_by_cachegrind(p) || is_by(p, PACKAGE_NAME))
		return op_callgrind_fail(&p->lines,
					 "the counts are cut short: no %s line ends them", last);
	p->was_unchecked = true;
	return 0;
}

static int finish_part(struct parser *p)
{
	bool added;

	OP_TRY(op_callgrind_body_require_whole(&p->body));
	OP_TRY(require_end(p));
	OP_TRY(count_rest_of_summary(p));
	OP_TRY(identify_part(p));
	if (!op_callgrind_part_finish(&p->part) ||
	    !op_dict_add(&p->ids, &p->part.id, sizeof(p->part.id), &added) ||
	    (added && !op_array_push(&p->file->parts, p->part)))
		return op_fail_memory(p->lines.err);
	if (!added)
		op_callgrind_part_deinit(&p->part);
	p->program_ended = p->progress.ends_the_program;
	start_part(p);
	return 0;
}

/* ---- KEY: VALUE ---- */

static bool has_event(const struct op_callgrind_part *part, const char *name)
{
	for (size_t i = 0; i < part->events.len; i++) {
		if (!strcmp(part->events.items[i].name, name))
			return true;
	}
	return false;
}

static int add_event(struct parser *p, const char *name)
{
	const char *const *described = op_dict_find(&p->descriptions, name, strlen(name));
	struct op_callgrind_event event = { 0 };

	OP_TRY(keep(p, name, &event.name));
	event.description = described			       ? *described :
			    op_counted_event_description(name) ?:
								 event.name;
	return op_array_push(&p->part.events, event) ? 0 : op_fail_memory(p->lines.err);
}

static int read_events(struct parser *p, char *names)
{
	for (const char *name; (name = op_callgrind_next_word(&names));) {
		if (p->part.events.len == OP_CALLGRIND_MAX_EVENTS)
			return op_callgrind_fail(&p->lines, "there are more than %d events",
						 OP_CALLGRIND_MAX_EVENTS);
		if (has_event(&p->part, name))
			return op_callgrind_fail(&p->lines, "the event %.30s is listed twice",
						 name);
		OP_TRY(add_event(p, name));
	}
	p->body.columns = p->part.events.len;
	if (!p->body.columns)
		return op_callgrind_fail(&p->lines, "events: lists none");
	/* Cachegrind sees no calls, and those in our own exports are samples. */
	if (is_by_cachegrind(p) || is_by(p, PACKAGE_NAME) || has_event(&p->part, OP_COUNTED_CALLS))
		return 0;
	return add_event(p, OP_COUNTED_CALLS);
}

/* @text is "NAME : DESCRIPTION". An event that is a formula of others has no counts. */
static int describe_event(struct parser *p, char *text)
{
	const char *name = op_trim(strsep(&text, ":"));

	if (!text)
		return 0;
	const char **description = op_dict_add(&p->descriptions, name, strlen(name), NULL);

	return description ? keep(p, op_trim(text), description) : op_fail_memory(p->lines.err);
}

static int read_position_kinds(struct parser *p, char *kinds)
{
	static const char *const names[OP_POSITIONS] = { "instr", "bb", "line" };
	const char *word = op_callgrind_next_word(&kinds);

	if (word && !strcmp(word, "addr"))
		word = names[OP_POSITION_ADDRESS];
	for (size_t i = 0; i < OP_POSITIONS; i++) {
		p->body.has_position[i] = word && !strcmp(word, names[i]);
		if (p->body.has_position[i])
			word = op_callgrind_next_word(&kinds);
	}
	return word ? op_callgrind_fail(&p->lines, "\"%.30s\" is not a kind of position", word) : 0;
}

static int name_thread(struct parser *p, const char *number)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	op_buffer_printf(&name, "thread %s", number);
	return name.failed ? op_fail_memory(p->lines.err) :
			     keep(p, op_buffer_text(&name), &p->part.thread);
}

static int read_stated(struct parser *p, bool is_total, char *counts)
{
	struct stated_counts *stated = is_total ? &p->progress.totals : &p->progress.summary;

	if (!p->part.events.len)
		return op_callgrind_fail(&p->lines, "a total comes before the events: line");
	stated->given = true;
	OP_TRY(op_callgrind_read_counts(&p->lines, counts, p->body.columns, stated->counts));
	/* Other tools may give the totals first. The end of the part checks those. */
	return is_total && p->progress.has_body ? check_totals(p) : 0;
}

static int read_setting(struct parser *p, const char *key, char *value)
{
	if (!strcmp(key, "events"))
		return read_events(p, value);
	if (!strcmp(key, "cmd"))
		return keep(p, value, &p->origin.command_line);
	if (!strcmp(key, "desc")) {
		p->progress.ends_the_program |= !strcmp(value, "Trigger: Program termination");
		return 0;
	}
	p->origin.names_its_format = true;
	if (!strcmp(key, "creator")) {
		p->body.by_callgrind = op_skip_prefix(value, "callgrind-");
		return keep(p, value, &p->origin.creator);
	}
	if (!strcmp(key, "version") && strtoul(value, NULL, 10) > 1)
		return op_hint(p->lines.err,
			       op_callgrind_fail(&p->lines,
						 "version %.10s of the format is too new", value),
			       "opsample reads version 1.");
	if (!strcmp(key, "pid"))
		return keep(p, value, &p->origin.pid);
	if (!strcmp(key, "thread"))
		return name_thread(p, value);
	if (!strcmp(key, "positions"))
		return read_position_kinds(p, value);
	return !strcmp(key, "event") ? describe_event(p, value) : 0;
}

static bool is_stated_count(const char *key)
{
	return !strcmp(key, "totals") || !strcmp(key, "summary");
}

static bool starts_new_part(const struct parser *p, const char *key)
{
	return !is_stated_count(key) && p->part.events.len &&
	       (p->progress.has_body || p->progress.totals.given || !strcmp(key, "events"));
}

static int read_header_line(struct parser *p, const char *key, char *value)
{
	if (is_stated_count(key))
		return read_stated(p, !strcmp(key, "totals") || is_by_cachegrind(p), value);
	return read_setting(p, key, value);
}

/* ---- Lines of any kind ---- */

static int read_line(struct parser *p, char *line)
{
	const size_t key_len = strspn(line, LETTERS);
	const char separator = key_len ? line[key_len] : '\0';
	char *value = line;

	if (key_len && separator != ':' && separator != '=')
		return op_callgrind_fail(&p->lines, "\"%.30s\" is not part of Callgrind's format",
					 line);
	if (key_len) {
		line[key_len] = '\0';
		value = op_trim(line + key_len + 1);
		if (separator == ':' && starts_new_part(p, line))
			OP_TRY(finish_part(p));
		op_digest_add(&p->progress.digest, line, key_len + 1);
	}
	op_digest_add(&p->progress.digest, value, strlen(value) + 1);
	if (separator == ':')
		return read_header_line(p, line, value);
	if (!p->part.events.len)
		return op_callgrind_fail(&p->lines, "the header ends without an events: line");
	p->progress.has_body = true;
	return key_len ? op_callgrind_body_set(&p->body, line, value) :
			 op_callgrind_body_count(&p->body, line);
}

static void mention_doubts(const struct parser *p, const struct op_notices *notices)
{
	if (p->was_unchecked)
		op_notify(notices, "If it was cut short or changed, that would not show.",
			  "%s has no totals: line to check its counts against", p->lines.name);
	if (p->body.by_callgrind && p->file->parts.len > 1 && !p->program_ended)
		op_notify(notices, "Import it again when it has more parts: each counts once.",
			  "%s stops before the program's end", p->lines.name);
}

int op_callgrind_parse(FILE *stream, const char *name, const struct op_notices *notices,
		       struct op_error *err, struct op_callgrind_file *file)
{
	OP_AUTO(parser_deinit) struct parser p = { .file = file,
						   .lines = { stream, name, .err = err },
						   .descriptions.value_size = sizeof(char *) };
	char *line;

	if (!op_callgrind_body_init(&p.body, &p.lines, &p.part, &file->strings))
		return op_fail_memory(err);
	start_part(&p);
	for (;;) {
		OP_TRY(op_callgrind_next_line(&p.lines, &line));
		if (!line)
			break;
		if (p.lines.number == 1 && !strcmp(line, FORMAT_LINE))
			p.origin.names_its_format = true;
		if (*line && *line != '#')
			OP_TRY(read_line(&p, line));
	}
	OP_TRY(finish_part(&p));
	mention_doubts(&p, notices);
	return 0;
}
