// SPDX-License-Identifier: GPL-2.0-or-later
/* The records and their fields are those of PKWARE's APPNOTE.TXT, section 4.3. */
#include "libimage/elf/zip.h"

#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "libutil/file.h"

enum { END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56, ENTRY_SIZE = 46, LOCAL_SIZE = 30 };
enum { STORED = 0, ZIP64_FIELD = 1 };
enum { WINDOW_SIZE = 1 << 18 }; /* holds any entry, whose three strings have 16-bit lengths */
enum { MAX_DIRECTORY_SIZE = 64 << 20 };

/* A reader of the central directory. */
struct directory {
	int fd;
	uint64_t next, end; /* the file offsets of the entries that are left */
	uint64_t prefix; /* bytes before the zip proper, such as a script, which its offsets omit */
	uint8_t *window;
	uint64_t window_start, window_len;
};

struct entry {
	uint64_t header, size; /* the local header's offset, and the size of the stored bytes */
	uint16_t method, name_len;
	const uint8_t *name; /* in the window */
};

static void directory_deinit(struct directory *directory)
{
	free(directory->window);
}

static uint64_t field(const uint8_t *record, size_t at, size_t width)
{
	uint64_t value = 0;

	while (width--)
		value = value << 8 | record[at + width];
	return value;
}

/* The @len bytes at @offset, which are valid until the next call; NULL if they pass `end`. */
static const uint8_t *view(struct directory *directory, uint64_t offset, size_t len)
{
	if (offset > directory->end || len > directory->end - offset)
		return NULL;
	if (offset < directory->window_start ||
	    offset + len > directory->window_start + directory->window_len) {
		directory->window_start = offset;
		directory->window_len = OP_MIN(directory->end - offset, (uint64_t)WINDOW_SIZE);
		if (op_read_at(directory->fd, directory->window, (size_t)directory->window_len,
			       offset) < 0)
			return NULL;
	}
	return directory->window + (offset - directory->window_start);
}

/* Find the directory from the end record at @record, which has @before bytes before it. */
static bool locate(struct directory *directory, const uint8_t *record, size_t before, uint64_t at)
{
	uint64_t size = field(record, 12, 4), start = field(record, 16, 4);

	if (before >= END64_SIZE + LOCATOR_SIZE &&
	    !memcmp(record - LOCATOR_SIZE - END64_SIZE, "PK\6\6", 4)) {
		record -= LOCATOR_SIZE + END64_SIZE;
		at -= LOCATOR_SIZE + END64_SIZE;
		size = field(record, 40, 8);
		start = field(record, 48, 8);
	}
	if (size > at || start > at - size || size > MAX_DIRECTORY_SIZE)
		return false;
	directory->next = at - size;
	directory->end = at;
	directory->prefix = directory->next - start;
	return true;
}

static bool directory_init(struct directory *directory, int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || status.st_size < END_SIZE)
		return false;
	*directory = (struct directory){ .fd = fd,
					 .end = (uint64_t)status.st_size,
					 .window = malloc(WINDOW_SIZE) };
	const size_t len = (size_t)OP_MIN(directory->end, (uint64_t)END64_SIZE + LOCATOR_SIZE +
								  END_SIZE + UINT16_MAX);
	const uint64_t tail_start = directory->end - len;
	const uint8_t *tail = directory->window ? view(directory, tail_start, len) : NULL;

	/* The end record is followed only by its comment. */
	for (size_t at = len - END_SIZE + 1; tail && at-- > 0;)
		if (!memcmp(tail + at, "PK\5\6", 4) &&
		    field(tail + at, 20, 2) == len - at - END_SIZE)
			return locate(directory, tail + at, at, tail_start + at);
	return false;
}

/* A number that does not fit in its 32 bits has them all set, and is found in an extra field. */
static void widen(struct op_cursor extras, uint64_t full_size, struct entry *entry)
{
	uint64_t *const numbers[] = { &full_size, &entry->size, &entry->header };

	while (op_cursor_left(&extras) && !extras.failed) {
		const uint16_t kind = op_cursor_u16(&extras), len = op_cursor_u16(&extras);

		if (kind != ZIP64_FIELD) {
			op_cursor_bytes(&extras, len);
			continue;
		}
		for (size_t i = 0; i < OP_COUNT_OF(numbers); i++)
			if (*numbers[i] == UINT32_MAX)
				*numbers[i] = op_cursor_u64(&extras);
		return;
	}
}

static bool next_entry(struct directory *directory, struct entry *ret)
{
	const uint8_t *record = view(directory, directory->next, ENTRY_SIZE);

	if (!record || memcmp(record, "PK\1\2", 4) != 0)
		return false;
	const size_t name_len = (size_t)field(record, 28, 2),
		     extra_len = (size_t)field(record, 30, 2);
	const size_t len = ENTRY_SIZE + name_len + extra_len + (size_t)field(record, 32, 2);

	record = view(directory, directory->next, len);
	if (!record)
		return false;
	directory->next += len;
	*ret = (struct entry){ .header = field(record, 42, 4),
			       .size = field(record, 20, 4),
			       .method = (uint16_t)field(record, 10, 2),
			       .name_len = (uint16_t)name_len,
			       .name = record + ENTRY_SIZE };
	widen(op_cursor_over(ret->name + name_len, extra_len), field(record, 24, 4), ret);
	ret->header += directory->prefix;
	return true;
}

/* The local header has an extra field of its own, where aligning tools put their padding. */
static bool describe(const struct directory *directory, const struct entry *entry,
		     struct op_zip_member *ret)
{
	uint8_t header[LOCAL_SIZE];

	if (entry->method != STORED || entry->name_len >= sizeof(ret->name) ||
	    entry->header > directory->end ||
	    op_read_at(directory->fd, header, sizeof(header), entry->header) < 0 ||
	    memcmp(header, "PK\3\4", 4) != 0)
		return false;
	ret->offset = entry->header + LOCAL_SIZE + field(header, 26, 2) + field(header, 28, 2);
	ret->size = entry->size;
	memcpy(ret->name, entry->name, entry->name_len);
	ret->name[entry->name_len] = '\0';
	return ret->offset <= directory->end && ret->size <= directory->end - ret->offset;
}

bool op_zip_member_at(int fd, uint64_t offset, struct op_zip_member *ret)
{
	OP_AUTO(directory_deinit) struct directory directory = { 0 };
	uint64_t nearest = 0;
	struct entry entry;
	bool any = false;

	if (!directory_init(&directory, fd))
		return false;
	/* Choose the last header before @offset first, so that only one local header is read. */
	for (uint64_t at = directory.next, best = 0; next_entry(&directory, &entry);
	     at = directory.next) {
		if (entry.header <= offset && entry.header >= best) {
			best = entry.header;
			nearest = at;
			any = true;
		}
	}
	directory.next = nearest;
	return any && next_entry(&directory, &entry) && describe(&directory, &entry, ret) &&
	       offset - ret->offset < ret->size;
}

bool op_zip_member_named(int fd, const char *name, struct op_zip_member *ret)
{
	OP_AUTO(directory_deinit) struct directory directory = { 0 };

	if (!directory_init(&directory, fd))
		return false;
	for (struct entry entry; next_entry(&directory, &entry);)
		if (entry.name_len == strlen(name) && !memcmp(entry.name, name, entry.name_len))
			return describe(&directory, &entry, ret);
	return false;
}
