// SPDX-License-Identifier: GPL-2.0-or-later
/* All that does not fit elsewhere: a whole name, what the samples lack, messages and output. */
#include "libcli/messages.h"
#include "libcli/report_options.h"
#include "optop/pages/types.h"

struct caveats {
	struct page *page;
	bool failed;
};

static bool add_heading(struct page *page, const char *heading)
{
	return (!page->rows.len || page_add_label(page, STYLE_PLAIN, "%s", "")) &&
	       page_add_label(page, STYLE_KEY, "%s", heading);
}

static bool add_names(struct page *page)
{
	const struct subject *subject = &page->subject;

	if (!subject->owner.name && !subject->function_name)
		return true;
	return add_heading(page, "Selected") &&
	       (!subject->owner.name || page_add_wrapped(page, STYLE_PLAIN, subject->owner.name)) &&
	       (!subject->function_name ||
		page_add_wrapped(page, STYLE_PLAIN, subject->function_name));
}

static void add_caveat(void *context, const struct op_error *notice)
{
	struct caveats *caveats = context;

	caveats->failed |= !page_add_wrapped(caveats->page, STYLE_PLAIN, notice->message);
}

/* These are the lines that opreport prints on stderr. */
static bool add_caveats(struct page *page)
{
	const struct op_profile *profile = page->selection->whole;
	struct caveats caveats = { page, false };
	const struct op_notices notices = { add_caveat, &caveats };

	if (!add_heading(page, "This span") ||
	    !page_add_label(page, STYLE_PLAIN, "Samples: %s taken, %s shown.",
			    op_format_count(profile->accounting.taken).text,
			    op_format_count(profile->accounting.shown).text))
		return false;
	const struct op_notices *previous = op_divert_messages(&notices);

	op_report_print_caveats(profile);
	op_report_print_stack_caveats(profile);
	op_divert_messages(previous);
	return !caveats.failed;
}

static bool add_messages(struct page *page, const op_strings *messages)
{
	bool added = !messages->len || add_heading(page, "Messages");

	for (size_t i = 0; added && i < messages->len; i++)
		added = page_add_wrapped(page, STYLE_PLAIN, messages->items[i]);
	return added;
}

static bool add_output(struct page *page, const struct op_buffer *output)
{
	if (!output->len)
		return true;
	char *rest = op_arena_copy(&page->arena, output->data, output->len);
	bool added = rest && add_heading(page, "The command's output");

	for (const char *line; added && (line = op_next_line(&rest));)
		added = page_add_wrapped(page, STYLE_PLAIN, line);
	return added;
}

static int build(struct page *page, struct op_error *err)
{
	const struct notes *notes = page->state;

	return add_names(page) && add_caveats(page) && add_messages(page, notes->messages) &&
			       add_output(page, notes->output) ?
		       0 :
		       op_fail_memory(err);
}

const struct page_type notes_page = {
	.name = "messages",
	.hints = "Up,Down=scroll /=search",
	.is_text = true,
	.state_size = sizeof(struct notes),
	.build = build,
};
