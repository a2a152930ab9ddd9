// SPDX-License-Identifier: GPL-2.0-or-later
/* Bytes as compact text: a zlib stream in base64, which opexport/page/unpack.js reads. */
#pragma once

#include "libutil/json.h"

/** Write @bytes as a JSON string. A failure, here or earlier in @bytes, fails @json's buffer. */
void html_put_packed(struct op_json *json, const char *key, const struct op_buffer *bytes);
