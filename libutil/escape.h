// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Escaping names for output. A name can hold any byte but NUL, and must never be taken for markup
 * or for a terminal's control sequence.
 */
#pragma once

#include "libutil/buffer.h"

/** For a terminal or a line of a file: control characters and invalid UTF-8 become `\xNN`. */
void op_escape_text(struct op_buffer *out, const char *text);

/** A JSON string with its quotes, safe inside an HTML script too. Invalid UTF-8 is `\\xNN`. */
void op_escape_json(struct op_buffer *out, const char *text);

/** XML or HTML text, or an attribute's value. What op_escape_text() escapes is `\xNN` here too. */
void op_escape_xml(struct op_buffer *out, const char *text);
