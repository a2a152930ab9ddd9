// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns that several pages have. Each leaves a blank after it. */
#pragma once

#include "optop/pages/page.h"

enum { PERCENT_WIDTH = 7, COUNT_WIDTH = 9 };

enum style style_of_image(const struct op_image_ref *image_ref);
/** The style of @row's name, which shows whether it matches the search. */
enum style name_style(const struct page *page, const struct row *row);

/** A heading of figures, or of text. It shows whether @page is sorted in @order. */
void draw_right_heading(const struct page *page, struct pen *pen, int width, const char *text,
			enum order order);
void draw_left_heading(const struct page *page, struct pen *pen, int width, const char *text,
		       enum order order);

/** What the counts of @page are. */
const char *count_heading(const struct page *page);

/** @part as a share of the page's selection. It is blank if it has no samples. */
void draw_percent(const struct page *page, struct pen *pen, struct op_tally part);
void draw_count(struct pen *pen, uint64_t count);

/** A bar for @part's share, and the room for it in a heading. A narrow screen has none. */
void draw_bar(const struct page *page, struct pen *pen, struct op_tally part);
void skip_bar(struct pen *pen);

/** The last two columns of a list of functions, and their headings. */
void draw_function(const struct page *page, const struct row *row, struct pen *pen);
void draw_function_headings(const struct page *page, struct pen *pen);

/** As much as fits of @row's whole name and path. */
void draw_name_and_place(const struct row *row, struct pen *pen);
