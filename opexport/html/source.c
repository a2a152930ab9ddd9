// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/html/source.h"

#include "opexport/html/pack.h"

/* A minified script is one line, which would put all of it in the page. */
enum { LONGEST_LINE = 200 };

/* The files that have one kind of trouble. A profile has many, so one notice tells of them all. */
struct troubled_files {
	size_t count;
	const char *first;
};

struct reader {
	const struct export_job *job;
	struct op_dict files; /* of struct op_source_text, by path */
	struct op_source_limits limits;
	struct troubled_files missing, newer;
};

static void reader_deinit(struct reader *reader)
{
	for (size_t i = 0; i < op_dict_len(&reader->files); i++)
		op_source_text_deinit(op_dict_at(&reader->files, i));
	op_dict_deinit(&reader->files);
	op_source_limits_deinit(&reader->limits);
}

static void note_trouble(struct troubled_files *files, const char *path)
{
	files->count++;
	files->first = files->first ?: path;
}

/* Returns NULL when memory runs out. */
static const struct op_source_text *find_file(struct reader *reader, const struct html_line *line)
{
	const char *path = line->source.file;
	struct op_error err;
	bool added;
	struct op_source_text *text = op_dict_add(&reader->files, path, strlen(path), &added);

	if (!text || !added)
		return text;
	struct op_source_limit limit = { 0 };

	/* A binary that cannot be read only leaves its sources undated. */
	if (op_source_limits_find(&reader->limits, line->image, &err, &limit) == -ENOMEM ||
	    op_source_text_load(reader->job->sources, path, limit, NULL, &err, text) < 0)
		return NULL;
	if (!text->found)
		note_trouble(&reader->missing, path);
	if (text->is_newer)
		note_trouble(&reader->newer, path);
	return text;
}

static void put_text(struct op_json *json, const char *text)
{
	char shown[LONGEST_LINE + 1];

	text += strspn(text, " \t");
	size_t len = strnlen(text, LONGEST_LINE);

	/* The cut must not fall inside a character of UTF-8. */
	while (len && (text[len] & 0xc0) == 0x80)
		len--;
	memcpy(shown, text, len);
	shown[len] = '\0';
	op_json_string(json, NULL, shown);
}

static void mention_trouble(const struct reader *reader)
{
	const struct op_notices *notices = reader->job->options->profile.notices;
	const size_t count = op_dict_len(&reader->files);

	if (!count)
		op_notify(notices, "opreport --lines says which debug information is missing.",
			  "no sample has a source line, so --source adds nothing");
	if (reader->missing.count)
		op_notify(notices,
			  "Point --search-dirs and --base-dirs at the sources of this build.",
			  "%zu of %zu source files cannot be read, such as %s",
			  reader->missing.count, count, reader->missing.first);
	if (reader->newer.count)
		op_notify(notices,
			  "If one was edited since then, the page has the wrong lines of it.",
			  "%zu of %zu source files are newer than the code that ran, such as %s",
			  reader->newer.count, count, reader->newer.first);
}

/* Each line is a pair: its text, which is empty if it is unknown, and whether its file is newer. */
bool html_put_source(const struct html_names *names, struct op_json *json)
{
	OP_AUTO(reader_deinit)
	struct reader reader = { .job = names->job,
				 .files.value_size = sizeof(struct op_source_text),
				 .limits = { .profile = names->job->profile,
					     .finder = names->job->options->profile.finder } };
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct op_json inner = { .out = &text, .compact = true };

	op_json_begin_array(&inner, NULL);
	for (size_t i = 0; i < op_dict_len(&names->lines); i++) {
		const struct html_line *line = op_dict_at(&names->lines, i);
		const struct op_source_text *file = find_file(&reader, line);

		if (!file)
			return false;
		op_json_begin_array(&inner, NULL);
		put_text(&inner, op_source_text_line(file, line->source.line) ?: "");
		op_json_bool(&inner, NULL, file->is_newer);
		op_json_end_array(&inner);
	}
	op_json_end_array(&inner);
	html_put_packed(json, "source", &text);
	mention_trouble(&reader);
	return true;
}
