// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The html format: one self-contained page, made of the files of opexport/page with the profile as
 * JSON inside. The parts of that JSON are written by opexport/html.
 */
#include "opexport/formats/formats.h"
#include "opexport/html/facts.h"
#include "opexport/html/samples.h"
#include "opexport/html/source.h"

#define PROFILE_MARK "@PROFILE@"

/* A page of this size can still be sent by mail. */
enum { WANTED_SIZE = 10 * 1000 * 1000 };

/* A timeline needs some columns to be of use, even if the page then stays too large. */
enum { FEWEST_SLICES = 16 };

static const unsigned char page[] = {
#include "opexport/formats/page.inc"
	0
};

/*
 * The samples take room for each stack in each slice of time. So the slices are joined, which loses
 * only detail of time, until the page is small enough.
 */
static bool put_samples_to_fit(const struct export_job *job, struct html_samples *samples,
			       struct op_json *json)
{
	const struct op_json before = *json;
	const size_t len = json->out->len;

	while (html_put_samples(samples, job->options->profile.spec->span.until, json)) {
		const size_t size = sizeof(page) + json->out->len, slices = samples->slices.all.len;

		if (size < WANTED_SIZE || slices <= FEWEST_SLICES)
			return true;
		*json = before;
		json->out->len = len;
		/* Size falls no faster than the number of slices, so more than this cannot fit. */
		const size_t most = (size_t)((uint64_t)slices * WANTED_SIZE / size);

		if (!html_samples_join(samples,
				       OP_MAX(OP_MIN(most, slices * 3 / 4), (size_t)FEWEST_SLICES)))
			return false;
	}
	return false;
}

static void mention_size(const struct export_job *job, const struct html_samples *samples,
			 size_t size)
{
	const struct op_notices *notices = job->options->profile.notices;
	const size_t loaded = job->profile->contexts.slices.all.len;

	if (size >= WANTED_SIZE)
		op_notify(notices,
			  "For a smaller one, select less with since:, program: or --focus.",
			  "the page takes %.0f MB, since it holds every distinct stack",
			  (double)size / 1e6);
	else if (samples->slices.all.len < loaded)
		op_notify(
			notices, "For more detail, export a shorter span with since: and until:.",
			"the timeline has %zu columns in place of %zu, to keep the page under %d MB",
			samples->slices.all.len, loaded, WANTED_SIZE / 1000000);
}

static bool put_profile(const struct export_job *job, struct op_json *json)
{
	OP_AUTO(html_names_deinit) struct html_names names = { .job = job };
	OP_AUTO(html_frames_deinit) struct html_frames frames = { 0 };
	OP_AUTO(html_samples_deinit) struct html_samples samples = { 0 };

	op_json_begin_object(json, NULL);
	if (!html_put_facts(job, json) || !html_frames_add(&frames, &names, &job->tree, OP_NEW) ||
	    (job->old && !html_frames_add(&frames, &names, &job->old->tree, OP_OLD)))
		return false;
	html_put_frames(&frames, json);
	if (!html_samples_count(&samples, &names, &frames))
		return false;
	html_put_names(&names, json);
	html_put_origins(&samples, json);
	if ((job->sources && !html_put_source(&names, json)) ||
	    !put_samples_to_fit(job, &samples, json))
		return false;
	mention_size(job, &samples, sizeof(page) + json->out->len);
	op_json_end_object(json);
	return !json->out->failed;
}

static int write_html(struct export_job *job, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer profile = { 0 };
	struct op_json json = { .out = &profile, .compact = true };
	const char *head = (const char *)page, *mark = strstr(head, PROFILE_MARK);

	if (!put_profile(job, &json))
		return op_fail_memory(err);
	op_buffer_add(&job->out.text, head, (size_t)(mark - head));
	op_buffer_add(&job->out.text, profile.data, profile.len);
	op_output_add(&job->out, mark + strlen(PROFILE_MARK));
	return 0;
}

/* formats.h declares this. */
const struct format html_format = { .name = "html",
				    .suffixes = (const char *const[]){ ".html", ".htm", NULL },
				    .lines = true,
				    .explorable = true,
				    .compares = true,
				    .write = write_html };
