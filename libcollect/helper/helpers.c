// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/helper/helpers.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "libcollect/helper/mounts.h"
#include "libmachine/proc.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/intmap.h"

/* The recorder waits for an answer in steps, and after each looks at what the helper is doing. */
#define WAIT_STEP (5 * OP_NS_PER_MS)
/* The time that it may spend on helpers that are blocked. A twentieth of all time is added back. */
#define MAX_PATIENCE (40 * OP_NS_PER_MS)
/* The longest wait for a helper that is running, or only lacks a CPU. */
#define LONGEST_WAIT (100 * OP_NS_PER_MS)
/* A job has stalled after the first of these times if it is blocked, and else after the second. */
#define BLOCKED_TIME OP_NS_PER_SECOND
#define RUNNING_TIME (10 * OP_NS_PER_SECOND)
/* A helper keeps the recorder's memory as it was at the fork, so none is kept for long. */
#define IDLE_TIME OP_NS_PER_SECOND
#define LIFETIME (10 * OP_NS_PER_SECOND)

enum { MAX_HELPERS = 32, MAX_IN_GROUP = 2, PATIENCE_SHARE = 20, MAX_REPORTED = 1024 };

struct helper {
	pid_t pid; /* 0 if this slot is free */
	int socket; /* -1 once the helper is ending */
	struct op_job *job; /* NULL while it is idle */
	int64_t born, idle_since;
};

struct op_job {
	struct op_helpers *helpers;
	struct op_job_subject subject;
	struct op_message message; /* the request until it is sent, and in the end the answer */
	struct helper *helper; /* NULL while it is queued, and once it is done */
	int64_t started;
	bool is_done, is_late, has_stalled;
	bool is_abandoned; /* its owner has ended it, so it is freed when it is done */
	char path[];
};

struct op_helpers {
	const struct op_notices *notices;
	struct op_allowance *allowance; /* or NULL */
	size_t reserved_bytes;
	struct op_mounts mounts;
	struct helper slots[MAX_HELPERS];
	size_t process_count;
	OP_ARRAY(struct op_job *) unfinished; /* oldest first */
	struct op_intmap reported; /* the keys that a notice has called stalled */
	int64_t patience, patience_time;
	int fork_error; /* why the last helper could not be started, or 0 */
	bool has_late_answers, were_used;
};

struct op_job_subject op_process_subject(uint32_t tid)
{
	return (struct op_job_subject){ .group = ~(uint64_t)tid, .key = tid };
}

struct op_job_subject op_file_subject(uint64_t device, uint64_t inode, const char *path)
{
	return (struct op_job_subject){ .group = device,
					.key = op_hash_u64(op_hash_u64(device) ^ inode),
					.path = path };
}

/* A job that hangs on a local file is held up by the process, so it must not fill the device's
 * group. */
struct op_job_subject op_mapping_subject(struct op_helpers *helpers, const struct op_change *change)
{
	const struct op_map *map = &change->map;
	struct op_job_subject subject = op_file_subject(map->device, map->inode, map->path);

	if (op_mounts_have_local_device(&helpers->mounts, change->tid, map->device))
		subject.group = op_process_subject(change->tid).group;
	return subject;
}

bool op_needs_helper(struct op_helpers *helpers, uint32_t tid)
{
	if (!helpers)
		return false;
	/* A stall may be on a mount that has since left the tables, and can hold up any process. */
	for (size_t i = 0; helpers->process_count && i < MAX_HELPERS; i++) {
		if (helpers->slots[i].job && helpers->slots[i].job->has_stalled)
			return true;
	}
	return !op_mounts_are_local(&helpers->mounts, tid);
}

bool op_mapping_needs_helper(struct op_helpers *helpers, const struct op_change *change)
{
	return helpers &&
	       (op_needs_helper(helpers, change->tid) ||
		!op_mounts_have_local_device(&helpers->mounts, change->tid, change->map.device));
}

/* ---- The helper's side ---- */

/* A helper that is stuck must not hold the session's lock, the events or anybody's pipe. */
static void close_all_but(int kept)
{
	OP_AUTO(op_array_deinit_at) op_ids fds = { 0 };

	/* Listing needs a descriptor, and the recorder may have had none to spare. */
	close(kept ? STDIN_FILENO : STDOUT_FILENO);
	if (op_proc_list("/proc/self/fd", NULL, &fds) < 0 || !fds.len)
		_exit(1);
	for (size_t i = 0; i < fds.len; i++) {
		if ((int)fds.items[i] != kept)
			close((int)fds.items[i]);
	}
}

static _Noreturn void serve(int socket)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "opsample-helper");
	close_all_but(socket);
	for (;;) {
		OP_AUTO(op_message_deinit) struct op_message request = { 0 };
		OP_AUTO(op_message_deinit) struct op_message answer = { 0 };
		op_job_work *work;

		if (!op_message_receive(socket, &request) || request.bytes.len < sizeof(work))
			_exit(0);
		request.bytes.len -= sizeof(work);
		memcpy(&work, request.bytes.data + request.bytes.len, sizeof(work));
		work(&request, &answer);
		if (!op_message_send(socket, &answer))
			_exit(1);
	}
}

/* ---- Processes ---- */

static bool fork_helper(struct op_helpers *helpers, struct helper *helper)
{
	int ends[2] = { -1, -1 };
	const pid_t pid =
		socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();

	if (pid == 0)
		serve(ends[1]);
	helpers->fork_error = pid < 0 ? errno : 0;
	op_close_at(&ends[1]);
	if (pid < 0) {
		op_close_at(&ends[0]);
		return false;
	}
	*helper = (struct helper){ .pid = pid, .socket = ends[0], .born = op_record_clock() };
	helpers->process_count++;
	return true;
}

static void end_helper(struct helper *helper)
{
	kill(helper->pid, SIGKILL);
	op_close_at(&helper->socket);
}

static bool is_runnable(const struct helper *helper)
{
	char path[32], line[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", (int)helper->pid);
	return op_read_first_line(path, line, sizeof(line)) && strstr(line, ") R ");
}

static void end_idle_helpers(struct op_helpers *helpers, int64_t now)
{
	for (struct helper *helper = helpers->slots; helper < helpers->slots + MAX_HELPERS;
	     helper++) {
		if (!helper->pid || helper->job)
			continue;
		if (helper->socket >= 0 &&
		    (now >= helper->idle_since + IDLE_TIME || now >= helper->born + LIFETIME))
			end_helper(helper);
		if (helper->socket < 0 && waitpid(helper->pid, NULL, WNOHANG) != 0) {
			helper->pid = 0;
			helpers->process_count--;
		}
	}
}

/* An idle or new helper for @subject; NULL if a job for it may not run yet. */
static struct helper *find_helper(struct op_helpers *helpers, const struct op_job_subject *subject)
{
	struct helper *idle = NULL, *unused = NULL;
	size_t in_group = 0;

	for (struct helper *helper = helpers->slots; helper < helpers->slots + MAX_HELPERS;
	     helper++) {
		if (!helper->pid)
			unused = helper;
		else if (!helper->job && helper->socket >= 0)
			idle = helper;
		else if (helper->job && helper->job->subject.key == subject->key)
			return NULL;
		else if (helper->job)
			in_group += helper->job->subject.group == subject->group;
	}
	if (in_group >= MAX_IN_GROUP)
		return NULL;
	return idle ?: unused && fork_helper(helpers, unused) ? unused : NULL;
}

/* ---- Jobs ---- */

static void unlist_job(const struct op_job *job)
{
	struct op_helpers *helpers = job->helpers;
	size_t kept = 0;

	for (size_t i = 0; i < helpers->unfinished.len; i++) {
		if (helpers->unfinished.items[i] != job)
			helpers->unfinished.items[kept++] = helpers->unfinished.items[i];
	}
	helpers->unfinished.len = kept;
}

static void free_job(struct op_job *job)
{
	op_message_deinit(&job->message);
	free(job);
}

/* If sending fails, the helper is killed, and the job then ends as with any helper that dies. */
static void send_job(struct op_job *job)
{
	job->helper = find_helper(job->helpers, &job->subject);
	if (!job->helper)
		return;
	job->helper->job = job;
	if (!op_message_send(job->helper->socket, &job->message))
		kill(job->helper->pid, SIGKILL);
	op_message_deinit(&job->message);
}

/* Call it when the helper's socket is readable. */
static void receive_answer(struct op_helpers *helpers, struct helper *helper)
{
	struct op_job *job = OP_TAKE(helper->job);

	if (!op_message_receive(helper->socket, &job->message))
		end_helper(helper);
	else if (op_intmap_remove(&helpers->reported, job->subject.key) && *job->path)
		op_notify(helpers->notices, NULL, "%s answers again", job->path);
	helper->idle_since = op_record_clock();
	helpers->has_late_answers |= job->is_late;
	job->helper = NULL;
	job->is_done = true;
	unlist_job(job);
}

static void wait_for_answer(struct op_job *job)
{
	struct op_helpers *helpers = job->helpers;
	struct pollfd answer = { .fd = job->helper->socket, .events = POLLIN };

	helpers->patience += (job->started - helpers->patience_time) / PATIENCE_SHARE;
	helpers->patience = OP_MIN(helpers->patience, MAX_PATIENCE);
	helpers->patience_time = job->started;
	while (poll(&answer, 1, WAIT_STEP / OP_NS_PER_MS) <= 0) {
		const bool is_blocked = !is_runnable(job->helper);

		/* A helper that has just answered is asleep too. */
		if (poll(&answer, 1, 0) > 0)
			break;
		if (is_blocked)
			helpers->patience = OP_MAX(helpers->patience - WAIT_STEP, 0);
		if ((is_blocked && !helpers->patience) ||
		    op_record_clock() >= job->started + LONGEST_WAIT)
			return;
	}
	receive_answer(helpers, job->helper);
}

struct op_job *op_job_start(struct op_helpers *helpers, struct op_job_subject subject,
			    op_job_work *work, struct op_message *request)
{
	const size_t path_bytes = strlen(subject.path ?: "") + 1;
	struct op_job *job = malloc(sizeof(*job) + path_bytes);

	if (!job || !op_array_reserve(&helpers->unfinished, helpers->unfinished.len + 1)) {
		free(job);
		op_message_deinit(request);
		return NULL;
	}
	op_message_add(request, work);
	*job = (struct op_job){ helpers, subject, *request, .started = op_record_clock() };
	*request = (struct op_message){ 0 };
	job->subject.path = memcpy(job->path, subject.path ?: "", path_bytes);
	helpers->unfinished.items[helpers->unfinished.len++] = job;
	helpers->were_used = true;
	send_job(job);
	if (job->helper && !subject.is_lengthy)
		wait_for_answer(job);
	job->is_late = !job->is_done;
	return job;
}

struct op_message *op_job_answer(struct op_job *job)
{
	return job && job->is_done ? &job->message : NULL;
}

void op_job_end(struct op_job **pointer)
{
	struct op_job *job = OP_TAKE(*pointer);

	if (job && job->helper) {
		job->is_abandoned = true;
	} else if (job) {
		unlist_job(job);
		free_job(job);
	}
}

bool op_helpers_ask(struct op_helpers *helpers, struct op_job_subject subject, op_job_work *work,
		    struct op_message *request, struct op_message *answer)
{
	OP_AUTO(op_job_end) struct op_job *job = op_job_start(helpers, subject, work, request);

	if (!op_job_answer(job))
		return false;
	*answer = job->message;
	job->message = (struct op_message){ 0 };
	return true;
}

static void make_call(struct op_message *request, struct op_message *answer)
{
	OP_AUTO_CLOSE int fd = op_message_take_fd(request);
	op_helper_function *function;

	op_message_take(request, &function);
	const struct op_cursor data = op_message_take_rest(request);

	/* The start of the answer's buffer is aligned for any type. */
	op_buffer_add(&answer->bytes, data.data, data.len);
	if (!answer->bytes.failed)
		op_message_add_fd(answer, function(answer->bytes.data, fd));
}

bool op_helpers_call(struct op_helpers *helpers, struct op_job_subject subject,
		     struct op_helper_call call, int *ret_fd)
{
	OP_AUTO(op_message_deinit) struct op_message answer = { 0 };
	struct op_message request = { 0 };

	op_message_add(&request, call.function);
	op_buffer_add(&request.bytes, call.data, call.len);
	op_message_lend_fd(&request, call.fd);
	const bool answered = op_helpers_ask(helpers, subject, make_call, &request, &answer) &&
			      answer.bytes.len == call.len;

	if (answered)
		op_message_take_bytes(&answer, call.data, call.len);
	if (ret_fd)
		*ret_fd = answered ? op_message_take_fd(&answer) : -1;
	return answered;
}

/* ---- Memory for copies ---- */

void op_helpers_limit_memory(struct op_helpers *helpers, struct op_allowance *allowance)
{
	if (helpers)
		helpers->allowance = allowance;
}

bool op_helpers_reserve(struct op_helpers *helpers, size_t *reserved, size_t bytes)
{
	if (bytes == *reserved)
		return true;
	if (bytes > *reserved &&
	    !op_may_take(helpers->allowance, OP_MEMORY_NAMES, bytes - *reserved))
		return false;
	helpers->reserved_bytes = helpers->reserved_bytes - *reserved + bytes;
	*reserved = bytes;
	return true;
}

size_t op_helpers_reserved_bytes(const struct op_helpers *helpers)
{
	return helpers ? helpers->reserved_bytes : 0;
}

/* ---- The recorder's loop ---- */

static void report_stall(struct op_helpers *helpers, const struct op_job *job)
{
	const uint64_t key = job->subject.key;

	if (op_intmap_get(&helpers->reported, key) || helpers->reported.len >= MAX_REPORTED)
		return;
	op_intmap_put(&helpers->reported, key, helpers);
	if (!*job->path)
		op_notify(helpers->notices,
			  "Until it does, its samples may be dropped or lack names.",
			  "/proc/%" PRIu64 " does not answer", key);
	else if (!job->helper && helpers->fork_error)
		op_notify(helpers->notices, "Until one starts, the file gives no names.",
			  "cannot start a process to read %s: %s", job->path,
			  strerror(helpers->fork_error));
	else
		op_notify(helpers->notices, "Until it does, it gives no names.",
			  "%s does not answer", job->path);
}

static void check_for_stall(struct op_job *job, int64_t now)
{
	const int64_t age = now - job->started;

	if (job->has_stalled || age < BLOCKED_TIME ||
	    (age < RUNNING_TIME &&
	     (job->subject.is_lengthy || (job->helper && is_runnable(job->helper)))))
		return;
	job->has_stalled = true;
	report_stall(job->helpers, job);
	/* A wait for a process's lock ends at SIGKILL, which frees the slot. */
	if (job->helper && job->is_abandoned && !*job->path)
		kill(job->helper->pid, SIGKILL);
}

bool op_helpers_collect(struct op_helpers *helpers)
{
	if (!helpers->process_count && !helpers->unfinished.len && !helpers->has_late_answers)
		return false;
	for (struct helper *helper = helpers->slots; helper < helpers->slots + MAX_HELPERS;
	     helper++) {
		struct pollfd answer = { .fd = helper->socket, .events = POLLIN };
		struct op_job *job = helper->job;

		if (!job || poll(&answer, 1, 0) <= 0)
			continue;
		receive_answer(helpers, helper);
		if (job->is_abandoned)
			free_job(job);
	}
	const int64_t now = op_record_clock();

	end_idle_helpers(helpers, now);
	for (size_t i = 0; i < helpers->unfinished.len; i++) {
		struct op_job *job = helpers->unfinished.items[i];

		if (!job->helper)
			send_job(job);
		check_for_stall(job, now);
	}
	const bool has_late_answers = helpers->has_late_answers;

	helpers->has_late_answers = false;
	return has_late_answers;
}

bool op_helpers_watch(const struct op_helpers *helpers, op_pollfds *fds, int64_t *wait)
{
	for (size_t i = 0; helpers->process_count && i < MAX_HELPERS; i++) {
		const struct helper *helper = &helpers->slots[i];
		const struct pollfd answer = { .fd = helper->socket, .events = POLLIN };

		if (helper->pid && !(helper->job && helper->job->has_stalled))
			*wait = OP_MIN(*wait, IDLE_TIME);
		if (helper->job && !op_array_push(fds, answer))
			return false;
	}
	return true;
}

bool op_helpers_await(struct op_helpers *helpers)
{
	OP_AUTO(op_array_deinit_at) op_pollfds fds = { 0 };
	int64_t wait = WAIT_STEP;

	for (size_t i = 0; i < helpers->unfinished.len; i++) {
		const struct op_job *job = helpers->unfinished.items[i];

		if (job->has_stalled || job->is_abandoned)
			continue;
		op_helpers_watch(helpers, &fds, &wait);
		poll(fds.items, fds.len, (int)(wait / OP_NS_PER_MS));
		return true;
	}
	return false;
}

bool op_helpers_were_used(const struct op_helpers *helpers)
{
	return helpers->were_used;
}

void op_helpers_trim(struct op_helpers *helpers)
{
	op_mounts_trim(&helpers->mounts);
	/* A key stays listed if its job is ended without an answer. */
	if (!helpers->unfinished.len && helpers->reported.len >= MAX_REPORTED)
		op_intmap_deinit(&helpers->reported);
}

struct op_helpers *op_helpers_create(const struct op_notices *notices)
{
	struct op_helpers *helpers = calloc(1, sizeof(*helpers));

	if (helpers) {
		helpers->notices = notices;
		helpers->patience = MAX_PATIENCE;
	}
	return helpers;
}

void op_helpers_destroy(struct op_helpers *helpers)
{
	if (!helpers)
		return;
	for (size_t i = 0; i < MAX_HELPERS; i++) {
		if (helpers->slots[i].pid)
			end_helper(&helpers->slots[i]);
	}
	for (size_t i = 0; i < helpers->unfinished.len; i++)
		free_job(helpers->unfinished.items[i]);
	op_array_deinit(&helpers->unfinished);
	op_intmap_deinit(&helpers->reported);
	op_mounts_deinit(&helpers->mounts);
	free(helpers);
}
