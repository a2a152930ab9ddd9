// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/html/pack.h"

#include <stdlib.h>
#include <zlib.h>

#include "libutil/cleanup.h"

/* Counts are close to random, so a longer search for repeats takes time and gains little. */
enum { COMPRESSION_LEVEL = 4 };

static void add_base64(struct op_buffer *out, const uint8_t *bytes, size_t len)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < len; at += 3) {
		const size_t taken = OP_MIN(len - at, (size_t)3);
		char group[] = "====";
		uint32_t bits = 0;

		for (size_t i = 0; i < taken; i++)
			bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= taken; i++)
			group[i] = digits[bits >> (18 - 6 * i) & 63];
		op_buffer_add(out, group, 4);
	}
}

void html_put_packed(struct op_json *json, const char *key, const struct op_buffer *bytes)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	uLongf len = compressBound(bytes->len);
	OP_AUTO_FREE uint8_t *packed = malloc(len);

	if (bytes->failed || !packed ||
	    compress2(packed, &len, bytes->data, bytes->len, COMPRESSION_LEVEL) != Z_OK) {
		json->out->failed = true;
		return;
	}
	add_base64(&text, packed, len);
	op_json_newline(json, 0);
	op_json_string(json, key, op_buffer_text(&text));
	json->out->failed |= text.failed;
}
