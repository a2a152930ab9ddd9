// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcount/images.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "libcount/trace.h"
#include "libimage/symbols/definitions.h"
#include "libmachine/proc.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { LISTING_MAX_BYTES = 64 << 20 };

void op_open_images_deinit(op_open_images *images)
{
	for (size_t i = 0; i < images->len; i++) {
		op_binary_close(images->items[i].binary);
		close(images->items[i].fd);
	}
	op_array_deinit(images);
}

int op_open_images_add(op_open_images *images, const char *path, const char *name,
		       struct op_error *err)
{
	OP_AUTO_CLOSE int fd = op_open_regular(AT_FDCWD, path, 0);
	struct op_binary *binary;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot open %s", name);
	for (size_t i = 0; i < images->len; i++) {
		if (images->items[i].device == status.st_dev &&
		    images->items[i].inode == status.st_ino)
			return 0;
	}
	if (!op_array_reserve(images, images->len + 1))
		return op_fail_memory(err);
	/* A debug file lies beside the real file, not beside a link to it. */
	OP_AUTO_FREE char *real = realpath(name, NULL);

	OP_TRY(op_binary_open_fd(fd, real ?: name, err, &binary));
	images->items[images->len++] =
		(struct op_open_image){ binary, op_take_fd(&fd), status.st_dev, status.st_ino };
	return 0;
}

/* Once the main thread has exited, /proc has the program and the mappings only under the others. */
static uint32_t live_thread_of(uint32_t pid)
{
	OP_AUTO(op_array_deinit_at) op_ids tids = { 0 };

	op_proc_list_threads(pid, NULL, &tids);
	for (size_t i = 0; i < tids.len; i++) {
		if (!op_task_has_ended((pid_t)tids.items[i]))
			return tids.items[i];
	}
	return pid;
}

int op_open_images_of_process(op_open_images *images, uint32_t pid, struct op_error *err)
{
	OP_AUTO(op_proc_maps_close) struct op_proc_maps maps = { 0 };
	const uint32_t tid = live_thread_of(pid);
	char name[PATH_MAX] = "";
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/exe", tid);
	if (readlink(path, name, sizeof(name) - 1) < 0)
		return op_hint(err,
			       op_fail_errno(err, "cannot find the program of process %u", pid),
			       "Check the process id, and run as its owner or as root.");
	OP_TRY(op_open_images_add(images, path, name, err));
	if (!op_proc_maps_open(&maps, tid))
		return op_fail_errno(err, "cannot read the mappings of process %u", pid);
	for (struct op_proc_map map; op_proc_maps_next(&maps, &map);) {
		if (map.executable && !map.writable && *map.path == '/')
			op_open_images_add(images, op_proc_map_link(tid, &map).path, map.path,
					   NULL);
	}
	return 0;
}

static _Noreturn void exec_loader(int output, const char *loader, const char *program,
				  const char *soname)
{
	char preload[2 * PATH_MAX];

	if (soname) {
		snprintf(preload, sizeof(preload), "%s %s", getenv("LD_PRELOAD") ?: "", soname);
		setenv("LD_PRELOAD", preload, 1);
	}
	dup2(output, STDOUT_FILENO);
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
	execl(loader, loader, "--list", program, (char *)NULL);
	_exit(127);
}

/*
 * Run the dynamic loader with --list. Only it knows all of its search rules: run paths, its cache,
 * and directories for each CPU model.
 */
static int ask_loader(const char *loader, const char *program, const char *soname,
		      struct op_error *err, struct op_buffer *listing)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return op_fail_errno(err, "cannot create a pipe");
	const pid_t pid = fork();

	if (pid == 0)
		exec_loader(ends[1], loader, program, soname);
	int result = pid < 0 ? op_fail_errno(err, "cannot start %s", loader) : 0;

	close(ends[1]);
	if (pid > 0)
		result = op_read_fd(ends[0], loader, LISTING_MAX_BYTES, err, listing);
	close(ends[0]);
	if (pid > 0)
		(void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	op_buffer_add(listing, "", 1);
	return listing->failed ? op_fail_memory(err) : result;
}

/*
 * Append to @images the libraries of the first image in @programs. The two lists may be the same.
 */
static int add_libraries(op_open_images *images, const op_open_images *programs, const char *soname,
			 struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer listing = { 0 };
	const struct op_binary *program = programs->len ? programs->items[0].binary : NULL;
	char loader[PATH_MAX];

	if (!program || !op_binary_loader(program, loader))
		return 0;
	OP_TRY(ask_loader(loader, op_binary_image(program)->name, soname, err, &listing));
	/* Each line is "[NAME => ]PATH (0xADDRESS)". */
	for (char *rest = (char *)listing.data, *line; (line = op_next_line(&rest));) {
		char *arrow = strstr(line, " => ");
		char *address = strrchr(line, '(');

		if (!address)
			continue;
		*address = '\0';
		const char *path = op_trim(arrow ? arrow + strlen(" => ") : line);

		op_open_images_add(images, path, path, NULL);
	}
	return 0;
}

int op_open_images_of_program(op_open_images *images, const char *path, const char *soname,
			      struct op_error *err)
{
	OP_AUTO(op_open_images_deinit) op_open_images own = { 0 };
	int result = op_open_images_add(images, path, path, err);

	if (result == 0)
		return add_libraries(images, images, soname, err);
	if (result != -ENOEXEC || !soname)
		return result;
	OP_TRY(op_open_images_add(&own, "/proc/self/exe", "/proc/self/exe", err));
	return add_libraries(images, &own, soname, err);
}

static bool starts_with_name(const char *text, const char *name)
{
	const char *rest = op_skip_prefix(text, name);

	return rest && (!*rest || *rest == '.');
}

bool op_open_image_is_called(const struct op_open_image *image, const char *name)
{
	char soname[PATH_MAX];

	return starts_with_name(op_base_name(op_binary_image(image->binary)->name), name) ||
	       (op_binary_soname(image->binary, soname) && starts_with_name(soname, name));
}
