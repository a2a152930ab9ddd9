// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/remote_file.h"

#include <limits.h>
#include <sys/mman.h>

#include "libcollect/helper/handle.h"
#include "libcollect/maps/file_content.h"
#include "libcollect/maps/name_sources.h"
#include "libimage/elf/elf_file.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { MAX_COPIED_PART = 64 << 20 };
enum { USUAL_COPY_BYTES = 256 << 10 }; /* most files' rules fit, and so take only one job */

/* In a helper: the recorder's file, opened again. */
struct reopened {
	struct op_images images;
	struct op_file file;
	bool is_ready;
};

static struct op_job_subject subject_of(const struct op_file *file)
{
	return op_file_subject(file->device, file->inode, file->image_path->path);
}

static struct op_message describe(const struct op_file *file)
{
	const struct op_image *image = &file->image_path->image->info;
	struct op_message request = { 0 };

	op_message_lend_fd(&request, file->copy_fd >= 0 ? file->copy_fd : file->fd);
	op_message_lend_fd(&request, file->debug_fd);
	op_message_add(&request, file->status);
	op_message_add(&request, file->first_tid);
	op_message_add(&request, file->member_start);
	op_message_add(&request, file->member_size);
	op_message_add(&request, *image);
	op_buffer_add(&request.bytes, image->segments,
		      image->segment_count * sizeof(*image->segments));
	op_buffer_add_string(&request.bytes, file->image_path->path);
	return request;
}

static int open_next_file(struct op_message *request)
{
	OP_AUTO_CLOSE int fd = op_message_take_fd(request);

	return fd < 0 ? -1 : op_handle_open(fd);
}

static struct reopened reopen(struct op_message *request)
{
	struct reopened ret = { .file = { .copy_fd = -1, .is_elf = true, .is_in_helper = true } };
	struct op_image image;

	ret.file.fd = open_next_file(request);
	ret.file.debug_fd = open_next_file(request);
	op_message_take(request, &ret.file.status);
	op_message_take(request, &ret.file.first_tid);
	op_message_take(request, &ret.file.member_start);
	op_message_take(request, &ret.file.member_size);
	op_message_take(request, &image);
	OP_AUTO_FREE struct op_segment *segments =
		calloc(image.segment_count + 1, sizeof(*segments));

	if (!segments)
		return ret;
	op_message_take_bytes(request, segments, image.segment_count * sizeof(*segments));
	image.segments = segments;
	image.name = op_message_take_string(request);
	ret.file.image_path =
		op_images_add_path(&ret.images, op_images_add(&ret.images, &image), image.name);
	ret.is_ready = ret.file.image_path && ret.file.fd >= 0;
	return ret;
}

static void close_reopened(struct reopened *reopened)
{
	op_close_at(&reopened->file.fd);
	op_close_at(&reopened->file.debug_fd);
	op_images_deinit(&reopened->images);
}

static struct op_binary *read_reopened(const struct reopened *reopened)
{
	return reopened->is_ready ? op_file_read(&reopened->file) : NULL;
}

static struct op_job *start(const struct op_file *file, op_job_work *work)
{
	struct op_message request = describe(file);

	return op_job_start(file->helpers, subject_of(file), work, &request);
}

/* ---- Status ---- */

static int read_status(void *status, int handle)
{
	if (fstat(handle, status) < 0)
		memset(status, 0, sizeof(struct stat));
	return -1;
}

bool op_remote_file_is_unchanged(const struct op_file *file)
{
	struct stat now = { 0 };
	const struct op_helper_call call = { read_status, &now, sizeof(now), file->fd };

	return op_helpers_call(file->helpers, subject_of(file), call, NULL) &&
	       op_is_same_version(&now, &file->status);
}

/* ---- The debug file ---- */

static void find_debug_file(struct op_message *request, struct op_message *answer)
{
	OP_AUTO(close_reopened) struct reopened reopened = reopen(request);
	OP_AUTO(op_binary_close_at) struct op_binary *binary = read_reopened(&reopened);

	if (binary)
		op_message_add_fd(answer, op_make_safe_to_hold(op_open_debug_file(
						  binary, reopened.file.first_tid)));
}

/* The search may hang on another mount than the file's, which must not hold up the file's jobs. */
struct op_job *op_remote_file_find_debug_file(const struct op_file *file)
{
	struct op_message request = describe(file);
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "the debug file of %s", file->image_path->path);
	return op_job_start(file->helpers,
			    op_file_subject(op_hash_u64(file->device), file->inode, path),
			    find_debug_file, &request);
}

/* ---- Names ---- */

static void find_names(struct op_message *request, struct op_message *answer)
{
	OP_AUTO(close_reopened) struct reopened reopened = reopen(request);
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };
	const struct op_cursor rest = op_message_take_rest(request);
	OP_AUTO_FREE uint64_t *keys = malloc(rest.len + 1);

	if (!keys || !reopened.is_ready ||
	    !op_file_name_keys(&reopened.file, memcpy(keys, rest.data, rest.len),
			       rest.len / sizeof(*keys), &list))
		return;
	op_message_add(answer, list.names.len);
	for (size_t i = 0; i < list.names.len; i++) {
		op_message_add(answer, list.names.items[i]);
		op_buffer_add_string(&answer->bytes, list.names.items[i].name ?: "");
	}
}

struct op_job *op_remote_file_find_names(const struct op_file *file, const uint64_t *keys,
					 size_t count)
{
	struct op_message request = describe(file);

	op_buffer_add(&request.bytes, keys, count * sizeof(*keys));
	return op_job_start(file->helpers, subject_of(file), find_names, &request);
}

bool op_remote_file_take_names(struct op_message *answer, struct op_name_list *list)
{
	const size_t first = list->names.len;
	size_t count;

	if (!op_message_take(answer, &count))
		return false;
	for (struct op_name name; op_message_take(answer, &name);) {
		const char *text = op_arena_strdup(&list->arena, op_message_take_string(answer));

		name.name = name.name ? text : NULL;
		if (!text || !op_array_push(&list->names, name))
			break;
	}
	if (list->names.len == first + count)
		return true;
	list->names.len = first;
	return false;
}

/* ---- Variables ---- */

static void find_variables(struct op_message *request, struct op_message *answer)
{
	OP_AUTO(close_reopened) struct reopened reopened = reopen(request);
	OP_AUTO(op_binary_close_at) struct op_binary *binary = read_reopened(&reopened);
	OP_AUTO(op_variables_deinit) struct op_variables variables = { 0 };

	if (binary)
		op_binary_variables(binary, NULL, &variables);
	for (size_t i = 0; i < variables.sorted.len; i++) {
		op_message_add(answer, variables.sorted.items[i]);
		op_buffer_add_string(&answer->bytes, variables.sorted.items[i].name);
	}
}

struct op_job *op_remote_file_find_variables(const struct op_file *file)
{
	return start(file, find_variables);
}

void op_remote_file_take_variables(struct op_message *answer, struct op_variables *ret)
{
	for (struct op_variable variable; op_message_take(answer, &variable);) {
		variable.name = op_arena_strdup(&ret->names, op_message_take_string(answer));
		if (!variable.name || !op_array_push(&ret->sorted, variable)) {
			op_variables_deinit(ret);
			return;
		}
	}
}

/* ---- Unwinding rules ---- */

/* Once `needed` exceeds `room`, parts are only added up. */
struct copy {
	int fd;
	size_t room, needed;
};

static bool copy_part(const struct op_elf *elf, struct copy *copy, uint64_t offset, uint64_t len)
{
	const uint64_t page = (uint64_t)getpagesize();

	/* The reader of the copy refuses a part that lies outside it, as it would in the file. */
	if (!op_elf_holds(elf, offset, len))
		return true;
	if (len > MAX_COPIED_PART)
		return false;
	copy->needed += (size_t)((offset % page + len + page - 1) / page * page);
	return copy->needed > copy->room ||
	       op_copy_range(elf->fd, elf->start + offset, copy->fd, offset, len) == 0;
}

static bool copy_section(const struct op_elf *elf, struct copy *copy, const GElf_Shdr *section)
{
	return !section || !op_elf_has_bytes(elf, section) ||
	       copy_part(elf, copy, section->sh_offset, section->sh_size);
}

/* Without section headers, .eh_frame is only known to be in the segment that holds its index. */
static bool copy_eh_frame(const struct op_elf *elf, struct copy *copy)
{
	const GElf_Phdr *index = op_elf_segment_of_type(elf, PT_GNU_EH_FRAME);
	const GElf_Shdr *section = op_elf_section_named(elf, ".eh_frame");

	for (size_t i = 0; index && !section && i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD &&
		    index->p_vaddr - segment->p_vaddr < segment->p_filesz)
			return copy_part(elf, copy, segment->p_offset, segment->p_filesz);
	}
	return copy_section(elf, copy, section) &&
	       (!index || copy_part(elf, copy, index->p_offset, index->p_filesz));
}

static bool copy_headers(const struct op_elf *elf, struct copy *copy)
{
	const GElf_Ehdr *header = &elf->header;

	return copy_part(elf, copy, 0, op_elf_entry_size(elf, ELF_T_EHDR)) &&
	       copy_part(elf, copy, header->e_phoff, elf->segments.len * header->e_phentsize) &&
	       copy_part(elf, copy, header->e_shoff, elf->sections.len * header->e_shentsize) &&
	       (header->e_shstrndx >= elf->sections.len ||
		copy_section(elf, copy, &elf->sections.items[header->e_shstrndx]));
}

/* The answer is the room that the copy needs, and the copy if it had that much. */
static void copy_rules(struct op_message *request, struct op_message *answer)
{
	OP_AUTO(close_reopened) struct reopened reopened = reopen(request);
	OP_AUTO_CLOSE int fd = memfd_create("opsample-rules", MFD_CLOEXEC);
	struct copy copy = { .fd = fd };
	struct stat before;

	op_message_take(request, &copy.room);
	if (fd < 0 || fstat(reopened.file.fd, &before) < 0)
		return;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = read_reopened(&reopened);
	const struct op_elf *elf = binary ? op_binary_elf(binary) : NULL;

	if (!elf || ftruncate(fd, (off_t)elf->size) < 0 || !copy_headers(elf, &copy) ||
	    !copy_eh_frame(elf, &copy) ||
	    !copy_section(elf, &copy, op_elf_section_named(elf, ".debug_frame")) ||
	    !op_file_is_unchanged(&reopened.file, &before))
		return;
	op_message_add(answer, copy.needed);
	if (copy.needed <= copy.room)
		op_message_add_fd(answer, op_take_fd(&fd));
}

static void start_copy(struct op_file *file)
{
	file->unwind_wanted = file->unwind_wanted ?: USUAL_COPY_BYTES;
	if (!op_helpers_reserve(file->helpers, &file->unwind_room, file->unwind_wanted))
		return;
	struct op_message request = describe(file);

	file->unwind_wanted = 0;
	op_message_add(&request, file->unwind_room);
	file->unwind_job = op_job_start(file->helpers, subject_of(file), copy_rules, &request);
}

static void take_copy(struct op_file *file)
{
	struct op_message *answer = op_job_answer(file->unwind_job);
	size_t needed;

	if (!answer)
		return;
	op_message_take(answer, &needed);
	file->unwind_fd = op_message_take_fd(answer);
	/* Any other job is kept, so that a file that gave no copy is not asked at every sample. */
	if (needed > file->unwind_room) {
		file->unwind_wanted = needed;
		op_job_end(&file->unwind_job);
	}
	op_helpers_reserve(file->helpers, &file->unwind_room, file->unwind_fd < 0 ? 0 : needed);
}

int op_remote_file_unwind_copy(struct op_file *file)
{
	/* The first job may only find out how much room the second needs. */
	for (int i = 0; i < 2 && file->unwind_fd < 0; i++) {
		if (!file->unwind_job)
			start_copy(file);
		take_copy(file);
	}
	return file->unwind_fd;
}
