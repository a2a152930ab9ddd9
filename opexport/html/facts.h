// SPDX-License-Identifier: GPL-2.0-or-later
/* What the page says about its samples: their selection, machine, events and accounting. */
#pragma once

#include "libutil/json.h"
#include "opexport/job/export.h"

/** Write members of the JSON object that is open. Returns false when memory runs out. */
bool html_put_facts(const struct export_job *job, struct op_json *json);
