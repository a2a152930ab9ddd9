// SPDX-License-Identifier: GPL-2.0-or-later
/* The types of pages. Each is in the file of its name. */
#pragma once

#include "optop/pages/page.h"

extern const struct page_type owners_page, functions_page, waits_page;
extern const struct page_type calls_page, tree_page, flame_page;
extern const struct page_type source_page, instructions_page;
extern const struct page_type help_page, notes_page;

/** What notes_page shows besides its selection. Fill the page's `state` with this. */
struct notes {
	const op_strings *messages;
	const struct op_buffer *output;
};
