// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of the source lines that the page lists, for --source. */
#pragma once

#include "opexport/html/names.h"

/**
 * Write it as a member of the JSON object that is open. A file that cannot be read gives a notice.
 * Returns false when memory runs out.
 */
bool html_put_source(const struct html_names *names, struct op_json *json);
