// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The jobs in which helpers read an open file for the recorder, when the file or its debug file is
 * remote. A function that starts one waits only a moment, so its answer may have to be taken later.
 */
#pragma once

#include "libcollect/maps/files.h"
#include "libimage/symbols/variables.h"

/** Does @file surely still have its `status`? False if it does not answer. */
bool op_remote_file_is_unchanged(const struct op_file *file);

/** Look for @file's debug file as op_open_debug_file() does. The answer has its descriptor. */
struct op_job *op_remote_file_find_debug_file(const struct op_file *file);

/** Look up the sorted @keys as op_file_name_keys() does. */
struct op_job *op_remote_file_find_names(const struct op_file *file, const uint64_t *keys,
					 size_t count);
/** Append the names in @answer to @list. False, with nothing added, if the file gave none. */
bool op_remote_file_take_names(struct op_message *answer, struct op_name_list *list);

/** Read @file's variables as op_binary_variables() does. */
struct op_job *op_remote_file_find_variables(const struct op_file *file);
void op_remote_file_take_variables(struct op_message *answer, struct op_variables *ret);

/**
 * A sparse copy in memory of @file's headers and unwinding rules, which @file owns. It is -1 until
 * the file has answered and there is memory for the copy, and for good if the file no longer holds
 * its image.
 */
int op_remote_file_unwind_copy(struct op_file *file);
