// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * label_bytes SESSION: prints how many of a session's bytes are due to the names of threads and
 * cgroups, and then to the totals by process. Each block is encoded as it is, and again without
 * those labels and with the series that they kept apart added up.
 */
#include <stdio.h>

#include "libformat/block_merge.h"
#include "libformat/codec/codec.h"
#include "libformat/limits.h"
#include "libformat/session/session.h"
#include "libutil/cleanup.h"

struct scale {
	struct op_sink sink;
	struct op_packer packer;
	long long bytes;
};

static int weigh(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct scale *scale = OP_CONTAINER_OF(sink, struct scale, sink);
	OP_AUTO(op_buffer_deinit) struct op_buffer chunk = { 0 };

	OP_TRY(op_encode_block(&scale->packer, block, err, &chunk));
	scale->bytes += (long long)chunk.len;
	return 0;
}

static struct scale labelled = { .sink.block = weigh }, bare = { .sink.block = weigh },
		    totals = { .sink.block = weigh };

static bool says_who(const char *key)
{
	return !strcmp(key, OP_LABEL_THREAD) || !strcmp(key, OP_LABEL_PROCESS) ||
	       !strcmp(key, OP_LABEL_IN_CGROUP);
}

static int take_block(OP_UNUSED struct op_sink *sink, const struct op_block *block,
		      struct op_error *err)
{
	OP_AUTO(op_block_merge_deinit) struct op_block_merge merge = { 0 };

	if (block->kind == OP_BLOCK_PROCESSES)
		return weigh(&totals.sink, block, err);
	for (const struct op_series *given = block->series;
	     given < block->series + block->series_count; given++) {
		struct op_label kept[OP_LIMIT_LABELS];
		struct op_series series = { { kept, 0 }, given->entries, given->len };
		struct op_block part = *block;

		for (size_t i = 0; i < given->labels.len; i++) {
			if (!says_who(given->labels.items[i].key))
				kept[series.labels.len++] = given->labels.items[i];
		}
		part.series = &series;
		part.series_count = 1;
		OP_TRY(op_block_merge_add(&merge, &part, err));
	}
	OP_TRY(op_block_merge_yield(&merge, &block->range, &bare.sink, err));
	return weigh(&labelled.sink, block, err);
}

int main(int argc, char **argv)
{
	struct op_error err = { .message = "give the directory of one session" };
	struct op_input *session;

	if (argc != 2 || op_session_open(argv[1], NULL, &err, &session) < 0 ||
	    session->read_data(session, &(struct op_sink){ .block = take_block }, &err) < 0) {
		fprintf(stderr, "label_bytes: %s\n", err.message);
		return 1;
	}
	op_input_close(session);
	printf("%lld %lld\n", labelled.bytes - bare.bytes, totals.bytes);
	return 0;
}
