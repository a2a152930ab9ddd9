// SPDX-License-Identifier: GPL-2.0-or-later
/* What the writer and the reader of a fleet agree on. */
#pragma once

#include "libformat/codec/codec.h"
#include "libread/fleet/http.h"

/* In the order that an upload ends them: a row in the last makes the others count. */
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

/** After try number @attempt, from 0, gave @result: wait and return true if another may help. */
bool op_fleet_should_retry(int result, int attempt);

/** A request that does no harm if repeated, and so is tried up to three times. */
int op_fleet_query(struct op_fleet *fleet, const char *sql, const struct op_fleet_list *lists,
		   struct op_error *err, struct op_buffer *answer);

/** Tried once, since a failure may have left some of the rows. */
int op_fleet_insert(struct op_fleet *fleet, enum op_fleet_table table, const struct op_buffer *rows,
		    struct op_error *err);

/** The first 64 bits of the digest of @data. */
uint64_t op_fleet_hash(const void *data, size_t len);

/** Equal for runs whose samples a report treats alike, so that the server may add them up. */
uint64_t op_fleet_setup(const struct op_run *run);

/* RowBinary's UInt64 and String. */
void op_row_add_number(struct op_buffer *row, uint64_t value);
void op_row_add_bytes(struct op_buffer *row, const void *data, size_t len);
void op_row_add_text(struct op_buffer *row, const char *text);
struct op_cursor op_row_take_bytes(struct op_cursor *row);

/** Pass on the record in a column that holds one chunk. */
int op_fleet_decode(struct op_unpacker *unpacker, struct op_cursor column, struct op_sink *sink,
		    struct op_error *err);

/** Fail with EBADMSG for an answer that cannot be read. */
int op_fleet_fail_answer(struct op_error *err);
