// SPDX-License-Identifier: GPL-2.0-or-later
/* A made-up recording with every kind of record, and a way to compare what sinks are given. */
#pragma once

#include "libformat/session/session.h"
#include "libformat/session/store.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

enum { EXAMPLE_FLUSHES = 2 };

/** What the example holds. Each value adds to the one before, and the last is the default. */
extern enum example_contents {
	EXAMPLE_VERSION_1, /* tests/golden/v1 holds the first two flushes of this */
	EXAMPLE_VERSION_2,
	/* Even flushes have a name that earns the kernel its own file. This is tests/golden/v2. */
	EXAMPLE_WITH_LARGE_IMAGE,
} example_contents;

/** Put the records of flush number @flush in @sink, as a collector would. */
int put_example(struct op_sink *sink, uint64_t flush, struct op_error *err);

/**
 * A sink that keeps records as lines of text, and fails the test if they come in a wrong order.
 * Stacks are spelled out, so the text does not depend on how nodes are numbered.
 */
struct transcript {
	struct op_sink sink;
	struct op_dict seen;
	OP_ARRAY(const char *) lines;
	struct op_buffer text;
	bool images_may_be_lost;
};

void transcript_init(struct transcript *transcript);
void transcript_deinit(struct transcript *transcript);
/**
 * Return the transcript's lines, sorted. A run or an image appears once however often it was
 * passed.
 */
const char *transcript_text(struct transcript *transcript);

/** What reading a session gave. */
struct reading {
	int result;
	bool damaged;
	struct op_error err;
	struct op_buffer notices;
	struct transcript transcript;
};

void read_session(const char *path, struct reading *reading);
void reading_deinit(struct reading *reading);

/** Is @text the transcript of @count example flushes from @first on? */
bool is_example(const char *text, uint64_t first, uint64_t count);
/**
 * Fail the test unless the session is undamaged and holds exactly @count example flushes from
 * @first on.
 */
void assert_session_holds(const char *path, uint64_t first, uint64_t count);

/* These fail the test if they cannot do their work. */
struct op_store *open_store(const char *session_dir);
void commit_example(struct op_store *store, uint64_t flush);
void write_example(const char *session_dir, uint64_t flushes);
void compact_store(struct op_store *store, uint64_t max_size);
struct op_buffer load_file(const char *path);
void save_file(const char *path, const void *data, size_t len);
/** The total size of the files in a directory, and in *@count their number. */
uint64_t directory_size(const char *path, size_t *count);
