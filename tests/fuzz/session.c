// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a journal, and then its sample files in the order of their generations. */
#include "libformat/session/session.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libformat/session/journal.h"
#include "libformat/session/store.h"
#include "libutil/file.h"
#include "tests/fuzz/fuzz.h"

#define SESSION_DIR "session-dir"
#define SESSION SESSION_DIR "/samples/" OP_CURRENT_SESSION

/** Move the next file from @rest to @name in @dir, and leave its content in @file. */
static void lay_out(struct op_cursor *rest, int dir, const char *name, struct op_buffer *file)
{
	size_t len = first_file_length(rest->data + rest->pos, op_cursor_left(rest));
	OP_AUTO_CLOSE int fd = openat(dir, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	file->len = 0;
	op_buffer_add(file, op_cursor_bytes(rest, len), len);
	reseal(file->data, file->len);
	REQUIRE(fd >= 0 && op_write_all(fd, file->data, file->len) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer file = { 0 };
	OP_AUTO(op_journal_deinit) struct op_journal journal = { 0 };
	struct op_cursor rest = op_cursor_over(data, len);
	struct op_error err = { 0 };
	struct op_input *input;
	struct op_store *store;

	REQUIRE(op_store_remove_at(-1, SESSION_DIR, OP_CURRENT_SESSION, &err) == 0);
	REQUIRE(op_make_directories(SESSION, 0700, &err) == 0);
	OP_AUTO_CLOSE int dir = open(SESSION, O_PATH | O_CLOEXEC);

	lay_out(&rest, dir, OP_JOURNAL_NAME, &file);
	accepted(op_journal_parse(&file, OP_JOURNAL_NAME, &err, &journal), &err);
	for (size_t i = 0; i < journal.files.len && op_cursor_left(&rest); i++) {
		const struct op_file_name name = op_sample_file_name(&journal.files.items[i]);

		REQUIRE(!strchr(name.text, '/'));
		lay_out(&rest, dir, name.text, &file);
	}
	if (accepted(op_session_open(SESSION, NULL, &err, &input), &err))
		consume(input);
	input = op_session_open_recent(SESSION, (struct op_span){ .since = 1, .until = INT64_MAX },
				       NULL);
	if (input)
		consume(input);
	/* A daemon that starts reads it too. */
	if (accepted(op_store_open(SESSION_DIR, OP_CURRENT_SESSION, NULL, &err, &store), &err))
		op_store_close(store);
	return 0;
}
