// SPDX-License-Identifier: GPL-2.0-or-later
/* The fleet's tables and their row encoding, shared by the code that writes and reads them. */
#pragma once

#include "libformat/codec/codec.h"
#include "libread/fleet/http.h"

/*
 * An upload finishes the tables in this order. Its row in OP_FLEET_UPLOADS comes last, and makes
 * its other rows count.
 */
enum op_fleet_table {
	OP_FLEET_MARKS,
	OP_FLEET_IMAGES,
	OP_FLEET_NAMES,
	OP_FLEET_SERIES,
	OP_FLEET_SAMPLES,
	OP_FLEET_WINDOWS,
	OP_FLEET_UPLOADS,
	OP_FLEET_TABLES,
};

/*
 * In the table of names, the `image` of an unnamed function starts with this. Readers and queries
 * that know only named functions then never meet one.
 */
#define OP_FLEET_UNNAMED "unnamed:"

/**
 * Decide whether to retry after attempt number @attempt, counted from 0, gave @result. If so, sleep
 * first.
 */
bool op_fleet_should_retry(int result, int attempt);

/** Send a request that is safe to repeat, trying up to three times. */
int op_fleet_query(struct op_fleet *fleet, const char *sql, const struct op_fleet_list *lists,
		   struct op_error *err, struct op_buffer *answer);

/** Insert @rows. There is no retry, because a failed insert may have stored some of them. */
int op_fleet_insert(struct op_fleet *fleet, enum op_fleet_table table, const struct op_buffer *rows,
		    struct op_error *err);

/** The first 64 bits of the digest of @data. */
uint64_t op_fleet_hash(const void *data, size_t len);

/**
 * Hash the settings and events of @run. Reports treat runs with equal hashes alike, so the server
 * may add up their samples.
 */
uint64_t op_fleet_settings_hash(const struct op_run *run);

/* These functions write and read RowBinary's UInt64 and String. */
void op_row_add_number(struct op_buffer *row, uint64_t value);
void op_row_add_bytes(struct op_buffer *row, const void *data, size_t len);
void op_row_add_text(struct op_buffer *row, const char *text);
struct op_cursor op_row_take_bytes(struct op_cursor *row);

/**
 * Decode @column, which holds one chunk of opsample's file format, and pass its record to @sink.
 */
int op_fleet_decode(struct op_unpacker *unpacker, struct op_cursor column, struct op_sink *sink,
		    struct op_error *err);

/** Fail with EBADMSG for an answer that cannot be read. */
int op_fleet_fail_answer(struct op_error *err);
