// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/callgrind/costs.h"

#include <ctype.h>
#include <inttypes.h>

#include "libformat/runtime_frames.h"
#include "libutil/text.h"

/* Each kind of name has its own numbers. */
enum name_kind { OBJECT, SOURCE_FILE, FUNCTION };

bool op_callgrind_body_init(struct op_callgrind_body *body, struct op_callgrind_lines *lines,
			    struct op_callgrind_part *part, struct op_dict *strings)
{
	*body = (struct op_callgrind_body){ .lines = lines,
					    .part = part,
					    .strings = strings,
					    .numbered.value_size = sizeof(const char *),
					    .unknown = op_dict_intern(strings, "") };
	op_callgrind_body_restart(body);
	return body->unknown;
}

void op_callgrind_body_deinit(struct op_callgrind_body *body)
{
	op_dict_deinit(&body->numbered);
}

void op_callgrind_body_restart(struct op_callgrind_body *body)
{
	body->function = (struct op_callgrind_function){ body->unknown, body->unknown, NULL };
	body->callee = body->function;
	body->file = body->unknown;
	body->called_object = body->called_file = NULL;
	body->piece = NULL;
	memset(body->last, 0, sizeof(body->last));
	memset(body->has_position, 0, sizeof(body->has_position));
	body->has_position[OP_POSITION_LINE] = true;
}

/* ---- Names ---- */

/*
 * Callgrind appends a function's depth of recursion, and its callers, after apostrophes. Rust's
 * lifetimes and characters have apostrophes too, but those follow an opening mark or a space.
 */
static void drop_context(char *name)
{
	for (char *at = name; *at && (at = strchr(at + 1, '\''));) {
		if (!strchr("<& ", at[-1]))
			*at = '\0';
		else if (at[1] && at[2] == '\'')
			at += 2;
	}
}

/* If *@text starts with a number in parentheses, move past it. */
static bool take_number(char **text, uint64_t *ret)
{
	char *end;

	if (**text != '(' || !isdigit((unsigned char)(*text)[1]))
		return false;
	*ret = strtoull(*text + 1, &end, 10);
	if (*end != ')' || (end[1] && !isblank((unsigned char)end[1])))
		return false;
	*text = op_trim(end + 1);
	return true;
}

static int recall_name(struct op_callgrind_body *body, enum name_kind kind, uint64_t number,
		       const char **ret)
{
	const uint64_t key[] = { kind, number };
	const char *const *known = op_dict_find(&body->numbered, key, sizeof(key));

	if (!known)
		return op_callgrind_fail(body->lines,
					 "no earlier line gives the name (%" PRIu64 ")", number);
	*ret = *known;
	return 0;
}

static int spell_name(struct op_callgrind_body *body, enum name_kind kind, char *text,
		      const char **ret)
{
	char *rest = text;
	uint64_t number;

	if (kind == FUNCTION && body->by_callgrind) {
		drop_context(text);
		/* With --compress-mangled, a context is made of its functions' numbers. */
		if (take_number(&rest, &number) && !*rest)
			return recall_name(body, kind, number, ret);
	}
	*ret = strcmp(text, "???") != 0 ? op_dict_intern(body->strings, text) : body->unknown;
	return *ret ? 0 : op_fail_memory(body->lines->err);
}

/* @text is "NAME", "(NUMBER) NAME", or "(NUMBER)" for a name that was given before. */
static int read_name(struct op_callgrind_body *body, enum name_kind kind, char *text,
		     const char **ret)
{
	uint64_t key[] = { kind, 0 };

	if (!take_number(&text, &key[1]))
		return spell_name(body, kind, text, ret);
	if (!*text)
		return recall_name(body, kind, key[1], ret);
	OP_TRY(spell_name(body, kind, text, ret));

	const char **slot = op_dict_add(&body->numbered, key, sizeof(key), NULL);

	if (!slot)
		return op_fail_memory(body->lines->err);
	*slot = *ret;
	return 0;
}

/* ---- Positions and counts ---- */

/* A position is a number, "*" for the last one, or a signed distance from the last one. */
static bool parse_position(const char *word, uint64_t last, uint64_t *ret)
{
	uint64_t distance;

	if (!strcmp(word, "*")) {
		*ret = last;
		return true;
	}
	if (*word != '+' && *word != '-')
		return op_parse_u64(word, 0, ret);
	return op_parse_u64(word + 1, 0, &distance) &&
	       !(*word == '+' ? __builtin_add_overflow(last, distance, ret) :
				__builtin_sub_overflow(last, distance, ret));
}

static int read_positions(const struct op_callgrind_body *body, char **rest,
			  uint64_t ret[OP_POSITIONS])
{
	for (size_t i = 0; i < OP_POSITIONS; i++) {
		const char *word = body->has_position[i] ? op_callgrind_next_word(rest) : "0";

		if (!word)
			return op_callgrind_fail(body->lines, "a position is missing");
		if (!parse_position(word, body->last[i], &ret[i]))
			return op_callgrind_fail(body->lines, "\"%.30s\" is not a position", word);
	}
	return 0;
}

static int add_count(struct op_callgrind_body *body, size_t event,
		     const struct op_callgrind_piece *piece, uint64_t line, uint64_t count)
{
	const int result =
		piece ? op_callgrind_part_count(body->part, event, piece, line, count) : -ENOMEM;

	if (result == -EOVERFLOW)
		return op_callgrind_fail(body->lines, "the counts of %.30s add up to 2^64 or more",
					 body->part->events.items[event].name);
	return result < 0 ? op_fail_memory(body->lines->err) : 0;
}

int op_callgrind_body_count_outside(struct op_callgrind_body *body, size_t event, uint64_t count)
{
	const struct op_counted_piece nowhere = { body->unknown, body->unknown,
						  .file = body->unknown };

	return add_count(body, event, op_callgrind_part_piece(body->part, body->unknown, &nowhere),
			 0, count);
}

static const struct op_callgrind_piece *current_piece(struct op_callgrind_body *body)
{
	/* Cachegrind names no objects. Its fl= is the file of the next lines, and no more. */
	const bool has_home = body->by_callgrind || *body->function.object;
	const struct op_counted_piece about = { body->function.name,
						has_home ? body->function.file : body->unknown,
						.file = body->file };

	if (!body->piece)
		body->piece = op_callgrind_part_piece(body->part, body->function.object, &about);
	return body->piece;
}

/* The cost of a call is that of all the callee ran, which the callee's own lines give as well. */
static int add_calls(struct op_callgrind_body *body, uint64_t line)
{
	if (!body->calls || body->columns == body->part->events.len)
		return 0;
	const struct op_callgrind_function *callee = &body->callee;
	const uint64_t entry_line = body->target[OP_POSITION_LINE];
	const struct op_counted_piece about = {
		.function = callee->name,
		.home = body->by_callgrind || *callee->object ? callee->file : body->unknown,
		.file = callee->file,
		.entry_address = body->target[OP_POSITION_ADDRESS],
		.entry_line = entry_line <= UINT32_MAX ? (uint32_t)entry_line : 0,
	};
	const struct op_callgrind_piece *from = current_piece(body);
	const struct op_callgrind_piece *to =
		op_callgrind_part_piece(body->part, callee->object, &about);

	if (!from || !to)
		return op_fail_memory(body->lines->err);
	OP_TRY(add_count(body, body->columns, to, entry_line, body->calls));

	const struct op_callgrind_arc arc = { op_runtime_key(&from->name, line),
					      op_runtime_key(&to->name, entry_line),
					      op_dict_entry_of(from->object)->index,
					      op_dict_entry_of(to->object)->index };
	uint64_t *calls = op_dict_add(&body->part->arcs, &arc, sizeof(arc), NULL);

	if (!calls)
		return op_fail_memory(body->lines->err);
	*calls += body->calls;
	return 0;
}

int op_callgrind_body_count(struct op_callgrind_body *body, char *line)
{
	uint64_t at[OP_POSITIONS] = { 0 }, counts[OP_CALLGRIND_MAX_EVENTS];
	const int pending = body->pending;

	if (!body->function.name)
		return op_callgrind_fail(body->lines, "counts come before any fn= line");
	OP_TRY(read_positions(body, &line, at));
	OP_TRY(op_callgrind_read_counts(body->lines, line, body->columns, counts));
	body->pending = OP_PENDING_NOTHING;
	/* Callgrind measures the next position from the last line that had a cost of its own. */
	if (pending == OP_PENDING_NOTHING || !body->by_callgrind)
		memcpy(body->last, at, sizeof(at));
	if (pending == OP_PENDING_CALL)
		return add_calls(body, at[OP_POSITION_LINE]);
	for (size_t i = 0; i < body->columns; i++) {
		if (counts[i])
			OP_TRY(add_count(body, i, current_piece(body), at[OP_POSITION_LINE],
					 counts[i]));
	}
	return 0;
}

/* ---- KEY=VALUE ---- */

static int start_call(struct op_callgrind_body *body, char *value)
{
	const char *count = op_callgrind_next_word(&value);

	if (!body->callee.name)
		return op_callgrind_fail(body->lines, "calls= comes before any cfn= line");
	if (!count || !op_parse_u64(count, 0, &body->calls))
		return op_callgrind_fail(body->lines, "calls= lacks the number of calls");
	body->called_object = body->called_file = NULL;
	memset(body->target, 0, sizeof(body->target));
	body->pending = OP_PENDING_CALL;
	return *value ? read_positions(body, &value, body->target) : 0;
}

static int set_callee(struct op_callgrind_body *body, char *value)
{
	body->callee.object = body->called_object ?: body->function.object;
	body->callee.file = body->called_file ?: body->file;
	return read_name(body, FUNCTION, value, &body->callee.name);
}

static bool is_either(const char *key, const char *one, const char *other)
{
	return !strcmp(key, one) || !strcmp(key, other);
}

/* Jumps and basic blocks are not imported, but their lines may number a name for later use. */
static int skip_detail(struct op_callgrind_body *body, const char *key, char *value)
{
	const char *name;

	if (!strcmp(key, "jfi"))
		return read_name(body, SOURCE_FILE, value, &name);
	if (!strcmp(key, "jfn"))
		return read_name(body, FUNCTION, value, &name);
	if (is_either(key, "jump", "jcnd"))
		body->pending = body->by_callgrind ? OP_PENDING_JUMP : OP_PENDING_NOTHING;
	else if (!is_either(key, "bb", "ln"))
		return op_callgrind_fail(body->lines, "%.30s= is not part of Callgrind's format",
					 key);
	return 0;
}

int op_callgrind_body_require_whole(const struct op_callgrind_body *body)
{
	if (body->pending == OP_PENDING_NOTHING)
		return 0;
	return op_callgrind_fail(body->lines, "the last %s lacks its line of positions",
				 body->pending == OP_PENDING_CALL ? "call" : "jump");
}

int op_callgrind_body_set(struct op_callgrind_body *body, const char *key, char *value)
{
	OP_TRY(op_callgrind_body_require_whole(body));
	if (!strcmp(key, "calls"))
		return start_call(body, value);
	if (!strcmp(key, "cfn"))
		return set_callee(body, value);
	if (is_either(key, "cfi", "cfl"))
		return read_name(body, SOURCE_FILE, value, &body->called_file);
	if (!strcmp(key, "cob"))
		return read_name(body, OBJECT, value, &body->called_object);
	body->piece = NULL;
	if (is_either(key, "fi", "fe"))
		return read_name(body, SOURCE_FILE, value, &body->file);
	if (!strcmp(key, "ob"))
		return read_name(body, OBJECT, value, &body->function.object);
	if (!strcmp(key, "fl"))
		OP_TRY(read_name(body, SOURCE_FILE, value, &body->function.file));
	else if (!strcmp(key, "fn"))
		OP_TRY(read_name(body, FUNCTION, value, &body->function.name));
	else
		return skip_detail(body, key, value);
	body->file = body->function.file;
	return 0;
}
