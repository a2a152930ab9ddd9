// SPDX-License-Identifier: GPL-2.0-or-later
#include "ophelp/xml.h"

#include <inttypes.h>

#include "libutil/cleanup.h"
#include "libutil/escape.h"

static void add_text(struct op_buffer *xml, const char *attribute, const char *text)
{
	op_buffer_printf(xml, " %s=\"", attribute);
	op_escape_xml(xml, text);
	op_buffer_printf(xml, "\"");
}

static void add_masks(struct op_buffer *xml, const struct op_event_entry *entry)
{
	uint64_t defaults = 0;

	for (size_t i = 0; i < entry->mask_count; i++)
		defaults |= entry->masks[i].is_default ? entry->masks[i].value : 0;
	op_buffer_printf(xml, "<unit_masks default=\"%" PRIu64 "\">\n", defaults);
	for (size_t i = 0; i < entry->mask_count; i++) {
		op_buffer_printf(xml, "<unit_mask mask=\"%" PRIu64 "\"", entry->masks[i].value);
		add_text(xml, "name", entry->masks[i].name);
		add_text(xml, "desc", entry->masks[i].description);
		op_buffer_printf(xml, "/>\n");
	}
	op_buffer_printf(xml, "</unit_masks>\n");
}

static void add_event(const struct op_event_entry *entry, void *xml)
{
	op_buffer_printf(xml, "<event");
	add_text(xml, "event_name", entry->name);
	add_text(xml, "desc", entry->description);
	op_buffer_printf(xml, " min_count=\"%" PRIu64 "\">\n", entry->min_count);
	if (entry->mask_count)
		add_masks(xml, entry);
	op_buffer_printf(xml, "</event>\n");
}

int print_events_xml(const struct cpu_type *cpu, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer xml = { 0 };

	op_buffer_printf(&xml,
			 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<help_events>\n<header");
	add_text(&xml, "title", cpu->name);
	op_buffer_printf(&xml, "/>\n");
	OP_TRY(op_event_list(cpu->events, add_event, &xml, err));
	op_buffer_printf(&xml, "</help_events>\n");
	fputs(op_buffer_text(&xml), stdout);
	return xml.failed ? op_fail_memory(err) : 0;
}
