// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/spec/time_span.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY };
/* Nanoseconds since 1970 overflow an int64_t in 2262. */
enum { FIRST_YEAR = 1970, LAST_YEAR = 2261 };

struct moment {
	const char *tag, *text;
	enum { ABSENT, AGE, DATED, TIME_OF_DAY } form;
	struct tm fields;
	int64_t fraction; /* nanoseconds */
	bool zoned;
	int zone; /* seconds east of UTC */
	int64_t time;
};

/* ---- Syntax ---- */

static bool skip(const char **text, const char *any_of)
{
	bool found = **text && strchr(any_of, **text);

	*text += found;
	return found;
}

static bool read_digits(const char **text, int min_digits, int max_digits, int *ret)
{
	int count = 0;

	for (*ret = 0; count < max_digits && isdigit((unsigned char)**text); count++)
		*ret = *ret * 10 + *(*text)++ - '0';
	return count >= min_digits;
}

/* One or more numbers with units, such as 90s or 1h30m. */
static bool read_age(const char *text, int64_t *seconds)
{
	static const char units[] = "smhdw";
	static const int lengths[] = { 1, MINUTE, HOUR, DAY, WEEK };
	int number;

	*seconds = 0;
	do {
		if (!read_digits(&text, 1, 9, &number) || !skip(&text, units))
			return false;
		*seconds += (int64_t)number * lengths[strchr(units, text[-1]) - units];
		*seconds = OP_MIN(*seconds, INT64_MAX / OP_NS_PER_SECOND);
	} while (*text);
	return true;
}

static bool read_date(const char **text, struct tm *ret)
{
	const char *at = *text;
	int year, month, day;

	if (!read_digits(&at, 4, 4, &year) || !skip(&at, "-") || !read_digits(&at, 1, 2, &month) ||
	    !skip(&at, "-") || !read_digits(&at, 1, 2, &day))
		return false;
	*ret = (struct tm){ .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	*text = at;
	return true;
}

static bool read_time_of_day(const char **text, struct moment *moment)
{
	if (!read_digits(text, 1, 2, &moment->fields.tm_hour) || !skip(text, ":") ||
	    !read_digits(text, 2, 2, &moment->fields.tm_min))
		return false;
	if (!skip(text, ":"))
		return true;
	if (!read_digits(text, 2, 2, &moment->fields.tm_sec))
		return false;
	if (!skip(text, ".,"))
		return true;

	const char *digits = *text;

	for (int64_t scale = OP_NS_PER_SECOND / 10; isdigit((unsigned char)**text); scale /= 10)
		moment->fraction += scale * (*(*text)++ - '0');
	return *text > digits;
}

static bool read_zone(const char *text, struct moment *moment)
{
	int hours, minutes = 0;

	if (!*text)
		return true;
	moment->zoned = true;
	skip(&text, " ");
	if (skip(&text, "Zz"))
		return !*text;

	int sign = *text == '-' ? -1 : 1;

	if (!skip(&text, "+-") || !read_digits(&text, 2, 2, &hours))
		return false;
	if ((skip(&text, ":") || *text) && !read_digits(&text, 2, 2, &minutes))
		return false;
	moment->zone = sign * (hours * HOUR + minutes * MINUTE);
	return !*text && hours < 24 && minutes < 60;
}

static bool read_clock(const char *text, struct moment *moment)
{
	moment->form = read_date(&text, &moment->fields) ? DATED : TIME_OF_DAY;

	bool has_time = moment->form == TIME_OF_DAY ||
			(*text && isdigit((unsigned char)text[1]) && skip(&text, "Tt "));

	return (!has_time || read_time_of_day(&text, moment)) && read_zone(text, moment);
}

/* ---- Meaning ---- */

static bool is_real_date(const struct tm *date)
{
	static const int days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	int year = date->tm_year + 1900;
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	return date->tm_mon >= 0 && date->tm_mon < 12 && date->tm_mday >= 1 &&
	       date->tm_mday <= days[date->tm_mon] + (leap && date->tm_mon == 1);
}

static bool is_real_time_of_day(const struct moment *moment)
{
	const struct tm *time = &moment->fields;

	if (time->tm_hour == 24)
		return !time->tm_min && !time->tm_sec && !moment->fraction;
	return time->tm_hour < 24 && time->tm_min < 60 && time->tm_sec < 60;
}

/* Set the time from @fields, whose day of the month may be out of range. */
static bool set_time(struct moment *moment, struct tm fields)
{
	fields.tm_isdst = -1;
	fields.tm_wday = -1; /* detects failure, since a result of -1 is also a valid time */
	int64_t seconds = moment->zoned ? (int64_t)timegm(&fields) - moment->zone : mktime(&fields);

	if (fields.tm_wday < 0)
		return false;
	moment->time = seconds * OP_NS_PER_SECOND + moment->fraction;
	return true;
}

/*
 * Give a date to @moment's time of day: its first occurrence after @anchor if @step is 1, or its
 * last at or before @anchor if @step is -1.
 */
static bool set_time_near(struct moment *moment, int64_t anchor, int step)
{
	time_t seconds = (time_t)(anchor / OP_NS_PER_SECOND + moment->zone);
	struct tm day;

	tzset();
	if (!(moment->zoned ? gmtime_r(&seconds, &day) : localtime_r(&seconds, &day)))
		return false;
	day.tm_hour = moment->fields.tm_hour;
	day.tm_min = moment->fields.tm_min;
	day.tm_sec = moment->fields.tm_sec;
	day.tm_mday -= step; /* start a day further off, since 24:00 falls on the next date */
	for (int tries = 0; tries < 4 && set_time(moment, day); tries++, day.tm_mday += step) {
		if (step > 0 ? moment->time > anchor : moment->time <= anchor)
			return true;
	}
	return false;
}

static int refuse(const struct moment *moment, const char *problem, const char *hint,
		  struct op_error *err)
{
	return op_hint(err, op_fail(err, EINVAL, "%s:%s %s", moment->tag, moment->text, problem),
		       "%s", hint);
}

static int refuse_range(const struct moment *moment, struct op_error *err)
{
	return refuse(moment, "is out of range",
		      "Give a year from 1970 to 2261 (2037 where time has 32 bits).", err);
}

static int parse_moment(struct moment *moment, int64_t now, struct op_error *err)
{
	const struct tm *fields = &moment->fields;
	int64_t age;

	if (!moment->text)
		return 0;
	if (read_age(moment->text, &age)) {
		moment->form = AGE;
		moment->time = OP_MAX(now, 0) - age * OP_NS_PER_SECOND;
		return 0;
	}
	if (!read_clock(moment->text, moment))
		return refuse(
			moment, "is not a date, a time or an age",
			"Write 2026-03-14, 03:00, 2026-03-14T03:00:00Z, or an age such as 90s, 15m, 2h or 3d.",
			err);
	if (!is_real_time_of_day(moment))
		return refuse(moment, "has no such time of day", "Times run from 00:00 to 24:00.",
			      err);
	if (moment->form == TIME_OF_DAY)
		return set_time_near(moment, now, -1) ? 0 : refuse_range(moment, err);
	if (!is_real_date(fields))
		return refuse(moment, "has no such date", "The order is year, month, day.", err);
	if (fields->tm_year < FIRST_YEAR - 1900 || fields->tm_year > LAST_YEAR - 1900 ||
	    !set_time(moment, *fields))
		return refuse_range(moment, err);
	return 0;
}

int op_span_parse(const char *since, const char *until, int64_t now, struct op_error *err,
		  struct op_span *ret)
{
	struct moment from = { .tag = "since", .text = since, .time = INT64_MIN };
	struct moment to = { .tag = "until", .text = until, .time = INT64_MAX };

	OP_TRY(parse_moment(&from, now, err));
	OP_TRY(parse_moment(&to, now, err));

	/* A time of day takes its date from the other end, so 23:00 to 01:00 is two hours. */
	if (to.form == TIME_OF_DAY && (from.form == TIME_OF_DAY || from.form == DATED)) {
		if (!set_time_near(&to, from.time, 1))
			return refuse_range(&to, err);
	} else if (from.form == TIME_OF_DAY && to.form == DATED) {
		if (!set_time_near(&from, to.time - 1, -1))
			return refuse_range(&from, err);
	}
	if (since && until && from.time >= to.time)
		return op_hint(
			err, op_fail(err, EINVAL, "since:%s is not before until:%s", since, until),
			"Ages count back from now, and a date alone means the start of that day.");
	*ret = (struct op_span){ .since = from.time, .until = to.time };
	return 0;
}
