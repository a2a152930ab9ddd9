// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/import.h"

#include "libformat/select/expansion.h"
#include "libformat/session/session.h"
#include "libformat/session/store.h"
#include "libformat/spec/extract.h"
#include "libformat/spec/spec.h"

struct import {
	const op_inputs *inputs;
	struct op_store *store;
	struct op_input *session; /* the target before the import; NULL if it was empty */
	OP_ARRAY(struct op_input *) all; /* the session, then the inputs */
};

static void import_deinit(struct import *import)
{
	op_input_close(import->session);
	op_store_close(import->store);
	op_array_deinit(&import->all);
}

int op_import_refuse_loss(struct op_input *const *inputs, size_t count, struct op_error *err)
{
	for (size_t i = 0; i < count; i++) {
		if (op_input_status(inputs[i])->damaged)
			return op_hint(err,
				       op_fail(err, EBADMSG, "nothing was imported: %s is damaged",
					       inputs[i]->name),
				       "oparchive can save what is left of a session.");
		if (op_input_status(inputs[i])->lost_samples)
			return op_hint(
				err,
				op_fail(err, EEXIST,
					"nothing was imported: samples in %s could be lost to a part of another import of their recording",
					inputs[i]->name),
				"Such parts cannot be merged. Import the whole recording, or keep them apart.");
	}
	return 0;
}

/* Counting decodes every record, so damage in an input shows before anything is written. */
static int count_samples(struct op_input *const *inputs, size_t count, struct op_error *err,
			 uint64_t *ret)
{
	struct op_extraction extraction = { .inputs = inputs, .input_count = count };

	OP_TRY(op_extract(&extraction, &(struct op_sink){ 0 }, err));
	*ret = extraction.samples;
	return op_import_refuse_loss(inputs, count, err);
}

static int open_target(struct import *import, const char *session_dir, const char *name,
		       const struct op_notices *notices, struct op_error *err)
{
	const struct op_store_access access = { .group = (gid_t)-1, .as_found = true };
	OP_AUTO_FREE char *path = op_session_path(session_dir, name);

	if (!path)
		return op_fail_memory(err);
	int result = op_store_open(session_dir, name, &access, err, &import->store);

	if (result == -EBUSY)
		return op_hint(
			err,
			op_fail(err, EBUSY, "cannot import into %s: it is being written", path),
			"Give another --session-dir, or end its writer first (for the daemon, opcontrol --shutdown).");
	OP_TRY(result);
	result = op_session_open(path, notices, err, &import->session);
	if (result < 0)
		return result == -ENODATA ? 0 : result;
	op_input_status(import->session)->wins_ties = true;
	if (!op_array_push(&import->all, import->session))
		return op_fail_memory(err);
	for (size_t i = 0; i < import->inputs->len; i++) {
		if (!op_array_push(&import->all, import->inputs->items[i]))
			return op_fail_memory(err);
	}
	/* Imports that are each within the limit must not add up to a session that is past it. */
	return op_check_expansion(import->all.items, import->all.len, err);
}

static int append(struct import *import, struct op_error *err, struct op_import_summary *summary)
{
	struct op_extraction extraction = { .inputs = import->inputs->items,
					    .input_count = import->inputs->len,
					    .known_names = import->session };

	OP_TRY(op_extract(&extraction, op_store_sink(import->store), err));
	if (extraction.cut)
		OP_TRY(op_store_mark_cut(import->store, err));
	summary->added = extraction.samples;
	return op_import_refuse_loss(extraction.inputs, extraction.input_count, err);
}

static int replace(struct import *import, struct op_error *err, struct op_import_summary *summary)
{
	struct op_extraction extraction = { .inputs = import->all.items,
					    .input_count = import->all.len };
	uint64_t before;

	OP_TRY(count_samples(&import->session, 1, err, &before));
	op_store_begin_replacement(import->store);
	OP_TRY(op_extract(&extraction, op_store_sink(import->store), err));
	if (extraction.cut)
		OP_TRY(op_store_mark_cut(import->store, err));
	summary->added = extraction.samples - OP_MIN(before, extraction.samples);
	summary->superseded = op_input_status(import->session)->superseded;
	return op_import_refuse_loss(extraction.inputs, extraction.input_count, err);
}

int op_import(const op_inputs *inputs, const char *session_dir, const char *name,
	      const struct op_notices *notices, struct op_error *err, struct op_import_summary *ret)
{
	OP_AUTO(import_deinit) struct import import = { .inputs = inputs };
	struct op_import_summary summary = { 0 };
	bool overlaps = false;

	OP_TRY(count_samples(inputs->items, inputs->len, err, &summary.offered));
	OP_TRY(open_target(&import, session_dir, name, notices, err));
	if (import.session)
		OP_TRY(op_first_overlaps_others(import.all.items, import.all.len, err, &overlaps));
	OP_TRY((overlaps ? replace : append)(&import, err, &summary));
	OP_TRY(op_store_commit(import.store, err));
	summary.session_size = op_store_length(import.store);
	*ret = summary;
	return 0;
}
