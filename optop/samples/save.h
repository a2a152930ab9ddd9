// SPDX-License-Identifier: GPL-2.0-or-later
/* Writing a live recording to an archive. */
#pragma once

#include "libformat/input.h"

/** Fail now if save_archive() is sure to fail later. A file that exists is never replaced. */
int check_archive_path(const char *path, struct op_error *err);

/** Write @input to the new file @path. Set @is_private if it shows what other users ran. */
int save_archive(struct op_input *input, const char *path, bool is_private, struct op_error *err);
