// SPDX-License-Identifier: GPL-2.0-or-later
/* The keys that have no character. Any other key is its byte. */
#pragma once

enum key {
	PRESS_NONE = -1,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_ENTER,
	PRESS_ESCAPE,
	PRESS_BACKSPACE,
	PRESS_BACK_TAB,
	PRESS_HELP,
};

#define PRESS_CONTROL(letter) ((letter) - '@')
