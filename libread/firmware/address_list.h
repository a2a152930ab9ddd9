// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a text list of sampled addresses, with or without counts. docs/firmware.md has the forms.
 */
#pragma once

#include "libimage/code_map.h"
#include "libread/firmware/pc_samples.h"

/**
 * Fill the empty @samples from the bytes of the file called @name. Fails with EILSEQ if they are
 * not text, with ENODATA if they hold no samples, and with EINVAL, naming the line, for what is
 * wrong or ambiguous. With @with_links, the list must have link registers too.
 */
int op_address_list_read(const void *data, size_t len, const char *name, bool with_links,
			 const struct op_code_map *code, const struct op_notices *notices,
			 struct op_error *err, struct op_pc_samples *samples);
